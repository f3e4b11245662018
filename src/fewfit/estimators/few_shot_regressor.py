"""The default model for numeric targets."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin

from fewfit.arrays import Array, Matrix
from fewfit.estimators.base import as_columns
from fewfit.estimators.few_shot import FewShotModel
from fewfit.estimators.inputs import as_groups, as_ids, as_targets
from fewfit.methods.averaging.contradictions import Part
from fewfit.methods.averaging.parts import fit_parts
from fewfit.methods.averaging.summary import Kind
from fewfit.methods.updating.merging import Merged
from fewfit.methods.updating.uncertainty import for_the_present, measure_change
from fewfit.predictor.cautions import SetAside, SetAsideWarning
from fewfit.predictor.joined import Joined
from fewfit.predictor.memory import Memory
from fewfit.predictor.predictor import Predictor


class FewShotRegressor(MultiOutputMixin, RegressorMixin, FewShotModel):
    """Regression from as few as two labelled samples, with nothing to tune.

    It averages Gaussian process models over treatments of the features, bands of spectra, scales of the target and
    penalties, each weighted by how well it explains y. Several targets are each weighted separately.

    Parameters
    ----------
    spectra : "auto" or bool
        Whether each row is a curve along the order of the columns. "auto" judges by how smooth the rows are.
    breaks : list of int, optional
        The columns at which a new range of a spectrum starts. By default, the gaps in a frame's labels.
    robust : bool
        Whether to set aside the labels and scans that the other samples contradict beyond doubt.

    Attributes
    ----------
    spectra_ : bool
    n_samples_ : int
        The number of samples that it learnt from, with replicates counted once. Of several targets, the most.
    set_aside_ : list of SetAside
        The `row`, `target`, `label`, `expected` value and `fault` ("label" or "scan") of each row that was set aside.
    memory_ : Memory or None
        The labelled rows, which are kept for `update`.
    """

    def __init__(
        self, spectra: bool | Literal["auto"] = "auto", breaks: Sequence[int] | None = None, robust: bool = True
    ) -> None:
        super().__init__(spectra, breaks)
        self.robust = robust

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the model. A `SetAsideWarning` names any row that it sets aside.

        Parameters
        ----------
        X : matrix of shape (n_samples, n_features)
            NaN is a gap.
        y : array of shape (n_samples,) or (n_samples, n_targets)
            NaN or None marks a row without a label, which still shows how the features vary.
        groups : array of shape (n_samples,), optional
            Rows of one group whose targets agree are replicates, and count as one sample.
        """
        matrix = self._training_matrix(X)
        targets = as_targets(y, matrix.shape[0], unlabelled=True)
        Y, self.target_shape_ = as_columns(targets), targets.shape[1:]
        self._require_samples(np.count_nonzero(~np.isnan(Y), axis=0).min())
        numbers = as_groups(groups, X)
        parts, self.set_aside_ = fit_parts(matrix, Y, numbers, self._preparer(matrix), bool(self.robust))
        self.memory_ = self._remember(matrix, _less(Y, self.set_aside_), numbers, as_ids(groups, X))
        self.spectra_ = parts[0].training.kind is Kind.SPECTRA
        self._adopt(parts, [part.regression.predictor for part in parts], stacklevel=3)
        return self

    def predict(self, X: Any) -> Matrix:
        """Predict the targets.

        Parameters
        ----------
        X : matrix of shape (n_samples, n_features)
            A data frame's columns are matched to the model's by label.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets). For a Dask array, a lazy Dask array.
        """
        matrix = self._new_matrix(X)
        predictions = self.predictor_.predict(matrix)
        return predictions if self.target_shape_ else predictions[:, 0]

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Matrix:
        """Give the range in which each sample's measured value should fall. It widens for unusual samples.

        Parameters
        ----------
        X : matrix of shape (n_samples, n_features)
        coverage : float
            The chance that an interval holds the value.

        Returns
        -------
        ndarray of shape (n_samples, 2) or (n_samples, n_targets, 2): the lower and upper ends
        """
        matrix = self._new_matrix(X)
        intervals = self.predictor_.predict_interval(matrix, coverage)
        return intervals if self.target_shape_ else intervals[:, 0]

    def _with_labels(self, memory: Memory, y: Any, n_rows: int) -> tuple[Memory, Array, None]:
        Y = as_columns(as_targets(y, n_rows, unlabelled=True))
        if Y.shape[1] != memory.Y.shape[1]:
            raise ValueError(f"y must have a column for each of the {memory.Y.shape[1]} targets, not {Y.shape[1]}")
        return memory, Y, None

    def _relearn(self, merged: Merged) -> None:
        rows, more, old_labels = merged.labelled, (0, len(merged.unlabelled)), self.require_memory().Y
        change = measure_change(self.predictor_, old_labels, rows, merged.unlabelled)
        # Where no change shows, the new rows are more of the last conditions.
        rows = replace(rows, conditions=rows.conditions - (merged.is_new & (not change.is_evident)))
        X, Y = np.vstack([rows.X, merged.unlabelled]), np.pad(rows.Y, (more, (0, 0)), constant_values=np.nan)
        groups = None if rows.tied is None else np.pad(rows.groups, more)
        prepare = self._update_preparer(X, np.pad(rows.conditions, more, "edge"))
        parts, set_aside = fit_parts(X, Y, groups, prepare, bool(self.robust))

        kept = replace(rows, Y=_less(rows.Y, set_aside))
        if set_aside:
            change = measure_change(self.predictor_, old_labels, kept, merged.unlabelled)
        change = change._replace(is_wild=change.is_wild & bool(self.robust))
        self.memory_, present = kept.only(~np.isnan(kept.Y).all(axis=1)), rows.conditions == rows.conditions.max()
        self.set_aside_ = [each._replace(row=int(rows.rows[each.row])) for each in set_aside if merged.is_new[each.row]]
        self._adopt(parts, [for_the_present(part, Y, present, change, merged.unlabelled) for part in parts], 5)
        if earlier := [f"{each.label:g}" for each in set_aside if not merged.is_new[each.row]]:
            warnings.warn(f"the earlier samples labelled {', '.join(earlier)} are now set aside", stacklevel=4)
        if change.is_wild.any():
            warnings.warn(
                "the new labels are far beyond the old ones, and their scans do not explain that, so the intervals "
                "are wide. Check their units and decimal points",
                stacklevel=4,
            )

    def _adopt(self, parts: list[Part], predictors: list[Predictor], stacklevel: int) -> None:
        order = np.concatenate([part.targets for part in parts])
        self.predictor_ = predictors[0] if len(parts) == 1 else Joined(predictors, np.argsort(order))
        self.n_samples_ = max(part.regression.n_samples for part in parts)
        for row, target, label, expected, fault in self.set_aside_:
            place = f"row {row}" + f" of target {target}" * (len(order) > 1)
            why = (
                f"its label is {label:g}, but the others predict {expected:.3g}"
                if fault == "label"
                else "its scan is absurd"
            )
            warnings.warn(f"{place} was set aside: {why}. With robust=False it is kept", SetAsideWarning, stacklevel)


def _less(Y: Array, set_aside: list[SetAside]) -> Array:
    """A copy of the labels, with NaN for those that were set aside."""
    Y = Y.copy()
    for each in set_aside:
        Y[each.row, each.target] = np.nan
    return Y
