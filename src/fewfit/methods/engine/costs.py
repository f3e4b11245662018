"""The cost model that chooses between compressing X once and multiplying it by vectors many times.

Costs are rough nanoseconds on a desktop processor. Only their ratios matter, and only for speed: both ways give the
same answer.
"""

from typing import NamedTuple

import numpy as np

from fewfit.arrays import Matrix, is_sparse
from fewfit.linalg.products import is_ready, is_very_sparse

_MULTIPLY_ADD = 0.03
_READ_CACHED, _READ = 0.03, 0.15
_CACHE = 2**24  # bytes
_CONVERT = 0.8
_UPKEEP = 4.0  # of each element of the vectors, a product
_UNBATCHED = 8e5  # the interpreter's time for a fold that could have joined a batch
_BATCH_SIZE = 2**21  # elements
_SPARSE_MULTIPLY_ADD = 2.0
_LARGEST_IN_PLACE = 2**33  # bytes


class Work(NamedTuple):
    """What a method that needs only products of X with vectors will do.

    Attributes
    ----------
    n_products : int
        The products that each fold takes.
    n_vectors : int
        The vectors that each fold keeps.
    n_folds : int
    batched : bool
        Whether one pass over X serves a product for many folds.
    """

    n_products: int
    n_vectors: int
    n_folds: int
    batched: bool


def batch_size(shape: tuple[int, int], work: Work | None) -> int:
    """How many folds to solve together on a sketch of this shape: as many as fit in a small part of memory."""
    m, r = shape
    if work is None or not work.batched:
        return max(_BATCH_SIZE // (4 * m * r), 1)
    return max(max(_BATCH_SIZE, m * r // 6) // (work.n_vectors * (m + r)), 1)


def product_cost(X: Matrix, work: Work) -> float:
    """One product of X with a vector, for every fold.

    It is infinite for data that would be read from storage each time, or that the method's vectors would rival in size.
    """
    if is_sparse(X):
        return float((X.nnz + sum(X.shape)) * _SPARSE_MULTIPLY_ADD * work.n_folds)
    if type(X) is not np.ndarray or X.nbytes > _LARGEST_IN_PLACE:
        return np.inf
    if 6 * work.n_vectors > min(X.shape) and X.size > _BATCH_SIZE / 8:
        return np.inf
    together = min(batch_size(X.shape, work), work.n_folds) if work.batched else 1
    reading = _CONVERT if not is_ready(X) else _READ if X.nbytes > _CACHE else _READ_CACHED
    # BLAS repacks X before it multiplies it by several vectors at once.
    reading *= 1 if together == 1 else 3
    upkeep = _UPKEEP * sum(X.shape)
    return float(work.n_folds * (X.size * (reading / together + 2 * _MULTIPLY_ADD) + upkeep))


def compressing_cost(X: Matrix, scaled: bool, work: Work) -> float:
    """Sketching X for every fold."""
    short, long = sorted(map(float, X.shape))
    per_fold = scaled and X.shape[1] > X.shape[0]
    if is_very_sparse(X) and not per_fold:
        products = X.nnz**2 / long * _SPARSE_MULTIPLY_ADD
    else:
        products = short * long * ((2 + 2 * per_fold) * _CONVERT + short / 2 * _MULTIPLY_ADD)
    one_sketch = products + short**3 / 3 * _MULTIPLY_ADD
    return float(one_sketch + per_fold * (work.n_folds - 1) * (one_sketch + work.batched * _UNBATCHED))
