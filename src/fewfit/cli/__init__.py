"""The command line: one file a command, each of which parses, calls the library and prints.

A command imports the library inside its function, so that `--help` never waits for NumPy.
"""

import typer

from fewfit.cli.console import fail, progress_bar
from fewfit.progress import watched_by

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _overview() -> None:
    """Build a trustworthy predictor from a handful of labelled samples with thousands of features."""


for command in ():
    app.command()(command)


def main() -> None:
    """Run the command on the command line; bad input ends in one message and exit status 1."""
    try:
        with watched_by(progress_bar):
            app(prog_name="fewfit")
    except (ValueError, OSError, ModuleNotFoundError, MemoryError) as error:
        fail(error)
