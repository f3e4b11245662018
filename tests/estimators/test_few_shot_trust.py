"""On troubled data the default regressor is right, or says that it is not."""

import warnings

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from oracles import assert_close, factor_data
from scipy import sparse
from spectra import counts, intensities, mixtures, peaks, rmse

import fewfit
from fewfit import FewShotRegressor
from fewfit.io.bundled import tecator
from fewfit.linalg import blocks
from fewfit.predictor.cautions import SetAsideWarning
from fewfit.predictor.gaps import Gaps


def fit(X, y, groups=None):
    return FewShotRegressor().fit(X, y, groups)


def covered(model, X, y):
    low, high = model.predict_interval(X).T
    return (low <= y) & (y <= high)


def widths(model, X):
    return np.diff(model.predict_interval(X)).ravel()


def blanked(rng, X, share):
    return np.where(rng.random(X.shape) < share, np.nan, X)


def test_sparse_counts_give_no_wild_predictions_from_five_labels(rng):
    for _ in range(10):
        X, y = counts(rng, 60)
        assert np.abs(fit(X[:5], y[:5]).predict(X[5:]) - y[5:]).max() < 3


def test_the_depth_of_sequencing_does_not_matter(rng):
    X, y = counts(rng, 80)
    model = fit(X[:20], y[:20])
    assert not model.spectra_
    assert_close(model.predict(7 * X[20:]), model.predict(X[20:]))
    assert rmse(model.predict(X[20:]), y[20:]) < 0.4 * y.std()


def test_a_total_that_is_the_signal_is_not_taken_for_depth(rng):
    X, _ = counts(rng, 90)
    y = X.sum(axis=1) / 1e4
    assert rmse(fit(X[:60], y[:60]).predict(X[60:]), y[60:]) < 0.7 * y.std()


def test_skewed_amounts_get_skewed_intervals_that_stay_above_zero(rng):
    X, y = factor_data(rng, 330, 50)
    y = np.exp(y / y.std() + 0.3 * rng.normal(size=330))
    model = fit(X[:30], y[:30])
    predictions, (low, high) = model.predict(X[30:]), model.predict_interval(X[30:]).T
    assert low.min() >= 0 and predictions.min() >= 0
    assert np.median(high - predictions) > 1.1 * np.median(predictions - low)
    assert covered(model, X[30:], y[30:]).mean() > 0.8


def test_curvature_is_learnt_from_many_labels(rng):
    amounts = rng.uniform(-1, 1, (200, 2))
    X, y = (amounts + 2) @ peaks(150, [0.3, 0.7], 0.05) + 1e-3 * rng.normal(size=(200, 150)), np.sin(3 * amounts[:, 0])
    linear = rmse(fewfit.PLS().fit(X[:80], y[:80]).predict(X[80:]), y[80:])
    assert rmse(fit(X[:80], y[:80]).predict(X[80:]), y[80:]) < 0.2 * linear


def test_unlabelled_rows_help_where_they_show_the_factors(rng):
    errors = []
    for _ in range(12):
        factors = rng.normal(size=(260, 2))
        X, y = factors @ rng.normal(size=(2, 400)) + 6 * rng.normal(size=(260, 400)), factors[:, 0]
        pooled = fit(X[:200], np.where(np.arange(200) < 10, y[:200], np.nan))
        errors.append([rmse(model.predict(X[200:]), y[200:]) for model in (pooled, fit(X[:10], y[:10]))])
    assert pooled.n_samples_ == 10
    assert np.mean(errors, axis=0)[0] < 0.9 * np.mean(errors, axis=0)[1]


def test_a_huge_pool_is_only_sampled_and_its_broken_rows_are_passed_over(rng):
    X, y = factor_data(rng, 50_000, 30)
    y[12:] = np.nan
    clean = fit(X, y).predict(X[:50])
    X[100::10], X[101::10] = 1e9, np.nan
    assert rmse(fit(X, y).predict(X[:50]), clean) < 0.1 * clean.std()


@pytest.mark.parametrize("blank", [None, np.nan, pd.NA])
def test_each_target_learns_from_its_own_labels(rng, blank, tmp_path):
    X, y = mixtures(rng, 16)
    Y = pd.DataFrame({"a": y, "b": X[:, 120], "c": 2 * y}, dtype=object)
    Y.iloc[:4, 1] = blank
    fewfit.save(fit(X, Y), tmp_path / "m")
    model = fewfit.load(tmp_path / "m")
    alone = [fit(X, y), fit(X[4:], X[4:, 120]), fit(X, 2 * y)]
    assert_close(model.predict_interval(X), np.stack([each.predict_interval(X) for each in alone], axis=1), 1e-6)
    assert_close(model.explain(1).slopes, alone[1].explain().slopes, 1e-6)
    assert model.flag_outliers(X[:, ::-1]).all()
    with pytest.raises(ValueError, match="only NaN in y"):
        fit(X, [None] * 16)


@pytest.mark.parametrize("make", [mixtures, intensities, factor_data])
def test_a_few_gaps_cost_little(rng, make):
    X, y = make(rng, 120, 200)
    holed = blanked(rng, X, 0.04)
    holed[:, 7] = np.nan
    model = fit(holed[:20], y[:20])
    assert (
        rmse(model.predict(holed[20:]), y[20:])
        < 1.1 * rmse(fit(X[:20], y[:20]).predict(X[20:]), y[20:]) + 0.12 * y.std()
    )
    assert covered(model, holed[20:], y[20:]).mean() > 0.8


def test_intervals_widen_with_what_is_missing_and_not_with_what_does_not_matter(rng):
    X, y = mixtures(rng, 80)
    model, idle, telling = fit(X[:20], y[:20]), X[20:].copy(), X[20:].copy()
    idle[:, :15], telling[:, 53:68] = np.nan, np.nan
    assert np.median(widths(model, idle) / widths(model, X[20:])) < 1.2
    assert np.median(widths(model, telling) / widths(model, X[20:])) > 3
    assert all("much is missing" in text for text in model.cautions(telling))
    empty_and_whole = np.vstack([np.full(200, np.nan), X[0]])
    assert "much is missing" in model.cautions(empty_and_whole)[0]
    assert model.flag_outliers(empty_and_whole).tolist() == [True, False]


@pytest.mark.parametrize("share", [0.2, 0.6])
def test_intervals_hold_when_new_rows_lack_much(rng, share):
    X, y = factor_data(rng, 330, 200)
    assert covered(fit(X[:30], y[:30]), blanked(rng, X[30:], share), y[30:]).mean() > 0.85


def test_gaps_in_curves_are_bridged_as_by_interp_and_their_cost_is_that_of_trying_them(rng):
    means, live, examples, slopes = (
        rng.normal(size=30),
        np.arange(30) != 4,
        rng.normal(size=(5, 30)),
        rng.normal(size=(30, 2)),
    )
    gaps, rows = Gaps(means, live, True, examples), blanked(rng, rng.normal(size=(20, 30)), 0.4)
    missing = np.isnan(rows)
    for row, lacks, filled, variance in zip(
        rows, missing, gaps.fill(rows, missing), gaps.variances(missing, slopes), strict=True
    ):
        known = np.flatnonzero(~lacks & live)
        assert_close(filled[live], (means + np.interp(np.arange(30), known, (row - means)[known]))[live])
        lost = (examples + means - gaps.fill(examples + means, np.tile(lacks, (5, 1)))) * live
        assert_close(variance, np.square(lost @ slopes).mean(axis=0))


@pytest.mark.parametrize(("make", "shape"), [(intensities, (12, 500)), (mixtures, (320, 20))])
def test_gaps_are_filled_alike_in_every_storage(rng, monkeypatch, make, shape):
    X, y = make(rng, *shape)
    X = blanked(rng, X, 0.02)
    expected = fit(X, y).predict_interval(X)
    monkeypatch.setattr(blocks, "SLAB_SIZE", 2**14)
    masked = da.from_array(np.ma.masked_invalid(X).astype(np.float64), 200)
    masked = masked.map_blocks(lambda part: np.ma.array(part.filled(-999), mask=part.mask))
    for stored in (X, sparse.csr_array(X), masked):
        assert_close(np.asarray(fit(stored, y).predict_interval(stored)), expected, 1e-6)


def test_a_few_absent_features_are_gaps_and_many_are_refused(rng):
    X, y = factor_data(rng, 12, 30)
    frame = pd.DataFrame(X).add_prefix("gene")
    model, holed = fit(frame, y), np.where(np.arange(30) < 3, np.nan, X)
    assert_close(model.predict(frame.iloc[:, :2:-1]), model.predict(holed))
    with pytest.raises(ValueError, match="lacks 10 of"):
        model.predict(frame.iloc[:, 10:])


@pytest.mark.parametrize("factor", [10, 0.1, 1000])
@pytest.mark.parametrize("n", [10, 320])
def test_a_slipped_decimal_point_is_set_aside_and_named(rng, factor, n):
    X, y = mixtures(rng, n, 40 if n > 100 else 200)
    wrong = y * np.where(np.arange(n) == 3, factor, 1)
    with pytest.warns(SetAsideWarning, match="row 3 was set aside: its label"):
        model = fit(X, wrong)
    ((row, _, label, expected, fault),) = model.set_aside_
    assert (row, label, fault) == (3, wrong[3], "label")
    assert expected == pytest.approx(y[3], abs=0.1)
    assert_close(model.predict(X), fit(np.delete(X, 3, 0), np.delete(y, 3)).predict(X))
    assert FewShotRegressor(robust=False).fit(X, wrong).set_aside_ == []


@pytest.mark.filterwarnings("ignore::fewfit.predictor.cautions.SetAsideWarning")
def test_wrong_labels_hide_neither_behind_each_other_nor_behind_their_replicates(rng):
    X, y = mixtures(rng, 12)
    y[[2, 7]] *= [10, 7]
    assert [each.row for each in fit(X, y).set_aside_] == [2, 7]
    groups = np.repeat(np.arange(12), 2)
    scans = X[groups] + 1e-3 * rng.normal(size=(24, 200))
    assert [each.row for each in fit(scans, y[groups], groups).set_aside_] == [4, 5, 14, 15]


def hidden_extremes(rng, n, extremes):
    """Scans that say nothing of the labels, of which the first are the `extremes`."""
    y = rng.lognormal(0, 0.25, n)
    y[: len(extremes)] = extremes
    return rng.normal(size=(n, 50)), y


@pytest.mark.filterwarnings("ignore::fewfit.predictor.cautions.SetAsideWarning")
def test_intervals_hold_though_a_true_extreme_was_taken_for_a_slip(rng):
    held, without = [], []
    for _ in range(30):
        (X, y), new = hidden_extremes(rng, 14, [10]), hidden_extremes(rng, 140, [10] * 10)
        if (model := fit(X, y)).set_aside_:
            held.append(covered(model, *new).mean())
            without.append(covered(fit(X[1:], y[1:]), *new).mean())
    assert len(held) > 15
    assert np.mean(held) > max(0.86, np.mean(without) + 0.03)


@pytest.mark.filterwarnings("ignore::fewfit.predictor.cautions.SetAsideWarning")
def test_a_label_that_is_surely_wrong_does_not_widen_the_intervals(rng):
    X, y = mixtures(rng, 10)
    assert_close(widths(fit(X, y * np.r_[10, np.ones(9)]), X), widths(fit(X[1:], y[1:]), X))


@pytest.mark.filterwarnings("ignore::fewfit.predictor.cautions.SetAsideWarning")
def test_a_vague_model_does_not_overrule_two_like_extremes_or_one_that_no_slip_explains(rng):
    assert np.mean([bool(fit(*hidden_extremes(rng, 14, [9, 11])).set_aside_) for _ in range(20)]) <= 0.1
    draws = (hidden_extremes(rng, 14, [-2]) for _ in range(20))
    assert np.mean([bool(fit(X, y + 5).set_aside_) for X, y in draws]) <= 0.25


def test_an_absurd_scan_is_set_aside(rng):
    X, y = mixtures(rng, 12)
    X[5] = 50 * rng.normal(size=200)
    with pytest.warns(SetAsideWarning, match="row 5 was set aside: its scan"):
        fit(X, y)


@pytest.mark.parametrize("response", [lambda amount: amount, np.sqrt], ids=["linear", "saturating"])
def test_a_true_extreme_survives(rng, response):
    for _ in range(5):
        y = np.r_[rng.uniform(1, 2, 11), 25]
        X = np.c_[response(y), rng.uniform(1, 2, (12, 2))] @ peaks(100, [0.3, 0.5, 0.7], 0.05)
        assert fit(X + 1e-3 * rng.normal(size=X.shape), y).set_aside_ == []


@pytest.mark.filterwarnings("ignore::fewfit.predictor.cautions.SetAsideWarning")
@pytest.mark.parametrize("n", [8, 30])
def test_skewed_labels_that_the_features_cannot_explain_are_seldom_accused(rng, n):
    accused = [bool(fit(rng.normal(size=(n, 50)), rng.lognormal(0, 1, n)).set_aside_) for _ in range(100)]
    assert np.mean(accused) <= 0.05


def test_cross_validation_sets_aside_in_each_fold_without_a_word_and_keeps_unlabelled_rows_in_training(rng):
    X, y = mixtures(rng, 15)
    wrong = np.r_[10 * y[0], y[1:12], [np.nan] * 3]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        predictions = fewfit.cross_validate(FewShotRegressor(), X, wrong).predictions
    assert rmse(predictions[:12], y[:12]) < 0.2 * y.std()
    assert np.isnan(predictions[12:]).all()


def test_extrapolation_is_cautioned(rng):
    X, y = mixtures(rng, 200)
    middle = np.flatnonzero(np.abs(y - 1) < 0.15)[:15]
    cautions = fit(X[middle], y[middle]).cautions(X)
    assert all("above the calibrated range" in text for text in cautions[y > 1.25])
    assert all("below the calibrated range" in text for text in cautions[y < 0.75])
    assert np.mean(cautions[np.abs(y - 1) < 0.08] != "") < 0.2


def test_a_shift_that_matters_is_flagged_and_a_harmless_offset_is_not():
    meat = tecator()
    X, y = meat.X, meat["fat"]
    model = fit(X[::6], y[::6])
    assert rmse(model.predict(X + 5), model.predict(X)) < 0.1
    assert model.flag_outliers(X + 5).mean() < 0.1
    shifted = np.c_[(X[:, :-1] + X[:, 1:]) / 2, X[:, -1]]
    assert np.mean(~covered(model, shifted, y) & ~model.flag_outliers(shifted)) < 0.15


def test_labelling_flagged_samples_clears_the_flag(rng):
    X, y = mixtures(rng, 100)
    X[30:] += 0.2 * np.sin(np.arange(200) / 3)
    assert fit(X[:30], y[:30]).flag_outliers(X[40:]).mean() > 0.9
    model = fit(X[:35], y[:35])
    assert model.set_aside_ == []
    assert model.flag_outliers(X[40:]).mean() < 0.2


def test_one_sample_under_two_conditions_is_not_averaged(rng):
    X, y = mixtures(rng, 60)
    both = np.vstack([X, X + 0.3 * np.sin(np.arange(200) / 3)])
    samples = np.tile(np.arange(60), 2)
    train = samples < 20
    model = fit(both[train], y[samples][train], samples[train])
    assert model.n_samples_ == 20
    assert rmse(model.predict(both[~train]), y[samples][~train]) < 0.2 * y.std()


def test_a_few_high_samples_of_one_kind_vouch_for_each_other(rng):
    for _ in range(5):
        y = np.r_[rng.uniform(0.4, 0.8, 12), rng.uniform(5, 7, 3)]
        X = np.c_[y > 1, rng.uniform(1, 2, (15, 2))] @ peaks(100, [0.3, 0.5, 0.7], 0.05) * [[0.01]] + peaks(
            100, [0.5], 0.3
        )
        assert fit(X + 1e-4 * rng.normal(size=X.shape), y).set_aside_ == []


@pytest.mark.filterwarnings("ignore::fewfit.predictor.cautions.SetAsideWarning")
def test_the_top_of_a_steeply_convex_response_is_seldom_accused(rng):
    draws = (factor_data(rng, 30, 60) for _ in range(40))
    assert np.mean([bool(fit(X, np.exp(2 * y / y.std())).set_aside_) for X, y in draws]) <= 0.1


def test_many_labels_do_not_make_a_mild_doubt_a_flag(rng):
    X, y = mixtures(rng, 400)
    model, noisier = fit(X[:100], y[:100]), X[100:] + rng.normal(size=(300, 200)) * np.geomspace(1e-4, 1, 300)[:, None]
    flagged = model.flag_outliers(noisier)
    assert 0.1 < flagged.mean() < 0.9
    assert widths(model, noisier)[flagged].min() > 2.2 * np.median(widths(model, X[100:]))


def test_another_batch_of_a_table_is_flagged_though_its_intervals_are_only_a_little_wider(rng):
    X, y = rng.normal(size=(140, 1000)), rng.normal(size=140)
    model, shifted = fit(X[:40], y[:40]), X[40:] + 1.5 * rng.normal(size=1000)
    assert model.flag_outliers(shifted).mean() > 0.9 > 0.1 > model.flag_outliers(X[40:]).mean()
    assert np.median(widths(model, shifted)) < 2.5 * np.median(widths(model, X[40:]))
