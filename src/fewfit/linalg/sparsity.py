"""Passes over the columns of X that leave a very sparse matrix sparse."""

from collections.abc import Callable, Sequence

import numpy as np

from fewfit.arrays import Array, Matrix, is_sparse
from fewfit.linalg.blocks import COLUMNS, Result, sum_blocks
from fewfit.linalg.columns import robust_centre
from fewfit.linalg.products import is_very_sparse, shifted


def sum_columns(kernel: Callable[..., Result], X: Matrix, along: Sequence[Array], min_length: int) -> Result:
    """`sum_blocks` over columns, except that very sparse X is one block: a float64 CSC array without duplicates."""
    if not is_very_sparse(X):
        return sum_blocks(kernel, X, COLUMNS, along, min_length)
    from scipy import sparse

    block = sparse.csc_array(X, dtype=np.float64, copy=True)
    block.sum_duplicates()
    with np.errstate(invalid="ignore", over="ignore"):
        return kernel(block, *along)


def with_values(block: Matrix, values: Array) -> Matrix:
    """A compressed sparse block with other stored values in the same places."""
    return type(block)((values, block.indices, block.indptr), shape=block.shape)


def recentred(block: Matrix, scale: Array | None = None) -> tuple[Matrix, Array]:
    """(block - centre) * scale as a float64 copy, and that centre, which is made of the block's own values.

    Of a sparse block only the full columns are moved: the zeros in any other keep its offset near its spread.
    """
    if not is_sparse(block):
        values = shifted(block, centre := robust_centre(block))
        return (values if scale is None else np.multiply(values, scale, out=values)), centre
    counts, centre = np.diff(block.indptr), np.zeros(block.shape[1])
    full = counts == block.shape[0]
    centre[full] = block.data[block.indptr[:-1][full]]
    values = block.data - centre.repeat(counts)
    return with_values(block, values if scale is None else values * scale.repeat(counts)), centre
