"""Setting aside the labels and scans that the other samples contradict beyond doubt.

A wrong label spoils the others' predictions and hides among them. So cheap signs only choose whom to doubt, and the
judge is a model that never saw them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array, Indices, Mask, Matrix
from fewfit.linalg.blocks import take_rows
from fewfit.linalg.products import multiply, row_squares
from fewfit.linalg.replicates import RowMeans
from fewfit.methods.averaging.regression import Regression
from fewfit.methods.averaging.samples import Training
from fewfit.predictor.cautions import SetAside
from fewfit.predictor.predictor import Rows

FEWEST_SAMPLES = 6
# At most one row in this many is doubted, and at most so many in all.
ONE_IN, MOST_DOUBTED = 5, 50
# A label is doubted, and is far, when it lies this many times the others' range from their median.
DOUBTFUL_DISTANCE, FAR = 1.5, 2
# A held-out error is doubted at this many times the others', and is enough by itself at this many standard deviations.
DOUBTFUL_ERROR, GROSS_ERROR = 3.5, 10
# A label is vouched for if the other doubted ones bring its prediction within this share of the miss.
VOUCHED = 0.7
# A scan is absurd when it lies this many times as far out as the others, and makes the model this much less sure.
ABSURD = 10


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
    doubts = doubts & new & (remote | far_labels(y) | (y.min() > 0 and far_labels(np.log(y))))
    return np.asarray(doubts & (2 * doubts.sum() < new.sum()))


def doubtful_labels(regression: Regression, y: Array, column: int) -> Mask:
    far = far_labels(y) | (y.min() > 0 and far_labels(np.log(y)))
    return far if far.any() else _worst_predicted(regression, y, column)


def far_labels(y: Array) -> Mask:
    """The fewest labels that are all far from the rest."""
    distances = np.abs(y - np.median(y))
    order = np.argsort(distances)
    spans = np.maximum.accumulate(y[order]) - np.minimum.accumulate(y[order])
    apart = (
        (distances[order][1:] > DOUBTFUL_DISTANCE * spans[:-1])
        & (spans[:-1] > 0)
        & (np.arange(1, len(y)) >= len(y) - len(y) // ONE_IN)
    )
    return distances >= distances[order][1 + np.flatnonzero(apart)[-1]] if apart.any() else np.zeros(len(y), bool)


def _worst_predicted(regression: Regression, y: Array, column: int) -> Mask:
    """The rows of the one sample whose held-out error stands out, if any does."""
    labels = RowMeans(y[:, None], regression.samples)[regression.probed][:, 0]
    squares = np.square((labels - regression.held_out[column]) / regression.deviations[column])
    stands_out = squares.max() * (len(squares) - 1) > DOUBTFUL_ERROR**2 * (squares.sum() - squares.max())
    return np.asarray((regression.samples == regression.probed[squares.argmax()]) & stands_out)


def remote_scans(training: Training) -> Mask:
    """The scan, if any, that lies absurdly far from the others' mean."""
    X, means, n = training.X, training.summary.means, training.X.shape[0]
    squares = (row_squares(X) - 2 * multiply(X, means) + means @ means) * n / (n - 1)
    rest = n * np.square(training.summary.spreads).sum() - squares
    return np.asarray((squares * (n - 2) > ABSURD**2 * np.abs(rest)) & (squares > 1e-10 * (means @ means)))


def contradicted(
    others: Part, X: Matrix, y: Array, doubted: Indices, remote: Mask, by_all: Array
) -> Iterator[SetAside]:
    rows, known, labels = Rows(others.regression.predictor, take_rows(X, doubted)), y[others.rows], y[doubted]
    expected, (lower, upper), deviations = rows.scores[:, 0], rows.limits(0.999)[:, 0].T, rows.average.deviation()[0]
    # Like labels on like scans predict each other.
    vouched = np.abs(labels - by_all) < np.abs(labels - expected) * VOUCHED
    likely = rows.limits(0.99)[:, 0]
    if known.min() >= 0:
        # Amounts may be as skewed as a logarithm would make them.
        level = expected + 0.1 * known.mean() + 1e-300
        upper = np.maximum(upper, expected + level * np.expm1(np.minimum((likely[:, 1] - expected) / level, 50)))
        if (positive := known[known > 0]).size:
            # Where the scan is high too, and the model vague, the top of a skewed set may lie far above the rest.
            could_be_top = (expected > np.quantile(known, 0.75)) & (GROSS_ERROR * deviations > expected)
            top = np.median(positive) * positive.max() / positive.min()
            upper = np.where(could_be_top, np.maximum(upper, top), upper)
    shifted = labels[:, None] * 10.0 ** np.array([-3, -2, -1, 1, 2, 3])
    slipped = ((likely[:, :1] <= shifted) & (shifted <= likely[:, 1:])).any(axis=1) & (labels * expected > 0)
    # A true extreme has a scan that says so too.
    extreme = np.where(labels > expected, expected > known.max(), expected < known.min())
    misses, far = np.abs(labels - expected), np.abs(labels - np.median(known)) > FAR * np.ptp(known)
    # Amid the other labels, a miss says more of the model than of the label, unless the model is very good.
    conspicuous = np.where(
        deviations < known.std() / GROSS_ERROR, misses > np.ptp(np.quantile(known, [0.25, 0.75])) / 2, far
    )
    gross = (misses > GROSS_ERROR * deviations) & conspicuous & ~extreme
    slipped &= (labels < known.min()) | (labels > known.max()) | conspicuous
    wrong = ((labels < lower) | (labels > upper)) & (slipped | gross) & ~vouched & (np.ptp(known) > 0)
    # Its label must not bear an absurd scan out.
    broken = remote & (deviations > ABSURD * np.median(others.regression.deviations)) & ~(far & ~wrong)
    for each in np.flatnonzero(wrong | broken):
        fault = "scan" if broken[each] else "label"
        yield SetAside(int(doubted[each]), int(others.targets[0]), float(labels[each]), float(expected[each]), fault)
