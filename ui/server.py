"""Starts Streamlit with safe settings, wherever it is started from and whatever the user's own configuration says."""

import json
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import net_util
from streamlit.web.server.server_util import AUTH_COOKIE_NAME
from streamlit.web.server.starlette.starlette_auth_routes import _get_cookie_value_from_request

from engine.errors import KatmatchError
from store.sweeping import keep_sweeping
from ui.sign_in import LOOPBACK_NAMES, allow_list, take_sign_in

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

    st.App(
        Path(__file__).absolute().with_name("app.py"),
        secrets={"auth": sign_in.auth} if sign_in else None,
        lifespan=started,
        middleware=[Middleware(_guard_files)],
    ).run(config=settings)


def _guard_files(app: ASGIApp) -> ASGIApp:
    """Streamlit gives a download to whoever has its link, and takes uploads from any visitor."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        about_files = scope["type"] == "http" and any(part in scope["path"] for part in ("/media/", "/upload_file/"))
        answer = app
        if about_files and (people := allow_list()):
            try:
                people.admit(json.loads(_get_cookie_value_from_request(Request(scope), AUTH_COOKIE_NAME) or "{}"))
            except KatmatchError:
                answer = PlainTextResponse("Sign in with an address that is on this server's list.", 403)
        await answer(scope, receive, send)

    return guarded


def _require_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise KatmatchError(f"Could not listen on {host}:{port} ({error.strerror}). Choose another --port.") from error
