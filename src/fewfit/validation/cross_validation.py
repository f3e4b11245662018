"""Measuring an estimator on rows that it was not fitted to."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import column_or_1d

from fewfit.arrays import Array, Indices
from fewfit.estimators.base import EngineRegressor
from fewfit.estimators.classes import as_partial_classes
from fewfit.estimators.few_shot import FewShotModel
from fewfit.estimators.inputs import as_groups, as_targets, require_one_for_each_row
from fewfit.linalg.matrix import as_matrix
from fewfit.linalg.subset import select
from fewfit.methods.engine.folds import Folds, make_folds
from fewfit.methods.engine.tuning import HeldOut
from fewfit.validation.merit import ClassificationResult, classification_result, regression_result
from fewfit.validation.refitting import fit_clone, over_folds


def cross_validate(estimator: Any, X: Any, y: Any, cv: Any = "loo", groups: Any = None) -> Any:
    """Predict each sample from a model that never saw it, and score the pooled predictions.

    The result equals refitting the estimator on each fold, its own tuning included. fewfit's linear estimators get
    there in about one pass over X, and its default models share what work they can between folds.

    Parameters
    ----------
    estimator : a regressor or classifier, which is left as it is
    X : matrix of shape (n_samples, n_features)
    y : array of shape (n_samples,) or (n_samples, n_targets)
        For the default models, NaN marks a row that is in every training set and is never tested.
    cv : "loo", "auto", int or a scikit-learn splitter
        "loo" leaves out one sample or group at a time, and a count makes interleaved folds. "auto" is "loo" up to 50
        samples or groups, and 10 folds beyond.
    groups : array of shape (n_samples,), optional
        Rows with the same label are replicates, and are held out together.

    Returns
    -------
    RegressionResult or ClassificationResult
    """
    X = X if hasattr(X, "shape") else np.asarray(X)
    n_samples, classifying = X.shape[0], is_classifier(estimator)
    y = column_or_1d(y) if classifying else as_targets(y, n_samples, unlabelled=isinstance(estimator, FewShotModel))
    require_one_for_each_row(y, n_samples)
    groups = as_groups(groups, X)
    folds = _folds_of_labelled(y, cv, groups)
    if classifying:
        return _classify(estimator, X, y, folds, groups)
    if isinstance(estimator, EngineRegressor) and folds.holds_out:
        held_out = estimator.held_out_predictions(as_matrix(X), y, folds, groups)
    else:
        held_out = _refit(estimator, X, y, folds, groups)
    return regression_result(y, folds.tested, *held_out)


def _folds_of_labelled(y: Array, cv: Any, groups: Array | None) -> Folds:
    """Rows without a label are in every fold's training rows, and are never tested."""
    blank = np.asarray(y != y).reshape(len(y), -1)
    if not blank.any() or isinstance(cv, Folds):
        return make_folds(len(y), cv, groups, y)
    if (blank != blank[:, :1]).any():
        raise ValueError("the targets are labelled on different rows, so cross-validate each by itself")
    rows, unlabelled = np.flatnonzero(~blank[:, 0]), np.flatnonzero(blank[:, 0])
    folds = make_folds(len(rows), cv, None if groups is None else groups[rows], y[rows])
    trains = folds.trains and [np.union1d(rows[train], unlabelled) for train in folds.trains]
    return Folds(len(y), rows[folds.tested], folds.sizes, trains)


def _refit(estimator: Any, X: Any, y: Array, folds: Folds, groups: Array | None) -> HeldOut:
    def predict(estimator: Any, train: Indices, test: Indices) -> Array:
        return np.asarray(_fit_rows(estimator, X, y, groups, train).predict(_rows(X, test)))

    return HeldOut(np.concatenate(over_folds(predict, estimator, X, groups, folds)))


def _classify(estimator: Any, X: Any, y: Array, folds: Folds, groups: Array | None) -> ClassificationResult:
    if (missing := np.flatnonzero(as_partial_classes(y, len(y))[1] < 0)).size:
        raise ValueError(f"y contains NaN, first at row {missing[0]}: leave out the rows that have no label")
    classes, has_probabilities = np.unique(y), hasattr(estimator, "predict_proba")

    def predict(estimator: Any, train: Indices, test: Indices) -> tuple[Array, Array]:
        # Most classifiers refuse to learn a single class.
        is_single = (y[train] == y[train[0]]).all()
        model, rows = _fit_rows(DummyClassifier() if is_single else estimator, X, y, groups, train), _rows(X, test)
        probabilities = np.zeros((len(test), len(classes)))
        if has_probabilities:
            probabilities[:, np.searchsorted(classes, model.classes_)] = model.predict_proba(rows)
        return np.asarray(model.predict(rows)), probabilities

    predictions, pooled = map(np.concatenate, zip(*over_folds(predict, estimator, X, groups, folds), strict=True))
    return classification_result(y, folds.tested, predictions, pooled if has_probabilities else None)


def _fit_rows(estimator: Any, X: Any, y: Array, groups: Array | None, rows: Indices) -> Any:
    return fit_clone(estimator, _rows(X, rows), y[rows], None if groups is None else groups[rows])


def _rows(X: Any, rows: Indices) -> Any:
    return _safe_indexing(X, rows) if hasattr(X, "columns") else select(as_matrix(X), rows)
