"""One factor that loads on few features: each feature's slope on y is shrunk by how likely it is to be only noise."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fewfit.arrays import Array

_BINS_PER_LOG = 16
_EM_STEPS = 30


class SparseFit(NamedTuple):
    """`coef`, and each feature's `probability` of loading on the factor, both of shape (n_features,)."""

    coef: Array
    probability: Array


def fit_sparse_factor(overlaps: Array, x_squares: float, y_squares: float, freedom: int) -> SparseFit:
    """The best linear rule for the shrunken loadings.

    Parameters
    ----------
    overlaps : ndarray of shape (n_features,)
        X'y, for the columns that vary.
    x_squares, y_squares : float
        |X|² and |y|², both positive.
    freedom : int
        The number of samples, less one if they were centred.
    """
    along = overlaps / np.sqrt(y_squares)
    # With one degree of freedom, or no noise, only rounding is left over.
    noise = max(x_squares - along @ along, 1e-12 * x_squares) / (max(freedom - 1, 1) * len(along))
    z_squared = along**2 / noise
    share, spread = _fit_mixture(z_squared)
    probability = _slab_probability(z_squared, share, spread)
    loadings = probability * spread / (1 + spread) * along / np.sqrt(y_squares)
    return SparseFit(loadings / (loadings @ loadings + freedom * noise / y_squares), probability)


def _fit_mixture(z_squared: Array) -> tuple[float, float]:
    """π and V of z ~ (1 - π) N(0, 1) + π N(0, 1 + V), by likelihood: the best of a grid, then EM.

    The values are pooled in narrow bins, so the search costs the same however many features there are.
    """
    bins = (_BINS_PER_LOG * np.log1p(z_squared)).astype(np.intp)
    counts = np.bincount(bins)
    values, counts = np.bincount(bins, z_squared)[counts > 0] / counts[counts > 0], counts[counts > 0]
    least = 1 / (len(z_squared) + 2)
    shares = np.exp(np.linspace(np.log(least), np.log1p(-least), 12))
    spreads = np.exp(np.linspace(np.log(0.1), np.log1p(values[-1]), 16))
    log_odds = _log_odds(values, shares[:, None, None], spreads[:, None])
    likelihood = np.logaddexp(0, log_odds) @ counts + len(z_squared) * np.log1p(-shares)[:, None]
    row, column = np.unravel_index(likelihood.argmax(), likelihood.shape)
    share, spread = float(shares[row]), float(spreads[column])
    for _ in range(_EM_STEPS):
        members = counts * _slab_probability(values, share, spread)
        total = members.sum()
        share, spread = min(max(total / len(z_squared), least), 1 - least), max(members @ values / total - 1, 1e-6)
    return share, spread


def _log_odds(z_squared: Array, share: Array | float, spread: Array | float) -> Array:
    return np.asarray(np.log(share / (1 - share)) - np.log1p(spread) / 2 + z_squared * (spread / (2 + 2 * spread)))


def _slab_probability(z_squared: Array, share: float, spread: float) -> Array:
    return np.asarray(expit(_log_odds(z_squared, share, spread)))
