"""Learning how odd a row of a known class can be, so as to tell the rows that are of none."""

import numpy as np
from scipy.special import stdtrit

from fewfit.arrays import Array, Indices, Mask
from fewfit.predictor.screen import Membership, oddities

FEWEST_MEMBERS = 3
_LEAST_SPREAD = 1e-6


def fit_membership(
    scores: Array, leverages: Array, shares: Array, rows: Indices, members: Mask, n_samples: int, false_alarms: float
) -> Membership:
    """The screen that held-out `members` pass, but for a share `false_alarms`. They are of `n_samples` samples.

    `scores`, of shape (n_rows, n_classes), and `leverages` are the held-out ones of these training `rows`.
    """
    parts = oddities(scores, leverages, shares)
    scales = 1 / np.maximum(parts[members].std(axis=0), _LEAST_SPREAD)
    # In units of the leverage's logarithm, so that a distance is a ratio of leverages.
    weights = scales / scales[0] * (np.ptp(parts[members], axis=0) > 0)
    weights[0] = 1
    oddness = parts @ weights
    limit = _upper_limit(oddness[members], n_samples, false_alarms)
    return Membership(shares, weights, limit, rows, np.exp(oddness - limit)[:, None])


def _upper_limit(values: Array, n_samples: int, chance: float) -> float:
    """What a further value exceeds with this `chance`: by their ranks if they are enough, and if not as if normal."""
    by_rank = np.quantile(values, 1 - chance, method="weibull")
    if chance * (n_samples + 1) >= 1:
        return float(by_rank + _LEAST_SPREAD)
    margin = stdtrit(n_samples - 1, 1 - chance) * values.std(ddof=1) * np.sqrt(1 + 1 / n_samples)
    return float(max(values.mean() + margin, by_rank) + _LEAST_SPREAD)
