from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from spectra import rmse

import fewfit
from fewfit.estimators.pipelines import without_memory
from fewfit.io.bundled import tecator

MEAT = tecator()
FORMAT_1 = Path(__file__).parents[1] / "modelfile" / "saved_models" / "format-1"


def second(rows, name=None, **columns):
    """Meat as another instrument sees it, on an axis of its own."""
    axis = np.arange(849.5, 1049.5, 1.5)
    X = np.array([np.interp(axis + 1, MEAT.axis, x) for x in MEAT.X[rows]]) + 0.05 * np.sin(axis / 15)
    frame = pd.DataFrame(X, columns=axis, index=pd.Index(MEAT.ids[rows], name="id")).assign(**columns)
    if name:
        frame.to_csv(name)
    return frame


def test_a_model_moves_to_another_instrument_and_axis(run, model):
    Path("meat.csv").unlink()
    second(slice(30, 100), "new.csv")
    chosen = run("select new.csv -n 4 --model old.fewfit").csv
    assays = chosen.assign(Fett=pd.Series(MEAT["fat"], MEAT.ids)[chosen["id"]].to_numpy())
    assays.to_csv("assays.csv", index=False)
    run("update old.fewfit new.csv", fails="--labels")
    result = run("update old.fewfit new.csv --labels assays.csv -t Fett -o new.fewfit --json")
    assert "interpolated" in result.err
    assert (result.json["n_samples"], result.json["n_standards"]) == (4, 0)
    assert result.json["rmse"] < result.json["rmse_before"]

    second(slice(100, 190), "later.csv")
    before, after = (run(f"predict {name}.fewfit later.csv").csv for name in ("old", "new"))
    assert rmse(after["prediction"], MEAT["fat"][100:190]) < rmse(before["prediction"], MEAT["fat"][100:190]) / 2
    assert after["outlier"].mean() < 0.15 < 0.5 < before["outlier"].mean()
    fit, update = fewfit.load("new.fewfit").history
    assert (fit.action, update.action, update.targets["fat"].error) == ("fit", "update", result.json["rmse"])
    run("update old.fewfit new.csv --labels assays.csv -t Fett -o old.fewfit", fails="old.fewfit")


def test_standards_need_no_labels_and_the_file_holds_no_id(run, model):
    second(slice(8), "standards.csv")
    found = run("update old.fewfit standards.csv -o new.fewfit --json").json
    assert found["n_samples"] == found["n_standards"] == 8
    assert b"meat-0" not in Path("new.fewfit").read_bytes()
    with pytest.warns(UserWarning, match="interpolated"):
        in_python = model.update(second(slice(8)), MEAT["fat"][:8])
    np.testing.assert_allclose(in_python.predict(MEAT), fewfit.load("new.fewfit").predict(MEAT))
    assert [stage.action for stage in in_python.history] == ["fit", "update"]


@pytest.mark.filterwarnings("ignore:.*interpolated")
def test_many_new_samples_are_each_held_out_once_in_five_folds(run, model, monkeypatch):
    monkeypatch.setattr("fewfit.workflow.updating._MANY_SAMPLES", 5)
    y, folds = MEAT["fat"][30:37], np.arange(7) % 5
    X = second(slice(30, 37), "new.csv", fat=y).drop(columns="fat")
    held_out = np.zeros(7)
    for tested in folds == np.arange(5)[:, None]:
        held_out[tested] = model.update(X[~tested], y[~tested]).predict(X[tested])
    assert run("update old.fewfit new.csv --json").json["rmse"] == pytest.approx(rmse(held_out, y))


def test_one_label_and_one_of_two_targets(run, meat):
    meat[:6].to_csv("few.csv", index=False)
    run("fit few.csv -t fat -t water -o old.fewfit")
    second([40], "one.csv", fat=MEAT["fat"][40])
    result = run("update old.fewfit one.csv -o new.fewfit")
    assert "too few new samples" in result.out
    assert "no labels of 'water'" in result.err
    old, new = (fewfit.load(f"{name}.fewfit").predict(MEAT) for name in ("old", "new"))
    assert (old == new).all(axis=0).tolist() == [False, True]


def test_classes_are_spelt_as_the_model_has_them(run, meat):
    grades = np.where(MEAT["fat"] > 15, "fatty", "lean")
    meat.assign(grade=grades[:24])[:12].to_csv("meat.csv", index=False)
    run("fit meat.csv -t grade -o old.fewfit")
    second(slice(30, 36), "new.csv", grade=np.char.upper(grades[30:36]))
    found = run("update old.fewfit new.csv -o new.fewfit --json").json
    assert found["error_rate"] <= found["error_rate_before"]
    assert fewfit.load("new.fewfit").models["grade"].model.classes_.tolist() == ["fatty", "lean"]


def test_models_that_cannot_be_updated_name_the_remedy(run, model):
    run("fit meat.csv -t fat --method pls -o pls.fewfit")
    run("update pls.fewfit meat.csv", fails="old and new samples together")
    fewfit.save(without_memory(model), "bare.fewfit")
    assert Path("bare.fewfit").stat().st_size < Path("old.fewfit").stat().st_size - MEAT.X[:24].nbytes
    assert run("predict bare.fewfit meat.csv").out == run("predict old.fewfit meat.csv").out
    run("select meat.csv --model bare.fewfit", fails="Fit it again")
    run("update", FORMAT_1 / "Calibration-default.fewfit", "meat.csv", fails="Fit it again")


def test_an_updated_model_is_inspected_and_validated_on_other_samples(run, model):
    second(slice(30, 35), "new.csv", fat=MEAT["fat"][30:35])
    run("update old.fewfit new.csv -o new.fewfit")
    described = run("inspect new.fewfit --json").json
    assert [stage["action"] for stage in described["history"]] == ["fit", "update"] and described["updatable"]
    second(slice(30, 60), "check.csv", fat=MEAT["fat"][30:60])
    assert run("validate new.fewfit check.csv --json").json["n_samples"] == 25
