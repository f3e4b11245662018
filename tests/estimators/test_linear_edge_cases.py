import numpy as np
import oracles
import pandas as pd
import pytest
from oracles import assert_close, factor_data, fixed_estimators, interleaved
from sklearn.base import clone

from fewfit import PCR, PLS, CorrectedPCR, LeastSquares, Ridge, cross_validate

SELF_TUNING = [PCR(), CorrectedPCR(), PLS(), Ridge()]
ESTIMATORS = [*fixed_estimators(2), *fixed_estimators(2, scale=True), *SELF_TUNING]
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
wide_and_tall = pytest.mark.parametrize("shape", [(14, 700), (1100, 8)], ids=["wide", "tall"])


def fitted(estimator, X, y, **options):
    return clone(estimator).fit(X, y, **options)


@every_estimator
@wide_and_tall
def test_constant_target(rng, estimator, shape):
    X, _ = factor_data(rng, *shape)
    y = np.full(len(X), 0.1)
    assert_close(fitted(estimator, X, y).predict(X + 1), y, 1e-14)
    y[4] = 2
    predictions = cross_validate(estimator, X, y, 5).predictions
    assert np.isfinite(predictions).all()
    assert predictions[4] == pytest.approx(0.1, abs=1e-14)


@every_estimator
@wide_and_tall
def test_constant_columns_change_nothing(rng, estimator, shape):
    X, y = factor_data(rng, *shape)
    padded = np.column_stack([np.zeros(len(X)), X, np.full(len(X), 1e3 / 3)])
    new = rng.normal(size=(3, shape[1] + 2))
    assert_close(fitted(estimator, padded, y).predict(new), fitted(estimator, X, y).predict(new[:, 1:-1]))


@every_estimator
@wide_and_tall
def test_constant_features_give_the_mean(rng, estimator, shape):
    y = rng.normal(size=shape[0])
    assert_close(fitted(estimator, np.full(shape, 0.3), y).predict(np.ones((2, shape[1]))), np.full(2, y.mean()))


@pytest.mark.parametrize("method", [PCR, CorrectedPCR, PLS])
@wide_and_tall
def test_components_stop_where_the_signal_ends(rng, method, shape):
    X, _ = factor_data(rng, *shape)
    y = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[0][:, 0]
    model = method(5).fit(X, y)
    assert model.n_components_ == 1
    assert np.corrcoef(model.predict(X), y)[0, 1] == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(("method", "most"), [(PCR, 4), (PLS, 4), (CorrectedPCR, 3)])
def test_too_many_components(rng, method, most):
    X, y = factor_data(rng, 5, 100)
    with pytest.raises(ValueError, match=f"the most is {most}"):
        method(20).fit(X, y)
    with pytest.raises(ValueError, match=f"smallest training fold, the most is {most - 1}"):
        cross_validate(method(most), X, y)


@pytest.mark.parametrize("method", [PCR, PLS])
def test_duplicate_rows_cap_the_path(rng, method):
    X, y = factor_data(rng, 5, 40)
    rows = [0, 0, 1, 1, 2, 2, 3, 4]
    X, y = X[rows], y[rows] + rng.normal(size=8)
    result = cross_validate(method(6), X, y)
    assert_close(result.predictions, oracles.held_out(LeastSquares(), X, y, interleaved(range(8))))
    assert_close(result.rmse_path[4:], np.full(3, result.rmse))
    assert method(6).fit(X, y).n_components_ == 4


@pytest.mark.parametrize("estimator", [LeastSquares(), Ridge(0), Ridge(1e-3)], ids=repr)
def test_duplicate_rows_in_the_leverage_shortcut(rng, estimator):
    X, y = factor_data(rng, 9, 40)
    X[1] = X[0]
    oracle = estimator if getattr(estimator, "alpha", 0) else LeastSquares()
    assert_close(cross_validate(estimator, X, y).predictions, oracles.held_out(oracle, X, y, interleaved(range(9))))


@pytest.mark.parametrize("estimator", [*SELF_TUNING, LeastSquares()], ids=repr)
@pytest.mark.parametrize("n", range(2, 10))
def test_defaults_with_very_few_samples(rng, estimator, n):
    X, y = factor_data(rng, n, 30, rank=1, noise=0.01)
    if n == 2 and isinstance(estimator, CorrectedPCR):
        with pytest.raises(ValueError, match="needs at least 3 samples"):
            fitted(estimator, X, y)
    else:
        assert np.isfinite(fitted(estimator, X, y).predict(X)).all()


@pytest.mark.parametrize("estimator", SELF_TUNING, ids=repr)
def test_replicates_show_no_false_skill(rng, estimator):
    ids = np.repeat(list("abcdefghij"), 2)
    X = np.repeat(rng.normal(size=(10, 200)), 2, axis=0) + rng.normal(size=(20, 200)) / 100
    y = np.repeat(rng.normal(size=10), 2)
    grouped = cross_validate(estimator, X, y, groups=ids)
    assert grouped.r2 < 0.2 < 0.9 < cross_validate(estimator, X, y).r2
    assert_close(cross_validate(estimator, pd.DataFrame(X, index=ids), y).predictions, grouped.predictions)


@pytest.mark.parametrize("estimator", [*fixed_estimators(), *fixed_estimators(scale=True)], ids=repr)
@wide_and_tall
def test_columns_in_very_different_units(rng, estimator, shape):
    X, y = factor_data(rng, *shape)
    X = X * np.geomspace(1e-3, 1e3, shape[1]) + 100
    assert_close(fitted(estimator, X, y).predict(X), oracles.fit(estimator, X, y)(X))


@every_estimator
@wide_and_tall
@pytest.mark.parametrize("kind", ["genotypes", "full range int8", "bool", "float32"])
def test_storage_type_does_not_matter(rng, estimator, shape, kind):
    X, y = factor_data(rng, *shape)
    X = {
        "genotypes": np.digitize(X, [3, 7]).astype(np.int8),
        "full range int8": np.clip(X * 20, -128, 127).astype(np.int8),
        "bool": X > 5,
        "float32": (X + 1e5).astype(np.float32),
    }[kind]
    assert_close(fitted(estimator, X, y).predict(X), fitted(estimator, X.astype(float), y).predict(X.astype(float)))


@every_estimator
@wide_and_tall
@pytest.mark.parametrize("row", [0, 3])
def test_a_wild_row_does_not_spoil_the_fold_that_holds_it_out(rng, estimator, shape, row):
    X, y = factor_data(rng, *shape)
    before = cross_validate(estimator, X, y, 4).predictions
    X[row] *= 1e6
    y[row] *= 1e6
    after = cross_validate(estimator, X, y, 4).predictions
    assert_close(after[row + 4 :: 4], before[row + 4 :: 4])


@pytest.mark.parametrize("estimator", fixed_estimators(2), ids=repr)
@pytest.mark.parametrize("shape", [(14, 700), (300, 8)])
def test_a_wild_row_is_predicted_by_the_other_rows_model(rng, estimator, shape):
    X, y = factor_data(rng, *shape)
    X[0] *= 1e6
    expected = oracles.fit(estimator, X[1:], y[1:])(X[:1])
    assert_close(cross_validate(estimator, X, y).predictions[:1], expected)


@every_estimator
@wide_and_tall
@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_values_that_are_not_finite_are_named(rng, estimator, shape, value, name):
    X, y = factor_data(rng, *shape)
    model = fitted(estimator, X, y)
    X[7, 5] = X[9, 2] = value
    for job in (model.predict, lambda X: fitted(estimator, X, y), lambda X: cross_validate(estimator, X, y, 3)):
        with pytest.raises(ValueError, match=f"{name}, first at row 7, column 5"):
            job(X)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [(PLS(-1), "whole number"), (PCR(2.5), "whole number"), (Ridge(-1), "alpha"), (CorrectedPCR(noise="x"), "noise")],
)
def test_bad_parameters(rng, estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*factor_data(rng, 10, 20))


def test_one_group_cannot_be_tuned_on(rng):
    with pytest.raises(ValueError, match="at least 2 groups"):
        PLS().fit(*factor_data(rng, 10, 20), groups=np.zeros(10))


@every_estimator
@pytest.mark.parametrize("unit", [1e-40, 1e40])
def test_extreme_units_work_and_absurd_ones_are_refused(rng, estimator, unit):
    X, y = factor_data(rng, 12, 30)
    estimator = Ridge() if isinstance(estimator, Ridge) else estimator
    assert_close(fitted(estimator, X * unit, y * unit).predict(X * unit) / unit, fitted(estimator, X, y).predict(X))
    with pytest.raises(ValueError, match="y is on a scale of"):
        fitted(estimator, X, y * unit**2)
    if not getattr(estimator, "scale", False):
        with pytest.raises(ValueError, match="X is on a scale of"):
            fitted(estimator, X * unit**2, y)
