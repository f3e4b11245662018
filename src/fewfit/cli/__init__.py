"""The command line: one file a command, each of which parses, calls the library and prints.

A command imports the library inside its function, so that `--help` never waits for NumPy.
"""

import typer

from fewfit.cli import cluster, compare, demo, fit, inspect, predict, select, simulate
from fewfit.cli.console import fail, progress_bar
from fewfit.progress import watched_by

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _overview() -> None:
    """Build a trustworthy predictor from a handful of labelled samples with thousands of features.

    \b
    Examples:
      fewfit demo
      fewfit select spectra.csv -n 10
      fewfit fit spectra.csv --labels assays.csv --target fat -o fat.fewfit --report fat.html
      fewfit predict fat.fewfit new.csv -o results.csv
    """


for module in (demo, inspect, select, fit, predict, compare, cluster, simulate):
    app.command()(getattr(module, module.__name__.rpartition(".")[2]))


def main() -> None:
    """Run the command on the command line; bad input ends in one message and exit status 1."""
    try:
        with watched_by(progress_bar):
            app(prog_name="fewfit")
    except (ValueError, OSError, ModuleNotFoundError, MemoryError) as error:
        fail(error)
