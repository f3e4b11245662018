import numpy as np
import oracles
import pytest
from oracles import assert_close, factor_data, fixed_estimators, graded_data, interleaved
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewfit import PCR, PLS, CorrectedPCR, LeastSquares, Ridge, cross_validate

EVERY_SETTING = [
    *fixed_estimators(),
    *fixed_estimators(scale=True),
    *fixed_estimators(fit_intercept=False),
    *fixed_estimators(fit_intercept=False, scale=True),
]
SHAPES = {"small wide": (14, 60), "wide": (24, 900), "square": (30, 30), "small tall": (40, 7), "tall": (700, 15)}


@parametrize_with_checks([PCR(), CorrectedPCR(), PLS(), Ridge(), LeastSquares()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("n_targets", [None, 3])
def test_fit_matches_the_oracle(rng, shape, n_targets):
    X, y = factor_data(rng, shape[0] + 5, shape[1], n_targets)
    for estimator in EVERY_SETTING:
        model = clone(estimator).fit(X[5:], y[5:])
        assert_close(model.predict(X[:5]), oracles.fit(estimator, X[5:], y[5:])(X[:5]))
        assert_close(X @ model.coef_.T + model.intercept_, model.predict(X), 1e-14)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize(("cv", "n_groups", "n_targets"), [(4, None, None), ("loo", 9, 2)])
def test_cross_validation_matches_the_oracle(rng, shape, cv, n_groups, n_targets):
    X, y = factor_data(rng, *shape, n_targets)
    groups = rng.permutation(len(y)) % n_groups if n_groups else None
    splits = interleaved(groups) if n_groups else interleaved(range(len(y)), cv)
    for estimator in EVERY_SETTING:
        assert_close(cross_validate(estimator, X, y, cv, groups).predictions, oracles.held_out(estimator, X, y, splits))


@pytest.mark.parametrize("shape", [(14, 60), (16, 15), (25, 6), (300, 30)])
@pytest.mark.parametrize("replicates", [1, 2])
def test_leave_one_out_matches_the_oracle(rng, shape, replicates):
    X, y = factor_data(rng, *shape)
    groups = rng.permutation(len(y)) // replicates
    some_splits = interleaved(groups)[:: 1 + len(y) // 20]
    rows = np.concatenate([test for _, test in some_splits])
    for estimator in [*fixed_estimators(), Ridge(0.7, fit_intercept=False), LeastSquares(False), PLS(3, scale=True)]:
        predictions = cross_validate(estimator, X, y, "loo", groups).predictions
        assert_close(predictions[rows], oracles.held_out(estimator, X, y, some_splits)[rows])


@pytest.mark.parametrize("shape", [(13, 200), (40, 9000), (60, 12), (3000, 12)])
@pytest.mark.parametrize("smallest", [1e-3, 1e-6, 1e-9])
@pytest.mark.parametrize("estimator", [PCR(12), PLS(12), LeastSquares(), Ridge(1e-20), CorrectedPCR(11)], ids=repr)
def test_ill_conditioned_data_loses_no_more_than_an_svd(rng, shape, smallest, estimator):
    X, y = graded_data(rng, *shape, 12, smallest)
    model, oracle = estimator.fit(X, y), oracles.fit(estimator, X, y)
    tolerance = max(1e-14 / smallest, 1e-9)
    assert_close(model.predict(X), oracle(X), tolerance)
    off_the_data = rng.normal(size=(5, shape[1]))
    assert_close(model.predict(off_the_data), oracle(off_the_data), 10 * tolerance)


@pytest.mark.parametrize("shape", [(30, 200), (2000, 12)])
@pytest.mark.parametrize("estimator", [PCR(11), PLS(11), Ridge(1e-14)], ids=repr)
def test_ill_conditioned_cross_validation(rng, shape, estimator):
    X, y = graded_data(rng, *shape, 12, 1e-8)
    expected = oracles.held_out(estimator, X, y, interleaved(range(len(y)), 5))
    assert_close(cross_validate(estimator, X, y, 5).predictions, expected, 1e-6)


@pytest.mark.parametrize("estimator", [PCR(3), PLS(3), PLS(3, scale=True), PCR(2, scale=True)], ids=repr)
@pytest.mark.parametrize("shape", [(330, 400), (400, 330)])
def test_data_that_is_large_both_ways(rng, estimator, shape):
    X, y = factor_data(rng, *shape, n_targets=2)
    assert_close(estimator.fit(X, y).predict(X), oracles.fit(estimator, X, y)(X))
    splits = interleaved(range(len(y)), 5)[:2]
    assert_close(cross_validate(estimator, X, y, splits).predictions, oracles.held_out(estimator, X, y, splits))


def test_correction_counts_the_columns_that_vary_in_each_fold(rng):
    X = (rng.random((12, 40)) < 0.1).astype(float)
    X[:, :3] += rng.normal(size=(12, 3)) / 10
    y = rng.normal(size=12)
    expected = oracles.held_out(CorrectedPCR(3), X, y, interleaved(range(12)))
    assert_close(cross_validate(CorrectedPCR(3), X, y).predictions, expected)


@pytest.mark.parametrize("scale", [False, True])
def test_components_and_vip(rng, scale):
    X, y = factor_data(rng, 20, 500)
    found = PLS(3, scale=scale).fit(X, y).components(X, y)
    A, residual = (X - X.mean(axis=0)) / (X.std(axis=0) if scale else 1), y - y.mean()
    importance, explained = np.zeros(500), 0
    for scores in found.scores.T:
        weights = A.T @ residual / np.linalg.norm(A.T @ residual)
        t = A @ weights
        assert_close(scores, t)
        importance, explained = importance + (t @ y) ** 2 / (t @ t) * weights**2, explained + (t @ y) ** 2 / (t @ t)
        A = A - np.outer(t, t @ A) / (t @ t)
    assert_close(found.vip, np.sqrt(500 * importance / explained))
    assert_close((X - X.mean(axis=0)) @ found.directions.T, found.scores)


def test_lanczos_finds_both_of_two_equal_eigenvalues(rng):
    left, right = (np.linalg.qr(rng.normal(size=(size, 400)))[0] for size in (400, 450))
    X = left * np.repeat(np.geomspace(9, 1, 200), 2) @ right.T
    y = rng.normal(size=400)
    estimator = PCR(4, fit_intercept=False)
    assert_close(estimator.fit(X, y).predict(X), oracles.fit(estimator, X, y)(X))
