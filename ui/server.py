"""Starts Streamlit with safe settings, wherever it is started from and whatever the user's own configuration says."""

import socket
from pathlib import Path
from typing import Any

from engine.errors import KatmatchError

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")

_SETTINGS: dict[str, Any] = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "client.disableDataExport": True,  # A table's own export would not keep formulas out of spreadsheets.
    "global.developmentMode": False,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "server.enableAgentApi": False,
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",  # The watcher sets off transformers' lazy imports.
    "server.maxUploadSize": 2000,
    "server.showEmailPrompt": False,
    "theme.light.primaryColor": "#2569c7",
    "theme.dark.primaryColor": "#3a7fdc",
    "theme.baseFontSize": 15,
    "theme.headingFontSizes": ["1.8rem", "1.35rem", "1.15rem", "1rem", "1rem", "1rem"],
    "theme.metricValueFontSize": "1.6rem",
}


def run_server(host: str, port: int, open_browser: bool) -> None:
    if host not in LOOPBACK_NAMES:
        raise KatmatchError(f"{host} is not a loopback address, and the app has no sign-in.")
    _require_free(host, port)
    from streamlit.web import bootstrap

    settings = _SETTINGS | {
        "server.address": host,
        "server.port": port,
        "server.allowedHosts": list(LOOPBACK_NAMES),
        "server.headless": not open_browser,
        "browser.serverAddress": host,
    }
    flags = {name.replace(".", "_"): value for name, value in settings.items()}
    bootstrap.load_config_options(flags)
    bootstrap.run(str(Path(__file__).with_name("app.py")), False, [], flags)


def _require_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise KatmatchError(f"Could not listen on {host}:{port} ({error.strerror}). Choose another --port.") from error
