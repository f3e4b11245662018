"""What each column looks like: its centre, its spread within a fold, and whether it varies there at all."""

from functools import partial

import numpy as np

from fewfit.arrays import Array, Mask, Matrix
from fewfit.linalg.blocks import COLUMNS, ROWS, long_axis, map_blocks, sum_blocks, take_rows
from fewfit.linalg.products import shifted

# A variance below this share of the mean square, about a nearby centre, is rounding.
_FLAT = 1e-13


def robust_centre(X: Matrix) -> Array:
    """The median of the first, middle and last rows, of shape (n_features,).

    It removes a common offset, needs no pass, makes constant columns exact zeros, and no one row can move it far.
    """
    rows = [0, X.shape[0] // 2, X.shape[0] - 1]
    picked = (X[row] for row in rows) if isinstance(X, np.ndarray) else take_rows(X, np.array(rows))
    first, middle, last = (np.asarray(row, np.float64) for row in picked)
    centre: Array = np.maximum(np.minimum(first, middle), np.minimum(np.maximum(first, middle), last))
    return centre


def moments(rows: Array, masks: Array, ones: Array | float = 1.0) -> tuple[Array, Array]:
    """Each column's sum and sum of squares, both (n_folds, n_columns), over the rows that each mask keeps."""
    return (masks * ones) @ rows, masks @ np.square(rows)


def inverse_spread(sums: Array, squares: Array, n_samples: Array, centred: bool) -> Array:
    """One over each column's standard deviation in each fold, from its `moments`.

    A constant column is dropped (0) if the model is centred. If not, it acts as an intercept and is left alone (1).
    """
    variance = squares - np.square(sums) / n_samples[:, None]
    varies = variance > _FLAT * squares
    inverse = np.divide(n_samples[:, None], variance, out=np.full(variance.shape, 1.0 - centred), where=varies)
    np.sqrt(inverse, out=inverse)
    return np.asarray(inverse)


def column_moments(X: Matrix, masks: Array, shift: Array) -> tuple[Array, Array]:
    """The `moments` of X - shift, for `masks` of shape (n_folds, n_samples)."""
    if long_axis(X) == ROWS:
        return sum_blocks(lambda block, part: moments(shifted(block, shift), part.T), X, ROWS, [masks.T])
    sums, squares = map_blocks(lambda block, by: np.stack(moments(shifted(block, by), masks)), X, COLUMNS, [shift], 256)
    return sums, squares


def count_varying(X: Matrix, masks: Mask) -> Array:
    """How many columns of wide X vary within each fold's rows, for `masks` of shape (n_folds, n_samples)."""
    n_probed, most_changes = (8, 0) if masks.all() else (64, 2 * (~masks[:, :64]).sum(axis=1).max())
    kernel = partial(_count_varying, n_probed, most_changes, masks)
    return sum_blocks(kernel, X, COLUMNS, min_length=min(2**23 // X.shape[0], max(X.shape[1] // 16, 2**10)))


def _count_varying(n_probed: int, most_changes: int, masks: Mask, block: Array) -> Array:
    # A column that is constant but for q rows changes at most 2q times. A few rows clear most columns by that test.
    probe = block[:n_probed]
    (suspects,) = ((probe[1:] != probe[:-1]).sum(axis=0, dtype=np.uint8) <= most_changes).nonzero()
    counts = np.full(len(masks), block.shape[1] - len(suspects))
    if len(suspects):
        values, first_rows = block[:, suspects], masks.argmax(axis=1)
        for row in np.unique(first_rows):
            folds = first_rows == row
            counts[folds] += np.count_nonzero(masks[folds].astype(np.float32) @ (values != values[row]), axis=1)
    return counts
