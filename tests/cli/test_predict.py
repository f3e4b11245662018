from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import zarr
from sklearn.pipeline import make_pipeline

import fewfit
from fewfit.io.bundled import tecator
from fewfit.linalg.subset import Subset
from fewfit.workflow.training import training_samples

SPECTRUM = [str(wavelength) for wavelength in range(850, 1050, 2)]


@pytest.mark.parametrize(
    "method", ["fewshot", "PLS --preprocess msc,d1", "pcr --scale", "CorrectedPCR", "ridge", "ols", "sparse-pcr"]
)
def test_every_method_gives_intervals_and_flags(run, meat, method):
    meat[:12].to_csv("few.csv", index=False)
    run(f"fit few.csv -t fat -o m --method {method}")
    meat.loc[23, SPECTRUM] = meat.loc[23, SPECTRUM[::-1]].to_numpy()
    meat.to_csv("new.csv", index=False)
    result, model = run("predict m new.csv").csv, fewfit.load("m")
    assert list(result) == ["id", "prediction", "lower", "upper", "outlier", "caution"]
    assert ((result["lower"] < result["prediction"]) & (result["prediction"] < result["upper"])).all()
    assert result["outlier"][23]
    assert "unlike the training samples" in result["caution"][23]
    assert model.cautions(meat).tolist() == result["caution"].fillna("").tolist()
    assert not result["outlier"][:12].any()
    np.testing.assert_allclose(model.predict(meat[SPECTRUM].to_numpy()), result["prediction"])
    np.testing.assert_allclose(model.predict_interval(meat), result[["lower", "upper"]])


def test_wavelengths_are_matched_by_label(run, meat, expected):
    meat[["id", *SPECTRUM[::-1]]].to_csv("reversed.csv", index=False, sep=";", decimal=",")
    pd.testing.assert_frame_equal(run("predict m reversed.csv").csv, expected)


def test_another_grid_is_refused_and_the_old_output_kept(run, meat, expected):
    meat.rename(columns={name: int(name) + 1 for name in SPECTRUM}).to_csv("shifted.csv", index=False)
    Path("out.csv").write_text("old")
    run("predict m shifted.csv -o out.csv", fails="shifted.csv: the data lacks 1 of the model's 100 features (850)")
    assert Path("out.csv").read_text() == "old"


def test_one_row_is_predicted_as_in_a_batch(run, meat, expected):
    meat[:1].to_csv("one.csv", index=False)
    pd.testing.assert_frame_equal(run("predict m one.csv").csv, expected[:1], check_dtype=False)


@pytest.mark.parametrize("n_rows", [2, 24])
def test_broken_scans_keep_their_rows_and_get_no_number(run, meat, expected, n_rows):
    meat.loc[0, "900"], meat.loc[1, SPECTRUM] = np.nan, 0
    meat[:n_rows].to_csv("holed.csv", index=False)
    result = run("predict m holed.csv")
    assert result.out.splitlines()[1:3] == [f"meat-00{row},,,,True,much is missing" for row in (1, 2)]
    pd.testing.assert_frame_equal(result.csv[2:], expected[2:n_rows], check_dtype=False)
    assert "no prediction for 2 rows" in result.err


def test_higher_coverage_widens_the_intervals(run, expected):
    assert (run("predict m meat.csv --coverage 0.99").csv["upper"] > expected["upper"]).all()
    run("predict m meat.csv --coverage 95", fails="between 0 and 1")


def test_ids_stay_text(run, meat, expected):
    meat[:2].assign(id=["007", "=1+1"]).to_csv("odd.csv", index=False)
    assert list(run("predict m odd.csv").csv["id"]) == ["007", "'=1+1"]


def test_neither_input_is_overwritten_nor_are_they_swapped(run, expected):
    run("predict m meat.csv -o m", fails="would overwrite")
    run("predict m meat.csv -o meat.csv", fails="would overwrite")
    run("predict meat.csv m", fails="meat.csv: this is not a fewfit model file")


def test_an_estimator_saved_in_python_is_applied_by_label(run, meat):
    model = fewfit.FewShotRegressor().fit(meat[SPECTRUM[::-1]], meat["fat"])
    fewfit.save(model, "m")
    np.testing.assert_allclose(run("predict m meat.csv").csv["prediction"], model.predict(meat[SPECTRUM[::-1]]))


def test_an_unlabelled_array_with_an_incomplete_column_keeps_its_positions(run, meat):
    X = tecator().X[:24]
    X[3, 10] = np.nan
    np.save("X.npy", X)
    np.save("y.npy", meat["fat"])
    run("fit X.npy --labels y.npy -t y --method ridge -o m")
    expected = fewfit.Ridge().fit(np.delete(X, 10, 1), meat["fat"]).predict(np.delete(X, 10, 1))
    np.testing.assert_allclose(run("predict m X.npy").csv["prediction"], expected)
    np.testing.assert_allclose(fewfit.load("m").predict(X), expected)


def test_large_inputs_are_predicted_in_blocks_that_join_up(run, meat, expected, monkeypatch):
    np.save("X.npy", meat[SPECTRUM])
    zarr.save_array("X.zarr", meat[SPECTRUM].to_numpy())
    pd.concat([meat] * 3).to_csv("long.csv", index=False)
    monkeypatch.setattr("fewfit.io.read.BLOCK_CELLS", 100)
    monkeypatch.setattr("fewfit.io.layout.grid.BLOCK_CELLS", 1000)
    pd.testing.assert_frame_equal(run("predict m long.csv").csv, pd.concat([expected] * 3, ignore_index=True))
    for name in ("X.npy", "X.zarr"):
        result = run("predict m", name)
        pd.testing.assert_frame_equal(result.csv, expected.assign(id=[str(row + 1) for row in range(24)]))
        assert result.err.count("matched by position") == 1


def test_an_array_on_disk_is_fitted_and_predicted_without_being_loaded(run, rng, monkeypatch):
    X = rng.integers(0, 3, (300, 40), dtype=np.int8)
    y = np.where(np.arange(300) % 7, X[:, 0], np.nan) + rng.normal(size=300)
    np.save("X.npy", X)
    np.save("y.npy", y)
    monkeypatch.setattr("fewfit.linalg.subset.SLAB_SIZE", X.nbytes // 10)
    (samples,), _ = training_samples(fewfit.read_table("X.npy", labels="y.npy"), ["y"])
    assert isinstance(samples.X, Subset)
    run("fit X.npy --labels y.npy -t y --method pls --components 3 -o m")
    known = ~np.isnan(y)
    np.testing.assert_allclose(
        run("predict m X.npy").csv["prediction"], fewfit.PLS(3).fit(X[known], y[known]).predict(X)
    )


@pytest.mark.parametrize("targets", ["fat", ["fat", "water"]], ids=["one", "two"])
@pytest.mark.parametrize(
    "model",
    [fewfit.PLS(3), make_pipeline(fewfit.SNV(), fewfit.Ridge()), fewfit.FewShotRegressor()],
    ids=["PLS", "pipeline", "default"],
)
def test_any_regressor_saved_in_python_gives_what_it_can(run, meat, model, targets):
    fewfit.save(model.fit(meat[SPECTRUM[::-1]], meat[targets]), "m")
    result, is_complete = run("predict m meat.csv"), hasattr(model, "flag_outliers")
    np.testing.assert_allclose(result.csv.filter(like="prediction").squeeze(), model.predict(meat))
    assert (result.csv.filter(regex="lower|upper|outlier").notna() == is_complete).all(axis=None)
    assert ("left blank" in result.err) != is_complete


def test_a_transformer_is_no_model_to_predict_with(run, meat):
    fewfit.save(fewfit.SNV().fit(meat[SPECTRUM]), "m")
    run("predict m meat.csv", fails="m: this SNV is no fitted predictor")


def test_rows_are_chosen_by_id(run, expected):
    assert list(run("predict m meat.csv --where id=meat-002").csv["prediction"]) == [expected["prediction"][1]]


@pytest.mark.parametrize("names", [["length", "time"], ["length", "width", "depth", "weight", "time"]], ids=len)
def test_a_few_named_features_are_found_whatever_became_of_the_target(run, rng, names):
    frame = pd.DataFrame(rng.normal(size=(9, len(names))), [*"abcdefgh", "price"], names).rename_axis("id")
    frame.assign(price=frame["time"]).to_csv("old.csv")
    run("fit old.csv -t price --method ols -o m")
    for new in (frame, frame.iloc[:, ::-1], frame.assign(price=[*range(8), "pending"]), frame[:1]):
        new.to_csv("new.csv")
        np.testing.assert_allclose(run("predict m new.csv").csv["prediction"], new["time"])
    frame.to_csv("new.csv")
    assert len(run("select new.csv -n 3").csv) == 3
    assert len(run("cluster new.csv").csv) == 9


def test_a_model_of_a_file_without_a_header_predicts_one_without_the_target(run, meat, expected):
    meat[["fat", *SPECTRUM]].to_csv("old.csv", index=False, header=False)
    meat[SPECTRUM].to_csv("new.csv", index=False, header=False)
    run("fit old.csv -t #1 --method ridge -o bare")
    np.testing.assert_allclose(run("predict bare new.csv").csv["prediction"], expected["prediction"])


@pytest.mark.parametrize("method", ["fewshot", "pls"])
def test_cautions_name_the_range_and_a_model_without_skill(run, meat, rng, method):
    meat.nsmallest(14, "fat").to_csv("lean.csv", index=False)
    run(f"fit lean.csv -t fat --method {method} -o m")
    result = run("predict m meat.csv")
    beyond = result.csv["prediction"] > meat["fat"].nsmallest(14).max()
    assert beyond.any()
    assert result.csv["caution"][beyond].str.contains("above the calibrated range").all()
    assert "rows: may be above the calibrated range" in result.err
    meat.assign(fat=rng.uniform(1, 9, 24)).to_csv("noise.csv", index=False)
    assert run(f"fit noise.csv -t fat --method {method} -o m --json").json["skill"] == "no better"
    assert run("predict m meat.csv").csv["caution"].str.contains("no better than guessing").all()


def test_the_default_model_keeps_incomplete_features_and_predicts_rows_with_gaps(run, meat, rng):
    holed = meat.assign(**meat[SPECTRUM].mask(rng.random((24, 100)) < 0.03))
    holed[:14].to_csv("holed.csv", index=False)
    assert run("fit holed.csv -t fat -o m --report r.html --json").json["n_features"] == 100
    holed.drop(columns=["850", "900"]).to_csv("new.csv", index=False)
    assert np.abs(run("predict m new.csv").csv["prediction"] - meat["fat"]).mean() < 2
    assert len(run("select holed.csv -n 5").csv) == 5


def test_a_slipped_label_is_set_aside_and_the_verdict_gives_both_errors(run, meat):
    meat.assign(fat=meat["fat"] * np.where(meat.index == 1, 10, 1))[:12].to_csv("slipped.csv", index=False)
    verdict = run("fit slipped.csv -t fat -o m --report r.html --json").json
    assert [(each["id"], each["set_aside"]) for each in verdict["suspect_labels"]] == [("meat-002", True)]
    assert verdict["skill"] == "better"
    assert verdict["rmse"] < 3 < 50 < verdict["rmse_with_set_aside"]
    assert "so it was set aside" in Path("r.html").read_text(encoding="utf-8")
    assert run("fit slipped.csv -t fat --keep-labels --json").json["rmse"] > 50


@pytest.mark.parametrize("method", ["pls --components 3 --preprocess d2", "fewshot"])
def test_nothing_is_smoothed_across_a_gap_in_the_axis(run, meat, rng, method):
    meat[:6].to_csv("few.csv", index=False)
    run(f"fit few.csv -t fat --features 850-950,980-1048 --method {method} -o m --report r.html")
    lifted = meat.assign(**meat[SPECTRUM[60:]].add(rng.normal(size=24), axis=0))
    model = fewfit.load("m")
    np.testing.assert_allclose(model.predict(lifted), model.predict(meat), atol=0.05)


def test_unlabelled_rows_reach_the_default_model(run, rng):
    factors = rng.normal(size=60)
    frame = pd.DataFrame(np.outer(factors, rng.normal(size=80)) + 3 * rng.normal(size=(60, 80))).add_prefix("gene")
    y = np.where(np.arange(60) < 12, factors, np.nan)
    frame.assign(y=y).to_csv("pool.csv", index=False)
    verdict, expected = run("fit pool.csv -t y -o m --json").json, fewfit.FewShotRegressor().fit(frame, y)
    np.testing.assert_allclose(fewfit.load("m").predict(frame), expected.predict(frame))
    assert verdict["rmse"] == pytest.approx(fewfit.cross_validate(expected, frame, y).rmse)
