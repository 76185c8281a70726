"""`katmatch serve`"""

from typing import Annotated

import typer

LOOPBACK, PORT = "127.0.0.1", 8501

Host = Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs sign-in to be set up.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]


def serve(
    host: Host = LOOPBACK,
    port: Port = PORT,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
) -> None:
    """Open the app. Projects are kept under KATMATCH_HOME.

    Example: katmatch serve --port 8600
    """
    from ui.server import run_server

    run_server(host, port, browser)
