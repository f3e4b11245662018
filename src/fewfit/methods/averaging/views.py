"""The views that the default models try. A view is one treatment of the features, as a chain of predictor steps.

Spectra are smoothed to a few points and cut into bands, so those views' cost does not grow with the channels. Scaling
a band by its own length cancels what scattering and path length do to it, as SNV does for a whole spectrum.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from fewfit.arrays import Array, Indices, Mask, Matrix
from fewfit.features.spectral import among_live
from fewfit.linalg.axes import axes_of_stack
from fewfit.linalg.blocks import take_rows
from fewfit.methods.averaging.summary import ColumnSummary, Kind, as_root_shares, summarise_columns
from fewfit.predictor.steps import (
    Centre,
    Cut,
    Derivatives,
    Logarithm,
    RootShares,
    Scale,
    Smooth,
    Step,
    Stitch,
    Stretch,
    UnitLength,
    run_chains,
)

ORDERS = ("smoothed", "first derivative", "second derivative")
# Points a spectrum; the numbers of bands; whether they start half a band in; the orders; and whether they are curved.
BANDS = (
    (128, (1, 2, 4, 8, 16), False, (0, 1, 2), False),
    (128, (1, 2, 4, 8), False, (1, 2), True),
    (64, (2, 4, 8), True, (1, 2), False),
    (32, (1, 2, 4, 8), False, (1, 2), True),
)
# The prior odds of a view of the whole spectrum, and of a table's unscaled columns. Narrower bands get less.
BAND_ODDS, UNSCALED_ODDS, POOL_ODDS = 2, 0.25, 4
# The odds that the totals of counts are more than the depth of sequencing. Only clear evidence overcomes them.
TOTAL_ODDS = 1e-3
# The likeliest penalty, as a power of ten of a view's mean eigenvalue. Spectra are far the more precise.
SPECTRA_PENALTY, TABLE_PENALTY = -3, -1
# A curved view keeps its training rows, and needs an eigendecomposition as large as they are many.
MOST_CURVED_ROWS, MOST_KEPT_VALUES = 300, 2**21
POOL_AXES = 20
CURVATURE, CLASS_CURVATURE = 0.3, 3
# Classes differ in shape more than in level, and in the features that vary most. A few labels cannot show that, so the
# odds of the views that keep a row's level, and of scaled columns, are multiplied by this.
CLASS_DISCOUNT = 0.1
CLASS_SPECTRA_PENALTY = -2.5
# Many classes leave each few examples, and then curvature is worth a larger eigendecomposition.
CURVED_A_CLASS, MOST_CURVED_EXAMPLES = 10, 1500
# Amounts that stay within this many times their mean have often been compressed already, and a root lifts their noise.
WIDE_RANGE = 15
# The logarithm is of a root share plus this much of an even one.
LOG_CUSHION = 0.2
# A band whose standard deviation is below this share of the others' is all but constant. Scaled up to explain y, it
# would turn the least change in a new row into a wild prediction.
QUIET = 1e-3
# Differences below this share of the spectra's size are rounding error.
_ROUNDING = 1e-7


@dataclass(frozen=True)
class Views:
    """A stack of views of equal width, which are worked on together.

    Attributes
    ----------
    head : tuple of steps
        With any that a subclass adds, they make the stack of a block of rows.
    odds : float
        Each view's prior weight.
    penalty : float
    curved : bool
        Whether a Gaussian kernel is added to the linear one.
    curvature : float
        That kernel's height, as a multiple of the view's variance.
    """

    treatment: str
    head: tuple[Step, ...]
    odds: float
    penalty: float
    curved: bool
    curvature: float = field(default=CURVATURE, kw_only=True)

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.head

    def adapted(self, stack: Array) -> tuple["Views", Array]:
        """These views once they have learnt from the training rows' stack, and that stack as they then make it."""
        return self, stack

    def priors(self, scatters: Array) -> Array:
        """Each view's prior weight, given its total variance. Zero rules a view out."""
        return np.full(len(scatters), self.odds)

    def only(self, chosen: Indices) -> "Views":
        """The stack of some of the views."""
        return self

    def describe(self, live: Mask) -> Iterator[tuple[str, int, int]]:
        """Each view's treatment, and its first and last column."""
        yield self.treatment + ", curved" * self.curved, 0, len(live) - 1


@dataclass(frozen=True)
class Columns(Views):
    """One view that keeps every column: `rows`, which is what `head` makes of the training rows, times `scale`."""

    rows: Matrix
    scale: Array

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.head if (self.scale == 1).all() else (*self.head, Scale(self.scale))


@dataclass(frozen=True)
class Bands(Views):
    """Equal bands of a smoothed spectrum and its derivatives, which `head` gives at `n_points` points each.

    Attributes
    ----------
    orders, starts : ndarrays of shape (n_views,)
    floor : float
        The least length of a band.
    varies, scale : ndarrays of shape (n_views,) and (n_views, width), or None
        What a curved stack has learnt. Its points are scaled as a table's columns are.
    """

    n_points: int
    width: int
    orders: Indices
    starts: Indices
    unit_length: bool
    floor: float
    varies: Mask | None = None
    scale: Array | None = None

    @property
    def steps(self) -> tuple[Step, ...]:
        steps = [*self.head, Cut(self.width, self.orders * self.n_points + self.starts)]
        if self.unit_length and (n_underived := int(np.count_nonzero(self.orders == 0))):
            steps.append(Centre(np.ones(self.width), n_underived))
        if self.unit_length:
            steps.append(UnitLength(self.floor))
        return tuple(steps) if self.scale is None else (*steps, Scale(self.scale))

    def adapted(self, stack: Array) -> tuple["Bands", Array]:
        if not self.curved:
            return self, stack
        variances = stack.var(axis=2)
        scale, varies = point_scales(variances, self.rounding), self._varies(variances.sum(axis=1))
        return replace(self, varies=varies, scale=scale), stack * scale[..., None]

    def priors(self, scatters: Array) -> Array:
        return np.asarray(self.odds * (self._varies(scatters) if self.varies is None else self.varies))

    def only(self, chosen: Indices) -> "Bands":
        scale = None if self.scale is None else self.scale[chosen]
        return replace(self, orders=self.orders[chosen], starts=self.starts[chosen], scale=scale)

    def describe(self, live: Mask) -> Iterator[tuple[str, int, int]]:
        columns, treatment = np.flatnonzero(live), ", normalised" * self.unit_length + ", curved" * self.curved
        edges = np.rint((self.starts + np.array([[0], [self.width]])) * len(columns) / self.n_points).astype(int)
        firsts, lasts = columns[edges[0]].tolist(), columns[edges[1] - 1].tolist()
        return zip([ORDERS[order] + treatment for order in self.orders.tolist()], firsts, lasts, strict=True)

    @property
    def rounding(self) -> float:
        return _ROUNDING if self.unit_length else self.floor

    def _varies(self, variances: Array) -> Mask:
        return varying_bands(variances, self.orders - self.orders[0], self.rounding)


def point_scales(variances: Array, rounding: Array | float) -> Array:
    """The scales of a curved band's points, from their (n_views, width) variances."""
    width = variances.shape[1]
    middles = np.sort(variances)[:, [(width - 1) // 2, width // 2]]
    return np.asarray(1 / np.sqrt(variances + ((middles[:, 0] + middles[:, 1]) / 2 + rounding**2)[:, None]))


def varying_bands(variances: Array, curves: Indices, rounding: Array | float) -> Mask:
    """The bands that vary by more than rounding, and by more than a trace of the other bands of their curve."""
    spreads = np.sqrt(variances)
    return np.asarray(
        spreads > np.maximum(QUIET * np.bincount(curves, spreads)[curves] / np.bincount(curves)[curves], rounding)
    )


def choose_views(
    X: Matrix, summary: ColumnSummary, kind: Kind, pool: Array | None = None, breaks: Sequence[int] = ()
) -> list[Views]:
    """The views of the training rows X, given any unlabelled rows. The first is of columns that are not scaled."""
    live = summary.live.astype(np.float64)
    if kind is Kind.SPECTRA:
        return [Columns("raw", (), 1, SPECTRA_PENALTY, False, X, live), *_band_views(summary, X.shape[0], breaks)]
    plain = _table_views("raw", "scaled", (), X, summary, pool)
    if kind is Kind.TABLE:
        return [*plain]
    rows, head = as_root_shares(X, summary.live), (RootShares(live),)
    shares = _table_views("root shares", "root shares, scaled", head, rows, summarise_columns(rows), pool)
    return [*plain, *shares] if kind is Kind.AMOUNTS else [*shares, replace(next(plain), odds=TOTAL_ODDS)]


def class_views(X: Matrix, summary: ColumnSummary, kind: Kind, n_classes: int, breaks: Sequence[int]) -> list[Views]:
    """The regressor's views, with the odds that suit classes. Unscaled columns are curved, and shares are logged."""
    if kind is Kind.AMOUNTS and summary.highs[summary.live].max() < WIDE_RANGE * summary.means[summary.live].mean():
        kind = Kind.TABLE
    views = choose_views(X, summary, kind, None, breaks)
    if kind is Kind.SPECTRA:
        discounts = [1 if isinstance(view, Bands) and view.unit_length else CLASS_DISCOUNT for view in views]
        return [
            replace(view, odds=view.odds * discount, penalty=CLASS_SPECTRA_PENALTY)
            for view, discount in zip(views, discounts, strict=True)
        ]
    fits = X.shape[0] * X.shape[1] <= MOST_KEPT_VALUES
    curved = fits and X.shape[0] <= min(max(CURVED_A_CLASS * n_classes, MOST_CURVED_ROWS), MOST_CURVED_EXAMPLES)
    chosen: list[Views] = []
    for view in (view for view in views if not view.curved):
        is_scaled, keeps_level = "scaled" in view.treatment, kind is not Kind.TABLE and not view.head
        odds = view.odds * CLASS_DISCOUNT ** (is_scaled + keeps_level)
        chosen.append(replace(view, odds=odds, curved=curved and not is_scaled, curvature=CLASS_CURVATURE))
    if fits and kind is not Kind.TABLE:
        live = summary.live.astype(np.float64)
        head = RootShares(live), Logarithm(0.0, float(LOG_CUSHION / np.cbrt(live.sum()))), Scale(live), Centre(live, 1)
        chosen.append(Views("log ratios", head, 1, TABLE_PENALTY, False))
    return chosen


def _table_views(
    name: str, scaled_name: str, head: tuple[Step, ...], rows: Matrix, summary: ColumnSummary, pool: Array | None
) -> Iterator[Views]:
    yield Columns(name, head, UNSCALED_ODDS, TABLE_PENALTY, False, rows, summary.live.astype(np.float64))
    if not summary.live.any():
        return
    yield (scaled := Columns(scaled_name, head, 1, TABLE_PENALTY, False, rows, soft_scale(summary.spreads)))
    if rows.shape[0] * rows.shape[1] > MOST_KEPT_VALUES:
        return
    if rows.shape[0] <= MOST_CURVED_ROWS:
        yield replace(scaled, curved=True)
    if pool is not None:
        everyone = np.vstack([take_rows(rows, np.arange(rows.shape[0])), next(run_chains([head], pool))[0].T])
        yield Views(
            f"{scaled_name}, along all rows' axes", (*head, *_emphasis(everyone)), POOL_ODDS, TABLE_PENALTY, False
        )


def soft_scale(spreads: Array) -> Array:
    """Unit variance would blow up a column that happens to vary little in a few rows."""
    return np.asarray((spreads > 0) / np.hypot(spreads, np.median(spreads[spreads > 0])))


def _emphasis(rows: Array) -> tuple[Step, ...]:
    """Steps that scale the columns, and lengthen the directions in which these rows vary most."""
    scale = soft_scale(summarise_columns(rows).spreads)
    axes = axes_of_stack((rows * scale).T[None], np.zeros((len(rows), 0)))
    values = axes.values[0] * np.count_nonzero(axes.values) / axes.values.sum()
    return Scale(scale), Stretch((axes.vectors[0] * np.sqrt(np.sqrt(1 + values) - 1))[:, :POOL_AXES].T.copy())


def _band_views(summary: ColumnSummary, n_samples: int, breaks: Sequence[int]) -> tuple[Bands, ...]:
    live = summary.live
    # As a power of two it seldom changes when a row is left out, so the folds of a cross-validation share their bands.
    floor = 2.0 ** np.frexp(_ROUNDING * (summary.means[live].std() + summary.spreads[live].mean()) / 2**0.5)[1]
    return _bands(live.tobytes(), float(floor), n_samples <= MOST_CURVED_ROWS, tuple(breaks))


@lru_cache(maxsize=4)
def _bands(mask: bytes, floor: float, any_curved: bool, breaks: tuple[int, ...]) -> tuple[Bands, ...]:
    live, found = np.frombuffer(mask, dtype=bool), []
    columns, starts = np.flatnonzero(live), among_live(np.array(breaks, np.intp), live)
    stitch = (Stitch(columns[starts - 1], columns[starts]),) if len(starts) else ()
    # Each derivative uses up one point.
    heads = {n_points: (*stitch, smoother(live, n_points + 2), Derivatives()) for n_points in {n for n, *_ in BANDS}}
    for n_points, counts, staggered, orders, curved in BANDS:
        for n_bands in counts if any_curved or not curved else ():
            width = n_points // n_bands
            starts = np.arange(staggered * width // 2, n_points - width + 1, width)
            common = "", heads[n_points], BAND_ODDS / n_bands**0.5, SPECTRA_PENALTY, curved, n_points, width
            places = np.repeat(orders, len(starts)), np.tile(starts, len(orders))
            found += [Bands(*common, *places, unit_length, floor) for unit_length in (False, True)]
    return tuple(found)


def smoother(live: Mask, n_points: int) -> Smooth:
    """Triangular averages at even steps along the live columns."""
    columns = np.flatnonzero(live)
    step = len(columns) / n_points
    reach = max(step, 1)
    centres = (np.arange(n_points)[:, None] + 0.5) * step - 0.5
    places = np.ceil(centres - reach).astype(int) + np.arange(int(2 * reach) + 1)
    weights = np.maximum(1 - np.abs(places - centres) / reach, 0) * ((places >= 0) & (places < len(columns)))
    return Smooth(columns.take(places, mode="clip"), weights / weights.sum(axis=1, keepdims=True))
