"""A folder of like text files, against reading each of them in full."""

import re

import numpy as np
import pandas as pd
import pytest

from fewfit import read_table
from fewfit.io.formats.lookalikes import Template

AXIS = 400.5 + 2 * np.arange(40)
STYLES = {
    "bare": ("", "{x},{y}\n"),
    "headed": ("Date: 2024-05-{number}\nWavelength,Absorbance\n", "{x},{y}\r\n"),
    "named": ("nm\tS{number}\n", "{x}\t{y}\t\n"),
    "padded": ("# wavenumber intensity\n", "   {x}   {y}\n"),
    "decimal commas": ("", "{x};{y}\n"),
}


@pytest.fixture(params=STYLES)
def folder(request, tmp_path, rng):
    head, line = STYLES[request.param]
    for number in range(1, 10):
        values = np.sin(AXIS / 30) + rng.normal(0, 0.01, 40)
        text = head.format(number=number) + "".join(
            line.format(x=x, y=f"{y:.5f}") for x, y in zip(AXIS, values, strict=True)
        )
        (tmp_path / f"scan{number}.txt").write_text(text.replace(".", ",") if ";" in line else text, newline="")
    return tmp_path


def outcome(folder):
    try:
        table = read_table(folder)
    except ValueError as error:
        return str(error)
    frame = pd.DataFrame(table.X, table.ids, table.features)
    return frame.to_csv(), table.columns.to_csv(), table.warnings, table.notes


def test_like_files_are_parsed_by_the_template_and_give_the_same_table(folder, monkeypatch):
    read, by_template = Template.read, []
    monkeypatch.setattr(Template, "read", lambda *arguments: by_template.append(read(*arguments)) or by_template[-1])
    quick = outcome(folder)
    assert len(by_template) == 6 and None not in by_template
    monkeypatch.setattr(Template, "of", lambda path, table: None)
    assert quick == outcome(folder) and not isinstance(quick, str)


def spoilt_value(word):
    return lambda lines: [*lines[:-3], re.sub(r"-?\d[.,]\d{5}", word, lines[-3]), *lines[-2:]]


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: lines[:-1],
        lambda lines: [*lines, lines[-1].replace("478", "480")],
        lambda lines: [line.replace("440", "441") for line in lines],
        lambda lines: [line.replace("Absorbance", "Transmittance") for line in lines],
        lambda lines: ["398" + lines[-1].lstrip()[3:], *lines],
        *map(spoilt_value, ["", "NaN", "overflow", "inf"]),
    ],
)
def test_a_file_that_differs_is_read_in_full(folder, monkeypatch, change):
    path = folder / "scan5.txt"
    path.write_bytes("".join(change(path.read_bytes().decode().splitlines(keepends=True))).encode())
    quick = outcome(folder)
    monkeypatch.setattr(Template, "of", lambda path, table: None)
    assert quick == outcome(folder)
