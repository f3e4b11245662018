"""Passing a function over X in blocks, wherever X is stored.

X is read in slabs that follow its storage, and each slab is worked through in blocks that fit the processor's cache.
A kernel is called as ``kernel(block, *parts)``. The block is a NumPy array of X's own type, which it must not modify;
the parts are the matching slices of the arrays in `along`.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise
from math import ceil
from typing import Any, TypeVar

import numpy as np

from fewfit.arrays import Array, Indices, Matrix, is_sparse
from fewfit.linalg.threads import share_out
from fewfit.progress import track

Result = TypeVar("Result")

ROWS, COLUMNS = 0, 1
BLOCK_SIZE = 2**16  # elements
SLAB_SIZE = 2**27  # bytes
# Past this breadth, BLAS's own threads do as well as ours on a long block, and on one block's worth of memory.
BROADEST_SHARED = 512


def is_dask(X: Matrix) -> bool:
    """Whether X is a Dask array."""
    return hasattr(X, "__dask_graph__")


def long_axis(X: Matrix) -> int:
    """COLUMNS for wide data, ROWS for tall."""
    return COLUMNS if X.shape[1] > X.shape[0] else ROWS


def product_length(X: Matrix) -> int:
    """The `min_length` for a kernel that multiplies a block by itself.

    It is long enough that the product outweighs adding it up, and short enough to stay a small part of X.
    """
    short, long = sorted(X.shape)
    return int(min(max(4 * BLOCK_SIZE // short, 2 * short), long // (12 if X.dtype.itemsize >= 8 else 24)))


def dense(part: Matrix) -> Array:
    """A small part of X as a NumPy array."""
    return np.asarray(part.toarray() if hasattr(part, "toarray") else part)


def take_rows(X: Matrix, rows: Indices) -> Array:
    """Some rows of X, as a NumPy array of shape (len(rows), n_features)."""
    return dense(X[rows, :])


def sum_blocks(
    kernel: Callable[..., Result],
    X: Matrix,
    axis: int,
    along: Sequence[Array] = (),
    min_length: int = 1,
    thin: bool = False,
) -> Result:
    """Add up a kernel's results over the blocks of X, in order.

    Parameters
    ----------
    kernel : callable
        Returns a number, a fresh array, a list (lists are joined) or a tuple of those.
    X : matrix of shape (n_samples, n_features)
    axis : ROWS or COLUMNS
        The axis that is cut. Every block holds the whole of the other.
    along : arrays whose first axis is as long as `axis`
    min_length : int
        The fewest rows or columns worth a call. A kernel that returns an m x m product wants at least m.
    thin : bool
        Whether the kernel's products are too thin for BLAS to share out, however large the block.
    """
    length = max(BLOCK_SIZE // X.shape[1 - axis], min_length, 1)
    work, threaded = partial(_sum_slab, kernel, axis, length), thin or min(length, X.shape[1 - axis]) <= BROADEST_SHARED
    total: Result
    if is_dask(X):
        total = _sum_on_workers(partial(work, False), X, axis, along)
    elif X.shape[axis] <= length:
        total = _call(kernel, X, along)
    else:
        if is_sparse(X):
            X = X.tocsc() if axis == COLUMNS else X.tocsr()
        spans = track(_spans(X.shape[axis], _slab_length(X, axis, length)), "Reading the data")
        total = reduce(_add, (work(threaded, _cut(X, axis, span), *(part[span] for part in along)) for span in spans))
    return total


def map_blocks(
    kernel: Callable[..., Array], X: Matrix, axis: int, along: Sequence[Array] = (), min_length: int = 1
) -> Array:
    """Join a kernel's results: those of row blocks on their first axis, those of column blocks on their last."""
    parts = sum_blocks(lambda *arguments: [kernel(*arguments)], X, axis, along, min_length)
    return np.concatenate(parts, axis=-1 if axis == COLUMNS else 0)


def _slab_length(X: Matrix, axis: int, block_length: int) -> int:
    """As much as fits in a slab, in whole stored chunks where that is possible."""
    fits = max(SLAB_SIZE // (X.shape[1 - axis] * X.dtype.itemsize), block_length)
    chunk = X.chunks[axis] if getattr(X, "chunks", None) else block_length
    return int(fits // chunk * chunk or min(chunk, 2 * fits))


def _spans(total: int, length: int) -> list[slice]:
    return [slice(start, stop) for start, stop in pairwise([*range(0, total, length), total])]


def _cut(X: Matrix, axis: int, span: slice) -> Matrix:
    return X[:, span] if axis == COLUMNS else X[span]


def _call(kernel: Callable[..., Result], block: Matrix, parts: Sequence[Array]) -> Result:
    # Non-finite values are not searched for beforehand. They show in the result, and the caller reports them.
    with np.errstate(invalid="ignore", over="ignore"):
        return kernel(dense(block), *parts)


def _sum_slab(kernel: Callable[..., Any], axis: int, length: int, threaded: bool, slab: Matrix, *along: Array) -> Any:
    def sum_spans(spans: Sequence[slice]) -> Any:
        return reduce(_add, (_call(kernel, _cut(slab, axis, span), [part[span] for part in along]) for span in spans))

    # An even number of equal blocks shares out evenly.
    total = slab.shape[axis]
    spans = _spans(total, ceil(total / (2 * ceil(total / (2 * length)))) if total > length else length)
    if not threaded:
        return sum_spans(spans)
    # Column blocks are copied, and those in hand at once must stay a small part of wide X.
    most_threads = min(len(spans) // (6 if axis == COLUMNS else 1), slab.shape[1 - axis] * total // (6 * BLOCK_SIZE))
    return reduce(_add, share_out(sum_spans, spans, most_threads))


def _add(total: Any, term: Any, in_place: bool = True) -> Any:
    if isinstance(total, tuple):
        return tuple(_add(*pair, in_place) for pair in zip(total, term, strict=True))
    with np.errstate(invalid="ignore", over="ignore"):
        if not in_place:
            return total + term
        total += term
    return total


def _sum_on_workers(work: Callable[..., Any], X: Matrix, axis: int, along: Sequence[Array]) -> Any:
    """One task a slab, and a tree of sums. Tasks change nothing in place, so those of a lost worker can be rerun."""
    from dask.delayed import delayed

    slabs = X.rechunk({1 - axis: -1, axis: "auto"}, block_size_limit=SLAB_SIZE // 2)
    spans = [slice(*edges) for edges in pairwise(np.cumsum([0, *slabs.chunks[axis]]))]
    # As a task of its own, the kernel and what it holds are sent once.
    shared_work = delayed(_identity)(work)
    terms = [
        shared_work(slab, *(part[span] for part in along))
        for slab, span in zip(slabs.to_delayed().ravel(), spans, strict=True)
    ]
    while len(terms) > 1:
        terms = [delayed(reduce)(partial(_add, in_place=False), terms[span]) for span in _spans(len(terms), 4)]
    return terms[0].compute()


def _identity(value: Result) -> Result:
    return value
