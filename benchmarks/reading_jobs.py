"""`read_table` beside pandas and the other formats' own libraries, on files that are written here."""

import csv
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from product_jobs import spectra
from timing import Job

import fewfit

WANTED = 0.8


def scans(n, d):
    ids = pd.Index([f"s{row}" for row in range(n)], name="id")
    return pd.DataFrame(spectra(n, d)[0].round(6), columns=(400 + 2 * np.arange(d)).astype(str), index=ids)


def with_text(table):
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=300).strftime("%Y-%m-%d")
    choices = {"site": ["north", "south, upper", "east"], "date": days, "operator": ["A", "B"]}
    return table.assign(**{name: rng.choice(values, len(table)) for name, values in choices.items()})


def with_gaps(table):
    return table.mask(np.random.default_rng(0).random(table.shape) < 0.05)


# For each kind of text: its shape, how the table is changed, how it is written, and what pandas must be told.
TEXTS = [
    ("plain", (40, 700), None, {}, {}),
    ("plain", (500, 3000), None, {}, {}),
    ("plain", (300, 16_000), None, {}, {}),
    ("plain", (5000, 1000), None, {}, {}),
    ("plain", (50_000, 100), None, {}, {}),
    ("plain", (200_000, 100), None, {}, {}),
    ("plain", (500_000, 10), None, {}, {}),
    ("text columns", (50_000, 100), with_text, {}, {}),
    ("gaps", (50_000, 100), with_gaps, {"na_rep": "NA"}, {}),
    ("quoted ids", (50_000, 100), None, {"quoting": csv.QUOTE_NONNUMERIC}, {}),
    ("decimal commas", (50_000, 100), None, {"lineterminator": "\r\n"}, {"sep": ";", "decimal": ","}),
    ("spaces", (50_000, 100), None, {}, {"sep": " "}),
]


def text_jobs(folder):
    for kind, (n, d), change, writing, dialect in TEXTS:
        table, path = scans(n, d), folder / f"{kind} {n} {d}.csv"
        (change(table) if change else table).to_csv(path, **writing, **dialect)

        def pandas(path=path, d=d, dialect=dialect, **options):
            return pd.read_csv(path, **dialect, **options).iloc[:, 1 : d + 1].to_numpy()

        types = dict.fromkeys(table.columns, np.float64)
        peers = {
            "pandas, types stated": lambda read=pandas, types=types: read(dtype=types),
            "pandas, low_memory off": lambda read=pandas: read(low_memory=False),
        }
        yield job(f"CSV, {kind}, {n:,} x {d:,}", path, peers)


def job(name, path, peers):
    return Job(name, lambda: np.asarray(fewfit.read_table(path).X), peers, WANTED, answer=np.nan_to_num)


def reading():
    """Reading files, beside the library that a script would call, told all that it needs to know of the file."""
    with tempfile.TemporaryDirectory() as folder:
        yield from text_jobs(Path(folder))
