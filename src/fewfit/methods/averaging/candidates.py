"""Averaging Gaussian linear models, each weighted by how well it explains the targets.

A candidate says that y = a + Zw + e on one view Z of the data, with e ~ N(0, σ²) and w ~ N(0, σ²/λ) along the axes
that it uses. With a and σ integrated out and m = n - 1, its log evidence is, up to a constant,

    -½ Σ log(1 + lⱼ/λ) - (m/2) log Q,        Q = |y|² - Σ bⱼ² / (lⱼ + λ),

where lⱼ are Z's eigenvalues and bⱼ the inner products of its scores with y. A new row with scores tⱼ, at a distance r
from the axes, has a Student-t prediction with m degrees of freedom:

    location Σ tⱼ bⱼ / (lⱼ + λ),        squared scale (Q/m) (1 + 1/n + Σ tⱼ² / (lⱼ + λ) + r²/λ).
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array, Indices
from fewfit.linalg.axes import Axes
from fewfit.methods.linear.correction import expansion

# Powers of ten of the penalty, as a multiple of the view's mean eigenvalue. The prior is normal, with this deviation.
PENALTY_POWERS, PENALTY_SPREAD = np.arange(-7.0, 3.0), 2
# A class tells less about the penalty than a number does, and a wrong leap to a large one silences a good view.
CLASS_PENALTY_SPREAD = 1
FACTOR_PENALTY = -2
# No candidate is the truth, and evidence that assumes so grows too sure. Its power is at most this over √n.
TEMPER = 1.7

MAX_FACTORS = 5
# A factor model's prior odds: in general, where X's eigenvalues show just that many factors, and for one factor where
# they show only white noise, which could hide it.
FACTOR_ODDS, EVIDENT_ODDS, HIDDEN_ODDS = 0.01, 100.0, 2.0

# A view with less than this share of the best view's weight is left out.
NEGLIGIBLE = 2e-3
SHORTLIST, MOST_VIEWS = 96, 32
# Q is a difference, so below this share of |y|² it is rounding error.
_SMALLEST_MISFIT = 1e-14


class Candidates(NamedTuple):
    """The models on one stack of views: ridge, and perhaps factor models, each at every penalty."""

    values: Array
    """(n_views, rank) eigenvalues."""
    overlaps: Array
    """(n_views, rank, n_outputs)"""
    odds: Array
    """(n_views, n_models) prior weights."""
    penalty_priors: Array
    """(n_models, n_penalties), as logarithms."""
    penalties: Array
    """(n_views, n_candidates), model after model."""
    expansions: Array
    """(n_candidates, rank) factors for a new row's scores: 1 for ridge, and 0 on axes that a factor model ignores."""
    gains: Array
    """(n_views, n_candidates, rank): 1 / (lⱼ + λ) on the axes in use."""
    misfits: Array
    """(n_views, n_candidates, n_outputs): Q."""

    def only(self, views: Indices) -> "Candidates":
        shared = {"penalty_priors", "expansions"}
        return Candidates(*(part if name in shared else part[views] for name, part in self._asdict().items()))


def candidates_on(
    axes: Axes, priors: Array, penalty: float, totals: Array, m: int, d: int = 0, spread: float = PENALTY_SPREAD
) -> Candidates:
    """The candidates on views with these `priors`, given each output's |y|².

    With a count `d` of varying columns, the one view also gets bias-corrected factor models.
    """
    odds, centres, expansions = [priors], [penalty], [np.ones(axes.values.shape[1])]
    evident = count_factors(axes.values[0], m, d) if d else None
    for k in range(1, min(MAX_FACTORS + 1, int(np.count_nonzero(axes.values)), m) if d else 0):
        could_hide = k == 1 and evident == 0
        odds.append(np.array([EVIDENT_ODDS if k == evident else HIDDEN_ODDS if could_hide else FACTOR_ODDS]))
        centres.append(FACTOR_PENALTY)
        expansions.append(np.zeros(len(expansions[0])))
        expansions[-1][:k] = expansion(axes.values[0], k, m, d)
    means = axes.values.sum(axis=1) / m
    powers, penalty_priors = _penalty_grid(tuple(centres), spread)
    penalties, factors = np.where(means > 0, means, 1)[:, None] * powers, np.repeat(expansions, len(PENALTY_POWERS), 0)
    gains = (factors > 0) / (axes.values[:, None] + penalties[..., None])
    explained = gains @ axes.overlaps**2
    misfits = np.maximum(np.subtract(totals, explained, out=explained), _SMALLEST_MISFIT * totals, out=explained)
    return Candidates(axes.values, axes.overlaps, np.array(odds).T, penalty_priors, penalties, factors, gains, misfits)


@cache
def _penalty_grid(centres: tuple[float, ...], spread: float) -> tuple[Array, Array]:
    logs = -0.5 * ((PENALTY_POWERS - np.array(centres)[:, None]) / spread) ** 2
    return np.tile(10**PENALTY_POWERS, len(centres)), logs - np.log(np.exp(logs).sum(axis=1, keepdims=True))


def count_factors(values: Array, m: int, d: int) -> int | None:
    """How many leading eigenvalues stand above a remainder as even as white noise's, or None if it never is."""
    for k in range(min(MAX_FACTORS + 1, (len(values) + 1) // 2)):
        rest = values[k:]
        if rest[-1] == 0:
            break
        # Bartlett's test of sphericity, against over twice its mean, since noise is never quite white.
        statistic = max(m, d) * (len(rest) * np.log(rest.mean()) - np.log(rest).sum())
        if statistic < (len(rest) + 2) * (len(rest) - 1) + 10:
            return k
    return None


def weigh(stacks: Sequence[Candidates], m: int, units: Array, classes: bool) -> list[Array]:
    """Each candidate's weight, as (n_views, n_candidates, n_outputs) for each stack. They sum to 1 for each target.

    Parameters
    ----------
    units : ndarray of shape (n_scales, n_targets)
        The outputs are the targets on each scale in turn. A scale's Q times its unit is in the target's own units,
        which makes the evidence comparable. Infinity rules a scale out.
    classes : bool
        Whether the targets are indicators that sum to 1, and share one set of weights.
    """
    models, parts = [], []
    for stack in stacks:
        complexity = -log_product(1 - stack.gains * stack.values[:, None])[..., None]
        misfits, repeats = (
            (stack.misfits.sum(axis=-1, keepdims=True), units.size - 1) if classes else (stack.misfits, 1)
        )
        logs = np.log(misfits)
        logs *= -0.5 * repeats * m
        logs += stack.penalty_priors.reshape(-1, 1) - 0.5 * repeats * complexity
        parts.append(logs.reshape(stack.odds.size, len(PENALTY_POWERS), -1))
        models.append(stack.odds.ravel())
    logs, odds = np.concatenate(parts), np.concatenate(models)[:, None]
    logs -= (tops := logs.max(axis=1, keepdims=True))
    # Underflow would slow the exponential a hundredfold.
    shares = np.exp(np.maximum(logs, -100, out=logs), out=logs)
    sums = shares.sum(axis=1, keepdims=True)
    evidence = (tops + np.log(sums))[:, 0] - m / 2 * np.log(units.ravel())

    with np.errstate(divide="ignore"):
        posterior = (np.log(odds) + tempering(m + 1) * evidence).reshape(-1, *units.shape)
    weights = np.exp(posterior - posterior.max(axis=(0, 1)))
    weights[weights < NEGLIGIBLE] = 0
    weights *= _thinning(weights.sum(axis=1))[:, None]
    weights = shares * ((weights / weights.sum(axis=(0, 1))).reshape(len(odds), 1, -1) / sums)
    parts = np.split(weights, np.cumsum([*map(len, models)])[:-1])
    return [part.reshape(stack.misfits.shape) for part, stack in zip(parts, stacks, strict=True)]


def log_product(factors: Array) -> Array:
    """Along the last axis. Logarithms are dear, so each is of as many factors as cannot leave a float's range."""
    return np.asarray(np.log(np.multiply.reduceat(factors, np.arange(0, factors.shape[-1], 20), axis=-1)).sum(axis=-1))


def tempering(n_samples: int) -> float:
    """The power of the evidence."""
    return float(min(1, TEMPER / np.sqrt(n_samples)))


def _thinning(weights: Array) -> Array:
    """Factors on (n_views, n_targets) weights that leave few views a target, so that predicting is quick.

    Of the shortlist, the heavy views keep their weights and the others are sampled at even steps of weight. So a family
    of many light views keeps its say, which keeping only the heaviest would take from it.
    """
    if len(weights) <= MOST_VIEWS:
        return np.ones(weights.shape)
    ascending = np.sort(weights, axis=0)[-SHORTLIST:]
    weights = weights * (weights >= ascending[0] * (1 - 1e-6))
    step = np.maximum(
        (ascending.cumsum(axis=0)[-MOST_VIEWS:] / np.arange(1, MOST_VIEWS + 1)[:, None]).min(axis=0), 1e-300
    )
    light = weights * (weights < step)
    # An irrational start keeps rounding from settling a tie.
    drawn = np.diff(np.floor(light.cumsum(axis=0) / step + 0.5**0.5), axis=0, prepend=0)
    return np.asarray(np.divide(step * drawn, light, out=1.0 * (weights > 0), where=light > 0))


def collapse(candidates: Candidates, weights: Array, m: int, n_axes: int) -> tuple[Array, Array]:
    """Average each view's candidates: (n_views, rank, n_outputs) coefs on its axes, and a `Term`'s variances."""
    shares = _shares(weights)
    noises = shares * candidates.misfits / m
    expanded = candidates.gains * candidates.expansions
    mean_gains = expanded.mT @ shares
    disagreement = np.maximum((expanded**2).mT @ shares - mean_gains**2, 0) * candidates.overlaps**2
    along = (expanded * candidates.expansions).mT @ noises + disagreement
    away = _away_from_axes(candidates, m, n_axes)[:, None] @ noises
    at_centre = (1 + 1 / (m + 1)) * noises.sum(axis=1, keepdims=True)
    return mean_gains * candidates.overlaps, np.concatenate([along[:, :n_axes], away, at_centre], axis=1)


def held_out(candidates: Candidates, weights: Array, scores: Array, Y: Array, m: int) -> tuple[Array, Array]:
    """Each view's means and variances, (n_views, n_outputs, n_rows), for training rows each as if it were left out.

    `scores`, of shape (n_views, n_rows, rank), and `Y` are theirs. The weights and the noise stay as they are. A mean
    that has no weight is not worked out.
    """
    shares, gains = _shares(weights), candidates.gains
    stretches = 1 / np.maximum(m / (m + 1) - gains @ np.square(scores).mT, _SMALLEST_MISFIT)
    means = np.zeros((len(scores), *Y.T.shape))
    for output, y in enumerate(Y.T):
        own = slice(None) if (used := weights[..., output].any(axis=1)).all() else used
        residuals = y - (gains[own] * candidates.overlaps[own, None, :, output]) @ scores[own].mT
        means[own, output] = y - (shares[own, None, :, output] @ (residuals * stretches[own]))[:, 0]
    return means, (shares * candidates.misfits / m).mT @ stretches


def unexplained(candidates: Candidates, weights: Array, products: Array) -> Array:
    """This stack's part of Q as a matrix over the targets, given Y'Y and shared weights."""
    gains, overlaps = candidates.gains, candidates.overlaps
    shares = weights[..., 0]
    explained = overlaps.mT @ (overlaps * (gains.mT @ shares[..., None]))
    covariance: Array = shares.sum() * products - explained.sum(axis=0)
    return covariance


def _shares(weights: Array) -> Array:
    """The candidates' shares of their view. Where it has no weight they are even, so that its variance is not zero."""
    by_view = weights.sum(axis=1, keepdims=True)
    return np.asarray(np.divide(weights, by_view, out=np.full(weights.shape, 1 / weights.shape[1]), where=by_view > 0))


def _residual_freedom(candidates: Candidates, m: int) -> Array:
    """m less each candidate's effective number of parameters. Q over this estimates the squared error on new rows."""
    freedom: Array = m - np.vecdot(candidates.gains, candidates.values[:, None])
    return freedom


def _away_from_axes(candidates: Candidates, m: int, n_axes: int) -> Array:
    """(n_views, n_candidates): the variance, in units of σ², per squared distance from the first `n_axes` axes."""
    unseen: Array = (candidates.expansions > 0).all(axis=1) / candidates.penalties
    values, gains = candidates.values, candidates.gains
    if n_axes >= values.shape[1]:
        return unseen
    # The axes left out get the one variance that gives an average row its expected error.
    kept = np.vecdot(gains[..., :n_axes], values[:, None, :n_axes])
    excess = m * (m / _residual_freedom(candidates, m) - 1) - kept
    left_out = values[:, n_axes:].sum(axis=1, keepdims=True)
    away: Array = np.clip(np.divide(excess, left_out, out=unseen.copy(), where=left_out > 0), 0, unseen)
    return away
