"""The default models' shared folds, against plain refits."""

import time
import warnings
from dataclasses import replace

import numpy as np
import pytest
from oracles import assert_close, factor_data
from scipy import sparse
from sklearn.base import clone
from spectra import counts, intensities, mixtures
from threadpoolctl import threadpool_limits

from fewfit import FewShotClassifier, FewShotRegressor, cross_validate
from fewfit.io.bundled import tecator
from fewfit.methods.averaging.decomposition import Keeping
from fewfit.methods.averaging.tabulated import Tabulated
from fewfit.methods.engine.folds import make_folds
from fewfit.predictor.cautions import SetAsideWarning
from fewfit.validation.refitting import fit_clone, over_folds, side_by_side
from fewfit.workflow.judging.chance import chance
from fewfit.workflow.judging.held_out import held_out
from fewfit.workflow.judging.together import held_out_together, sharing_axes
from fewfit.workflow.samples import Samples


def assert_as_refits(model, X, y, groups=None, cv=4):
    """Predictions, limits, distances and cautions all agree. Returns whether any fold's views were tables."""

    def answers(model, train, test):
        predictor = fit_clone(model, X[train], y[train], None if groups is None else groups[train]).predictor_
        terms = [term for part in getattr(predictor, "parts", [predictor]) for term in part.terms]
        return predictor.answers(X[test], 0.9), any(
            isinstance(step, Tabulated) for term in terms for step in term.steps
        )

    folds = make_folds(len(y), cv, groups)
    shared, tabulated = zip(*over_folds(answers, model, X, groups, folds), strict=True)
    for found, split in zip(shared, folds, strict=True):
        for ours, plain in zip(found, answers(model, *split)[0], strict=True):
            np.testing.assert_allclose(ours, plain, rtol=1e-5, atol=1e-6)
    return any(tabulated)


@pytest.mark.parametrize("make", [mixtures, intensities, counts, factor_data])
@pytest.mark.parametrize("n", [4, 12, 32])
def test_every_answer_is_that_of_a_refit(rng, make, n):
    X, y = make(rng, n, 120)
    assert assert_as_refits(FewShotRegressor(), X, y)
    assert assert_as_refits(FewShotClassifier(), X, np.argsort(np.argsort(y)) * 3 // n)


def slipped_label(X, y):
    y[3] *= 10


def absurd_scan(X, y):
    X[3] *= 1e6


def column_that_one_row_alone_changes(X, y):
    X[:, 7], X[3, 7] = 1, 2


def copied_row(X, y):
    X[3], y[3] = X[8], y[8]


def unlabelled_rows(X, y):
    y[[1, 2, 7]] = np.nan


def large_offset(X, y):
    X += 1e4


@pytest.mark.parametrize("make", [mixtures, intensities])
@pytest.mark.parametrize(
    "spoil", [slipped_label, absurd_scan, column_that_one_row_alone_changes, copied_row, unlabelled_rows, large_offset]
)
def test_troubled_data_is_answered_as_by_a_refit(rng, make, spoil):
    X, y = make(rng, 16, 100)
    spoil(X, y)
    assert assert_as_refits(FewShotRegressor(), X, y)


def test_gaps_are_filled_within_each_fold(rng):
    X, y = mixtures(rng, 10, 60)
    X[2, 10:20] = np.nan
    assert not assert_as_refits(FewShotRegressor(), X, y)


def test_sparse_rows_are_answered_as_by_a_refit(rng):
    X = sparse.random_array((12, 400), density=0.02, random_state=rng, format="csr")
    assert assert_as_refits(FewShotRegressor(), X, rng.normal(size=12))


@pytest.mark.parametrize("size", [3, 6])
def test_replicates_and_batches_are_answered_as_by_a_refit(rng, size):
    X, y = (np.repeat(part, 3, axis=0) for part in mixtures(rng, 8, 80))
    X += 1e-3 * rng.normal(size=X.shape)
    assert assert_as_refits(FewShotRegressor(), X, y, np.arange(24) // size) == (size == 3)


def test_threads_change_no_answer_and_no_warning_filter(rng):
    X, y = mixtures(rng, 10, 60)
    y[3] *= 10
    with threadpool_limits(1):
        alone = cross_validate(FewShotRegressor(), X, y).predictions
    with threadpool_limits(3), warnings.catch_warnings(action="error", category=SetAsideWarning):
        filters = list(warnings.filters)
        assert_close(cross_validate(FewShotRegressor(), X, y).predictions, alone)
        assert warnings.filters == filters


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_a_failure_does_not_wait_for_the_other_folds(error):
    begun = []

    def work(item):
        if item == 0:
            raise error
        begun.append(item)
        time.sleep(0.02)

    with threadpool_limits(2), pytest.raises(error):
        side_by_side(work, range(400), "Testing", is_small=True)
    assert len(begun) < 100


def test_a_subclass_may_predict_other_rows_than_it_is_given(rng):
    class Shifted(FewShotRegressor):
        def predict(self, X):
            return super().predict(X + 0.01)

    X, y = mixtures(rng, 4, 60)
    assert_close(cross_validate(Shifted(), X, y).predictions[:1], Shifted().fit(X[1:], y[1:]).predict(X[:1]))


def several_targets(rng, replicates):
    """Targets that are sound, that have a wrong label on one row, that may be negative, and that are noise."""
    X, y = (np.repeat(part, replicates, axis=0) for part in mixtures(rng, 9, 60))
    X += 1e-3 * rng.normal(size=X.shape)
    wrong = np.where(np.arange(len(y)) // replicates == 2, 10 * y, y)
    return (
        X,
        np.column_stack([y, wrong, 1 - y, 2 * wrong + 1, rng.normal(size=len(y))]),
        np.arange(len(y)) // replicates,
    )


@pytest.mark.filterwarnings("ignore::fewfit.predictor.cautions.SetAsideWarning")
@pytest.mark.parametrize("replicates", [1, 2])
def test_a_target_is_fitted_alike_whatever_others_there_are(rng, replicates):
    X, Y, groups = several_targets(rng, replicates)
    new = mixtures(rng, 5, 60)[0]
    together = FewShotRegressor().fit(X, Y, groups).predict_interval(new)
    for column, y in enumerate(Y.T):
        assert_close(together[:, column], FewShotRegressor().fit(X, y, groups).predict_interval(new), 1e-6)


def test_targets_that_share_their_work_are_judged_as_each_alone(rng):
    X, Y, groups = several_targets(rng, 2)
    sets = [Samples(X, y, groups.astype(str), groups, f"t{number}") for number, y in enumerate(Y.T[:3])]
    sets.append(replace(sets[0].take(np.arange(12)), target="fewer"))
    models = sharing_axes([FewShotRegressor()] * 4, sets)
    scores = held_out_together(models, sets)
    assert list(scores) == ["t0", "t1", "t2"]
    for model, samples in zip(models, sets, strict=True):
        assert_close(samples.fit(model).predict_interval(X), samples.fit(FewShotRegressor()).predict_interval(X), 1e-6)
        assert chance(model, samples) == chance(FewShotRegressor(), samples)
    for samples in sets[:3]:
        together = held_out(FewShotRegressor(), samples, known=scores[samples.target])
        assert_close(together.intervals, held_out(FewShotRegressor(), samples).intervals, 1e-6)


def test_the_estimator_that_is_cross_validated_is_left_whole(rng):
    X, y = mixtures(rng, 6, 60)
    cross_validate(model := FewShotRegressor(), X, y)
    assert np.isfinite(clone(model).fit(X, y).predict(X + 1)).all()


def test_kept_axes_serve_a_target_after_another_has_predicted_with_them():
    meat = tecator().take(slice(9))
    X, plain = np.delete(meat.X, np.s_[51:65], axis=1), FewShotRegressor(breaks=[51])
    X[:, 5] = 1
    sharing = plain.sharing(Keeping())
    for target in ("fat", "water"):
        shared, alone = (clone(model).fit(X, meat[target]).predict(X + 0.01) for model in (sharing, plain))
        assert_close(shared, alone, 1e-6)
