"""The intervals and the screen of an updated regressor, which are for the new conditions and not for all its rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from fewfit.arrays import Array, Indices, Mask
from fewfit.linalg.replicates import RowMeans
from fewfit.methods.averaging.contradictions import FAR, FEWEST_SAMPLES, Part
from fewfit.methods.averaging.familiarity import MOST_STRETCH
from fewfit.predictor.intervals import Student
from fewfit.predictor.joined import Joined
from fewfit.predictor.memory import Memory
from fewfit.predictor.predictor import Predictor, Rows
from fewfit.predictor.screen import Familiarity

# Until held-out errors say otherwise, this share of the error that new scans cause is taken to outlast the update.
LEFT_OVER = 0.15
# The degrees of freedom that the old rows lend to the size of the error, times their share of its variance.
LENT_FREEDOM = 4
# Zero is near, so an amount in too large a unit is never far below the others. It is this many times below its scan's.
SHRUNK = 5
_ONE_DEVIATION, _RISK = 0.6827, 0.05


class Change(NamedTuple):
    """What the model before an update makes of the new rows.

    Attributes
    ----------
    is_evident : bool
        Whether it finds most of the scans unfamiliar, or its errors are larger or more one-sided than they should be.
    errors : ndarray of shape (n_targets,)
        Root-mean-square errors.
    label_errors : ndarray of shape (n_targets,)
        The same, counting only an evident change and familiar scans. Those leave the labels to blame.
    is_wild : ndarray of shape (n_targets,)
        Whether at least half of the labels are far beyond the old ones, with nothing in their scans to explain it.
    """

    is_evident: bool
    errors: Array
    label_errors: Array
    is_wild: Mask


def measure_change(before: Predictor | Joined, old_labels: Array, labelled: Memory, unlabelled: Array) -> Change:
    new = labelled.only(labelled.rows >= 0)
    values, limits, distances, _ = before.answers(np.vstack([new.X, unlabelled]), _ONE_DEVIATION)
    values, limits = values[: len(new.Y)], limits[: len(new.Y)]
    surprises, counts = (new.Y - values) / np.maximum(limits[..., 1] - values, 1e-75), np.sum(~np.isnan(new.Y), axis=0)
    scattered = np.nansum(surprises**2, axis=0) > chdtri(counts, _RISK)
    biased = np.nansum(surprises, axis=0) ** 2 > counts * chdtri(1, _RISK)
    lows, middles, highs = np.nanquantile(old_labels, [0, 0.5, 1], axis=0)
    far = (np.abs(new.Y - middles) > FAR * (highs - lows)) & np.where(middles < new.Y, values <= highs, values >= lows)
    far |= (new.Y > 0) & (lows > new.Y) & (values >= np.maximum(lows, SHRUNK * new.Y))
    is_wild = (2 * far.sum(axis=0) >= counts) & (len(old_labels) >= FEWEST_SAMPLES)
    is_evident = bool((scattered | biased).any() or np.mean(distances > 1) >= 0.5)
    squares = np.nan_to_num(np.square(new.Y - values)) / np.maximum(counts, 1)
    familiar = is_evident & (distances[: len(new.Y)] <= 1)
    return Change(is_evident, np.sqrt(squares.sum(axis=0)), np.sqrt(squares[familiar].sum(axis=0)), is_wild)


def for_the_present(part: Part, Y: Array, present: Mask, change: Change, unlabelled: Array) -> Predictor:
    """The part's predictor, with the errors and the oddness of the `present` rows of Y as its standard."""
    regression = part.regression
    predictor, samples = regression.predictor, regression.samples
    assert isinstance(predictor.intervals, Student)
    assert isinstance(predictor.screen, Familiarity)
    now = np.unique(samples[present[part.rows]])
    labels = RowMeans(Y[np.ix_(part.rows, part.targets)], samples)[now].T
    deviations = regression.deviations[:, now]
    misses = (labels - regression.held_out[:, now]) / deviations
    intervals = _widened(predictor.intervals, misses, np.median(deviations**2, axis=1), change, part.targets)

    # One odd row must not blind the screen. But a doubt as small as that which every interval allows for is not odd.
    second = np.maximum(np.sort(regression.deviations)[:, -2], np.sqrt(intervals.extra_variances))
    limits = [predictor.screen.limits, np.minimum(deviations.max(axis=1) * (1 + 2 / len(now)), MOST_STRETCH * second)]
    if len(unlabelled) > 2:
        # Nobody has vouched for these, so a few odd ones must not set the limit.
        usual, high = np.quantile(Rows(predictor, unlabelled).average.deviation(), [0.5, 0.95], axis=1)
        limits.append(np.minimum(high * (1 + 2 / len(unlabelled)), MOST_STRETCH * usual))
    screen = replace(predictor.screen, limits=np.max(limits, axis=0))
    screen = replace(screen, held_out=screen.distances(regression.deviations))
    return replace(predictor, intervals=intervals, screen=screen)


def _widened(student: Student, misses: Array, usual: Array, change: Change, targets: Indices) -> Student:
    """Given the new samples' (n_targets, n_new) held-out misses, in standard deviations, and their `usual` variance."""
    # One sample goes to learning a bias. Held out alone, it would show only the error from before.
    n_tested = misses.shape[1] - 1
    # What is wrong with the labels may be that bias, or noise: as much of it as their scatter allows.
    noise, measured, share = np.square(change.label_errors[targets]), 0 * usual, 1.0
    if n_tested:
        ratios = np.square(misses).mean(axis=1)
        noise = np.minimum(noise, (ratios * n_tested / chdtri(n_tested, 1 - _RISK) - 1) * usual)
        measured = np.maximum(ratios - 1, 0) * usual
        share = (usual / (usual + np.maximum(measured, noise / (1 + n_tested)))).min()
    expected = np.maximum(np.square(change.errors * np.where(change.is_wild, 1, LEFT_OVER))[targets], noise)
    return Student(
        min(student.freedom, n_tested + round(LENT_FREEDOM * share)),
        student.extra_variances + (expected + n_tested * measured) / (1 + n_tested),
    )
