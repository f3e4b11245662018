"""Finding the gaps in X, without loading an X that is on disk."""

import numpy as np

from fewfit.arrays import Array, Mask, Matrix
from fewfit.linalg.blocks import ROWS, long_axis, map_blocks, sum_blocks


def gaps(X: Matrix, wanted: Mask, zeros_are_empty: bool) -> tuple[Mask, Mask]:
    """The `wanted` rows that lack most of their values, and the columns in which any other wanted row lacks one."""
    n_samples, n_features = X.shape
    empty, incomplete = np.zeros(n_samples, dtype=bool), np.zeros(n_features, dtype=bool)
    if X.dtype.kind != "f" and not zeros_are_empty:
        return empty, incomplete
    tall = long_axis(X) == ROWS
    n_values, n_nonzero = (map_blocks if tall else sum_blocks)(_counts, X, long_axis(X)).T
    # Against the fullest scan, so that columns which every scan lacks count against none.
    empty = wanted & ((2 * n_values < n_values.max()) | ((n_nonzero if zeros_are_empty else n_values) == 0))
    kept = wanted & ~empty
    if (n_values[kept] < n_features).any():
        if tall:
            incomplete = sum_blocks(_lacking, X, ROWS, [kept])
        else:
            incomplete = map_blocks(lambda block: _lacking(block, kept), X, long_axis(X))
    return empty, incomplete


def _counts(block: Array) -> Array:
    finite = np.isfinite(block)
    return np.column_stack([np.count_nonzero(finite, axis=1), (finite & (block != 0)).any(axis=1)]).astype(np.int32)


def _lacking(block: Array, kept: Mask) -> Mask:
    return np.asarray(~np.isfinite(block[kept]).all(axis=0))
