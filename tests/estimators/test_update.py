import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from spectra import intensities, mixtures, peaks, rmse

import fewfit
from fewfit import FewShotClassifier, FewShotRegressor
from fewfit.estimators.pipelines import without_memory
from fewfit.methods.averaging.conditions import INTERCEPT, decompose_conditions
from fewfit.methods.averaging.views import Columns
from fewfit.methods.updating import memory
from fewfit.predictor.cautions import SetAsideWarning
from fewfit.predictor.terms import Term


def moved(X, place=0.31):
    """As another instrument would see them."""
    return X * np.linspace(0.95, 1.1, X.shape[1]) + 0.5 * peaks(X.shape[1], [place], 0.03)


@pytest.fixture(scope="module")
def data():
    return mixtures(np.random.default_rng(0), 240)


@pytest.fixture(scope="module")
def old(data):
    return FewShotRegressor().fit(data[0][:30], data[1][:30], groups=[f"s{i}" for i in range(30)])


def covered(model, X, y):
    lower, upper = model.predict_interval(X).T
    return np.mean((lower <= y) & (y <= upper))


@pytest.mark.parametrize("k", [1, 5])
def test_a_few_labels_move_a_model_to_another_instrument(old, data, k):
    X, y = moved(data[0][40:]), data[1][40:]
    before = old.predict(X)
    model = old.update(X[:k], y[:k])
    assert rmse(model.predict(X[k:]), y[k:]) < rmse(before, y) / 4
    assert covered(model, X[k:], y[k:]) > 0.8
    assert old.flag_outliers(X).mean() > 0.9
    assert model.flag_outliers(X[k:]).mean() < 0.15
    assert model.flag_outliers(X[:20, ::-1]).all()
    assert (old.predict(X) == before).all()
    assert (old.n_samples_, model.n_samples_) == (30, 30 + k)


@pytest.mark.parametrize("k", [1, 5])
def test_without_a_change_it_does_no_harm(old, data, k):
    X, y = data[0][40:], data[1][40:]
    model = old.update(X[:k], y[:k])
    assert rmse(model.predict(X[k:]), y[k:]) < 1.1 * rmse(old.predict(X[k:]), y[k:])
    assert np.diff(model.predict_interval(X)).mean() < 1.25 * np.diff(old.predict_interval(X)).mean()
    assert not model.memory_.conditions.any()


def test_a_line_of_updates_keeps_what_each_taught(old, data, tmp_path):
    X, y = data[0][40:], data[1][40:] + 0.3  # Another reference laboratory.
    fewfit.save(old.update(X[:4], y[:4]), tmp_path / "first.fewfit")
    second = fewfit.load(tmp_path / "first.fewfit").update(X[4:5], y[4:5])
    assert rmse(second.predict(X[10:]), y[10:]) < 0.03
    third = second.update(moved(X[5:9]), y[5:9])
    assert rmse(third.predict(moved(X[10:])), y[10:]) < 0.05
    assert np.bincount(third.memory_.conditions).tolist() == [30, 5, 4]


@pytest.mark.parametrize("k", [2, 6])
def test_intervals_follow_the_new_rows_when_those_are_noisier(old, data, rng, k):
    X, draws = data[0][40:], data[1][40:] + 0.05 * rng.normal(size=(16, 200))
    assert covered(old, X, draws) < 0.3
    assert np.mean([covered(old.update(X[:k], y[:k]), X[k:], y[k:]) for y in draws]) > 0.8


def test_a_bias_that_the_new_labels_agree_on_is_not_taken_for_noise(old, data):
    X, y = data[0][40:], data[1][40:] + 0.3
    one, six = (np.diff(old.update(X[:k], y[:k]).predict_interval(X)).mean() for k in (1, 6))
    assert one > 2 * 0.3 > 5 * six


@pytest.mark.parametrize("shape", [(12, 30), (320, 4)])
def test_an_intercept_is_a_feature_that_new_rows_lack(rng, shape):
    X, new, Y = rng.normal(size=shape), rng.normal(size=(5, shape[1])), rng.normal(size=(shape[0], 1))
    Y, is_old = Y - Y.mean(), np.arange(len(X)) < len(X) - 3
    view = Columns("raw", (), 1, 0, False, X, np.ones(shape[1]))
    found = decompose_conditions(1 - is_old, [view], X, Y, X.mean(axis=0))[0][1]
    values, vectors, overlaps, _ = found.axes
    centres, coefs = found.for_term(vectors @ (overlaps / (values + 2)[..., None]))
    term = Term((), np.ones((1, 1)), centres, coefs, coefs[..., :0], np.zeros((1, 2, 1)), found.kernel)

    wider = np.column_stack([X, is_old * np.sqrt(INTERCEPT * X.var(axis=0, ddof=1).sum())])
    centred = wider - wider.mean(axis=0)
    ridge = np.linalg.solve(centred.T @ centred + 2 * np.eye(shape[1] + 1), centred.T @ Y)
    expected = (np.pad(new, ((0, 0), (0, 1))) - wider.mean(axis=0)) @ ridge
    np.testing.assert_allclose(term.means(new.T[None])[0].T, expected, atol=1e-9)


def test_samples_that_are_measured_again_count_once_and_need_no_label(old, data):
    X, y = moved(data[0]), data[1]
    names = [f"S{i} " for i in range(6)]
    labelled, blank = (old.update(X[:6], labels, names) for labels in (y[:6], [None] * 6))
    assert labelled.n_samples_ == blank.n_samples_ == 30
    np.testing.assert_allclose(blank.predict(X), labelled.predict(X))
    assert old.update(X[:1], y[:1], names[:1]).n_samples_ == 30


def test_ids_that_were_merely_reused_lend_no_labels(old, data):
    X, y, names = moved(data[0][40:46]), data[1][40:46], [f"s{i}" for i in range(6)]
    assert old.update(X, y, names).n_samples_ == 36
    with pytest.raises(ValueError, match="do not confirm"):
        old.update(X, [None] * 6, names)


def test_old_scans_that_are_given_again_are_not_new(old, data):
    X, y = np.vstack([data[0][:30], moved(data[0][30:33])]), data[1][:33]
    np.testing.assert_allclose(old.update(X, y).predict(X), old.update(X[30:], y[30:]).predict(X))
    with pytest.raises(ValueError, match="has these scans already"):
        old.update(X[:5], y[:5])


def test_unlabelled_scans_show_what_is_ordinary_now(old, data, rng):
    X, y = data[0][40:] + rng.uniform(0, 0.3, (200, 1)) * peaks(200, [0.3], 0.005), data[1][40:]
    first = np.abs(X - data[0][40:]).sum(axis=1).argmin()
    alone = old.update(X[[first]], y[[first]])
    pooled = old.update(X, np.where(np.arange(200) == first, y, np.nan))
    assert pooled.flag_outliers(X).mean() < 0.1 < alone.flag_outliers(X).mean()


def test_a_slipped_decimal_point_is_set_aside_or_widens_the_intervals(old, data):
    X, y = moved(data[0][40:]), data[1][40:]
    with pytest.warns(SetAsideWarning, match="row 2 "):
        model = old.update(X[:6], y[:6] * [1, 1, 10, 1, 1, 1])
    assert rmse(model.predict(X), y) < 0.05
    assert model.memory_.Y.max() < 2
    with pytest.warns(UserWarning, match="far beyond"):
        assert covered(old.update(data[0][40:41], y[:1] * 100), data[0][40:], y) > 0.9
    with pytest.warns(UserWarning, match="far beyond"):
        old.update(X[:5], y[:5] / 100)


def test_targets_gaps_and_frames(rng):
    X, y = intensities(rng, 60)
    frame, Y = pd.DataFrame(X).add_prefix("gene"), np.column_stack([y, -y])
    Y[3, 1] = Y[31, 0] = np.nan
    model = FewShotRegressor().fit(frame[:30], Y[:30])
    new = (frame * np.exp(0.5 * rng.normal(size=300))).iloc[30:, ::-1]
    new.iloc[0, 5] = np.nan
    found = model.update(new[:5], Y[30:35]).predict(new[5:])
    assert rmse(found, Y[35:]) < 0.5 * y.std()
    with pytest.raises(ValueError, match="each of the 2 targets"):
        model.update(new[:5], y[30:35])
    with pytest.raises(ValueError, match="at least one new scan with a label"):
        model.update(new[:2], [[1, np.nan], [2, np.nan]])


def test_a_classifier_moves_and_can_gain_a_class(data):
    X, y = data[0], np.where(data[1] > 1, "high", "low")
    old, new = FewShotClassifier().fit(X[:30], y[:30]), moved(X)
    model = old.update(new[30:36], y[30:36])
    assert np.mean(model.predict(new[40:]) != y[40:]) < 0.15 < np.mean(old.predict(new[40:]) != y[40:])
    odd = X + peaks(200, [0.1])
    more = old.update(odd[30:34], ["adulterated"] * 3 + [None])
    assert (more.classes_.tolist(), old.classes_.tolist()) == (["adulterated", "high", "low"], ["high", "low"])
    assert (more.predict(odd[40:]) == "adulterated").mean() > 0.9
    afresh = FewShotClassifier().fit(np.vstack([X[:30], odd[30:33]]), [*y[:30], *["adulterated"] * 3])
    np.testing.assert_allclose(more.predict_proba(X), afresh.predict_proba(X))
    with pytest.raises(ValueError, match="the classes are like"):
        old.update(new[:2], [0, 1])


def test_the_memory_is_a_copy_and_has_a_limit(rng, monkeypatch):
    monkeypatch.setattr(memory, "MOST_VALUES", 1200)
    X = rng.normal(size=(400, 10))
    y = X[:, 0].copy()
    model = FewShotRegressor().fit(X, y)
    assert (len(model.memory_.X), model.memory_.n_forgotten) == (120, 280)
    assert not np.shares_memory(FewShotRegressor().fit(X[:9], y[:9]).memory_.X, X)
    with pytest.warns(UserWarning, match="283 labelled rows"):
        updated = model.update(sparse.csr_array(X[:3] + 1), y[:3] + 3)
    assert np.bincount(updated.memory_.conditions).tolist() == [117, 3]
    assert set(FewShotClassifier().fit(X, np.arange(400) < 2).memory_.Y[:, 0]) == {0, 1}
    with pytest.raises(ValueError, match="too large to keep"):
        FewShotRegressor().fit(X.T, y[:10]).update(X.T[:1], y[:1])


def test_a_model_without_its_memory_only_predicts(old, data):
    bare = without_memory(old)
    assert (bare.predict(data[0]) == old.predict(data[0])).all()
    assert old.memory_ is not None
    with pytest.raises(ValueError, match="Fit it again"):
        bare.update(data[0][40:42], data[1][40:42])


def test_rounding_in_the_new_scans_does_not_move_the_updated_model(old, data):
    X, y = moved(data[0][40:]), data[1][40:]
    first, *others = (old.update(X[:5] * (1 + change), y[:5]).predict(X[5:]) for change in (0, 1e-12, 1e-10))
    np.testing.assert_allclose(others, [first, first], atol=1e-6)
