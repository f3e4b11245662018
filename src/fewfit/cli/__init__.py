"""The command line: one file a command, each of which parses, calls the library and prints.

A command imports the library inside its function, so that `--help` never waits for NumPy.
"""

import atexit
import gc
import io
import sys

import click

import fewfit
from fewfit.cli import cluster, compare, demo, export, fit, inspect, predict, select, simulate, update, validate
from fewfit.cli.console import fail, progress_bar
from fewfit.cli.parsing import as_command
from fewfit.progress import watched_by


class _InOrder(click.Group):
    """Lists the commands in the order of their use."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder)
@click.version_option(fewfit.__version__, message="fewfit %(version)s", help="Show the version.")
def app() -> None:
    """Build a trustworthy predictor from a handful of labelled samples with thousands of features.

    \b
    Examples:
      fewfit demo
      fewfit select spectra.csv -n 10
      fewfit fit spectra.csv --labels assays.csv --target fat -o fat.fewfit --report fat.html
      fewfit predict fat.fewfit new.csv -o results.csv
    """


for module in (demo, inspect, select, fit, validate, predict, update, export, compare, cluster, simulate):
    app.add_command(as_command(getattr(module, module.__name__.rpartition(".")[2])))


def main() -> None:
    """Run the command on the command line; bad input ends in one message and exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make a few hundred thousand lasting objects, which the collector would search often, and again at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        with watched_by(progress_bar):
            app(prog_name="fewfit")
    except (ValueError, OSError, ModuleNotFoundError, MemoryError) as error:
        fail(error)
