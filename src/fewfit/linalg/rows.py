"""Passes that concern single rows: mapping each, choosing some, and where they lie from each other or from axes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fewfit.arrays import Array, Indices, Mask, Matrix, is_sparse
from fewfit.linalg.blocks import BLOCK_SIZE, COLUMNS, ROWS, is_dask, long_axis, map_blocks, sum_blocks, take_rows
from fewfit.linalg.checks import require_finite
from fewfit.linalg.columns import robust_centre
from fewfit.linalg.products import gram_of, shifted
from fewfit.linalg.replicates import fingerprints
from fewfit.linalg.subset import select


def map_chunks(function: Callable[[Matrix], Array], X: Matrix, tail: tuple[int, ...]) -> Matrix:
    """function(X), of shape (n_samples, *tail), for a function that treats each row by itself. Lazy on a Dask array."""
    if not is_dask(X):
        return function(X)

    def on_chunk(chunk: Array, block_info: Any) -> Array:
        try:
            return function(chunk)
        except ValueError as error:
            (start, _), _ = block_info[0]["array-location"]
            raise ValueError(f"counting from row {start}, {error}") from error

    whole_rows = X.rechunk({0: "auto", 1: -1})
    return whole_rows.map_blocks(
        on_chunk,
        chunks=(whole_rows.chunks[0], *tail),
        drop_axis=1,
        new_axis=range(1, len(tail) + 1),
        meta=np.empty((0, *tail)),
    )


def map_rows(
    function: Callable[[Array], Array], X: Matrix, tail: tuple[int, ...], length: int = 1, gaps: bool = False
) -> Matrix:
    """`map_chunks` for a function of dense blocks of rows. A value that is not finite must show in its result.

    `length` is the fewest rows that are worth a call.
    """

    def fill(block: Array, place: Array) -> int:
        place[:] = function(block)
        return 0  # `sum_blocks` wants something to add.

    def in_blocks(rows: Matrix) -> Array:
        if rows.shape[0] * rows.shape[1] <= BLOCK_SIZE:
            result = sum_blocks(function, rows, ROWS, (), rows.shape[0])
        else:
            result = np.empty((rows.shape[0], *tail))
            sum_blocks(fill, rows, ROWS, [result], length, thin=True)
        require_finite(rows, result, gaps)
        return result

    return map_chunks(in_blocks, X, tail)


def varying_columns(X: Matrix) -> Mask:
    """True, with shape (n_features,), where some row differs from the first. Often the last row settles it."""
    first, last = take_rows(X, np.array([0, X.shape[0] - 1]))
    if (first != last).all():
        return np.ones(X.shape[1], dtype=bool)
    if long_axis(X) == ROWS:
        return np.asarray(sum_blocks(lambda block: (block != first).any(axis=0), X, ROWS))
    return map_blocks(lambda block: (block != block[0]).any(axis=0), X, COLUMNS, (), 256)


def spread_sample(X: Matrix, size: int) -> Indices:
    """At most `size` rows, evenly spaced in the order of their fingerprints."""
    n_samples = X.shape[0]
    if n_samples <= size:
        return np.arange(n_samples)
    return np.sort(np.argsort(fingerprints(X))[(2 * np.arange(size) + 1) * n_samples // (2 * size)])


def narrowed(X: Matrix, rows: Indices) -> tuple[Matrix, Indices | slice]:
    """A matrix, and the place in it of X's sorted, distinct `rows`. They are not copied if much of a dense X."""
    if len(rows) == X.shape[0]:
        return X, slice(None)
    return (X, rows) if 8 * len(rows) > X.shape[0] and not is_sparse(X) else (select(X, rows), slice(None))


def gram_of_rows(X: Matrix, rows: Indices | slice) -> tuple[Array, Array]:
    """The rows' inner products about a robust centre of theirs, and that centre, of shape (n_features,)."""

    def kernel(block: Array) -> tuple[Array, list[Array]]:
        shift = robust_centre(chosen := block[rows])
        return gram_of(chosen, shift), [shift]

    gram, shifts = sum_blocks(kernel, X, COLUMNS, (), 256)
    require_finite(X, gram.diagonal())
    return gram, np.concatenate(shifts)


def combine_some_rows(weights: Array, X: Matrix, rows: Indices | slice, shift: Array) -> Array:
    """weights @ (X[rows] - shift), of shape (k, n_features)."""
    return map_blocks(lambda block, by: weights @ shifted(block[rows], by), X, COLUMNS, [shift], 256)


def project(X: Matrix, centre: Array, axes: Array, measure: Callable[[Array, Array], Array]) -> Array:
    """`measure` each row by its scores on (k, n_features) axes and its squared distance from the centre.

    On tall data that is done block by block, so the scores are never all held. The last column of the result must be
    finite only where the row is.
    """

    def measured(found: Array) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            return measure(found[:, :-1], found[:, -1])

    if long_axis(X) == ROWS:
        result = map_blocks(lambda block: measured(_project_block(block, centre, axes.T)), X, ROWS)
    else:
        result = measured(sum_blocks(_project_block, X, COLUMNS, [centre, axes.T], 256))
    require_finite(X, result[:, -1])
    return result


def _project_block(block: Array, centre: Array, axes: Array) -> Array:
    values = shifted(block, centre)
    return np.column_stack([values @ axes, np.vecdot(values, values)])
