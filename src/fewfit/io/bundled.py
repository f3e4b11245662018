"""The small real data set that ships with the package."""

import io
from importlib.resources import files

import pandas as pd

from fewfit.io.table import Table, text_array

_FOLDER = files("fewfit.io") / "data"
_ASSAYS = ["water", "fat", "protein"]


def tecator() -> Table:
    """Tecator's 193 distinct meat spectra of 100 channels, with "water", "fat" and "protein" in percent.

    The data may be passed on only together with `tecator_note()`.
    """
    frame = pd.read_csv(io.BytesIO((_FOLDER / "tecator.csv").read_bytes()), index_col="id")
    spectra = frame.drop(columns=_ASSAYS)
    return Table(
        X=spectra.to_numpy(dtype=float, copy=True),
        ids=text_array(frame.index),
        features=text_array(spectra.columns),
        columns=frame[_ASSAYS].reset_index(drop=True),
        source="the Tecator data",
        id_column="id",
    )


def tecator_note() -> str:
    """The credit and permission note of the Tecator data."""
    return (_FOLDER / "tecator.txt").read_text(encoding="utf-8")
