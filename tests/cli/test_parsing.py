from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pytest
from click.testing import CliRunner

from fewfit.cli.parsing import Argument, as_command, option


@dataclass(frozen=True)
class Bundle:
    codes: Annotated[list[str] | None, option("--missing", help="")] = None
    turned: Annotated[bool | None, option("--turn/--no-turn", help="")] = None


def called_with(line):
    """The values that a command gets, or the status with which it ends."""
    found = []

    def command(
        data: Annotated[Path, Argument("DATA", "a file.")],
        bundle: Bundle,
        output: Annotated[Path, option("-o", help="")],
        count: Annotated[int, option(least=1, help="")] = 10,
        json: Annotated[bool, option(help="")] = False,
    ):
        if data.name == "interrupted":
            raise KeyboardInterrupt
        found.append((data, bundle, output, count, json))

    return CliRunner().invoke(as_command(command), line.split()).exit_code or found[0]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", (Bundle(None, None), Path("b"), 10, False)),
        ("--missing -999 --missing=- --no-turn --json", (Bundle(["-999", "-"], False), Path("b"), 10, True)),
        ("--turn --count 1", (Bundle(None, True), Path("b"), 1, False)),
    ],
)
def test_what_is_typed_has_its_type_and_the_rest_its_default(line, expected):
    assert called_with(f"a -o b {line}") == (Path("a"), *expected)


@pytest.mark.parametrize("line", ["a", "-o b", "a -o b --count 0", "a -o b --count 1.5", "a -o b --other"])
def test_a_malformed_line_has_status_2(line):
    assert called_with(line) == 2


def test_an_interruption_has_the_shells_status():
    assert called_with("interrupted -o b") == 130
