"""What `fewfit fit` saves: fitted models, with all that it takes to apply them to new data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

import fewfit
from fewfit.arrays import Array, Indices, Mask, Matrix
from fewfit.linalg.matrix import is_frame
from fewfit.predictor.cautions import in_words
from fewfit.predictor.codes import with_gaps_for_codes
from fewfit.predictor.covariates import Covariate, with_codes
from fewfit.predictor.history import Fingerprints, Learnt, Stage
from fewfit.predictor.joined import Joined
from fewfit.predictor.matching import LabelledTable, take_features
from fewfit.predictor.memory import Memory
from fewfit.predictor.predictor import Predictor

UPDATE_METHOD = "refitted on the remembered and the new samples"


class Deferred(NamedTuple):
    """An estimator that is built only if it is asked for, and the rows that it remembers."""

    build: Callable[[], Any]
    memory_: Memory | None = None


class TargetModel:
    """The fitted model of one target.

    Attributes
    ----------
    predictor : Predictor or Joined
    model : the estimator or pipeline. Predicting does without it, and so without scikit-learn.
    """

    def __init__(self, predictor: Any, model: Any) -> None:
        self.predictor, self._model = predictor, model

    @property
    def model(self) -> Any:
        if isinstance(self._model, Deferred):
            self._model = self._model.build()
        return self._model

    @property
    def memory(self) -> Memory | None:
        """The rows that a default model keeps for updating. They can be had without scikit-learn."""
        return getattr(self._model, "memory_", None)

    def updatable(self) -> Any:
        """The estimator, or an error that says why it cannot be updated and what to do instead."""
        if not hasattr(self.model, "update") or not isinstance(self.predictor, Predictor | Joined):
            raise ValueError(
                "only a model of the default method, without preprocessing or covariates, can be updated. Fit the "
                "original samples with that and update it, or fit this method to the old and new samples together"
            )
        self.model.require_memory()
        return self.model

    def succeeded_by(self, model: Any, unskilled: bool | None = None) -> "TargetModel":
        """That of an update's estimator. Until tested, a model that was no better than guessing still is."""
        if unskilled is None:
            unskilled = isinstance(self.predictor, Predictor) and self.predictor.unskilled
        return TargetModel(replace(model.compile(), unskilled=True) if unskilled else model.compile(), model)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Models for one or several targets, as `fewfit fit` saves them and `fewfit.load` returns them.

    X is a DataFrame or the result of `read_table`, whose features are matched by label, or an array with the training
    file's features in order. A code such as -999 in it is a gap, as it is for the command. With several targets, each
    result gains an axis of length n_targets after the samples.

    Attributes
    ----------
    models : dict from each target's name to its `TargetModel`
    features : array of shape (n_features,)
        The training file's features.
    used : array of shape (n_used,)
        The positions of those that the models use.
    featurizer : str or None
        What turns an image into these features.
    history : tuple of Stage
        The fit and then each update. A file of format 1 has no record of its fit.
    """

    models: dict[str, TargetModel]
    features: Array
    used: Indices
    featurizer: str | None = None
    history: tuple[Stage, ...] = ()

    @property
    def takes_gaps(self) -> bool:
        return all(each.predictor.takes_gaps for each in self.models.values())

    @property
    def covariates(self) -> tuple[Covariate, ...]:
        """What X must have a column for, beside the features."""
        return getattr(next(iter(self.models.values())).predictor, "covariates", ())

    @property
    def usual_values(self) -> tuple[Array, Array] | None:
        """The used features' means and standard deviations in training, if the model has them."""
        first = parts_of(next(iter(self.models.values())).predictor)[0]
        return None if first.explainer is None or first.treatments else (first.explainer.means, first.explainer.spreads)

    @property
    def outputs(self) -> dict[str, tuple[Any, int]]:
        """Each target's predictor and its column there. One saved from Python may have several, which are numbered."""
        found: dict[str, tuple[Any, int]] = {}
        for name, each in self.models.items():
            count = each.predictor.n_targets if each.predictor.classes is None else 1
            found |= {f"{name}{column + 1}" if count > 1 else name: (each.predictor, column) for column in range(count)}
        return found

    def predict(self, X: Matrix) -> Array:
        """Predictions of shape (n_samples,)."""
        X = self.inputs(X)
        return _side_by_side([each.predictor.predict(X).reshape(X.shape[0], -1) for each in self.models.values()])

    def predict_interval(self, X: Matrix, coverage: float = 0.9) -> Array:
        """Lower and upper limits, of shape (n_samples, 2)."""
        X = self.inputs(X)
        return _side_by_side([each.predictor.predict_interval(X, coverage) for each in self.models.values()])

    def predict_proba(self, X: Matrix) -> Array:
        """Probabilities of shape (n_samples, n_classes), the classes in alphabetical order."""
        each, *others = self.models.values()
        if others:
            raise ValueError("probabilities need a single target that is a class; see `models` for each target's model")
        return np.asarray(each.predictor.predict_proba(self.inputs(X)))

    def flag_outliers(self, X: Matrix) -> Mask:
        """True, shape (n_samples,), for the rows that are unlike the training rows of any target."""
        X = self.inputs(X)
        return np.asarray(np.any([each.predictor.flag_outliers(X) for each in self.models.values()], axis=0))

    def cautions(self, X: Matrix) -> Array:
        """Text of shape (n_samples,): the reasons to doubt any of a row's predictions, or ""."""
        X = self.inputs(X)
        bits = [np.asarray(each.predictor.caution_bits(X)) for each in self.models.values()]
        return np.asarray(in_words(np.bitwise_or.reduce(bits)))

    def update(self, X: Matrix, y: Any, groups: Any = None) -> "Calibration":
        """A new calibration for new conditions, as the default models' `update` gives. This one is unchanged.

        With several targets, y has a column for each: by name in a data frame, and otherwise in the order of `models`.
        The ids of a table from `read_table`, or the text in a frame's index, serve as `groups`.
        """
        if groups is None and (isinstance(X, LabelledTable) or (is_frame(X) and X.index.inferred_type == "string")):
            groups = X.index if is_frame(X) else X.ids
        X, names = self.inputs(X), list(self.models)
        y = np.array(y[names] if is_frame(y) and set(names) <= set(y) else y, dtype=object)
        if y.ndim not in (1, 2) or y.size != len(y) * len(names):
            raise ValueError(f"y must have a column for each of {', '.join(names)}, but has shape {y.shape}")
        models, learnt = {}, {}
        for (name, each), labels in zip(self.models.items(), y.reshape(len(y), -1).T, strict=True):
            models[name] = each.succeeded_by(model := each.updatable().update(X, labels, groups))
            new = model.memory_.only(model.memory_.rows >= 0)
            labels = new.Y[:, 0] if each.predictor.classes is None else model.classes_[new.Y[:, 0].astype(np.intp)]
            learnt[name] = Learnt(len(set(new.groups)), len(labels), None, 0, Fingerprints.of(new.X, labels))
        stage = Stage("update", UPDATE_METHOD, fewfit.__version__, learnt)
        return replace(self, models=models, history=(*self.history, stage))

    def inputs(self, X: Matrix) -> Matrix:
        """The columns of X that the models use, shape (n_samples, n_used), and then any covariates' codes."""
        scans = take_features(X, self.features, self.used, gaps=self.takes_gaps)
        return with_codes(with_gaps_for_codes(scans, self.usual_values, self.takes_gaps), self.covariates, X)


def parts_of(predictor: Any) -> list[Any]:
    """The `Predictor`s of a `Joined`, or the one predictor itself."""
    return list(getattr(predictor, "parts", [predictor]))


def _side_by_side(results: list[Array]) -> Array:
    joined = np.concatenate(results, axis=1)
    return joined[:, 0] if joined.shape[1] == 1 else joined
