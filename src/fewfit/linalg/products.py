"""Products of X with thin matrices, in float64 and without copying X."""

import numpy as np

from fewfit.arrays import Array, Matrix, is_sparse
from fewfit.linalg.blocks import COLUMNS, ROWS, dense, long_axis, map_blocks, sum_blocks

# Sparse products beat dense blocks below about this share of stored values.
_VERY_SPARSE = 0.03
_LARGEST_EXACT_FLOAT32 = 2**24


def is_very_sparse(X: Matrix) -> bool:
    """Whether X is sparse enough to be multiplied by itself in sparse form."""
    return bool(is_sparse(X) and X.nnz < _VERY_SPARSE * X.shape[0] * X.shape[1])


def is_ready(X: Matrix) -> bool:
    """Whether X can be multiplied as it stands, with no block to read or convert."""
    return X.dtype == np.float64 if isinstance(X, np.ndarray) else is_sparse(X)


def shifted(block: Array, shift: Array | float = 0.0) -> Array:
    """A float64 copy of a block, less `shift`."""
    result: Array = np.subtract(block, shift, dtype=np.float64)
    return result


def gram_of(block: Matrix, shift: Array | float = 0.0) -> Array:
    """V V' for V = block - shift, where the shift is made of the block's own values. A sparse block is not shifted."""
    if is_sparse(block):
        values = block.astype(np.float64)
        return dense(values @ values.T)
    if block.dtype.kind in "biu" and block.dtype.itemsize == 1:
        # Sums of small integers, such as genotypes, are exact in float32, which multiplies twice as fast.
        widest = max(int(block.max()), 0) - min(int(block.min()), 0)
        if widest**2 * block.shape[1] <= _LARGEST_EXACT_FLOAT32:
            values = np.subtract(block, np.asarray(shift, np.float32), dtype=np.float32)
            return np.asarray(values @ values.T, np.float64)
    values = shifted(block, shift)
    return np.asarray(values @ values.T)


def multiply(X: Matrix, weights: Array, shift: Array | None = None) -> Array:
    """(X - shift) @ weights, for `weights` of shape (n_features,) or (n_features, k) and `shift` of (n_features,)."""
    if shift is None and is_ready(X):
        with np.errstate(invalid="ignore", over="ignore"):
            return np.asarray(X @ weights)
    shifts = [] if shift is None else [shift]
    if long_axis(X) == ROWS:
        return map_blocks(lambda block: _as_float(block, *shifts) @ weights, X, ROWS)
    along = [weights, *shifts]
    return np.asarray(sum_blocks(lambda block, part, *by: _as_float(block, *by) @ part, X, COLUMNS, along, 256))


def combine_rows(weights: Array, X: Matrix, shift: Array | None = None) -> Array:
    """weights @ (X - shift), for `weights` of shape (k, n_samples) and `shift` of (n_features,)."""
    if shift is None and is_ready(X):
        return np.asarray(weights @ X)
    shifts = [] if shift is None else [shift]
    if long_axis(X) == ROWS:
        return np.asarray(sum_blocks(lambda block, part: part.T @ _as_float(block, *shifts), X, ROWS, [weights.T]))
    return map_blocks(lambda block, *by: weights @ _as_float(block, *by), X, COLUMNS, shifts, 256)


def row_squares(X: Matrix) -> Array:
    """Each row's sum of squares, of shape (n_samples,)."""
    if is_sparse(X):
        return np.asarray(X.astype(np.float64).power(2).sum(axis=1)).ravel()

    def squares(block: Array) -> Array:
        return np.asarray(np.einsum("ij,ij->i", block, block, dtype=np.float64))

    if is_ready(X) and X.flags.c_contiguous:
        with np.errstate(invalid="ignore", over="ignore"):
            return np.asarray(np.vecdot(X, X))
    return map_blocks(squares, X, ROWS) if long_axis(X) == ROWS else sum_blocks(squares, X, COLUMNS, (), 1024)


def _as_float(block: Array, shift: Array | None = None) -> Array:
    return block.astype(np.float64, copy=False) if shift is None else shifted(block, shift)
