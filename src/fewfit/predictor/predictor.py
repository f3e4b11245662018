"""The predictor: all that is left of a model once it is fitted."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fewfit.arrays import Array, Mask, Matrix
from fewfit.linalg.rows import map_rows
from fewfit.predictor.averaging import Forecast, Root, forecast, limits
from fewfit.predictor.cautions import Caution, in_words
from fewfit.predictor.classes import Discriminant, Posterior, Probit, likeliest
from fewfit.predictor.explanation import Explainer, Explanation
from fewfit.predictor.gaps import Gaps
from fewfit.predictor.intervals import ErrorSpread, Student, require_coverage
from fewfit.predictor.screen import Familiarity, Membership, Screen
from fewfit.predictor.steps import run_chains
from fewfit.predictor.terms import Term
from fewfit.predictor.treatments import Treatment

Value = TypeVar("Value")

# A row that lacks more than this share of the features is cautioned, whatever they seem to be worth.
MOST_MISSING = 0.25
# Predictions shrink toward the mean, so a row counts as beyond the labels' range once this much of an interval is.
RANGE_COVERAGE = 0.25
_BEYOND_LIMIT = 2.0
# A block goes through hundreds of small products. It needs enough rows to pay for the calls, which hold Python's lock.
_BLOCK_ROWS, _BLOCK_VALUES = 2048, 2**20


class Answers(NamedTuple):
    """All that a predictor says of some rows.

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_targets), or (n_samples, n_classes) probabilities
    limits : ndarray of shape (n_samples, n_targets, 2), NaN where there are no intervals
    distances, caution_bits : ndarrays of shape (n_samples,)
    """

    values: Array
    limits: Array
    distances: Array
    caution_bits: Array


@dataclass(frozen=True, eq=False)
class Predictor:
    """A weighted average of terms. X has the training features in order; on a Dask array every result is lazy.

    Attributes
    ----------
    terms : list of Term
    offsets : ndarray of shape (n_outputs,)
        Added to the terms' predictions. The outputs are the targets and then, with a `root`, their roots.
    treatments : tuple of Treatment
        Applied in order, before the terms.
    intervals : Student, ErrorSpread or None
    classes : Posterior, Discriminant, Probit or None
    screen : Familiarity, Membership, Screen, None, or another predictor that judges the treated rows for this one
    gaps : Gaps, or None if NaN is an error
    root : Root or None
    by_row : bool
        Whether a view's weight falls with its uncertainty about each row.
    floors : ndarray of shape (n_targets,), or None
        No prediction or limit is below these.
    ranges : ndarray of shape (2, n_targets), or None
        The least and greatest labels.
    unskilled : bool
        Whether cross-validation found the model no better than guessing.
    explainer : Explainer or None
    """

    terms: list[Term]
    offsets: Array
    treatments: tuple[Treatment, ...] = ()
    intervals: Student | ErrorSpread | None = None
    classes: Posterior | Discriminant | Probit | None = None
    screen: "Familiarity | Membership | Screen | Predictor | None" = None
    gaps: Gaps | None = None
    root: Root | None = None
    by_row: bool = False
    floors: Array | None = None
    ranges: Array | None = None
    unskilled: bool = False
    explainer: Explainer | None = None

    @property
    def takes_gaps(self) -> bool:
        return self.gaps is not None

    @property
    def is_complete(self) -> bool:
        """Whether it can say how far to trust it, as a bare linear estimator cannot."""
        return self.screen is not None

    @property
    def n_targets(self) -> int:
        return len(self.offsets) // (1 if self.root is None else 2)

    def predict(self, X: Matrix) -> Matrix:
        """Numbers of shape (n_samples, n_targets), or classes of shape (n_samples,)."""
        if self.classes is not None:
            return likeliest(self.classes.names, self.predict_proba(X))
        return self.apply(lambda rows: rows.scores, X, (self.n_targets,))

    def predict_proba(self, X: Matrix) -> Matrix:
        """(n_samples, n_classes)"""
        if (classes := self.classes) is None:
            raise ValueError("probabilities need a target that is a class")
        return self.apply(lambda rows: rows.probabilities, X, classes.names.shape)

    def predict_interval(self, X: Matrix, coverage: float) -> Matrix:
        """(n_samples, n_targets, 2): the lower and upper limits."""
        if self.intervals is None:
            raise ValueError("this model has no intervals" + ": a class has probabilities" * bool(self.classes))
        require_coverage(coverage)
        return self.apply(lambda rows: rows.limits(coverage), X, (self.n_targets, 2))

    def distances(self, X: Matrix) -> Matrix:
        """How unlike the training rows each row is, with a limit of 1: (n_samples, 1), or T² and Q from a `Screen`."""
        return self.apply(lambda rows: rows.distances, X, (1 + isinstance(self.screen, Screen),))

    def flag_outliers(self: Any, X: Matrix) -> Matrix:
        """(n_samples,): True for the rows that are unlike the training rows."""
        return (self.distances(X) > 1).any(axis=1)

    def caution_bits(self, X: Matrix) -> Matrix:
        """(n_samples,): the sum of each row's `Caution`s."""
        return self.apply(lambda rows: rows.cautions, X, ()).astype(np.uint8)

    def cautions(self: Any, X: Matrix) -> Matrix:
        """(n_samples,): the reasons to doubt each row, or ""."""
        return in_words(self.caution_bits(X))

    def answers(self, X: Matrix, coverage: float) -> Answers:
        """Everything, from one pass. It is never lazy."""
        require_coverage(coverage)
        n_limits = 2 * self.n_targets * (self.intervals is not None)

        def together(rows: Rows) -> Array:
            values = rows.scores if self.classes is None else rows.probabilities
            limits = rows.limits(coverage).reshape(len(values), -1) if n_limits else values[:, :0]
            return np.column_stack([values, limits, rows.distances.max(axis=1), rows.cautions])

        width = self.n_targets if self.classes is None else len(self.classes.names)
        found = np.asarray(self.apply(together, X, (width + n_limits + 2,)))
        both = found[:, width:-2] if n_limits else np.full((len(found), 2 * self.n_targets), np.nan)
        return Answers(found[:, :width], both.reshape(len(found), -1, 2), found[:, -2], found[:, -1].astype(np.uint8))

    def explain(self, target: int) -> Explanation:
        assert self.explainer is not None
        weights = self.weights[:, target :: self.n_targets].sum(axis=1)
        return self.explainer.explain(weights, self.slopes(self.explainer.means, target))

    def apply(self, answer: Callable[["Rows"], Array], X: Matrix, tail: tuple[int, ...]) -> Matrix:
        """An `answer`, of shape (n_rows, *tail), for each block of X. It may ask several things at the cost of one."""

        def checked(block: Array) -> Array:
            rows = Rows(self, block)
            # Through the product with zeros, a value that is not finite shows even in a column that no view reads.
            return np.asarray((answer(rows).T + rows.filled @ np.zeros(block.shape[1])).T)

        length = min(_BLOCK_ROWS, _BLOCK_VALUES // max(X.shape[1], self.weights.size))
        return map_rows(checked, X, tail, length, self.takes_gaps)

    def treated(self, block: Array) -> Array:
        """A block of whole rows after the treatments."""
        for treatment in self.treatments:
            block = treatment(block)
        return block

    def slopes(self, row: Array, target: int) -> Array:
        """The (n_features,) derivatives of a target at one row, with the views' weights held as they are there."""
        average = Rows(self, row[None]).average
        own = np.broadcast_to(average.weights * average.slopes, average.slopes.shape)[..., 0]
        weights = np.zeros(self.weights.shape)
        weights[self._weighted] = (own * (np.arange(self.n_targets) == target)).reshape(len(own), -1)
        parts = np.split(weights, np.cumsum([len(term.weights) for term in self.terms])[:-1])
        return np.asarray(sum(term.slopes(row, part) for term, part in zip(self.terms, parts, strict=True)))

    def forecast(self, means: Array, variances: Array) -> Forecast:
        """Average the terms' (n_views, n_outputs, n_rows) moments."""
        own = self._weighted
        return forecast(self.weights[own], means[own] + self.offsets[:, None], variances[own], self.root, self.by_row)

    def leverages(self, variances: Array) -> Array:
        """(n_rows,): how far the first output's (n_views, n_rows) variances exceed those at the mean training row."""
        at_centre = np.concatenate([term.variances[:, -1, :1] for term in self.terms])
        return np.asarray(np.maximum(np.expm1(self.weights[:, 0] @ np.log(variances / at_centre)), 0))

    @cached_property
    def weights(self) -> Array:
        """(n_views, n_outputs), for all the terms' views."""
        return np.concatenate([term.weights for term in self.terms])

    @cached_property
    def _weighted(self) -> Any:
        """An index to each output's views that have weight. Of many targets, each has few of all the views."""
        if (most := np.count_nonzero(self.weights, axis=0).max()) > len(self.weights) / 2:
            return slice(None)
        return np.argsort(self.weights == 0, axis=0, kind="stable")[:most], np.arange(len(self.offsets))

    @cached_property
    def mean_slopes(self) -> Array:
        """(n_features, n_targets): `slopes` at the mean training row."""
        assert self.gaps is not None
        return np.column_stack([self.slopes(self.gaps.means, target) for target in range(self.n_targets)])


class _once(cached_property[Value]):
    """A cached property without the lock by which Python 3.11's makes all threads' blocks wait for each other."""

    def __init__(self, function: Callable[[Any], Value]) -> None:
        super().__init__(function)
        self.lock = nullcontext()


@dataclass
class Rows:
    """A predictor's answers for one block of rows. Each is worked out once, and only if it is asked for."""

    predictor: Predictor
    block: Array
    missing: Mask | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        self.filled = np.asarray(self.block, np.float64)
        if self.predictor.gaps is not None and self.block.dtype.kind == "f" and (missing := np.isnan(self.block)).any():
            self.missing, self.filled = missing, self.predictor.gaps.fill(self.filled, missing)

    @_once
    def scores(self) -> Array:
        """(n_rows, n_targets)"""
        if self.predictor.by_row or self.predictor.root is not None:
            return self._floored(self.average.mean.T)
        parts = (np.einsum("vt,vtr->rt", term.weights, term.means(stack)) for term, stack in self._stacks())
        return self._floored(sum(parts) + self.predictor.offsets)

    @_once
    def moments(self) -> tuple[Array, Array]:
        """Every view's means, less the offsets, and variances, both (n_views, n_outputs, n_rows)."""
        means, variances = zip(*(term.moments(stack) for term, stack in self._stacks()), strict=True)
        return np.concatenate(means), np.concatenate(variances)

    @_once
    def average(self) -> Forecast:
        return self.predictor.forecast(*self.moments)

    @_once
    def leverages(self) -> Array:
        """(n_rows,)"""
        return self.predictor.leverages(self.moments[1][:, 0])

    @property
    def probabilities(self) -> Array:
        """(n_rows, n_classes)"""
        classes = self.predictor.classes
        assert classes is not None
        if isinstance(classes, Posterior):
            return classes.probabilities(self.scores, self.leverages)
        return classes.probabilities(self.scores)

    def limits(self, coverage: float) -> Array:
        """(n_rows, n_targets, 2). They are NaN if the predictor has no intervals."""
        match intervals := self.predictor.intervals:
            case ErrorSpread():
                return intervals.around(self.scores, coverage)
            case Student():
                extra = intervals.extra_variances[:, None] + self._gap_variances
                both = limits(self.average, self.predictor.root, intervals.quantile(coverage), extra)
                return np.moveaxis(self._floored(both.mT), 0, -1)
        return np.full((*self.scores.shape, 2), np.nan)

    @_once
    def distances(self) -> Array:
        """(n_rows, n_distances). An empty row is filled with the mean, but is like no training row."""
        if self.missing is None:
            return self._screened
        return np.where(self.missing.all(axis=1, keepdims=True), _BEYOND_LIMIT, self._screened)

    @property
    def _screened(self) -> Array:
        match screen := self.predictor.screen:
            case Screen():
                return np.asarray(screen.distances(self.filled))
            case Familiarity():
                return screen.distances(self.average.deviation())
            case Membership():
                return screen.distances(self.scores, self.leverages)
            case Predictor():
                return Rows(screen, self._treated).distances
        return np.zeros((len(self.block), 1))

    @_once
    def cautions(self) -> Array:
        """(n_rows,) sums of `Caution`s."""
        predictor = self.predictor
        odd = Caution.NO_CLASS if isinstance(predictor.screen, Membership) else Caution.UNFAMILIAR
        doubts = {odd: (self.distances > 1).any(axis=1), Caution.UNSKILLED: predictor.unskilled}
        if predictor.ranges is not None:
            lows, highs = predictor.ranges
            lower, upper = np.moveaxis(self.limits(RANGE_COVERAGE), -1, 0)
            doubts |= {Caution.BELOW: (lower < lows).any(axis=1), Caution.ABOVE: (upper > highs).any(axis=1)}
        if self.missing is not None and predictor.gaps is not None:
            doubts[Caution.INCOMPLETE] = predictor.gaps.shares(self.missing) > MOST_MISSING
            if predictor.classes is None:
                doubts[Caution.INCOMPLETE] |= (self._gap_variances > self.average.deviation() ** 2).any(axis=0)
        return np.asarray(sum(caution.value * rows for caution, rows in doubts.items()))

    @_once
    def _gap_variances(self) -> Array:
        """(n_targets, n_rows)"""
        if self.missing is None or self.predictor.gaps is None:
            return np.zeros((1, 1))
        return self.predictor.gaps.variances(self.missing, self.predictor.mean_slopes).T

    @_once
    def _treated(self) -> Array:
        return self.predictor.treated(self.filled)

    def _stacks(self) -> Iterator[tuple[Term, Array]]:
        terms = self.predictor.terms
        return zip(terms, run_chains((term.steps for term in terms), self._treated), strict=True)

    def _floored(self, values: Array) -> Array:
        return values if self.predictor.floors is None else np.maximum(values, self.predictor.floors)
