"""What the default regressor and the default classifier share."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fewfit.arrays import Array, Indices, Matrix
from fewfit.estimators.base import PredictingEstimator
from fewfit.estimators.inputs import as_breaks, as_groups, as_ids, new_matrix, training_matrix
from fewfit.methods.averaging.decomposition import Decomposer, decompose
from fewfit.methods.averaging.samples import Training, prepare
from fewfit.methods.averaging.tabulated import Tabulator
from fewfit.methods.updating.memory import remember
from fewfit.methods.updating.merging import Merged, merge
from fewfit.predictor.explanation import Explanation
from fewfit.predictor.joined import Joined
from fewfit.predictor.memory import Memory
from fewfit.predictor.predictor import Predictor


class FewShotModel(PredictingEstimator):
    """A weighted average of linear models on many views of X. NaN in X is a gap, and in y a row without a label."""

    predictor_: Predictor | Joined
    memory_: Memory | None
    spectra_: bool
    n_features_in_: int
    decomposer: Decomposer = staticmethod(decompose)

    def __init__(self, spectra: bool | Literal["auto"] = "auto", breaks: Sequence[int] | None = None) -> None:
        self.spectra = spectra
        self.breaks = breaks

    def update(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Give a new model for new conditions, such as another instrument, season or batch. This one is unchanged.

        It learns from the rows that this model remembers and from the new ones, of which one label is enough. Its
        intervals and cautions are for the new conditions, and it can be updated in turn.

        Parameters
        ----------
        X : matrix of shape (n_samples, n_features)
            Scans under the new conditions. A data frame's columns are matched to the model's by label.
        y : array of shape (n_samples,) or (n_samples, n_targets)
            NaN or None marks a row without a label.
        groups : array of shape (n_samples,), optional
            As in `fit`; by default, the text in a data frame's index. A sample that the model knows by the same name
            counts once, and if the scans confirm that it is the same, it needs no label.
        """
        return self.refitted(self.merged(X, y, groups))

    def merged(self, X: Any, y: Any, groups: Any = None, ids: Any = None) -> Merged:
        """The first half of `update`: the remembered rows with the new. `ids` name the samples, if `groups` do not."""
        memory, matrix = self.require_memory(), self._new_matrix(X)
        old, Y, names = self._with_labels(memory, y, matrix.shape[0])
        ids = as_ids(groups if ids is None else ids, X)
        return merge(old, matrix, Y, as_groups(groups, X), ids, names)

    def refitted(self, merged: Merged) -> Self:
        """The second half of `update`."""
        if np.isnan(merged.labelled.Y[merged.is_new]).all(axis=0).any():
            why = "; the model has these scans already" if len(merged.repeats) else ""
            why = "; the scans do not confirm that known ids are the same samples" if len(merged.unconfirmed) else why
            raise ValueError(f"an update needs at least one new scan with a label, for each target{why}")
        self._require_samples(np.count_nonzero(~np.isnan(merged.labelled.Y), axis=0).min())
        if count := merged.labelled.n_forgotten:
            warnings.warn(
                f"a model has room for {len(merged.labelled.Y):,} rows, so this update goes without {count:,} labelled "
                "rows. A new fit to all of them may be more accurate",
                stacklevel=3,
            )
        model = copy(self)
        model._relearn(merged)
        return model

    def require_memory(self) -> Memory:
        """The rows that were kept for updating, or an error that says why there are none."""
        check_is_fitted(self)
        if "memory_" not in vars(self):
            raise ValueError(
                "this model holds none of its training rows, so it cannot be updated: it was saved only to predict, "
                "or by an earlier release. Fit it again, and update that model"
            )
        if self.memory_ is None:
            raise ValueError(
                f"with {self.n_features_in_:,} features, this model's training rows were too large to keep, so it "
                "cannot be updated. Fit it again, on the old and new samples together"
            )
        return self.memory_

    def cautions(self, X: Any) -> Matrix:
        """Give the reasons to doubt each row's prediction.

        Parameters
        ----------
        X : matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of text, of shape (n_samples,): "" where there are none, and otherwise the reasons, parted by "; "
        """
        matrix = self._new_matrix(X)
        return self.predictor_.cautions(matrix)

    def flag_outliers(self, X: Any) -> Matrix:
        """True, with shape (n_samples,), for the rows that are unlike the training set: one of the `cautions`."""
        matrix = self._new_matrix(X)
        return self.predictor_.flag_outliers(matrix)

    def explain(self, target: int = 0) -> Explanation:
        """Say which treatments and bands carry the weight, and what effect each feature has.

        Parameters
        ----------
        target : int
            The column of y or, for a classifier, the position in `classes_`.
        """
        check_is_fitted(self)
        if target not in range(count := self.predictor_.n_targets):
            raise ValueError(f"target must be a position from 0 to {count - 1}, not {target!r}")
        found, labels = self.predictor_.explain(target), vars(self).get("feature_labels_")
        return found if labels is None else found._replace(features=labels)

    def sharing(self, decomposer: Decomposer) -> Self:
        """An unfitted copy whose fits, and those of its own copies, all find their views' axes through `decomposer`."""
        copied = self.__sklearn_clone__()
        copied.decomposer = decomposer
        return copied

    def __sklearn_clone__(self) -> Self:
        copied: Self = super().__sklearn_clone__()  # type: ignore[no-untyped-call]
        if "decomposer" in vars(self):
            copied.decomposer = self.decomposer
        return copied

    @property
    def screen_(self) -> Predictor | Joined:
        return self.predictor_

    def compile(self) -> Predictor | Joined:
        return self.predictor_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _training_matrix(self, X: Any) -> Matrix:
        if self.spectra not in ("auto", True, False):
            raise ValueError(f"spectra must be 'auto', True or False, not {self.spectra!r}")
        return training_matrix(self, X)

    def _new_matrix(self, X: Any) -> Matrix:
        return new_matrix(self, X, gaps="predictor_" in vars(self) and self.predictor_.takes_gaps)

    def _require_samples(self, n_labelled: int) -> None:
        if n_labelled < 2:
            given = "1 sample" if n_labelled else "only NaN in y"
            raise ValueError(f"{type(self).__name__} needs at least 2 samples with labels, but was given {given}")

    def _preparer(self, X: Matrix) -> Callable[[Indices, Indices], Training]:
        """What makes the training set of some labelled and some unlabelled rows of X."""
        spectra = None if self.spectra == "auto" else bool(self.spectra)
        plain = partial(prepare, X, spectra=spectra, breaks=as_breaks(self).tolist())
        return lambda rows, unlabelled: plain(rows, unlabelled)._replace(shared=self.decomposer)

    def _remember(self, X: Matrix, Y: Array, groups: Indices | None, ids: Array | None) -> Memory | None:
        """A model that knows only some rows cannot be updated."""
        return None if isinstance(self.decomposer, Tabulator) else remember(X, Y, groups, ids, is_classifier(self))

    def _update_preparer(self, X: Matrix, conditions: Indices | None) -> Callable[[Indices, Indices], Training]:
        """As `_preparer`, for rows of several conditions. A change of conditions does not change what X is."""
        plain = partial(prepare, X, spectra=self.spectra_, breaks=as_breaks(self).tolist())
        return lambda rows, unlabelled: plain(rows, unlabelled)._replace(conditions=conditions)

    @abstractmethod
    def _with_labels(self, memory: Memory, y: Any, n_rows: int) -> tuple[Memory, Array, Array | None]:
        """The memory and new labels in one coding, with NaN for none; and the classes that the codes stand for."""

    @abstractmethod
    def _relearn(self, merged: Merged) -> None:
        """Replace what was learnt. The old attributes are shared with another model, so none is changed in place."""
