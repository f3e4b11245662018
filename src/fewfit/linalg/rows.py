"""Passes that concern single rows: choosing some, their inner products, and where each lies from a set of axes."""

import numpy as np

from fewfit.arrays import Array, Indices, Matrix
from fewfit.linalg.blocks import COLUMNS, ROWS, long_axis, map_blocks, sum_blocks
from fewfit.linalg.checks import require_finite
from fewfit.linalg.columns import robust_centre
from fewfit.linalg.products import gram_of, multiply, shifted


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


def shifted_gram(X: Matrix) -> tuple[Array, Array]:
    """The rows' inner products about a robust centre, and that centre, of shape (n_features,)."""
    gram, shifts = sum_blocks(_gram_block, X, COLUMNS, (), 256)
    require_finite(X, gram.diagonal())
    return gram, np.concatenate(shifts)


def project(X: Matrix, centre: Array, axes: Array) -> tuple[Array, Array]:
    """Each row's scores on (k, n_features) axes, shape (n_samples, k), and its squared distance from the centre."""
    if long_axis(X) == ROWS:
        found = map_blocks(lambda block: _project_block(block, centre, axes.T), X, ROWS)
    else:
        found = sum_blocks(_project_block, X, COLUMNS, [centre, axes.T], 256)
    require_finite(X, found[:, -1])
    return found[:, :-1], found[:, -1]


def _gram_block(block: Array) -> tuple[Array, list[Array]]:
    shift = robust_centre(block)
    return gram_of(block, shift), [shift]


def _project_block(block: Array, centre: Array, axes: Array) -> Array:
    values = shifted(block, centre)
    return np.column_stack([values @ axes, np.vecdot(values, values)])
