"""The `katmatch` command."""

import gc
import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from engine.errors import OUT_OF_MEMORY, ChoiceNeeded, KatmatchError, NotApproved, Shifted, is_out_of_memory
from ui import process
from ui.commands import apply, evaluate, inspect, kaer, learn, lookup, rules, serve
from ui.commands.reading import flags_for

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (serve.serve, inspect.inspect, learn.learn, rules.rules, apply.apply, lookup.lookup, evaluate.evaluate):
    app.command()(command)
app.add_typer(kaer.app, name="kaer")


@app.callback(invoke_without_command=True)
def katmatch(
    context: typer.Context,
    host: serve.Host = serve.LOOPBACK,
    port: serve.Port = serve.PORT,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version and stop.")] = False,
) -> None:
    """Match records with if-then rules that people can read, change and sign.

    With no command, it opens the app. Example: katmatch --port 8600
    """
    if show_version:
        print(f"katmatch {version('katmatch')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve.serve(host, port)
    elif context.invoked_subcommand != "serve":  # A job that is told to stop cleans up, as it does after Ctrl+C.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if context.invoked_subcommand in ("learn", "apply"):
        process.reuse_memory()


def _way_out(error: KatmatchError) -> str:
    """What the command line adds to an error of the engine, which knows no flags."""
    match error:
        case ChoiceNeeded():
            return flags_for(error)
        case NotApproved():
            return "Or add --draft to run it as it is."
        case Shifted():
            return "Because of --strict, nothing was written."
    return ""


def main() -> None:
    process.tune()
    try:
        app()
    except KatmatchError as error:
        print(f"Error: {error} {_way_out(error)}".rstrip(), file=sys.stderr)
        sys.exit(2)
    except BaseException as error:  # Polars' panics are no `Exception`.
        if not is_out_of_memory(error):
            raise
        print(f"Error: {OUT_OF_MEMORY}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Spares a last collection at exit.
