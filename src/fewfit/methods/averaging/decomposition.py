"""The passes over X that find each view's principal axes.

Any stack can be made from blocks of rows. That would hold all of a wide view at once, and fill in a sparse matrix, so
the views that keep every column are then worked out from blocks of columns instead.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array, Indices, Matrix
from fewfit.linalg.axes import Axes, axes_of_gram, axes_of_scatter, centred_gram
from fewfit.linalg.blocks import ROWS, dense, product_length, sum_blocks, take_rows
from fewfit.linalg.columns import robust_centre
from fewfit.linalg.products import gram_of, is_very_sparse
from fewfit.linalg.rows import spread_sample
from fewfit.linalg.sparsity import recentred, sum_columns
from fewfit.methods.averaging.views import MOST_CURVED_ROWS, MOST_KEPT_VALUES, Columns, Views
from fewfit.predictor.steps import run_chains
from fewfit.predictor.terms import Kernel, gaussian


class Decomposed(NamedTuple):
    """A stack of views with its axes.

    Attributes
    ----------
    on_rows : bool
        Whether the axes' vectors are weights on the training rows, and not on the features.
    stack : ndarray of shape (n_views, n_features, n_probed), or None
        The centred stack of the probed rows.
    kernel : Kernel or None
    """

    views: Views
    axes: Axes
    on_rows: bool
    stack: Array | None = None
    kernel: Kernel | None = None

    def only(self, chosen: Indices) -> "Decomposed":
        if len(chosen) == len(self.axes.values):
            return self
        stack = None if self.stack is None else self.stack[chosen]
        kernel = self.kernel and self.kernel.only(chosen)
        return Decomposed(
            self.views.only(chosen), Axes(*(part[chosen] for part in self.axes)), self.on_rows, stack, kernel
        )

    def scores(self) -> Array:
        """(n_views, n_probed, rank): the probed rows on the axes."""
        if self.on_rows or self.stack is None:
            return np.asarray(self.axes.vectors * self.axes.values[:, None])
        return np.asarray(self.stack.mT @ self.axes.vectors)

    def for_term(self, vectors: Array) -> tuple[Array, Array]:
        """A `Term`'s centres, and its form of (n_views, ., k) vectors of the kind that the axes have."""
        if not self.on_rows:
            return self.axes.centres, vectors
        vectors = vectors - vectors.mean(axis=1, keepdims=True)
        if self.stack is not None:
            return self.axes.centres, vectors if self.kernel else self.stack @ vectors
        assert isinstance(self.views, Columns)
        return _lift(self.views, vectors[0])


Decomposer = Callable[[Sequence[Views], Matrix, Array, Array], tuple[list[Decomposed], Indices]]


def decompose(views: Sequence[Views], X: Matrix, Y: Array, means: Array) -> tuple[list[Decomposed], Indices]:
    """The axes of each stack, given centred targets and X's column means; and the rows that can be probed.

    The stack that was first stays first.
    """
    if X.shape[0] <= max(X.shape[1], MOST_CURVED_ROWS) or any(view.curved for view in views):
        columns = [view for view in views if isinstance(view, Columns) and not view.curved]
        others = [view for view in views if view.curved or not isinstance(view, Columns)]
        return [*_of_grams(columns, Y), *_of_stacks(others, X, Y)], np.arange(len(Y))
    sparse = is_very_sparse(X) and all(isinstance(view, Columns) for view in views)
    found = (
        [_sparse_axes(view, Y) for view in views if isinstance(view, Columns)]
        if sparse
        else _tall_axes(views, X, Y, means)
    )
    probed = spread_sample(X, MOST_CURVED_ROWS)
    stacks = run_chains([view.steps for view in views], take_rows(X, probed))
    parts = zip(views, found, stacks, strict=True)
    return [Decomposed(view, axes, False, stack - axes.centres[..., None]) for view, axes, stack in parts], probed


class Keeping:
    """A `Decomposer` for several targets with the same views. It keeps the axes of the first rows that it is given."""

    def __init__(self, decomposer: Decomposer = decompose) -> None:
        self._decomposer = decomposer
        self._kept: tuple[Array, list[Decomposed]] | None = None

    def __call__(self, views: Sequence[Views], X: Matrix, Y: Array, means: Array) -> tuple[list[Decomposed], Indices]:
        # Of more rows, only some would be probed.
        if X.shape[0] > MOST_CURVED_ROWS or X.shape[0] * X.shape[1] > MOST_KEPT_VALUES:
            return self._decomposer(views, X, Y, means)
        if self._kept is None:
            self._kept = dense(X[:]).copy(), self._decomposer(views, X, Y, means)[0]
            return self._kept[1], np.arange(len(Y))
        if not np.array_equal(dense(X[:]), self._kept[0]):
            return self._decomposer(views, X, Y, means)
        found = [each._replace(axes=each.axes._replace(overlaps=each.scores().mT @ Y)) for each in self._kept[1]]
        return found, np.arange(len(Y))


def _of_stacks(views: Sequence[Views], X: Matrix, Y: Array) -> Iterator[Decomposed]:
    if not views:
        return
    chains = [view.steps for view in views]
    blocks = sum_blocks(lambda block: [[*run_chains(chains, block)]], X, ROWS, (), 2**22 // X.shape[1])
    for view, parts in zip(views, zip(*blocks, strict=True), strict=True):
        adapted, stack = view.adapted(parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2))
        centres = stack.sum(axis=2) / len(Y)
        stack = stack - centres[..., None]
        if stack.shape[1] < len(Y) and not view.curved:
            yield Decomposed(adapted, axes_of_scatter(stack @ stack.mT, stack @ Y, centres), False, stack)
            continue
        gram, kernel = _with_curvature(stack, view.curvature) if view.curved else (stack.mT @ stack, None)
        yield Decomposed(adapted, axes_of_gram(gram, Y)._replace(centres=centres), True, stack, kernel)


def _with_curvature(stack: Array, curvature: float) -> tuple[Array, Kernel]:
    """The centred rows' inner products under a kernel as wide as the rows are spread."""
    rows = np.ascontiguousarray(stack.mT)
    gram = rows @ stack
    sizes, levels = add_curvature(gram, np.einsum("vii->vi", gram).copy(), curvature)
    return gram, Kernel(rows, sizes, curvature * sizes, levels)


def add_curvature(products: Array, squares: Array, curvature: float) -> tuple[Array, Array]:
    """Add a centred Gaussian kernel, in place, and give its `Kernel`'s sizes and levels.

    Parameters
    ----------
    products : ndarray of shape (n_views, n_samples, n_rows)
        Of the training rows with themselves and then with any others, about the training rows' mean.
    squares : ndarray of shape (n_views, n_rows)
    """
    n = products.shape[1]
    sizes = np.maximum(squares[:, :n].sum(axis=1) / (n - 1), 1e-300)[:, None, None]
    halves, bumps = squares[:, None] / (2 * sizes), products / sizes
    bumps = gaussian(bumps, halves[..., :n].mT, halves, bumps)
    bumps *= curvature * sizes
    levels = np.full((1, n), 1 / n) @ bumps
    offsets = levels - levels[..., :n].mean(axis=2, keepdims=True) / 2
    products += bumps
    products -= offsets
    products -= offsets[..., :n].mT
    squares += curvature * sizes[:, 0] - 2 * offsets[:, 0]
    return sizes, levels[..., :n].mT


def _tall_axes(views: Sequence[Views], X: Matrix, Y: Array, means: Array) -> list[Axes]:
    chains = [view.steps for view in views]
    shifts = [*run_chains(chains, means[None])]

    def scatters(block: Array, Y: Array) -> tuple[tuple[Array, Array, Array], ...]:
        near = map(np.subtract, run_chains(chains, block), shifts)
        return tuple((stack @ stack.mT, stack @ Y, stack.sum(axis=2, keepdims=True)) for stack in near)

    return [
        axes_of_scatter(scatter - total @ total.mT / len(Y), cross, (shift + total / len(Y))[..., 0])
        for shift, (scatter, cross, total) in zip(
            shifts, sum_blocks(scatters, X, ROWS, [Y], max(X.shape[1], 512)), strict=True
        )
    ]


def _sparse_axes(view: Columns, Y: Array) -> Axes:
    def axes(whole: Matrix) -> Axes:
        values, centre = recentred(whole, view.scale)
        mean = values.mean(axis=0)
        scatter = dense(values.T @ values) - len(Y) * np.outer(mean, mean)
        return axes_of_scatter(scatter[None], (values.T @ Y)[None], (centre * view.scale + mean)[None])

    return sum_columns(axes, view.rows, (), 1)


def _of_grams(views: list[Columns], Y: Array) -> Iterator[Decomposed]:
    """The views of one matrix share a pass."""

    def grams(block: Matrix, *scales: Array) -> tuple[Array, ...]:
        return tuple(_gram(block, scale) for scale in scales)

    for _, alike in groupby(views, key=lambda view: id(view.rows)):
        group = list(alike)
        sums = sum_columns(grams, group[0].rows, [view.scale for view in group], product_length(group[0].rows))
        for view, gram in zip(group, sums, strict=True):
            yield Decomposed(view, axes_of_gram(centred_gram(gram)[None], Y), True)


def _gram(block: Matrix, scale: Array) -> Array:
    if isinstance(block, np.ndarray) and (scale == (scale > 0)).all():
        # Columns that do not vary are zeros about any centre, so need no scale, and small integers stay exact.
        return gram_of(block, robust_centre(block))
    values, _ = recentred(block, scale)
    return dense(values @ values.T)


def _lift(view: Columns, on_rows: Array) -> tuple[Array, Array]:
    """The view's mean row, and the combinations of its rows that `on_rows`, of shape (n_samples, k), gives."""
    weights = np.vstack([np.full(len(on_rows), 1 / len(on_rows)), on_rows.T])

    def combine(block: Matrix, scale: Array) -> list[Array]:
        values, centre = recentred(block)
        combined = weights @ values
        combined[0] += centre
        return [np.multiply(combined, scale, out=combined)]

    lifted = np.hstack(sum_columns(combine, view.rows, [view.scale], 256))
    return lifted[:1], lifted[1:].T[None]
