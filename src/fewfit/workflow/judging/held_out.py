"""Held-out predictions on a set of samples, and whether one set of them is really better than another."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax, stdtrit
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fewfit.arrays import Array, Indices
from fewfit.estimators.base import EngineRegressor
from fewfit.estimators.few_shot import FewShotModel
from fewfit.estimators.pipelines import compile_model
from fewfit.estimators.preprocessing import SNV, SavitzkyGolay
from fewfit.linalg.subset import select
from fewfit.predictor.covariates import log_chances
from fewfit.predictor.predictor import Rows
from fewfit.validation.cross_validation import cross_validate
from fewfit.validation.merit import classification_result, regression_result
from fewfit.validation.refitting import Result, over_folds
from fewfit.workflow.covariates import Share, amounts_share, classes_share, fit_beside
from fewfit.workflow.samples import Samples, means_by

COVERAGE = 0.9
Watcher = Callable[[Any], None]
Amounts = tuple[Array, Array]


@dataclass(frozen=True, eq=False)
class Score:
    """Predictions for the samples' scans, judged on those that can be held out.

    Attributes
    ----------
    predictions : array of shape (n_scans,)
    error : float
        Root-mean-square error, or for classes the error rate: of balanced classes, the mean of each one's.
    unit_errors : array of shape (n_groups,)
        The same for each independent group.
    validation : RegressionResult, ClassificationResult or None
    intervals : array of shape (n_scans, 2), or None
        The default regressor's.
    rankings : array of shape (n_scans, n_classes), or None
        Each class's score, less its mean over the fold's training rows. Pooled probabilities would rank too badly,
        since holding a sample out lowers its own class's prior.
    share : Share or None
        For classes, the covariates' part as all the folds together give it.
    """

    predictions: Array
    error: float
    unit_errors: Array
    validation: Any = None
    intervals: Array | None = None
    rankings: Array | None = None
    share: Share | None = None

    def beats(self, other: "Score", risk: float) -> bool:
        """Whether the error is the smaller by more than noise: a paired t-test over groups, wrong with `risk`."""
        gains = other.unit_errors - self.unit_errors
        if len(gains) < 3 or self.error >= other.error * (1 - 1e-6):
            return False
        return bool(gains.mean() > stdtrit(len(gains) - 1, 1 - risk) * gains.std(ddof=1) / np.sqrt(len(gains)))


def score(predictions: Array, samples: Samples, chances: Array | None = None) -> Score:
    rows = np.flatnonzero(samples.testable)
    predicted, measured = predictions[rows], samples.y[rows]
    if samples.has_classes:
        validation: Any = classification_result(samples.y, rows, predicted, None if chances is None else chances[rows])
        losses, power = (predicted != measured).astype(float), 1.0
    else:
        validation, losses, power = regression_result(samples.y, rows, predicted), (predicted - measured) ** 2, 0.5
    if samples.balanced:
        _, codes, counts = np.unique(measured, return_inverse=True, return_counts=True)
        losses *= counts.mean() / counts[codes]
    return Score(predictions, float(losses.mean() ** power), means_by(losses, samples.units[rows]) ** power, validation)


def held_out(model: Any, samples: Samples, watch: Watcher | None = None, known: Amounts | None = None) -> Score:
    """Cross-validate `model`, with any covariates, in one pass over the folds. `watch` is shown each fold's model.

    Its `held_out_amounts` may be `known` already.
    """
    # These treat each scan by itself, so one pass serves every fold, and the folds of a bare estimator are cheap.
    while isinstance(model, Pipeline) and isinstance(model[0], SNV | SavitzkyGolay):
        samples = replace(samples, X=clone(model[0]).fit_transform(samples.X))
        model = model[1:] if len(model) > 2 else model[1]
    if samples.has_classes:
        chances, rankings = _classes(model, samples, watch)
        return _with_covariates(chances, samples) if samples.covariates else _classified(chances, rankings, samples)
    if isinstance(model, EngineRegressor) and not (watch or samples.covariates):
        return score(cross_validate(model, samples.X, samples.y, samples.folds, samples.groups).predictions, samples)
    predictions, intervals = known or held_out_amounts(model, samples, watch)
    return replace(
        score(predictions[:, 0], samples), intervals=intervals[:, 0] if isinstance(model, FewShotModel) else None
    )


def held_out_amounts(model: Any, samples: Samples, watch: Watcher | None = None) -> Amounts:
    """The (n_scans, n_targets) predictions and their intervals. Here y may have a column for each target."""

    def answer(model: Any, train: Indices, test: Indices) -> tuple[Array, Array]:
        known = samples.take(train)
        fitted, share = fit_beside(model, known) if samples.covariates else (known.fit(model), None)
        predictor = _compiled(fitted, watch)
        whole = predictor if share is None else share.beside(predictor, known)
        return whole.answers(samples.take(test).inputs, COVERAGE)[:2]

    predictions, intervals = zip(*_over_folds(answer, model, samples, watch), strict=True)
    order = np.argsort(samples.folds.tested)
    return np.concatenate(predictions)[order], np.concatenate(intervals)[order]


def _over_folds(work: Callable[..., Result], model: Any, samples: Samples, watch: Watcher | None) -> list[Result]:
    return over_folds(work, model, samples.X, samples.groups_for(model), samples.folds, whole_models=bool(watch))


def _compiled(fitted: Any, watch: Watcher | None) -> Any:
    if watch:
        watch(fitted)
    return compile_model(fitted)


def _classes(model: Any, samples: Samples, watch: Watcher | None) -> tuple[Array, Array]:
    """The probabilities and the rankings, NaN for the scans that no fold tests."""
    names = np.unique(samples.y)
    chances, rankings = np.full((2, len(samples.y), len(names)), np.nan)

    def fill(model: Any, train: Indices, test: Indices) -> None:
        chances[test], rankings[test], known = 0, 0, samples.take(train)
        cells = np.ix_(test, seen := np.searchsorted(names, np.unique(known.y)))
        if len(seen) == 1:
            chances[cells] = 1
            return
        predictor, X = _compiled(known.fit(model), watch), select(samples.X, test)
        chances[cells], scores = predictor.predict_proba(X), predictor.apply(_scores, X, (predictor.n_targets,))
        if not isinstance(model, FewShotModel):  # The default model's are centred already.
            scores = scores - predictor.apply(_scores, known.X, (predictor.n_targets,)).mean(axis=0)
        rankings[cells] = scores * [-1, 1] if scores.shape[1] == 1 else scores

    _over_folds(fill, model, samples, watch)
    return chances, rankings


def _scores(rows: Rows) -> Array:
    return rows.scores


def _classified(chances: Array, rankings: Array, samples: Samples) -> Score:
    predictions = np.unique(samples.y)[np.nan_to_num(chances).argmax(axis=1)]
    return replace(score(predictions, samples, chances), rankings=rankings)


def _with_covariates(own: Array, samples: Samples) -> Score:
    """Weigh the features' held-out probabilities beside the covariates, fold by fold."""
    chances, rankings = np.full((2, *own.shape), np.nan)
    logs = np.nan_to_num(log_chances(own))
    for train, test in samples.folds:
        share = classes_share(samples, own, train)
        odds = share.weight * logs + share.of(samples)
        chances[test], rankings[test] = softmax(odds[test], axis=1), odds[test] - odds[train].mean(axis=0)
    return replace(_classified(chances, rankings, samples), share=classes_share(samples, own, np.arange(len(own))))


def covariates_alone(samples: Samples) -> Score:
    """The score of the covariates without the features."""
    if samples.has_classes:
        return _with_covariates(np.ones((len(samples.y), len(np.unique(samples.y)))), samples)
    predictions = np.empty(len(samples.y))
    bare = replace(samples, X=np.zeros((len(samples.y), 0)))
    for train, test in samples.folds:
        predictions[test] = amounts_share(None, bare.take(train[samples.testable[train]])).of(samples)[test, 0]
    return score(predictions, samples)


def guessing(samples: Samples) -> Score:
    """The score to beat: each fold's training mean, or the commonest class."""
    guesses, folds = samples.y.copy(), samples.folds
    if samples.has_classes:
        # Not each fold's own: holding a sample out of balanced classes makes its class the rarest.
        names, counts = np.unique(samples.y[folds.tested], return_counts=True)
        guesses[:] = names[counts.argmax()]
    else:
        for train, test in folds:
            guesses[test] = samples.y[train].mean(where=samples.testable[train])
    return score(guesses, samples) if samples.has_classes else replace(score(guesses, samples), validation=None)
