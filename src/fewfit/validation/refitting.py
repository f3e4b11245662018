"""Refitting an estimator in every fold."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, TypeVar

from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fewfit.arrays import Array, Indices
from fewfit.estimators.few_shot_classifier import FewShotClassifier
from fewfit.estimators.few_shot_regressor import FewShotRegressor
from fewfit.linalg.matrix import as_matrix
from fewfit.linalg.threads import one_blas_thread
from fewfit.methods.averaging.tabulated import decomposer_for
from fewfit.methods.averaging.views import MOST_KEPT_VALUES
from fewfit.predictor.cautions import SetAsideWarning
from fewfit.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")
Split = tuple[Indices, Indices]

# About a quarter of a small fit holds Python's lock, so more threads would only wait.
_MOST_THREADS = 4


def over_folds(
    work: Callable[[Any, Indices, Indices], Result],
    estimator: Any,
    X: Any,
    groups: Array | None,
    folds: Sequence[Split],
    whole_models: bool = False,
) -> list[Result]:
    """`work(estimator, train, test)` for each fold, which is to fit copies of the estimator to rows of X.

    Unless it needs `whole_models`, the default models take several folds at once and can predict only the rows of X. A
    large X is left to the threads that pass over it, and a subclass may do more with its model than predict those rows.
    """
    is_default = type(estimator) in (FewShotRegressor, FewShotClassifier)
    is_shared = is_default and not whole_models and X.shape[0] * X.shape[1] <= MOST_KEPT_VALUES
    estimator = estimator.sharing(decomposer_for(as_matrix(X), groups)) if is_shared else estimator
    return side_by_side(lambda split: work(estimator, *split), folds, "Cross-validating", is_shared)


def side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], description: str, is_small: bool
) -> list[Result]:
    """`work` on each item, in threads if it is to make a small fit of a default model."""
    # The threads' own filters may be undone in any order, and this one outlasts them.
    with (
        warnings.catch_warnings(action="ignore", category=SetAsideWarning),
        one_blas_thread() if is_small else nullcontext(1) as allowed,
    ):
        if allowed == 1:
            return [work(item) for item in track(items, description)]
        pool = ThreadPoolExecutor(min(allowed, _MOST_THREADS))
        try:
            return [each.result() for each in track([pool.submit(work, item) for item in items], description)]
        finally:  # An error or Ctrl-C waits only for the items that were begun.
            pool.shutdown(cancel_futures=True)


def fit_clone(estimator: Any, X: Any, y: Array, groups: Array | None = None) -> Any:
    """Fit a copy of any estimator or pipeline, handing the groups to every step that takes them."""
    options = {} if groups is None else dict.fromkeys(_group_parameters(estimator), groups)
    # Its row numbers would be those of a fold. Callers read `set_aside_` instead.
    with warnings.catch_warnings(action="ignore", category=SetAsideWarning):
        return clone(estimator).fit(X, y, **options)


def _group_parameters(estimator: Any) -> list[str]:
    """The names under which `fit` takes groups, so that an estimator's own tuning keeps replicates together too."""
    if isinstance(estimator, Pipeline):
        steps = [(name, step) for name, step in estimator.steps if hasattr(step, "fit")]
        return [f"{name}__{parameter}" for name, step in steps for parameter in _group_parameters(step)]
    searches_by_group = hasattr(estimator, "refit") and "Group" in type(getattr(estimator, "cv", None)).__name__
    return ["groups"] if has_fit_parameter(estimator, "groups") or searches_by_group else []
