"""The `nextbasket` command. Each command imports what is heavy inside itself, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from nextbasket.cli import backup, demo, experiments, exporting, importing, maintain, models, serve, training
from nextbasket.errors import NextbasketError

# A traceback's local variables would show keys and passwords.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(demo.demo)
app.command()(training.train)
app.command()(training.evaluate)
app.command("import")(importing.import_orders)
app.command()(serve.serve)
app.command()(serve.key)
app.command()(exporting.export)
app.command()(experiments.experiments)
app.add_typer(models.app, name="models")
app.command()(maintain.maintain)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(backup.check)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"nextbasket {version('nextbasket')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Tells a shop what each customer will buy next."""


def main() -> None:
    # numpy's products here are small: threads would only spin against each other and against other processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # the last collection would walk every item, only to free what the exit frees
    try:
        app(prog_name="nextbasket")
    except NextbasketError as error:
        typer.echo(str(error), err=True)
        sys.exit(1)
