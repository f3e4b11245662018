import dask.array as da
import numpy as np
import pytest
import zarr
from oracles import assert_close, factor_data
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks
from spectra import intensities, mixtures, peaks, rmse

from fewfit import PLS, CorrectedPCR, FactorModel, FewShotRegressor, Ridge, cross_validate
from fewfit.io.bundled import tecator
from fewfit.linalg import blocks
from fewfit.predictor.averaging import forecast
from fewfit.predictor.predictor import Rows

KINDS = [mixtures, intensities, factor_data]


def intervals(X, y, new, groups=None):
    return FewShotRegressor().fit(X, y, groups).predict_interval(new)


@parametrize_with_checks([FewShotRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_beats_pls_on_real_spectra_with_honest_intervals(rng):
    table = tecator()
    X, y = table.X, table["fat"].astype(float)
    ours, theirs, hits = [], [], []
    for _ in range(15):
        train, test = np.split(rng.permutation(len(y)), [10])
        model = FewShotRegressor().fit(X[train], y[train])
        ours.append(rmse(model.predict(X[test]), y[test]))
        theirs.append(rmse(PLS().fit(X[train], y[train]).predict(X[test]), y[test]))
        low, high = model.predict_interval(X[test]).T
        hits.append(np.mean((low <= y[test]) & (y[test] <= high)))
    assert np.mean(ours) < 0.4 * np.mean(theirs)
    assert 0.85 < np.mean(hits) < 0.98


def test_skewed_intensities_are_modelled_by_their_shares(rng):
    X, y = intensities(rng, 120)
    model = FewShotRegressor().fit(X[:20], y[:20])
    assert next(iter(model.explain().treatments)).startswith("root shares")
    assert rmse(model.predict(X[20:]), y[20:]) < 0.6 * rmse(Ridge().fit(X[:20], y[:20]).predict(X[20:]), y[20:])


@pytest.mark.parametrize(("n", "limit"), [(4, 2.0), (9, 1.1)])
def test_risk_in_the_factor_model_is_near_corrected_pcr(rng, n, limit):
    truth = FactorModel(2000, theta=4, sigma2=0.1, eta2=4, gamma2=0.25, tau2=1)
    errors = []
    for _ in range(40):
        X, y = truth.sample(n + 30, rng)
        models = FewShotRegressor(), CorrectedPCR(1)
        errors.append([rmse(model.fit(X[:n], y[:n]).predict(X[n:]), y[n:]) ** 2 for model in models])
    ours, theirs = np.mean(errors, axis=0)
    assert ours < limit * theirs


@pytest.mark.parametrize(("n", "d"), [(3, 50), (15, 300), (400, 20)])
@pytest.mark.parametrize(("coverage", "most"), [(0.5, 0.65), (0.9, 0.96)])
def test_intervals_cover_what_they_say(rng, n, d, coverage, most):
    hits = []
    for _ in range(3000 // (n + 20) + 5):
        X, y = factor_data(rng, n + 40, d)
        low, high = FewShotRegressor().fit(X[:n], y[:n]).predict_interval(X[n:], coverage).T
        hits.append(np.mean((low <= y[n:]) & (y[n:] <= high)))
    assert coverage - 0.04 < np.mean(hits) < most


def test_unusual_rows_are_flagged_and_get_wider_intervals(rng):
    X, y = mixtures(rng, 120)
    model = FewShotRegressor().fit(X[:20], y[:20])
    usual, backwards = (np.diff(model.predict_interval(rows)).ravel() for rows in (X[20:], X[20:, ::-1]))
    assert backwards.min() > 2 * np.median(usual)
    assert model.flag_outliers(X[20:, ::-1]).all()
    assert model.flag_outliers(X[20:]).mean() < 0.15


@pytest.mark.parametrize("make", KINDS)
def test_more_labels_keep_helping(rng, make):
    X, y = make(rng, 3500, 60)
    errors = [rmse(FewShotRegressor().fit(X[:n], y[:n]).predict(X[3000:]), y[3000:]) for n in (6, 25, 3000)]
    assert errors == sorted(errors, reverse=True)


@pytest.mark.parametrize("make", KINDS)
@pytest.mark.parametrize(("n", "d"), [(2, 100), (200, 30)])
def test_order_units_and_dead_columns_do_not_matter_with_two_rows_or_many(rng, make, n, d):
    X, y = make(rng, n + 5, d)
    X, new, y = X[:n], X[n:], y[:n]
    model, order = FewShotRegressor().fit(X, y), rng.permutation(n)
    expected = model.predict_interval(new)
    assert (expected[:, 0] <= model.predict(new)).all() and (model.predict(new) <= expected[:, 1]).all()
    assert_close(intervals(X[order], y[order], new), expected, 1e-6)
    assert_close(intervals(1e-9 * X, 1e7 * y, 1e-9 * new) / 1e7, expected, 1e-5)
    dead = [0, 7, 7, d]
    assert_close(intervals(np.insert(X, dead, 0.1, axis=1), y, np.insert(new, dead, 9, axis=1)), expected, 1e-6)


@pytest.mark.parametrize(("make", "n", "d"), [(intensities, 10, 900), (mixtures, 600, 20)])
def test_replicates_are_averaged_alike_in_every_storage(rng, monkeypatch, make, n, d):
    X, y = make(rng, n, d)
    X = (X + 1000).astype(np.float32)
    groups = np.arange(n) // 2 * 2
    expected = intervals(X.astype(np.float64), y[groups], X, groups)
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 2**11)
    monkeypatch.setattr(blocks, "SLAB_SIZE", 2**15)
    for stored in (np.asfortranarray(X), sparse.csr_array(X), zarr.array(X, chunks=(300, 300)), da.from_array(X, 300)):
        found = intervals(stored, y[groups], stored, groups)
        assert isinstance(found, da.Array) == isinstance(stored, da.Array)
        assert_close(np.asarray(found), expected, 1e-6)


@pytest.mark.parametrize("dtype", [bool, np.uint16])
@pytest.mark.parametrize("make", [mixtures, intensities])
def test_narrow_types_give_the_same_as_float64(rng, make, dtype):
    X, y = make(rng, 20)
    X = ((X - X.min()) * 120 / np.ptp(X)).round().astype(dtype)
    assert_close(intervals(X[:15], y[:15], X[15:]), intervals(X[:15].astype(float), y[:15], X[15:].astype(float)))


def test_a_column_in_large_units_among_binary_ones_is_scaled_down(rng):
    bits = rng.integers(0, 2, (90, 12))
    X, y = np.column_stack([bits, 1e6 * rng.normal(size=90)]), bits.sum(axis=1)
    assert_close(FewShotRegressor().fit(X[:60], y[:60]).predict(X[60:]), y[60:], 0.01)


def test_replicates_whose_means_differ_by_rounding_leave_a_column_constant():
    X = (np.array([[0, 0], [2, 1], [1, 5], [1, 6], [2, 3], [0, 2], [1, 9]]) + 10) * 3e-7
    groups = np.array([0, 0, 1, 1, 2, 2, 3])
    assert FewShotRegressor().fit(X, groups**2, groups).explain().slopes[0] == 0


def test_noiseless_peaks_whose_tails_underflow(rng):
    amounts = rng.uniform(1, 2, (20, 2))
    X = amounts @ peaks(500, [0.2, 0.25], 0.01)
    assert_close(FewShotRegressor().fit(X[:8], amounts[:8, 0]).predict(X[8:]), amounts[8:, 0], 1e-4)


@pytest.mark.parametrize("make", KINDS)
def test_several_targets_equal_separate_fits(rng, make):
    X, y = make(rng, 15, 80)
    Y = np.column_stack([y, 1e6 * X[:, 50], np.full(15, 0.1)])[:10]
    together = intervals(X[:10], Y, X[10:])
    for target, column in enumerate(Y.T):
        assert_close(together[:, target], intervals(X[:10], column, X[10:]), 1e-6)
    assert_close(together[:, 2], np.full((5, 2), 0.1))


@pytest.mark.parametrize("make", KINDS)
def test_copies_of_a_row_add_no_evidence(rng, make):
    X, y = make(rng, 12, 80)
    rows = np.array([0, 0, 0, 1, 2, 3, 3, 4, 5, 6, 7, 1])
    expected = intervals(X[:8], y[:8], X[8:])
    assert_close(intervals(X[rows], y[rows], X[8:], groups=rows), expected, 1e-6)
    assert_close(intervals(X[rows], y[rows], X[8:]), expected, 1e-6)


def test_replicates_with_random_targets_show_no_skill(rng):
    groups = np.repeat(np.arange(10), 2)
    X, y = mixtures(rng, 10)[0][groups] + 1e-3 * rng.normal(size=(20, 200)), rng.normal(size=10)[groups]
    assert cross_validate(FewShotRegressor(), X, y, groups=groups).rmse > 0.9 * y.std()


def test_intervals_allow_for_the_noise_of_a_single_scan(rng):
    groups, y = np.repeat(np.arange(30), 10), rng.normal(size=330)
    y[:300] = y[groups]
    X = y[:, None] + 0.3 * rng.normal(size=(330, 1))
    low, high = intervals(X[:300], y[:300], X[300:], groups).T
    assert np.mean(high - low) == pytest.approx(2 * 1.7 * 0.3, rel=0.2)


def test_batches_whose_targets_differ_are_not_averaged(rng):
    X, y = factor_data(rng, 30, 50)
    assert FewShotRegressor().fit(X, y, groups=np.arange(30) % 3).n_samples_ == 30


def test_a_band_that_was_constant_does_not_explode(rng):
    X, y = mixtures(rng, 40, scatter=0)
    X[:6, 100:] = X[0, 100:] + 1e-9 * rng.normal(size=(6, 100))
    assert rmse(FewShotRegressor().fit(X[:6], y[:6]).predict(X[6:]), y[6:]) < 3 * y.std()


def test_degenerate_data_gives_the_mean_or_the_constant(rng):
    X = mixtures(rng, 5)[0]
    assert_close(FewShotRegressor(spectra=True).fit(np.ones((5, 200)), np.arange(-1, 4)).predict(X), np.ones(5))
    predictions = cross_validate(FewShotRegressor(), X, [1, 1, 1, 1, 2]).predictions
    assert predictions[-1] == 1
    assert np.isfinite(FewShotRegressor().fit(X, np.arange(5)).predict_interval(np.zeros((1, 200)))).all()


def test_an_exactly_linear_target_is_recovered_from_badly_scaled_columns(rng):
    Z = rng.normal(size=(60, 7))
    X, y = Z * np.geomspace(1e-3, 1e3, 7) + 100, Z.sum(axis=1)
    assert_close(FewShotRegressor().fit(X[:40], y[:40]).predict(X[40:]), y[40:], 0.01)


def test_data_too_large_both_ways_is_refused_unread():
    with pytest.raises(MemoryError, match="GB of memory"):
        FewShotRegressor().fit(np.broadcast_to(np.int8(1), (10**6, 10**6)), np.zeros(10**6))


def test_bad_arguments_are_named(rng):
    X, y = factor_data(rng, 5, 10)
    with pytest.raises(ValueError, match="at least 2 samples"):
        FewShotRegressor().fit(X[:1], y[:1])
    with pytest.raises(ValueError, match="spectra must be"):
        FewShotRegressor(spectra="yes").fit(X, y)
    with pytest.raises(ValueError, match="coverage must be"):
        FewShotRegressor().fit(X, y).predict_interval(X, coverage=90)
    with pytest.raises(ValueError, match="target must be"):
        FewShotRegressor().fit(X, y).explain(1)


def test_the_explanation_points_at_the_band_that_holds_the_target(rng):
    explanation = FewShotRegressor().fit(*mixtures(rng, 15)).explain()
    best = explanation.views[0]
    assert "normalised" in best.treatment
    assert best.first <= 62 <= best.last
    assert explanation.attention[62] > 0.9 > 0.1 > explanation.attention[160]
    assert sum(explanation.treatments.values()) == pytest.approx(1)


@pytest.mark.parametrize("make", KINDS)
def test_slopes_are_the_derivatives_with_the_weights_held(rng, make):
    X, y = make(rng, 8, 150)
    model, steps = FewShotRegressor().fit(X, y), 1e-6 * np.eye(150)
    predictor, mean = model.predictor_, X.mean(axis=0)
    held = Rows(predictor, mean[None]).average.weights.reshape(predictor.weights.shape)

    def predict(rows):
        means, variances = Rows(predictor, rows).moments
        return forecast(held, means + predictor.offsets[:, None], variances, predictor.root, by_row=False).mean[0]

    expected = (predict(mean + steps) - predict(mean - steps)) / 2e-6
    assert_close(model.explain().slopes, expected, 1e-4)
    assert_close(model.explain().effects, expected * X.std(axis=0), 1e-4)
    assert np.corrcoef(expected, model.predict(mean + steps) - model.predict(mean - steps))[0, 1] > 0.9


def test_tall_and_very_sparse_rows_give_the_model_of_their_dense_form(rng):
    X = sparse.random_array((400, 60), density=0.02, random_state=rng, format="csr")
    y, new = X @ rng.normal(size=60) + 0.01 * rng.normal(size=400), X[:20].toarray()
    assert_close(intervals(X, y, new), intervals(X.toarray(), y, new), 1e-6)
