"""The labelled rows of one target, and the folds on which the commands judge a model of it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fewfit.arrays import Array, Indices, Mask, Matrix
from fewfit.estimators.few_shot import FewShotModel
from fewfit.estimators.few_shot_classifier import FewShotClassifier
from fewfit.estimators.few_shot_regressor import FewShotRegressor
from fewfit.estimators.pipelines import steps_of
from fewfit.estimators.probit_pcr import ProbitPCR
from fewfit.estimators.sparse_pcr import SparsePCR
from fewfit.linalg.blocks import dense
from fewfit.linalg.subset import select
from fewfit.methods.averaging.samples import Training, prepare
from fewfit.methods.averaging.views import MOST_KEPT_VALUES
from fewfit.methods.engine.folds import Folds, make_folds
from fewfit.methods.updating.memory import named
from fewfit.predictor.covariates import Covariate, design_of
from fewfit.validation.refitting import fit_clone

# Each fold may cost several passes over X, and among this many samples a few folds give much the error of ten.
_MANY_UNITS, _MANY_VALUES, _FOLDS_WHEN_LARGE = 1000, 10**8, 3
# The other estimators use their groups only to make the folds that they tune on.
_WEIGH_A_GROUP_AS_ONE = (FewShotRegressor, FewShotClassifier, SparsePCR, ProbitPCR)
_NEGATIVE = re.compile(
    r"0|-1?|n|f|false|absent|wt|wild.?type|ctrl?|hc|(?:no|not|non|neg|un(?:treated|affected|exposed))(?:\b|_).*|non.+"
    r"|.*(?:control|healthy|normal|benign|negative|placebo|genuine|authentic).*(?<!abnormal)(?<!unhealthy)"
)


@dataclass(frozen=True, eq=False)
class Samples:
    """Labelled scans.

    Attributes
    ----------
    X : array of shape (n_scans, n_features)
    y : array of shape (n_scans,)
        Floats to predict a number, or text to predict a class.
    ids : array of shape (n_scans,)
    groups : array of shape (n_scans,) or None
        Scans that are held out together, as replicates always are. None when each stands alone.
    target : str
    replicates : array of shape (n_scans,) or None
        Scans of one sample. By default, those that share an id.
    rows : array of shape (n_scans,) or None
        Where the scans are in their table.
    reasons : tuple of str
        What else than their ids, and the user's column, showed which scans belong together.
    pool : array of shape (n_unlabelled, n_features) or None
    set_aside : array of shape (n_scans,) or None
        The scans that the model refused to learn from, on which it is not judged.
    covariates : tuple of Covariate
    codes : array of shape (n_scans, n_covariates) or None
    balanced : bool
        Whether each class counts equally, however many samples it has.
    positive : str or None
        Of two classes, the one that the user calls the cases.
    most_folds : int or None
    """

    X: Matrix
    y: Array
    ids: Array
    groups: Array | None = None
    target: str = "y"
    replicates: Array | None = None
    rows: Indices | None = None
    reasons: tuple[str, ...] = ()
    pool: Array | None = None
    set_aside: Mask | None = None
    covariates: tuple[Covariate, ...] = ()
    codes: Array | None = None
    balanced: bool = False
    positive: str | None = None
    most_folds: int | None = None

    @property
    def has_classes(self) -> bool:
        return self.y.dtype.kind != "f"

    @cached_property
    def positive_class(self) -> str:
        """Of two classes, the cases: not those that are called controls, or else the rarer, or else the second."""
        names, counts = np.unique(self.y, return_counts=True)
        are_cases = [not _NEGATIVE.fullmatch(name.casefold()) for name in names]
        return self.positive or str(max(zip(are_cases, -counts, names, strict=True))[2])

    @property
    def is_single_class(self) -> bool:
        return self.has_classes and bool((self.y == self.y[0]).all())

    @property
    def has_a_rare_class(self) -> bool:
        """Whether some class that can be held out has at most half the samples of another."""
        firsts = np.unique(self.sample_numbers, return_index=True)[1]
        counts = np.unique(self.y[firsts][self.testable[firsts]], return_counts=True)[1]
        return self.has_classes and len(counts) > 1 and bool(2 * counts.min() <= counts.max())

    @cached_property
    def design(self) -> Array:
        """The covariates as columns of numbers, of shape (n_scans, width)."""
        return np.zeros((len(self.y), 0)) if self.codes is None else design_of(self.covariates, self.codes)

    @property
    def inputs(self) -> Matrix:
        """What a predictor takes: X, and then the covariates' codes."""
        return self.X if self.codes is None else np.hstack([dense(self.X), self.codes])

    @cached_property
    def units(self) -> Indices:
        """Each scan's group, numbered from 0."""
        return np.arange(len(self.y)) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def sample_numbers(self) -> Indices:
        """Each scan's sample, numbered from 0."""
        if self.groups is None:
            return self.units
        return np.unique(self.ids if self.replicates is None else self.replicates, return_inverse=True)[1]

    @property
    def n_samples(self) -> int:
        return int(self.sample_numbers.max(initial=-1)) + 1

    @cached_property
    def testable(self) -> Mask:
        """The scans that a model is judged on: not those set aside, nor a group with the only examples of a class."""
        if not self.has_classes:
            return np.ones(len(self.y), dtype=bool) if self.set_aside is None else ~self.set_aside
        homes = (np.unique(self.units[self.y == name]) for name in np.unique(self.y))
        return ~np.isin(self.units, [home[0] for home in homes if len(home) == 1])

    @cached_property
    def folds(self) -> Folds:
        """(train, test) rows: one group at a time up to 50, then interleaved folds that share out each class."""
        if (n_units := self.units.max() + 1) < 3:
            raise ValueError(f"cross-validation needs at least 3 samples or groups, and has {n_units}")
        is_large = n_units >= _MANY_UNITS and len(self.y) * self.X.shape[1] >= _MANY_VALUES
        cv = _FOLDS_WHEN_LARGE if is_large else "auto"
        if not self.has_classes:
            return make_folds(len(self.y), cv, self.groups)
        tested = np.flatnonzero(self.testable)
        tested = tested[np.argsort(self.y[tested], kind="stable")]
        if len(tested) == 0:
            raise ValueError("each class has only one sample or group, so none can be held out")
        if self.most_folds:
            cv = min(self.most_folds, len(np.unique(self.units[tested])))
        dealt = make_folds(len(tested), cv, self.units[tested])
        return Folds(len(self.y), tested[dealt.tested], dealt.sizes)

    def groups_for(self, model: Any) -> Array | None:
        """What `model` is given as `groups`: the replicates, if it would take a group for one sample."""
        if not isinstance(model[-1] if isinstance(model, Pipeline) else model, _WEIGH_A_GROUP_AS_ONE):
            return self.groups
        return self.sample_numbers if self.n_samples < len(self.y) else None

    def fit(self, model: Any) -> Any:
        """A copy of `model`, fitted to these samples."""
        fitted = fit_clone(model, *self.given_to(model))
        if isinstance(fitted, FewShotModel):
            fitted.memory_ = named(fitted.memory_, self.ids)
        return fitted

    def given_to(self, model: Any) -> tuple[Matrix, Array, Array | None]:
        """X, y and groups for `model`. The default regressor gets the unlabelled rows too, after the others."""
        groups = self.groups_for(model)
        if (
            self.pool is None
            or not isinstance(model, FewShotRegressor)
            or self.X.shape[1] * len(self.y) > MOST_KEPT_VALUES
        ):
            return self.X, self.y, groups
        blanks = np.full((len(self.pool), *self.y.shape[1:]), np.nan)
        groups = None if groups is None else np.append(groups, groups.max() + 1 + np.arange(len(blanks)))
        return np.vstack([dense(self.X), self.pool]), np.concatenate([self.y, blanks]), groups

    def seen_by(self, model: Any) -> Training:
        """The scans after the preprocessing of `model`. Only a default model sees bands, or the unlabelled rows."""
        *treatments, estimator = steps_of(model)
        X, rows = self.given_to(model)[0], np.arange(len(self.y))
        for step in treatments:
            X = clone(step).fit_transform(X)
        if not isinstance(estimator, FewShotModel):
            return prepare(X, rows, rows[:0], spectra=False)
        spectra = None if estimator.spectra == "auto" else bool(estimator.spectra)
        training = prepare(X, rows, np.arange(len(rows), X.shape[0]), spectra, estimator.breaks or ())
        return training._replace(shared=estimator.decomposer)

    def take(self, rows: Indices) -> "Samples":
        by_scan: dict[str, Any] = {
            name: vars(self)[name] for name in ("y", "ids", "groups", "replicates", "rows", "set_aside", "codes")
        }
        taken = {name: values[rows] for name, values in by_scan.items() if values is not None}
        return replace(self, X=select(self.X, rows), **taken)

    def with_features(self, columns: Indices) -> "Samples":
        return replace(
            self, X=select(self.X, columns=columns), pool=None if self.pool is None else self.pool[:, columns]
        )


def means_by(values: Array, numbers: Indices) -> Array:
    """The mean of `values` for each of the `numbers` that occurs, in order."""
    counts = np.bincount(numbers)
    return np.asarray(np.bincount(numbers, values)[counts > 0] / counts[counts > 0])
