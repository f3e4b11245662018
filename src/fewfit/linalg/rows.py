"""Passes that concern single rows: choosing some, their inner products, and where each lies from a set of axes."""

import numpy as np

from fewfit.arrays import Array, Indices, Matrix
from fewfit.linalg.blocks import COLUMNS, ROWS, long_axis, map_blocks, sum_blocks
from fewfit.linalg.checks import require_finite
from fewfit.linalg.columns import robust_centre
from fewfit.linalg.products import gram_of, multiply, shifted
from fewfit.linalg.subset import select


def row_keys(X: Matrix) -> Array:
    """A weighted sum of each row, of shape (n_samples,): it sorts rows the same way whatever their order in X."""
    keys = multiply(X, 2 + np.sin(np.arange(X.shape[1])))
    require_finite(X, keys)
    return keys


def spread_sample(X: Matrix, size: int) -> Indices:
    """At most `size` rows, evenly spaced in the order of their keys."""
    n_samples = X.shape[0]
    if n_samples <= size:
        return np.arange(n_samples)
    return np.sort(np.argsort(row_keys(X))[(2 * np.arange(size) + 1) * n_samples // (2 * size)])


def narrowed(X: Matrix, rows: Indices) -> tuple[Matrix, Indices | slice]:
    """A matrix, and the place in it of X's sorted, distinct `rows`. They are not copied where they are much of X."""
    if len(rows) == X.shape[0]:
        return X, slice(None)
    return (X, rows) if 8 * len(rows) > X.shape[0] else (select(X, rows), slice(None))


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


def project(X: Matrix, centre: Array, axes: Array) -> tuple[Array, Array]:
    """Each row's scores on (k, n_features) axes, shape (n_samples, k), and its squared distance from the centre."""
    if long_axis(X) == ROWS:
        found = map_blocks(lambda block: _project_block(block, centre, axes.T), X, ROWS)
    else:
        found = sum_blocks(_project_block, X, COLUMNS, [centre, axes.T], 256)
    require_finite(X, found[:, -1])
    return found[:, :-1], found[:, -1]


def _project_block(block: Array, centre: Array, axes: Array) -> Array:
    values = shifted(block, centre)
    return np.column_stack([values @ axes, np.vecdot(values, values)])
