"""The ways in which a predictor's scores, of shape (n_rows, n_scores), become the probabilities of classes."""

from dataclasses import dataclass

import numpy as np

from fewfit.arrays import Array, Matrix
from fewfit.linalg.blocks import is_dask


@dataclass(frozen=True, eq=False)
class Posterior:
    """A class's log odds are its log prior, plus its evidence times a sharpness that is not known exactly.

    Attributes
    ----------
    names, offsets, priors : ndarrays of shape (n_classes,)
    weights : ndarray of shape (n_classes, n_classes)
    sharpnesses : ndarray of shape (n_values,)
        Values that are equally likely before a row is seen. The probabilities are averaged over them.
    trust : float
        The power of a row's own likelihood in weighing those values.
    """

    names: Array
    weights: Array
    offsets: Array
    sharpnesses: Array
    priors: Array
    trust: float = 0.0

    def evidence(self, scores: Array, leverages: Array) -> Array:
        """(n_rows, n_classes). It counts for less where a row's scores are less sure."""
        return np.asarray((scores @ self.weights + self.offsets) / np.sqrt(1 + leverages)[:, None])

    def probabilities(self, scores: Array, leverages: Array) -> Array:
        with np.errstate(divide="ignore"):
            evidence, log_priors = self.evidence(scores, leverages), np.log(self.priors)
        # Among many classes, a row itself shows how far its best class stands out from the noise of the others.
        n_others, best = max(len(self.names) - 1, 1), evidence.max(axis=1, keepdims=True)
        level = (evidence.sum(axis=1, keepdims=True) - best) / n_others
        noise = (np.square(evidence - level).sum(axis=1, keepdims=True) - np.square(best - level)) / n_others
        sharpnesses = self.sharpnesses[:, None, None]
        log_odds = sharpnesses * (evidence - level) + log_priors
        chances = softmax(log_odds, axis=2)
        totals = log_odds.max(axis=2, keepdims=True) - np.log(chances.max(axis=2, keepdims=True))
        return np.asarray((softmax(self.trust * (totals - sharpnesses**2 * noise / 2), axis=0) * chances).sum(axis=0))


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Format 1's classifiers. The log odds are scores @ weights + offsets, with Student's tails."""

    names: Array
    weights: Array
    offsets: Array
    freedom: float

    def probabilities(self, scores: Array) -> Array:
        log_odds = scores @ self.weights + self.offsets
        shortfalls = log_odds.max(axis=1, keepdims=True) - log_odds
        return np.asarray(softmax(-(self.freedom + 0.5) * np.log1p(shortfalls / self.freedom), axis=1))


@dataclass(frozen=True, eq=False)
class Probit:
    """Each score is a class's probit against the rest. Of two classes, only the second has one."""

    names: Array

    def probabilities(self, scores: Array) -> Array:
        from scipy.special import log_ndtr

        return softmax(log_ndtr(scores * [-1, 1] if len(self.names) == 2 else scores), axis=1)


def softmax(log_odds: Array, axis: int) -> Array:
    """Probabilities from their logarithms, which are known up to a constant."""
    odds = np.exp(log_odds - log_odds.max(axis=axis, keepdims=True))
    return np.asarray(odds / odds.sum(axis=axis, keepdims=True))


def likeliest(names: Array, chances: Matrix) -> Matrix:
    """Each row's most probable class, from an array of shape (n_samples, n_classes). Lazy on a Dask array."""
    best = chances.argmax(axis=1)
    return best.map_blocks(names.take, dtype=names.dtype) if is_dask(best) else names[best]
