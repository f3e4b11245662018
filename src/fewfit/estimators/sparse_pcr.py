"""The sparse form of the factor model."""

from typing import Any, Self

import numpy as np

from fewfit.estimators.base import LinearRegressor, as_columns
from fewfit.estimators.inputs import as_groups, as_targets, training_matrix
from fewfit.linalg.checks import require_finite
from fewfit.linalg.columns import column_moments
from fewfit.linalg.products import combine_rows
from fewfit.linalg.sketch import shift_of
from fewfit.methods.engine import Model
from fewfit.methods.folds import group_numbers
from fewfit.methods.sparse import fit_sparse_factor


class SparsePCR(LinearRegressor):
    """Regression on one factor that only some of the features carry. It learns how many, and has nothing to tune.

    The features should share a unit, since they are taken to be equally noisy. Each target gets its own factor.

    Parameters
    ----------
    fit_intercept : bool

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float or ndarray of shape (n_targets,)
    inclusion_ : ndarray of the shape of `coef_`
        The probability that each feature carries the factor.
    support_ : ndarray of the shape of `coef_`
        True for the features found: those more likely than not to carry it.
    """

    def __init__(self, fit_intercept: bool = True) -> None:
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : matrix of shape (n_samples, n_features)
        y : array of shape (n_samples,) or (n_samples, n_targets)
        groups : array of shape (n_samples,), optional
            Rows with the same label are replicates, and together count as one sample.
        """
        matrix, centred = training_matrix(self, X), bool(self.fit_intercept)
        y = as_targets(y, matrix.shape[0])
        codes = group_numbers(len(y), as_groups(groups, X))
        weights, n_groups = 1 / np.bincount(codes)[codes], int(codes.max()) + 1

        y_shift = shift_of(as_columns(y), centred)
        Y = as_columns(y) - y_shift
        y_mean = centred * (weights @ Y) / n_groups
        Y -= y_mean
        shift = shift_of(matrix, centred)
        (sums,), (squares,) = column_moments(matrix, weights[None], shift)
        require_finite(matrix, squares)
        mean = centred * sums / n_groups
        varying, x_squares = squares > 0, (squares - mean * sums).sum()
        overlaps = combine_rows(Y.T * weights, matrix, shift)

        coef, inclusion = np.zeros((2, *overlaps.shape))
        for target, y_squares in enumerate(weights @ Y**2):
            if y_squares > 0 and x_squares > 0:
                found = fit_sparse_factor(overlaps[target, varying], x_squares, y_squares, n_groups - centred)
                coef[target, varying], inclusion[target, varying] = found
        self._store(Model(coef, y_shift + y_mean - coef @ (shift + mean)), y)
        self.inclusion_ = inclusion.reshape(self.coef_.shape)
        self.support_ = self.inclusion_ > 0.5
        return self
