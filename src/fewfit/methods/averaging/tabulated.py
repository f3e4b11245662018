"""The views of a few rows, for the many fits that learn from some of them and predict the rest.

Such a fit need know no other row, so each of its views is only a table of those rows' scores, and nothing is mapped
back to the features. The bands of spectra are made once for all the fits, and are weighed and applied as one stack.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array, Indices, Mask, Matrix
from fewfit.linalg.axes import Axes, axes_of_gram, axes_of_scatter
from fewfit.linalg.blocks import COLUMNS, dense, sum_blocks
from fewfit.linalg.replicates import RowMeans
from fewfit.methods.averaging.compiling import MOST_AXIS_VALUES
from fewfit.methods.averaging.decomposition import Decomposed, Decomposer, add_curvature, decompose
from fewfit.methods.averaging.views import ORDERS, Bands, Columns, Views, point_scales, varying_bands
from fewfit.predictor.steps import Step, run_chains

# The most scores in one view's table. Beyond that the eigendecompositions are nearly all of the work.
_MOST_SCORES = 2**14


@dataclass(frozen=True)
class Tabulated(Views):
    """Views that are known only at some rows. They are their own step.

    Attributes
    ----------
    places : dict from a row's bytes to its place in `scores`
    scores : ndarray of shape (n_views, rank + 1, n_rows)
        On the axes, and last the distance from them.
    each_odds : ndarray of shape (n_views,)
    """

    places: dict[bytes, int]
    scores: Array
    each_odds: Array

    @property
    def steps(self) -> tuple[Step, ...]:
        return (self,)

    def __call__(self, stack: Array) -> Array:
        return self.scores[..., [self.places[row.tobytes()] for row in stack[0].T]]

    def pull_back(self, stack: Array, slopes: Array) -> Array:
        raise TypeError("a table of scores has no slopes")

    def priors(self, scatters: Array) -> Array:
        return self.each_odds

    def only(self, chosen: Indices) -> "Tabulated":
        return replace(self, scores=self.scores[chosen])

    def describe(self, live: Mask) -> Iterator[tuple[str, int, int]]:
        return repeat((self.treatment, 0, len(live) - 1), len(self.scores))


class _Table(NamedTuple):
    """A stack's (n_views, rank) eigenvalues, `Tabulated`'s scores less the distances, and rows' squared lengths."""

    values: Array
    scores: Array
    squares: Array
    odds: Array
    penalty: float


class _Points(NamedTuple):
    """Every band of every row.

    Attributes
    ----------
    values : ndarray of shape (n_rows, n_points)
    alikes : list of (curved, the bands' numbers, their columns in `values`), for the bands of each width and kind
    stacks, curves, rounding : ndarrays of shape (n_bands,)
        Each band's stack, and its arguments to `varying_bands`.
    """

    values: Array
    alikes: list[tuple[bool, Indices, slice]]
    stacks: Indices
    curves: Indices
    rounding: Array


def decomposer_for(X: Matrix, groups: Indices | None) -> Decomposer:
    """For fits to subsets of X that predict only its rows. The means of `groups` may be learnt from too."""
    n_means = 0 if groups is None else len(np.unique(groups))
    n_rows = X.shape[0] + n_means
    if n_rows * (n_means or n_rows) > _MOST_SCORES or n_rows * X.shape[1] > MOST_AXIS_VALUES:
        return decompose
    rows = dense(X)
    # A gap is filled otherwise in each fold.
    if not np.isfinite(rows).all():
        return decompose
    means = [] if groups is None else [RowMeans(rows, np.unique(groups, return_inverse=True)[1])[:]]
    return Tabulator(np.vstack([rows, *means], dtype=np.float64))


class Tabulator:
    """The `Decomposer` for some `rows`, of shape (n_rows, n_features). A fit to any others takes the usual way."""

    def __init__(self, rows: Array) -> None:
        self._rows, self._numbers = rows, {row.tobytes(): number for number, row in enumerate(rows)}
        self._points: dict[tuple[tuple[Step, ...], float, int], _Points] = {}

    def __call__(self, views: Sequence[Views], X: Matrix, Y: Array, means: Array) -> tuple[list[Decomposed], Indices]:
        n, train = len(Y), [self._numbers.get(row.tobytes(), -1) for row in np.asarray(dense(X[:]), np.float64)]
        if min(train) < 0 or n * len(self._rows) > _MOST_SCORES:
            return decompose(views, X, Y, means)
        order = [*train, *sorted(set(self._numbers.values()) - set(train))]
        places = {key: order.index(number) for key, number in self._numbers.items()}
        tables = list(_whole_tables([view for view in views if not isinstance(view, Bands)], self._rows, order, n))
        if bands := [view for view in views if isinstance(view, Bands)]:
            if (key := (bands[0].head, bands[0].floor, len(bands))) not in (known := self._points):
                known = self._points = {key: _points_of(bands, self._rows)}
            tables.append(_bands_table(bands, known[key], order, n))
        return [_decomposed(table, places, Y) for table in tables], np.arange(n)


def _decomposed(table: _Table, places: dict[bytes, int], Y: Array) -> Decomposed:
    (values, scores, squares, odds, penalty), n = table, len(Y)
    others = scores[..., n:]
    others[:, -1] = np.sqrt(np.maximum(squares[:, n:] - np.einsum("vkr,vkr->vr", others, others), 0))
    vectors = np.broadcast_to(np.eye(n, n - 1), (len(values), n, n - 1))
    axes = Axes(values, vectors, scores[:, :-1, :n] @ Y, np.zeros((len(values), n)))
    return Decomposed(Tabulated("", (), 1, penalty, False, places, scores, odds), axes, False, scores[..., :n])


def _on_axes(products: Array, squares: Array, curvature: float) -> tuple[Array, Array, Array]:
    """A `_Table`'s values, scores and squares, from the arguments of `add_curvature`, which it may change."""
    n = products.shape[1]
    if curvature:
        add_curvature(products, squares, curvature)
    axes, scores = axes_of_gram(products[..., :n], np.zeros((n, 0))), np.zeros(products.shape)
    np.matmul(axes.vectors.mT, products, out=scores[:, :-1])
    return axes.values, scores, squares


def _whole_tables(views: Sequence[Views], rows: Array, order: list[int], n: int) -> Iterator[_Table]:
    """Of views that are single, and as wide as the rows. Of the rows in `order`, the first n train."""
    ones, stacks = np.ones(rows.shape[1]), run_chains([view.head for view in views], rows)
    grams: dict[tuple[tuple[Step, ...], int], Array] = {}

    def gram(block: Array, scale: Array) -> Array:
        values = block[order]
        values -= np.full(n, 1 / n) @ values[:n]
        values *= scale
        return np.asarray(values @ values.T)

    for view, (stack,) in zip(views, stacks, strict=True):
        scale = view.scale if isinstance(view, Columns) else ones
        if (key := (view.head, id(scale))) not in grams:
            grams[key] = sum_blocks(gram, stack.T, COLUMNS, [scale])
        products, squares = grams[key][None, :n].copy(), grams[key].diagonal()[None].copy()
        yield _Table(*_on_axes(products, squares, view.curved * view.curvature), np.array([view.odds]), view.penalty)


def _points_of(bands: Sequence[Bands], rows: Array) -> _Points:
    made = list(run_chains([each.steps for each in bands], rows))
    stacks = np.repeat(np.arange(len(bands)), [len(stack) for stack in made])
    kinds = [(each.curved, each.width) for each in bands]
    parts, alikes, stop = [], [], 0
    for kind in dict.fromkeys(kinds):
        own = [number for number, each in enumerate(kinds) if each == kind]
        parts.append(np.concatenate([made[number] for number in own]).reshape(-1, len(rows)))
        alikes.append((kind[0], np.flatnonzero(np.isin(stacks, own)), slice(stop, stop := stop + len(parts[-1]))))
    curves = len(ORDERS) * stacks + np.concatenate([each.orders for each in bands])
    return _Points(
        np.concatenate(parts).T.copy(), alikes, stacks, curves, np.array([each.rounding for each in bands])[stacks]
    )


def _bands_table(views: Sequence[Bands], points: _Points, order: list[int], n: int) -> _Table:
    """For the rows in `order`, of which the first n train."""
    centred, n_bands = points.values[order], len(points.stacks)
    centred -= np.full(n, 1 / n) @ centred[:n]
    variances = np.einsum("rp,rp->p", centred[:n], centred[:n]) / n
    totals, squares = np.empty(n_bands), np.empty((n_bands, len(order)))
    values, scores = np.zeros((n_bands, n - 1)), np.zeros((n_bands, n, len(order)))
    wide: dict[bool, list[tuple[Indices, Array]]] = {}
    for curved, bands, columns in points.alikes:
        own = variances[columns].reshape(len(bands), -1)
        rows, width = centred[:, columns].reshape(len(order), *own.shape).swapaxes(0, 1), own.shape[1]
        if curved:
            rows *= point_scales(own, points.rounding[bands])[:, None]
        totals[bands], squares[bands] = own.sum(axis=1), np.vecdot(rows, rows)
        if curved or width >= n:
            wide.setdefault(curved, []).append((bands, rows[:, :n] @ rows.mT))
        else:
            axes = axes_of_scatter(rows[:, :n].mT @ rows[:, :n], np.zeros((width, 0)), own)
            values[bands, :width], scores[bands, :width] = axes.values, axes.vectors.mT @ rows.mT
    for curved, parts in wide.items():
        bands, products = map(np.concatenate, zip(*parts, strict=True))
        values[bands], scores[bands], squares[bands] = _on_axes(products, squares[bands], curved * views[0].curvature)
    odds = np.array([view.odds for view in views])[points.stacks]
    return _Table(
        values, scores, squares, odds * varying_bands(totals, points.curves, points.rounding), views[0].penalty
    )
