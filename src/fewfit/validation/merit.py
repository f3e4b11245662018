"""Figures of merit, computed from pooled held-out predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fewfit.arrays import Array


@dataclass(frozen=True)
class RegressionResult:
    """A regressor's cross-validation. Each figure is a float, or an array of shape (n_targets,) if y has columns.

    Attributes
    ----------
    predictions : ndarray with the shape of y
        Each row's held-out prediction: NaN if no fold tested it, and the mean if several did.
    rmse : the root mean squared error
    bias : the mean of prediction less truth
    sep : the standard deviation of the errors about the bias
    r2 : the share of y's variance that the predictions explain
    rpd : y's standard deviation over `sep`
    rmse_path : ndarray of shape (n_counts,) or (n_counts, n_targets), or None
        For component methods, the error with 0, 1, 2, ... components.
    """

    predictions: Array
    rmse: Any
    bias: Any
    sep: Any
    r2: Any
    rpd: Any
    rmse_path: Array | None


@dataclass(frozen=True)
class ClassificationResult:
    """A classifier's cross-validation.

    Attributes
    ----------
    predictions : ndarray of shape (n_samples,)
        Each row's held-out class: None if no fold tested it, and the last fold's if several did.
    classes : ndarray of shape (n_classes,)
    confusion : ndarray of shape (n_classes, n_classes)
        Counts, with a row for each true class and a column for each predicted one.
    error_rate : float
        The mean 0-1 loss.
    balanced_accuracy : float
        The mean over classes of the share that was recognised.
    """

    predictions: Array
    classes: Array
    confusion: Array
    error_rate: float
    balanced_accuracy: float


def regression_result(y: Array, tested: Array, predicted: Array, squares: Array | None = None) -> RegressionResult:
    """Score `predicted`, a prediction for each of the rows `tested`. `squares` are a path's summed errors."""
    truth, count = y[tested], len(tested)
    predicted = predicted.reshape(truth.shape)
    errors = predicted - truth
    bias, mean_square, variance = errors.mean(axis=0), np.square(errors).mean(axis=0), truth.var(axis=0)
    times_tested = np.bincount(tested, minlength=len(y))
    sums = sparse.csc_array((np.ones(count), tested, np.arange(count + 1)), shape=(len(y), count)) @ predicted
    with np.errstate(divide="ignore", invalid="ignore"):
        predictions = (sums.T / times_tested).T
        error_variance = errors.var(axis=0)
        sep = np.sqrt(error_variance * count / (count - 1))
        # A constant target has no variance to explain: by convention a perfect fit scores 1 and any other 0.
        r2 = np.where(variance > 0, 1 - mean_square / variance, mean_square == 0)[()]
        rpd = np.where(error_variance > 0, np.sqrt(variance / error_variance), np.inf)[()]
    path = None if squares is None else np.sqrt(squares / count).reshape(-1, *y.shape[1:])
    return RegressionResult(predictions, np.sqrt(mean_square), bias, sep, r2, rpd, path)


def classification_result(y: Array, tested: Array, predicted: Array) -> ClassificationResult:
    """Score `predicted`, which holds a class for each of the rows `tested`."""
    classes = np.unique(y)
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (np.searchsorted(classes, y[tested]), np.searchsorted(classes, predicted)), 1)
    predictions = np.empty(len(y), y.dtype if len(np.unique(tested)) == len(y) else object)
    predictions[tested] = predicted
    seen = confusion.sum(axis=1)
    recalls = confusion.diagonal()[seen > 0] / seen[seen > 0]
    return ClassificationResult(predictions, classes, confusion, 1 - confusion.trace() / len(tested), recalls.mean())
