"""Setting aside the labels and scans that the other samples contradict beyond doubt.

A wrong label spoils the others' predictions and hides among them. So cheap signs only choose whom to doubt, and the
judge is a model that never saw them. It can be wrong too, since a true extreme that its scan does not show looks just
like a slipped decimal point, and the intervals allow for that.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from fewfit.arrays import Array, Indices, Mask, Matrix
from fewfit.linalg.blocks import take_rows
from fewfit.linalg.products import multiply, row_squares
from fewfit.methods.averaging.regression import CUSHION, Regression
from fewfit.methods.averaging.samples import Training
from fewfit.predictor.cautions import SetAside
from fewfit.predictor.intervals import Student
from fewfit.predictor.predictor import Rows

FEWEST_SAMPLES = 6
# At most one row in this many is doubted, and at most so many in all.
ONE_IN, MOST_DOUBTED = 5, 50
# A label is doubted, and is far, when it lies this many times the others' range from their median.
DOUBTFUL_DISTANCE, FAR = 1.5, 2
# A held-out error is doubted at this many times the others', or among many at one more than chance would bring.
DOUBTFUL_ERROR = 3.5
# A model is precise if it errs this many times less than the labels vary. A miss this many times its error is gross.
PRECISE = 10
# For any other model, the miss in standard deviations at which a label is as likely to be wrong as a true extreme.
EVEN_ODDS = 15
# A label is vouched for if the other doubted ones bring its prediction within this share of the miss.
VOUCHED = 0.7
# A scan is absurd when it lies this many times as far out as the others, and makes the model this much less sure.
ABSURD = 10
# The coverage at which intervals are made to hold, counting the samples like those that were set aside.
_COVERAGE = 0.9


class Part(NamedTuple):
    """The regressor of some of the targets, and the rows of X that it learnt from."""

    targets: Indices
    rows: Indices
    training: Training
    regression: Regression


def open_to_doubt(doubts: Mask, part: Part, remote: Mask, y: Array) -> Mask:
    """In an update, only a minority of the new rows, and only for what is far out.

    The old rows have been judged. An error alone proves nothing, while the change has yet to be learnt.
    """
    if (conditions := part.training.conditions) is None:
        return doubts
    new = conditions[part.rows] == conditions.max()
    doubts = doubts & new & (remote | _far_on_either_scale(y))
    return np.asarray(doubts & (2 * doubts.sum() < new.sum()))


def doubtful_labels(regression: Regression, y: Array, column: int) -> Mask:
    far = _far_on_either_scale(y)
    return far if far.any() else _worst_predicted(regression, y, column)


def _far_on_either_scale(y: Array) -> Mask:
    return np.asarray(far_labels(y) | (y.min() > 0 and far_labels(np.log(y))))


def far_labels(y: Array) -> Mask:
    """The fewest labels that are all far from the rest."""
    ascending = np.sort(y)
    distances = np.abs(y - (ascending[len(y) // 2] + ascending[(len(y) - 1) // 2]) / 2)
    order = np.argsort(distances)
    spans = np.maximum.accumulate(y[order]) - np.minimum.accumulate(y[order])
    apart = (
        (distances[order][1:] > DOUBTFUL_DISTANCE * spans[:-1])
        & (spans[:-1] > 0)
        & (np.arange(1, len(y)) >= len(y) - len(y) // ONE_IN)
    )
    return distances >= distances[order][1 + np.flatnonzero(apart)[-1]] if apart.any() else np.zeros(len(y), bool)


def _worst_predicted(regression: Regression, y: Array, column: int) -> Mask:
    """The rows of the one sample whose held-out error stands out, if any does and it could be `contradicted`."""
    labels = (np.bincount(regression.samples, y) / np.bincount(regression.samples))[regression.probed]
    misses = np.abs(labels - regression.held_out[column])
    squares = np.square(misses / regression.deviations[column])
    worst, limit = squares.argmax(), max(DOUBTFUL_ERROR, 1 + np.sqrt(2 * np.log(len(squares))))
    stands_out = squares[worst] * (len(squares) - 1) > limit**2 * (squares.sum() - squares[worst])
    # That takes a conspicuous miss or a slipped decimal point. Below half of either, a refit would be wasted.
    is_large = stands_out and 2 * misses[worst] > min(_conspicuous_miss(y), abs(labels[worst]))
    return np.asarray((regression.samples == regression.probed[worst]) & is_large)


def _conspicuous_miss(labels: Array) -> float:
    """For a precise model."""
    return float(np.ptp(np.quantile(labels, [0.25, 0.75])) / 2)


def remote_scans(training: Training) -> Mask:
    """The scan, if any, that lies absurdly far from the others' mean."""
    X, means, n = training.X, training.summary.means, training.X.shape[0]
    squares = (row_squares(X) - 2 * multiply(X, means) + means @ means) * n / (n - 1)
    rest = n * np.square(training.summary.spreads).sum() - squares
    return np.asarray((squares * (n - 2) > ABSURD**2 * np.abs(rest)) & (squares > 1e-10 * (means @ means)))


def contradicted(
    others: Part, X: Matrix, y: Array, doubted: Indices, remote: Mask, by_all: Array
) -> Iterator[SetAside]:
    """The `doubted` rows that the model of the `others` rejects. `by_all` is what all other rows predict for each."""
    rows, known, labels = Rows(others.regression.predictor, take_rows(X, doubted)), y[others.rows], y[doubted]
    expected, deviations = rows.scores[:, 0], rows.average.deviation()[0]
    misses, far = np.abs(labels - expected), np.abs(labels - np.median(known)) > FAR * np.ptp(known)
    # Amid the other labels, a miss says more of the model than of the label, unless the model is precise.
    precise = PRECISE * deviations < known.std()
    conspicuous = np.where(precise, misses > _conspicuous_miss(known), far)
    gross = np.where(precise, misses > PRECISE * deviations, _chance_of_being_sound(rows, labels, known) < 0.5)
    # A true extreme has a scan that says so too.
    gross &= conspicuous & ~np.where(labels > expected, expected > known.max(), expected < known.min())

    lower, upper = rows.limits(0.99)[:, 0].T
    shifted = labels * 10.0 ** np.array([-3, -2, -1, 1, 2, 3])[:, None]
    slipped = ((lower <= shifted) & (shifted <= upper)).any(axis=0) & (labels * expected > 0)
    slipped &= (labels < known.min()) | (labels > known.max()) | conspicuous
    # Slips seldom come in company, but samples of another kind do. Equal labels are replicates.
    gaps = np.abs(labels[:, None] - labels)
    slipped &= ~((gaps > 0) & (2 * gaps < misses)).any(axis=0)

    # Like labels on like scans predict each other.
    vouched = np.abs(labels - by_all) < VOUCHED * misses
    wrong = (slipped | gross) & ~_conceivable(rows, labels, known) & ~vouched & (np.ptp(known) > 0)
    # Its label must not bear an absurd scan out.
    broken = remote & (deviations > ABSURD * np.median(others.regression.deviations)) & ~(far & ~wrong)
    for each in np.flatnonzero(wrong | broken):
        fault = "scan" if broken[each] else "label"
        yield SetAside(int(doubted[each]), int(others.targets[0]), float(labels[each]), float(expected[each]), fault)


def _conceivable(rows: Rows, labels: Array, known: Array) -> Mask:
    """Whether each label is within its 99.9% interval, which for amounts reaches as high as skew could take it."""
    expected, (lower, upper) = rows.scores[:, 0], rows.limits(0.999)[:, 0].T
    if known.min() >= 0:
        level, likely = _level(expected, known), rows.limits(0.99)[:, 0, 1]
        upper = np.maximum(upper, expected + level * np.expm1(np.minimum((likely - expected) / level, 50)))
        if (positive := known[known > 0]).size:
            # Where the scan is high too, and the model vague, the top of a skewed set may lie far above the rest.
            could_be_top = (expected > np.quantile(known, 0.75)) & (PRECISE * rows.average.deviation()[0] > expected)
            top = np.median(positive) * positive.max() / positive.min()
            upper = np.where(could_be_top, np.maximum(upper, top), upper)
    return np.asarray((lower <= labels) & (labels <= upper))


def _chance_of_being_sound(rows: Rows, labels: Array, known: Array) -> Array:
    """It falls with the miss as the tail of Student's t with 3 degrees of freedom does, since an error may be any size.

    An amount that is too high is judged by its logarithm.
    """
    expected = rows.scores[:, 0]
    misses = np.abs(labels - expected)
    if known.min() >= 0:
        level = _level(expected, known)
        misses = np.where(labels > expected, level * (np.log(level + misses) - np.log(level)), misses)
    return np.asarray(1 / (1 + np.minimum(misses / (EVEN_ODDS * rows.average.deviation()[0]), 1e50) ** 4))


def _level(expected: Array, known: Array) -> Array:
    """Amounts, lifted so that they have a logarithm."""
    return np.asarray(np.maximum(expected, 0) + CUSHION * known.mean() + 1e-300)


def allowing_for(set_aside: Sequence[SetAside], part: Part, X: Matrix, Y: Array) -> Part:
    """The part with tails heavy enough for its intervals to hold, though the labels that it went without may be sound.

    New samples like those would be missed, and would come as often as they did here. So more of the rest must be held.
    """
    rows = {each.label: each.row for each in set_aside if each.fault == "label" and each.target in part.targets}
    if not rows:
        return part
    regression, predictor = part.regression, part.regression.predictor
    student = predictor.intervals
    assert isinstance(student, Student)
    judged = Rows(predictor, take_rows(X, np.array([*rows.values()])))
    chances = _chance_of_being_sound(judged, np.array([*rows]), Y[part.rows, part.targets[0]])
    needed = _COVERAGE / (1 - chances.sum() / (regression.n_samples + len(rows)))
    freedoms = np.arange(student.freedom, 0, -1)
    held = 2 * stdtr(student.freedom, stdtrit(freedoms, (1 + _COVERAGE) / 2)) - 1
    student = replace(student, freedom=int(freedoms[np.abs(held - needed).argmin()]))
    return part._replace(regression=regression._replace(predictor=replace(predictor, intervals=student)))
