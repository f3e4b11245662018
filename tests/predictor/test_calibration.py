from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import fewfit
from fewfit.estimators.pipelines import compile_model
from fewfit.io.bundled import tecator
from fewfit.predictor.calibration import Calibration
from fewfit.predictor.intervals import ErrorSpread
from fewfit.workflow.judging.verdict import calibrate
from fewfit.workflow.predictions import predict_table, prepared
from fewfit.workflow.samples import Samples

MEAT = tecator().take(slice(15))


@pytest.mark.parametrize(("n", "coverage"), [(4, 0.9), (9, 0.9), (12, 0.95), (30, 0.8), (2500, 0.9)])
def test_intervals_from_errors_cover_as_often_as_they_say(rng, n, coverage):
    from scipy.stats import norm

    widths = [ErrorSpread.of(rng.normal(size=n), n).half_width(coverage) for _ in range(400)]
    assert np.mean(2 * norm.cdf(widths) - 1) == pytest.approx(coverage, abs=0.025)


def test_more_coverage_never_narrows_an_interval(rng):
    spread = ErrorSpread.of(rng.standard_t(2, size=7), 7)
    assert (np.diff([spread.half_width(coverage) for coverage in np.linspace(0.01, 0.999, 200)]) >= 0).all()


@pytest.fixture(scope="module")
def calibration():
    used = np.arange(1, 100)
    models = {
        name: calibrate(fewfit.PLS(3), Samples(MEAT.X[:, used], MEAT[name], MEAT.ids, target=name)).fitted
        for name in ("fat", "water")
    }
    return Calibration(models, MEAT.features, used)


def test_several_targets_add_an_axis(calibration):
    expected = fewfit.PLS(3).fit(MEAT.X[:, 1:], MEAT["water"]).predict(MEAT.X[:, 1:])
    np.testing.assert_allclose(calibration.predict(MEAT.X)[:, 1], expected)
    np.testing.assert_allclose(calibration.predict_interval(MEAT.X)[:, 1].mean(axis=1), expected)
    assert calibration.flag_outliers(np.stack([MEAT.X[0], MEAT.X[0, ::-1]])).tolist() == [False, True]


def test_frames_are_matched_by_their_numeric_labels(calibration):
    frame = pd.DataFrame(MEAT.X, columns=MEAT.axis)
    for same in (frame.iloc[:, ::-1], frame.iloc[:, 1:].assign(note="x"), pd.DataFrame(MEAT.X)):
        np.testing.assert_allclose(calibration.predict(same), calibration.predict(MEAT.X))
    with pytest.raises(ValueError, match="lacks 99 of the model's 99 features"):
        calibration.predict(frame.set_axis(MEAT.axis + 1000, axis=1))


def test_a_table_is_matched_by_its_features(calibration):
    reversed_table = replace(MEAT, X=MEAT.X[:, ::-1], features=MEAT.features[::-1])
    np.testing.assert_allclose(calibration.predict(reversed_table), calibration.predict(MEAT.X))


@pytest.mark.parametrize(("code", "dtype"), [(-999, float), (-999.9, np.float32), (9999, float)])
def test_a_missing_code_in_a_scan_is_a_gap_as_it_is_for_the_command(calibration, code, dtype):
    fitted = calibrate(fewfit.FewShotRegressor(), Samples(MEAT.X[:6], MEAT["fat"][:6], MEAT.ids[:6])).fitted
    default, X = Calibration({"fat": fitted}, MEAT.features, np.arange(100)), MEAT.X.astype(dtype)
    X[[7, 9], 40] = code
    expected = predict_table(default, prepared(default, replace(MEAT, X=X)))["fat"]
    for given in (X, pd.DataFrame(X, columns=MEAT.axis), replace(MEAT, X=X)):
        with pytest.warns(UserWarning, match="missing value in row 7 and 1 more"):
            np.testing.assert_allclose(default.predict_interval(given), expected.limits)
    assert X[7, 40] == dtype(code)
    np.testing.assert_allclose(expected.predictions, default.predict(MEAT.X), atol=0.5)
    with pytest.raises(ValueError, match="missing value in row 7"):
        calibration.predict(X)


def test_a_pipeline_that_starts_with_corrected_components_compiles_to_the_same_predictions(rng):
    X = rng.normal(size=(25, 3)) @ rng.normal(size=(3, 80)) + rng.normal(size=(25, 80))
    pipeline = make_pipeline(fewfit.CorrectedPCA(3), fewfit.LeastSquares()).fit(X[:15], X[:15, :9].sum(axis=1))
    np.testing.assert_allclose(compile_model(pipeline).predict(X)[:, 0], pipeline.predict(X))
