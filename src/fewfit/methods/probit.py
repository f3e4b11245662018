"""Probit regression with a Gaussian prior, for each of several yes-or-no labels at once."""

import numpy as np
from scipy.special import log_ndtr

from fewfit.arrays import Array

_MAX_STEPS = 50


def fit_probit(design: Array, signs: Array, precisions: Array, weights: Array) -> Array:
    """The most probable coefficients, by Newton's method.

    Parameters
    ----------
    design : ndarray of shape (n_samples, p)
    signs : ndarray of shape (n_labels, n_samples)
        1 where a sample has the label, and -1 where not.
    precisions : ndarray of shape (p,)
        One over each coefficient's prior variance.
    weights : ndarray of shape (n_samples,)

    Returns
    -------
    coef : ndarray of shape (n_labels, p)
    """
    coef = np.zeros((len(signs), design.shape[1]))
    for _ in range(_MAX_STEPS):
        margins = signs * (coef @ design.T)
        hazard = np.exp(-(margins**2) / 2 - log_ndtr(margins)) / np.sqrt(2 * np.pi)
        gradient = (weights * signs * hazard) @ design - precisions * coef
        curvature = np.array([(design.T * row) @ design for row in weights * hazard * (hazard + margins)])
        curvature += np.diag(precisions)
        step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
        coef += step
        if np.abs(step).max() < 1e-8:
            break
    return coef
