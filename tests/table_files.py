"""A small calibration set, and ways to save it, for the tests of the readers."""

import csv
import io

import numpy as np
import openpyxl

IDS = ["007", "008", "S 3", "S4", "Käse", "S6"]
FAT = [1.5, 12.25, 7.0, 3.75, 9.5, 20.125]
AXIS = [1100 + 2.5 * step for step in range(12)]
LABELS = [f"{wavelength:g}" for wavelength in AXIS]
X = np.round(np.random.default_rng(0).random((len(IDS), len(AXIS))), 4)


def rows():
    return [["id", "fat", *AXIS]] + [[name, fat, *x] for name, fat, x in zip(IDS, FAT, X.tolist(), strict=True)]


def as_text(cells, separator=",", decimal=".", **style):
    text = io.StringIO()
    spelt = [[repr(cell).replace(".", decimal) if isinstance(cell, float) else cell for cell in row] for row in cells]
    csv.writer(text, delimiter=separator, **{"lineterminator": "\n", **style}).writerows(spelt)
    return text.getvalue()


def save(path, contents, **dialect):
    """Write text, rows or {sheet: rows} in the format that the suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix != ".xlsx":
        path.write_bytes((contents if isinstance(contents, str) else as_text(contents, **dialect)).encode())
        return path
    workbook = openpyxl.Workbook(write_only=True)
    for name, cells in (contents if isinstance(contents, dict) else {"data": contents}).items():
        sheet = workbook.create_sheet(name)
        for row in cells:
            sheet.append([None if cell == "" else cell for cell in row])
    workbook.save(path)
    return path


def assert_is_the_set(table):
    assert list(table.features) == LABELS
    assert list(table.ids) == IDS
    np.testing.assert_allclose(table.X, X, rtol=1e-14)
    np.testing.assert_array_equal(table["fat"], FAT)
