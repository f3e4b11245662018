"""From predicted class indicators to probabilities.

Ridge regression on indicators holds a regularised linear discriminant. With s the prediction, Q the indicators'
unexplained scatter, and e a class's centred indicator, that class's evidence is (s - μ/2)'Q⁺e, where μ is the mean
prediction for its rows. Unlike taking the largest prediction, this can choose a class that lies between two others.
How much the evidence is worth is learnt from the rows' held-out predictions.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from fewfit.arrays import Array, Indices
from fewfit.predictor.classes import Posterior

# A new row is less like its class than the rows that made the class's mean. With no held-out row to say how much, this.
LEAST_LIKENESS = 0.3
# Before any held-out row, the evidence's worth is SHARPNESS log₂(classes)^GROWTH over its scatter among wrong classes,
# times the examples a class, up to MOST_EXAMPLES. That scatter is at least √(SCATTER / classes), which is all there is
# to know of two classes. The guess's logarithm has the standard deviation DOUBT.
SHARPNESS, GROWTH, MOST_EXAMPLES, SCATTER, DOUBT = 0.25, 1.2, 4, 0.06, 1.3
# Where no row can be held out, each new row speaks for itself. With this many classes beyond two it is half believed.
HALF_TRUSTED = 12
_LOG_FACTORS = np.arange(-7, 4, 0.25)
# Three equally likely values with a normal distribution's mean and variance.
_NODES = np.sqrt(1.5) * np.array([-1, 0, 1])
_RIDGE = 1e-3
# In the units of the evidence, a class typically leads the others by 1.
_HOPELESS = 3


class HeldOut(NamedTuple):
    """What the average says of training samples that it has not seen.

    Attributes
    ----------
    scores : ndarray of shape (n_probed, n_classes)
    leverages, codes : ndarrays of shape (n_probed,)
    """

    scores: Array
    leverages: Array
    codes: Indices


def fit_posterior(names: Array, counts: Indices, priors: Array, unexplained: Array, held_out: HeldOut) -> Posterior:
    """The rule for classes with these `counts` of samples, given Q and the (n_classes,) `priors` to predict with."""
    n_classes, shares = len(names), counts / counts.sum()
    indicators, spread = np.eye(n_classes) - shares, np.diag(shares) - np.outer(shares, shares)
    left = np.trace(unexplained) / np.trace(spread) / counts.sum()
    explained = max(1 - left, 1e-6)
    # The only example of a class cannot be recognised without itself.
    known = counts[held_out.codes] > 1
    truths = indicators[held_out.codes]
    # Leaving a row out also lowers its class's share, which says nothing of the features.
    scores = held_out.scores + left * truths / (counts.sum() - 1)

    shape = unexplained / max(left * counts.sum(), 1e-300) + _RIDGE * spread
    # Indicators sum to 1, so nothing lies along the ones, and filling that direction in changes nothing.
    weights = np.linalg.solve(shape + 1 / n_classes**2, indicators.T) / (n_classes * explained)
    means = indicators - unexplained / counts[:, None]
    likeness = _likeness(scores[known], means[held_out.codes[known]], truths[known], counts[held_out.codes[known]])
    offsets = -likeness / 2 * np.vecdot(means, weights.T)

    typical = float(np.exp(np.log1p(held_out.leverages).mean()))
    rule = Posterior(names, weights, offsets, np.ones(1), priors)
    guess = (
        _guess_sharpness(scores @ weights + offsets, held_out.codes)
        * np.sqrt(typical)
        * min(counts.mean(), MOST_EXAMPLES)
    )
    evidence = guess * rule.evidence(scores[known], held_out.leverages[known])
    sharpnesses = guess * _factors(evidence, held_out.codes[known], shares)
    trust = (n_classes - 2) / (n_classes - 2 + HALF_TRUSTED) * float(1 - known.mean())
    return Posterior(names, weights, offsets, sharpnesses, priors, trust)


def _likeness(scores: Array, means: Array, truths: Array, counts: Indices) -> float:
    """How far held-out rows go toward their class's mean prediction, allowing for the example that it then lacks."""
    fitted = np.vecdot(means, truths) @ np.sqrt(1 - 1 / counts)
    return float(np.clip(np.vdot(scores, truths) / fitted, LEAST_LIKENESS, 1)) if fitted > 0 else LEAST_LIKENESS


def _guess_sharpness(evidence: Array, codes: Indices) -> float:
    n_classes = evidence.shape[1]
    # One class that is hopelessly far from the rest says nothing of how well those are told apart.
    evidence = np.maximum(evidence, evidence.max(axis=1, keepdims=True) - _HOPELESS)
    wrong = evidence[codes[:, None] != np.arange(n_classes)].reshape(len(codes), -1)
    scatter = wrong.var(axis=1, ddof=int(n_classes > 2)).mean()
    return float(SHARPNESS * np.log2(n_classes) ** GROWTH / np.sqrt(SCATTER / n_classes + scatter))


def _factors(evidence: Array, codes: Indices, shares: Array) -> Array:
    """Equally likely factors on the evidence, from their posterior given the held-out rows' classes."""
    rows, log_shares = np.arange(len(codes)), np.log(shares)
    fits = [log_softmax(factor * evidence + log_shares, axis=1)[rows, codes].sum() for factor in np.exp(_LOG_FACTORS)]
    posterior = softmax(fits - (_LOG_FACTORS / DOUBT) ** 2 / 2)
    mean = posterior @ _LOG_FACTORS
    return np.asarray(np.exp(mean + np.sqrt(posterior @ (_LOG_FACTORS - mean) ** 2) * _NODES))
