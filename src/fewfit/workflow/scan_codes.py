"""Making gaps of the numbers such as -999 that stand for "not measured" in a table's scans."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Mask
from fewfit.io.layout.names import is_whole
from fewfit.io.table import Table, listed
from fewfit.linalg.blocks import dense
from fewfit.predictor.codes import CODES, MOST_SEARCHED, cells_of, codes_in_new_scans, is_far


def without_codes_in_scans(table: Table) -> tuple[Table, list[str]]:
    """The table with a gap for each code such as -999 that lies far from its feature's other values; and warnings."""
    if not isinstance(table.X, np.ndarray) or not 0 < table.X.size <= MOST_SEARCHED:
        return table, []
    X, warnings = table.X, []
    ends = np.array([np.fmin.reduce(X), np.fmax.reduce(X)], dtype=float)
    for code in CODES:
        for_code = cells_of(code, ends).any(axis=0)
        if not for_code.any():
            continue
        coded = cells_of(code, X)
        # Counts can be anything, so among them a code must stand out from the whole table.
        are_counts = is_whole(rest := X[~coded & np.isfinite(X)])
        columns = [c for c in np.flatnonzero(for_code) if is_far(code, rest if are_counts else X[~coded[:, c], c])]
        if columns:
            coded[:, np.setdiff1d(np.arange(X.shape[1]), columns)] = False
            X = np.where(coded, np.nan, X)
            warnings.append(_warning(code, table, coded))
    return replace(table, X=X), warnings


def without_codes_in_new_scans(table: Table, usual: tuple[Array, Array] | None) -> tuple[Table, list[str]]:
    """The same for a matched table, given a calibration's `usual_values`."""
    X, warnings = dense(table.X), []
    for code, coded in codes_in_new_scans(X, usual):
        X = np.where(coded, np.nan, X)
        warnings.append(_warning(code, table, coded))
    return replace(table, X=X) if warnings else table, warnings


def _warning(code: float, table: Table, coded: Mask) -> str:
    return (
        f"took {code:g} for a missing value in the scans of {listed(pd.unique(table.ids[coded.any(axis=1)]))}, "
        f"at {listed(table.features[coded.any(axis=0)])}; declare it with --missing {code:g}"
    )
