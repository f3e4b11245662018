"""From one target's trial to its figures, its tests and a conclusion."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import betainc, gammaln, softmax, stdtrit

from fewfit.arrays import Array, Mask
from fewfit.io.layout.notation import spelt
from fewfit.predictor.calibration import Calibration, parts_of
from fewfit.predictor.cautions import Caution
from fewfit.predictor.intervals import ErrorSpread, Student
from fewfit.predictor.joined import Joined
from fewfit.validation import performance
from fewfit.validation.performance import RISK, Shift
from fewfit.workflow.validating.trial import Trial

Conclusion = Literal["keep", "update", "undecided"]

# Fewer samples may show a fault, but passing their tests shows little.
FEWEST_TO_KEEP = 10
# Enough samples make any bias significant, and a model of few labels always has a little. As a share of the model's
# error, this much is the customary limit; removing it would take a seventh off the RMSEP.
NEGLIGIBLE = 0.6
# Intervals from few labels hold a little more or less than they claim. They may miss this many times as often.
_MOST_MISSES = 2
_MOST_EXCUSED, _MOST_SUSPECTS = 0.25, 0.1
# Where the file's order follows the labels as closely as this, it is no order in time.
_SORTED = 0.9


class Stated(NamedTuple):
    """The error that a model claims for one scan, and how many held-out samples that rests on."""

    error: float
    n_tested: int
    balanced: bool = False


class Test(NamedTuple):
    """A figure, with the range that chance explains. Outside it, a figure that `matters` calls for an update."""

    name: str
    value: float
    low: float
    high: float
    matters: bool = True

    @property
    def significant(self) -> bool:
        return bool(self.value < self.low or self.value > self.high)

    @property
    def failed(self) -> bool:
        return self.significant and bool(self.matters)


@dataclass(frozen=True, eq=False)
class Assessment:
    """One target's validation.

    Attributes
    ----------
    trial : Trial
    figures : dict
    tests : dict of Test
        Those that the samples and the model allow.
    stated : Stated or None
    shift : Shift or None
        The likeliest change along the file, whose `start` counts samples. None if the file is short or sorted by label.
    """

    trial: Trial
    figures: dict[str, Any]
    tests: dict[str, Test]
    stated: Stated | None
    shift: Shift | None

    @property
    def conclusion(self) -> Conclusion:
        if any(test.failed for test in self.tests.values()):
            return "update"
        return "keep" if self.trial.n_independent >= FEWEST_TO_KEEP else "undecided"

    @property
    def chart_spread(self) -> float:
        """The unit of the control chart's limits."""
        return self.stated.error if self.stated else float(np.nan_to_num(self.figures["sep"]))

    @property
    def signals(self) -> dict[str, Array]:
        """For each rule of the control chart, the samples that breach it."""
        if self.trial.result.classes is not None or not self.chart_spread:
            return {}
        return performance.chart_signals(self.trial.by_sample(self.trial.errors), self.chart_spread)

    @property
    def suspects(self) -> Mask:
        """(n_samples,): those beyond the action limit, if they are few enough for the fault to be their own."""
        wild = self.signals.get("beyond the action limit", np.zeros(self.trial.n_samples, dtype=bool))
        return np.asarray(wild & (wild.mean() <= _MOST_SUSPECTS))


def assess(trial: Trial, stated: Stated | None, level: float) -> Assessment:
    """`level` is the share of reference values that the trial's intervals should hold."""
    has_classes = trial.result.classes is not None
    figures, tests = _of_classes(trial, stated) if has_classes else _of_amounts(trial, stated, level)
    if shift := _shift(trial):
        usual = 0.0 if has_classes else stated.error if stated else figures["sep"]
        # The later samples are those that speak for the model as it now is.
        is_worse = shift.after > shift.before if has_classes else abs(shift.after) > max(usual, abs(shift.before))
        tests.append(Test("drift", shift.p_value, performance.SHIFT_RISK, np.inf, is_worse))
    counts = {"n_samples": trial.n_samples, "n_scans": len(trial.ids), "n_independent": trial.n_independent}
    counts["n_cautioned"] = len(np.unique(trial.samples[trial.result.caution_bits > 0]))
    possible = {test.name: test for test in tests if not np.isnan([test.value, test.low, test.high]).any()}
    return Assessment(trial, counts | figures, possible, stated, shift)


def stated_error(calibration: Calibration, trial: Trial, level: float) -> Stated | None:
    """The error in the model's history or, failing that, the one which its intervals imply."""
    records = [stage.targets[trial.target] for stage in calibration.history if trial.target in stage.targets]
    if records and records[-1].error is not None and records[-1].n_tested:
        return Stated(records[-1].error, records[-1].n_tested, records[-1].balanced)
    predictor, column = calibration.outputs[trial.target]
    by_column = [part for part in parts_of(predictor) for _ in range(part.n_targets)]
    match intervals := by_column[predictor.order[column] if isinstance(predictor, Joined) else column].intervals:
        case ErrorSpread():
            return Stated(float(np.sqrt(np.mean(intervals.quantiles**2))), intervals.n_groups)
        case Student():
            # An unfamiliar scan's wide interval is no claim about ordinary ones.
            familiar = ~(trial.result.distances > 1).any(axis=1)
            if familiar.any():
                half_width = np.median(np.diff(trial.result.limits[familiar])) / 2
                return Stated(float(half_width / intervals.quantile(level)), intervals.freedom)
    return None


def _of_amounts(trial: Trial, stated: Stated | None, level: float) -> tuple[dict[str, Any], list[Test]]:
    n, y = trial.n_independent, trial.reference
    found = performance.figures_of_merit(y, trial.predicted, trial.weights, n)
    lower, upper = trial.result.limits.T
    coverage = np.nan if np.isnan(lower).any() else trial.mean((lower <= y) & (y <= upper))
    # Exact predictions still differ from their references by rounding.
    rounding = 1e-9 * float(np.abs(y).max())
    negligible = max(NEGLIGIBLE * np.fmax(stated.error if stated else 0, found.sep), rounding)
    tilt = abs(found.slope - 1) * np.sqrt(trial.mean((trial.predicted - trial.mean(trial.predicted)) ** 2))
    for_bias, for_slope = performance.bias_limit(found.sep, n), performance.slope_limit(found.slope_error, n)
    tests = [
        Test("bias", found.bias, -for_bias, for_bias, abs(found.bias) > negligible),
        Test("slope", found.slope, 1 - for_slope, 1 + for_slope, tilt > negligible),
    ]
    if stated:
        # A few scans that the model cautions against are no broken promise.
        plain = trial.result.caution_bits == 0
        plain |= trial.mean(~plain) > _MOST_EXCUSED
        rest = performance.figures_of_merit(y[plain], trial.predicted[plain], trial.weights[plain], n)
        for name, freedom in (("sep", n - 1), ("rmse", n)):
            limit = performance.error_limit(stated.error, freedom, stated.n_tested)
            tests.append(Test(name, getattr(found, name), -np.inf, limit, getattr(rest, name) > max(limit, rounding)))
    fewest = 1 - _most_by_chance(1 - level, n)
    tests.append(Test("coverage", coverage, fewest, np.inf, 1 - coverage > _MOST_MISSES * (1 - level)))
    figures = {name: value for name, value in found._asdict().items() if name != "slope_error"}
    return figures | {"coverage": coverage, "nominal_coverage": level}, tests + _skill(trial, stated)


def _of_classes(trial: Trial, stated: Stated | None) -> tuple[dict[str, Any], list[Test]]:
    assert trial.result.classes is not None
    n, rate = trial.n_independent, trial.mean(trial.errors)
    classes = [*dict.fromkeys([*map(spelt, trial.result.classes), *trial.reference, *trial.predicted])]
    places = {name: place for place, name in enumerate(classes)}
    cells = tuple([places[name] for name in names] for names in (trial.reference, trial.predicted))
    confusion, weighed = np.zeros((len(classes),) * 2, int), np.zeros((len(classes),) * 2)
    np.add.at(confusion, cells, 1)
    np.add.at(weighed, cells, trial.weights)
    sizes = weighed.sum(axis=1)
    recalls = {name: weighed[place, place] / sizes[place] for name, place in places.items() if sizes[place]}
    expected = trial.mean(1 - trial.result.values.max(axis=1))
    figures: dict[str, Any] = {
        "error_rate": rate,
        "error_rate_interval": performance.share_interval(rate, n),
        "expected_error_rate": expected,
        "baseline_error_rate": 1 - sizes.max() / sizes.sum(),
        "balanced_accuracy": float(np.mean([*recalls.values()])),
        "recall": recalls,
        "classes": classes,
        "confusion": confusion,
    }
    tests = []
    if stated and stated.balanced:
        # The mean of the classes' rates is as sure as one rate of this many samples.
        worth = round(len(recalls) ** 2 / np.sum(1 / sizes[sizes > 0]) * n / trial.n_samples) or 1
        tests.append(
            Test("balanced_error_rate", 1 - figures["balanced_accuracy"], -np.inf, _most_beside(stated, worth))
        )
    elif stated:
        tests.append(Test("error_rate", rate, -np.inf, _most_beside(stated, n)))
    if len(trial.result.classes) > 1:
        tests.append(Test("probabilities", rate, -np.inf, _most_by_chance(expected, n), rate > _MOST_MISSES * expected))
    if len(recalls) > 1 and n >= FEWEST_TO_KEEP:
        tests.append(Test("balanced_accuracy", figures["balanced_accuracy"], 1 / len(recalls) + 1e-9, np.inf))
    return figures, tests + _skill(trial, stated)


def _skill(trial: Trial, stated: Stated | None) -> list[Test]:
    """A model that has not yet been seen to beat guessing must do so now, if there are samples enough to show it."""
    is_unskilled = (trial.result.caution_bits & Caution.UNSKILLED.value).all()
    is_untested = stated is None and trial.result.classes is None and trial.n_independent >= FEWEST_TO_KEEP
    if not (is_unskilled or is_untested):
        return []
    if trial.result.classes is None:
        losses = np.abs(trial.reference - trial.mean(trial.reference))
    else:
        names, places = np.unique(trial.reference, return_inverse=True)
        losses = trial.reference != names[np.bincount(places, trial.weights).argmax()]
    gains, n = trial.by_sample(losses - np.abs(trial.errors)), trial.n_independent
    needed = stdtrit(n - 1, 1 - RISK) * gains.std(ddof=1) / np.sqrt(n) if n > 2 else np.inf
    return [Test("skill", float(gains.mean()), float(needed) + 1e-300, np.inf)]


def _most_by_chance(share: float, n: int) -> float:
    """The largest share of n that chance explains, where each has the probability `share`."""
    counts = np.arange(1, n + 1)
    return int(np.sum(betainc(counts, n - counts + 1, share) > RISK)) / n + 1e-12


def _most_beside(stated: Stated, n: int) -> float:
    """The largest error rate of n that Fisher's exact test, one-sided, cannot tell from the stated one."""
    before = round(stated.error * stated.n_tested)

    def is_significant(count: int) -> bool:
        # Every table with these margins. Importing SciPy's own test would double the command's time.
        then = np.arange(max(count + before - n, 0), min(count + before, stated.n_tested) + 1)
        now = count + before - then
        chances = softmax(-gammaln(np.add([then, stated.n_tested - then, now, n - now], 1)).sum(axis=0))
        return bool(chances[now >= count].sum() <= RISK)

    return bisect_left(range(1, n + 1), True, key=is_significant) / n + 1e-12


def _shift(trial: Trial) -> Shift | None:
    """Sought among groups, since the members of one err alike."""
    sizes = np.bincount(trial.groups, trial.weights)
    if trial.result.classes is None:
        ranks = np.bincount(trial.groups, trial.reference * trial.weights) / sizes
        is_sorted = np.ptp(ranks) and abs(np.corrcoef(ranks.argsort().argsort(), range(len(ranks)))[0, 1]) > _SORTED
    else:
        is_sorted = 0 < np.count_nonzero(trial.reference[1:] != trial.reference[:-1]) < len(set(trial.reference))
    shift = (
        None
        if is_sorted
        else performance.likeliest_shift(np.bincount(trial.groups, trial.errors * trial.weights) / sizes)
    )
    return shift and shift._replace(start=int(trial.samples[np.argmax(trial.groups == shift.start)]))
