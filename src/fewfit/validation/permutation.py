"""A permutation test of whether the features say anything about the labels.

The statistic is the labels' marginal likelihood, summed over the views and penalties. Nothing in it is tuned on the
labels, so each permutation costs a few small products.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth

from fewfit.arrays import Array, Indices
from fewfit.linalg.threads import share_out
from fewfit.methods.averaging.evidence import Ridges, ridges
from fewfit.methods.averaging.samples import Training
from fewfit.methods.averaging.views import Views

MOST_PERMUTATIONS, FEWEST_PERMUTATIONS = 999, 199
# The multiplications that the permutations may take, and the numbers that are held at once.
_MOST_WORK, _MOST_VALUES = 2 * 10**9, 2**20
_WORK_A_THREAD = 10**8
# A misfit is a difference, so below this share of the total it is rounding error.
_SMALLEST_MISFIT, _TIE = 1e-12, 1e-5


class Chance(NamedTuple):
    """How often shuffled labels are explained as well as the true ones.

    `floor` is the share of the shuffles that tie with the true labels: among very few samples, the least that
    `p_value` could be.
    """

    p_value: float
    n_permutations: int
    floor: float


def permutation_test(views: Sequence[Views], training: Training, Y: Array, groups: Indices, design: Array) -> Chance:
    """Test the labels against these `views` of the rows of `training`.

    Parameters
    ----------
    Y : ndarray of shape (n_samples, k)
        The amounts, or the classes' indicators.
    groups : ndarray of shape (n_samples,)
        Numbered from 0.
    design : ndarray of shape (n_samples, n_covariates)
        What it explains is taken out first, and the rest is shuffled (Freedman and Lane's scheme).
    """
    n_samples, k = Y.shape
    basis = orth(np.column_stack([np.ones(n_samples), design]), 1e-9)
    rest, freedom = Y - Y[0], n_samples - basis.shape[1]
    size, rest = np.abs(rest).max(), rest - basis @ (basis.T @ rest)
    if freedom < 1 or np.abs(rest).max() <= 1e-9 * size:
        return Chance(1.0, 0, 1.0)
    # Indicators sum to 1, so one of their directions is empty.
    left, lengths, _ = np.linalg.svd(rest / size, full_matrices=False)
    rest = (left * lengths)[:, : max(k - 1, 1)]
    models = ridges(views, training, np.eye(n_samples) - 1 / n_samples, rest.shape[1])
    work = sum(each.overlaps.size for each in models) * rest.shape[1]
    count = MOST_PERMUTATIONS if work * MOST_PERMUTATIONS <= _MOST_WORK else FEWEST_PERMUTATIONS
    labels = np.concatenate([rest[None], shuffled(rest, groups, count, np.random.default_rng(0))])
    labels -= basis @ (basis.T @ labels)
    labels /= np.maximum(np.linalg.norm(labels, axis=(1, 2), keepdims=True), 1e-300)
    columns, covariates = labels.transpose(1, 2, 0).copy(), basis if design.size else design

    def share(some: Sequence[int]) -> Array:
        own = np.ascontiguousarray(columns[..., some[0] : some[-1] + 1])
        return np.asarray(np.logaddexp.reduce([_evidence(each, own, covariates) for each in models]))

    evidence = np.concatenate(share_out(share, range(count + 1), work * count // _WORK_A_THREAD))
    excess = (evidence - evidence[0]) / (1 + abs(evidence[0]))
    return Chance(float(np.mean(excess >= -_TIE)), count, float(np.mean(np.abs(excess) <= _TIE)))


def shuffled(Y: Array, groups: Indices, count: int, rng: np.random.Generator) -> Array:
    """`count` shuffles of centred labels, of shape (count, n_samples, k), that keep what a group's labels share.

    The groups trade their mean labels, and the departures from a mean are shuffled within its group. Rows that stand
    alone are thus simply permuted. A large group's mean varies less than a small one's, so means are traded in units
    of their standard deviations.
    """
    sizes = np.bincount(groups)
    means = np.zeros((len(sizes), Y.shape[1]))
    np.add.at(means, groups, Y / sizes[groups, None])
    departures = Y - means[groups]
    within = np.square(departures).sum() / max(len(Y) - len(sizes), 1)
    between = max(means.var(axis=0).sum() * len(sizes) / max(len(sizes) - 1, 1) - np.mean(within / sizes), 0)
    spreads = np.sqrt(between + within / sizes + 1e-300)[:, None]
    traded = (means / spreads)[rng.random((count, len(sizes))).argsort(axis=1)] * spreads
    orders = (groups + rng.random((count, len(Y)))).argsort(axis=1)[:, np.argsort(groups, kind="stable").argsort()]
    return np.asarray(traded[:, groups] + departures[orders])


def _evidence(models: Ridges, labels: Array, basis: Array) -> Array:
    """The log evidence for each of the (n_samples, k, count) sets of labels, of unit length, on a stack of views.

    The covariates, which `basis` spans with the constant, if there are any, have a flat prior.
    """
    n_samples, k, count = labels.shape
    columns = labels.reshape(n_samples, -1)
    freedom, total = k * (n_samples - max(basis.shape[1], 1)), np.full(count, -np.inf)
    step = max(_MOST_VALUES // (columns.shape[1] * max(models.gains.shape[1:])), 1)
    for start in range(0, len(models.gains), step):
        scores, gains, log_odds = (part[start : start + step].copy() for part in models)
        overlaps = (scores.reshape(-1, n_samples) @ columns).reshape(*scores.shape[:2], -1)
        explained = gains @ np.square(overlaps, out=None if basis.size else overlaps)
        for penalty in range(gains.shape[1]) if basis.size else ():
            weighted = (scores @ basis).mT * gains[:, penalty, None]
            values, vectors = np.linalg.eigh(np.eye(basis.shape[1]) - weighted @ (scores @ basis))
            values = np.maximum(values, _SMALLEST_MISFIT)
            explained[:, penalty] += (np.square(vectors.mT @ weighted @ overlaps) / values[..., None]).sum(axis=1)
            log_odds[:, penalty] -= k / 2 * np.log(values).sum(axis=1)
        explained = explained.reshape(-1, k, count)
        explained = explained[:, 0] if k == 1 else explained.sum(axis=1)
        # The logarithms and exponentials are several times as fast with half the digits.
        logs = np.subtract(1, explained, out=np.empty(explained.shape, np.float32))
        np.log(np.maximum(logs, _SMALLEST_MISFIT, out=logs), out=logs)
        logs *= -freedom / 2
        logs += log_odds.reshape(-1, 1).astype(np.float32)
        logs -= (tops := logs.max(axis=0))
        total = np.logaddexp(total, tops + np.log(np.exp(np.maximum(logs, -50, out=logs), out=logs).sum(axis=0)))
    return total
