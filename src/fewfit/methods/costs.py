"""The cost model that chooses between compressing X once and multiplying it by vectors many times.

Costs are rough nanoseconds on a desktop processor. Only their ratios matter, and only for speed: both ways give the
same answer.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from fewfit.arrays import Matrix
from fewfit.linalg.products import is_ready, is_thin

_MULTIPLY_ADD = 0.03
_READ_CACHED, _READ = 0.03, 0.15
_CACHE = 2**24  # bytes
_CONVERT = 0.8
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


def product_cost(X: Matrix, work: Work) -> float:
    """One product of X with a vector, for every fold.

    It is infinite for data that would be read from storage each time, or that the method's vectors would rival in size.
    """
    if sparse.issparse(X):
        return float((X.nnz + sum(X.shape)) * _SPARSE_MULTIPLY_ADD * work.n_folds)
    if type(X) is not np.ndarray or X.nbytes > _LARGEST_IN_PLACE or 6 * work.n_vectors > min(X.shape):
        return np.inf
    n_passes = -(-work.n_folds // 16) if work.batched else work.n_folds
    reading = _CONVERT if not is_ready(X) else _READ if X.nbytes > _CACHE else _READ_CACHED
    return float(X.size * (n_passes * reading + 2 * work.n_folds * _MULTIPLY_ADD))


def compressing_cost(X: Matrix, scaled: bool, work: Work) -> float:
    """Sketching X for every fold."""
    short, long = sorted(map(float, X.shape))
    per_fold = scaled and X.shape[1] > X.shape[0]
    if is_thin(X) and not per_fold:
        products = X.nnz**2 / long * _SPARSE_MULTIPLY_ADD
    else:
        products = short * long * ((2 + 2 * per_fold) * _CONVERT + short / 2 * _MULTIPLY_ADD)
    return float((products + short**3 / 3 * _MULTIPLY_ADD) * (work.n_folds if per_fold else 1))
