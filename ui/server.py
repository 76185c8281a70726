"""Starts Streamlit with safe settings, wherever it is started from and whatever the user's own configuration says."""

import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import net_util

from engine.errors import KatmatchError
from store.sweeping import keep_sweeping
from ui import oidc
from ui.sign_in import LOOPBACK_NAMES, allow_list, is_signed_in, take_sign_in

_SETTINGS: dict[str, Any] = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "client.disableDataExport": True,  # A table's own export would not keep formulas out of spreadsheets.
    "global.developmentMode": False,
    "logger.hideWelcomeMessage": True,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "server.enableAgentApi": False,
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",  # The watcher sets off transformers' lazy imports.
    "server.headless": True,
    "server.maxUploadSize": 2000,
    "server.showEmailPrompt": False,
    "server.trustedUserHeaders": {},
    "theme.light.primaryColor": "#2569c7",
    "theme.dark.primaryColor": "#3a7fdc",
    "theme.baseFontSize": 15,
    "theme.headingFontSizes": ["1.8rem", "1.35rem", "1.15rem", "1rem", "1rem", "1rem"],
    "theme.metricValueFontSize": "1.6rem",
}


def run_server(host: str, port: int, open_browser: bool) -> None:
    sign_in = take_sign_in(host)
    _require_free(host, port)
    url = sign_in.url.geturl() if sign_in else f"http://{f'[{host}]' if ':' in host else host}:{port}"
    settings = _SETTINGS | {
        "server.address": host,
        "server.port": port,
        "server.baseUrlPath": sign_in.url.path.strip("/") if sign_in else "",
        "server.allowedHosts": [*LOOPBACK_NAMES, *([sign_in.url.hostname] if sign_in else [])],
        "server.corsAllowedOrigins": [url],
    }
    # Faced with a foreign origin, Streamlit asks an outside service for this machine's IP. No setting stops that.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)

    @asynccontextmanager
    async def started(_: st.App) -> AsyncIterator[None]:
        print(f"Katmatch is at {url}. Stop it with Ctrl+C.", flush=True)
        threading.Thread(target=keep_sweeping, daemon=True).start()
        if open_browser and not sign_in:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        yield

    guards = [Middleware(_guard_files, sign_in.url.path), Middleware(_as_https, sign_in.url)] if sign_in else []
    st.App(
        Path(__file__).absolute().with_name("app.py"),
        secrets={"auth": sign_in.auth} if sign_in else None,
        lifespan=started,
        routes=oidc.routes(sign_in) if sign_in else None,
        middleware=guards,
    ).run(config=settings)


def _guard_files(app: ASGIApp, base: str) -> ASGIApp:
    """Streamlit gives a download to whoever has its link, and takes uploads from any visitor."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"] if scope["type"] == "http" else ""
        about_files = any(part in path for part in ("/media/", "/upload_file/"))
        refused = about_files and not path.startswith(f"{base}/static/") and not _is_listed(Request(scope))
        answer = PlainTextResponse("Sign in with an address that is on this server's list.", 403) if refused else app
        await answer(scope, receive, send)

    return guarded


def _is_listed(request: Request) -> bool:
    claims, people = oidc.cookie_claims(request), allow_list()
    try:
        return bool(people and is_signed_in(claims) and people.admit(claims))
    except KatmatchError:
        return False


def _as_https(app: ASGIApp, url: SplitResult) -> ASGIApp:
    """Behind a proxy, Streamlit would redirect to http://, and its cookies would follow there in the clear."""

    async def secured(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [
                    (name, value + b"; Secure" if name.lower() == b"set-cookie" else value)
                    for name, value in message["headers"]
                ]
            await send(message)

        await app({**scope, "scheme": "https"} if scope["type"] == "http" else scope, receive, send_secured)

    return secured if url.scheme == "https" else app


def _require_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise KatmatchError(f"Could not listen on {host}:{port} ({error.strerror}). Choose another --port.") from error
