"""Telling numbers such as -999, which stand for "not measured", from the measurements in scans."""

import warnings
from collections.abc import Iterator

import numpy as np

from fewfit.arrays import Array, Mask, Matrix, is_sparse
from fewfit.linalg.blocks import dense, is_dask

CODES = (-99, -999, -9999, -99999, -999.9, -999.99, -999.25, 999, 9999, 99999)
# In ranges of the other values, which is some ten of their standard deviations.
_FAR, _FAR_DEVIATIONS = 3, 10
_FEWEST_OTHERS = 3
# Larger arrays may be on disk, where a code cannot be replaced.
MOST_SEARCHED = 2**25


def with_gaps_for_codes(X: Matrix, usual: tuple[Array, Array] | None, takes_gaps: bool) -> Matrix:
    """New scans with NaN for each code, and a warning; or an error if the model cannot do without those values."""
    is_at_hand = type(X) is np.ndarray or X.shape[0] * X.shape[1] <= MOST_SEARCHED
    if not is_at_hand or is_dask(X) or is_sparse(X):
        return X
    for code, coded in codes_in_new_scans(dense(X), usual):
        rows = np.flatnonzero(coded.any(axis=1))
        found = f"{code:g} stands for a missing value in row {rows[0]}" + f" and {len(rows) - 1:,} more" * (
            len(rows) > 1
        )
        if not takes_gaps:
            raise ValueError(f"{found}, and only the default models can fill gaps")
        warnings.warn(f"{found}, so it was taken for a gap", stacklevel=4)
        X = np.where(coded, np.nan, dense(X))
    return X


def codes_in_new_scans(X: Array, usual: tuple[Array, Array] | None) -> Iterator[tuple[float, Mask]]:
    """Each code that X holds, with the cells in which it can be no measurement. X may have only one row.

    `usual` is the features' means and standard deviations in training, where the model has them. They say what is far.
    Without them the feature's other values do or, if those are too few, the row's.
    """
    if not X.size or not (np.fmin.reduce(X, axis=None) <= -99 or np.fmax.reduce(X, axis=None) >= 999):
        return
    for code in CODES:
        coded = cells_of(code, X)
        if not coded.any():
            continue
        if usual is None:
            others = np.where(coded | np.isin(X, CODES), np.nan, X)
            by_row = np.array([has.any() and is_far(code, row) for has, row in zip(coded, others, strict=True)])
            for column in np.flatnonzero(coded.any(axis=0)):
                are_enough = np.isfinite(others[:, column]).sum() >= _FEWEST_OTHERS
                coded[:, column] &= is_far(code, others[:, column]) if are_enough else by_row
        else:
            coded &= where_a_code(code, *usual)
        if coded.any():
            yield code, coded


def cells_of(code: float, X: Array) -> Mask:
    """Where X is `code`, as nearly as single precision can hold it."""
    return np.asarray((code - 1e-7 * abs(code) <= X) & (code + 1e-7 * abs(code) >= X))


def where_a_code(code: float, means: Array, spreads: Array) -> Mask:
    """The features, with these means and standard deviations, at which `code` can be no measurement."""
    # Amounts are skewed, so a negative code can lie within a few deviations of their mean.
    return np.asarray((np.abs(code - means) > _FAR_DEVIATIONS * spreads) | (code < 0 and (means >= 0).all()))


def is_far(code: float, values: Array) -> bool:
    """Whether `code` lies beyond the values by several times their range, or is negative where they never are."""
    values = values[np.isfinite(values) & ~np.isin(values, CODES)].astype(float)
    if len(values) < _FEWEST_OTHERS:
        return False
    return bool(np.abs(values - code).min() > _FAR * np.ptp(values) or (code < 0 and values.min() >= 0))
