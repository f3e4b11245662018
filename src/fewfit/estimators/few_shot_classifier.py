"""The default model for class labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin

from fewfit.arrays import Array, Matrix
from fewfit.estimators.classes import as_partial_classes, class_weights
from fewfit.estimators.few_shot import FewShotModel
from fewfit.estimators.inputs import as_groups, as_ids
from fewfit.methods.averaging.classes.classification import fit_classification
from fewfit.methods.averaging.summary import Kind
from fewfit.methods.updating.merging import Merged
from fewfit.predictor.memory import Memory
from fewfit.predictor.predictor import Predictor


class FewShotClassifier(ClassifierMixin, FewShotModel):
    """Classification from as little as one example a class, with nothing to tune.

    It predicts class indicators by the same average as `FewShotRegressor`, and turns those scores into probabilities
    by how well they serve on samples that are held out. `cautions` names the rows that are of none of the classes.
    Fitted to a single class, it is an authenticity check.

    Parameters
    ----------
    spectra : "auto" or bool
        Whether each row is a curve along the order of the columns. "auto" judges by how smooth the rows are.
    breaks : list of int, optional
        The columns at which a new range of a spectrum starts. By default, the gaps in a frame's labels.
    class_weight : None, "balanced" or dict from class to weight
        A class's prior is its share of the samples times its weight, so "balanced" makes the priors equal.
    false_alarm_rate : float
        The share of new rows of known classes that may be cautioned as of none.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    spectra_ : bool
    n_samples_ : int
        The number of samples, with replicates counted once.
    memory_ : Memory or None
        The labelled rows, which are kept for `update`.
    """

    predictor_: Predictor
    classes_: Array
    n_samples_: int

    def __init__(
        self,
        spectra: bool | Literal["auto"] = "auto",
        breaks: Sequence[int] | None = None,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        false_alarm_rate: float = 0.1,
    ) -> None:
        super().__init__(spectra, breaks)
        self.class_weight = class_weight
        self.false_alarm_rate = false_alarm_rate

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : matrix of shape (n_samples, n_features)
            NaN is a gap.
        y : labels of shape (n_samples,)
            NaN or None marks a row without a label, which is left out.
        groups : array of shape (n_samples,), optional
            Rows of one group and one class are replicates, and count as one sample.
        """
        matrix = self._training_matrix(X)
        if not (isinstance(rate := self.false_alarm_rate, Real) and 0 < rate < 1):
            raise ValueError(f"false_alarm_rate must be between 0 and 1, not {rate!r}")
        self.classes_, codes = as_partial_classes(y, matrix.shape[0])
        labelled, ids, groups = np.flatnonzero(codes >= 0), as_ids(groups, X), as_groups(groups, X)
        self._require_samples(len(labelled))
        weights = class_weights(self.class_weight, self.classes_)
        training = self._preparer(matrix)(labelled, labelled[:0])
        self.predictor_, self.n_samples_ = fit_classification(
            training, self.classes_, codes[labelled], None if groups is None else groups[labelled], weights, rate
        )
        self.spectra_ = training.kind is Kind.SPECTRA
        self.memory_ = self._remember(matrix, np.where(codes < 0, np.nan, codes)[:, None], groups, ids)
        return self

    def predict_proba(self, X: Any) -> Matrix:
        """Give each class's probability.

        Parameters
        ----------
        X : matrix of shape (n_samples, n_features)
            A data frame's columns are matched to the model's by label.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), in the order of `classes_`. For a Dask array, a lazy Dask array.
        """
        matrix = self._new_matrix(X)
        return self.predictor_.predict_proba(matrix)

    def predict(self, X: Any) -> Matrix:
        """Give the likeliest class, as an array of shape (n_samples,). For a Dask array, a lazy Dask array."""
        matrix = self._new_matrix(X)
        return self.predictor_.predict(matrix)

    def _with_labels(self, memory: Memory, y: Any, n_rows: int) -> tuple[Memory, Array, Array]:
        given, codes = as_partial_classes(y, n_rows)
        if len(given) and isinstance(given[0], str) != isinstance(self.classes_[0], str):
            raise ValueError(f"y holds {given.tolist()[0]!r}, but the classes are like {self.classes_.tolist()[0]!r}")
        names = self.classes_ if set(given) <= set(self.classes_) else np.union1d(self.classes_, given)
        old = np.take(np.searchsorted(names, self.classes_), memory.Y.astype(np.intp)).astype(np.float64)
        return replace(memory, Y=old), np.append(np.searchsorted(names, given), np.nan)[codes, None], names

    def _relearn(self, merged: Merged) -> None:
        assert merged.names is not None
        rows, everyone = merged.labelled, np.arange(len(merged.labelled.Y))
        found, codes = np.unique(rows.Y[:, 0].astype(np.intp), return_inverse=True)
        self.classes_, self.memory_ = merged.names[found], replace(rows, Y=codes[:, None].astype(np.float64))
        # An intercept of their own would only tilt the new conditions toward the classes that happen to be labelled.
        training = self._update_preparer(rows.X, None)(everyone, everyone[:0])
        weights = class_weights(self.class_weight, self.classes_)
        self.predictor_, self.n_samples_ = fit_classification(
            training, self.classes_, codes, rows.tied, weights, self.false_alarm_rate
        )
