"""`read_table` beside pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from product_jobs import write_spectra
from timing import Job

import fewfit


def reading():
    """Reading files, beside the library that a script would call, told all that it needs to know of the file."""
    with tempfile.TemporaryDirectory() as folder:
        for n, d in [(300, 16_000), (50_000, 100)]:
            write_spectra(path := Path(folder, "table.csv"), n, d)
            types = {"id": str, **dict.fromkeys(pd.read_csv(path, nrows=0).columns[1:], np.float64)}
            peers = {
                "pandas, types stated": lambda t=types, p=path: pd.read_csv(p, dtype=t).iloc[:, 1:-1].to_numpy(),
                "pandas, low_memory off": lambda p=path: pd.read_csv(p, low_memory=False).iloc[:, 1:-1].to_numpy(),
            }
            yield Job(f"read_table, {n:,} x {d:,}", lambda p=path: fewfit.read_table(p).X, peers, 0.8)
