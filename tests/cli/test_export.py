import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from scipy.special import log_ndtr, ndtr

import fewfit
from fewfit.modelfile.export import records, tensors
from fewfit.modelfile.export.onnx_file import onnx_model
from fewfit.modelfile.export.steps import TREATMENTS
from fewfit.modelfile.schema import RECORDS
from fewfit.predictor import steps, treatments
from fewfit.workflow.predictions import as_calibration

SPECTRUM = [str(wavelength) for wavelength in range(850, 1050, 2)]
SAVED = sorted((Path(__file__).parents[1] / "modelfile/saved_models").glob("*/*.fewfit"))


def outputs(model, X):
    session = onnxruntime.InferenceSession(model)
    found = session.run(None, {"X": np.asarray(X, float)})
    return dict(zip((each.name for each in session.get_outputs()), found, strict=True))


def assert_agrees(model, found, X, coverage=0.9):
    close = {"rtol": 1e-9, "atol": 1e-7}
    if "probabilities" in found:
        assert list(found["prediction"]) == [*map(str, model.predict(X))]
        np.testing.assert_allclose(found["probabilities"], model.predict_proba(X), **close)
    else:
        np.testing.assert_allclose(found["prediction"], model.predict(X), **close)
    if "lower" in found:
        limits = np.stack([found["lower"], found["upper"]], axis=-1)
        np.testing.assert_allclose(limits, model.predict_interval(X, coverage), **close)
    if "outlier" in found:
        assert list(found["outlier"]) == list(model.flag_outliers(X))


def varied(X, rng):
    """The rows, and others that are ever further from them."""
    return np.vstack([X + size * X.std(axis=0) * rng.normal(size=X.shape) for size in (0, 0.003, 0.05, 3)])


def test_every_record_that_takes_part_in_a_prediction_has_a_graph():
    others = {"calibration", "target", "stage", "learnt", "fingerprints", "set aside", "explanation", "uncertainty"}
    others |= {"memory", "gaps"}  # A row with gaps gets NaN.
    assert {kind for kind, (cls, _) in RECORDS.items() if cls not in records.GRAPHS} <= others
    assert set(treatments._FUNCTIONS) - set(TREATMENTS) == {"scores"}
    read = "terms offsets treatments intervals classes screen gaps root by_row floors ranges unskilled explainer"
    assert RECORDS["predictor"][1] == read, "if the new field changes a prediction, the export must follow"


def test_each_step_gives_what_its_class_does(rng):
    live = np.array([1.0, 0, 1, 1, 1, 1, 1, 1])
    examples = {
        steps.Scale(rng.normal(size=(3, 8))): 3,
        steps.Logarithm(-0.5, 0.1): 3,
        steps.Centre(live, 2): 3,
        steps.UnitLength(0.1): 3,
        steps.Stitch(np.array([1, 4]), np.array([3, 5])): 3,
        steps.Smooth(rng.integers(0, 8, (5, 3)), rng.random((5, 3))): 1,
        steps.Derivatives(): 1,
        steps.Cut(4, np.array([2, 8, 20])): 3,
        steps.RootShares(live): 3,
        steps.Stretch(rng.normal(size=(2, 8))): 3,
    }
    assert {type(step) for step in examples} == {cls for cls, _ in RECORDS.values() if cls.__module__ == steps.__name__}
    for step, n_views in examples.items():
        X, positions = rng.normal(size=(6, n_views * 8)), np.arange(n_views * 8).reshape(n_views, 8)
        expected = step(X.T[positions]).transpose(2, 0, 1)
        graph = records.graph_of(step, tensors.Tensor("X").transposed().take(positions)).transposed(2, 0, 1)
        found = outputs(tensors.serialised(X.shape[1], {"y": (graph, float, expected.shape[1:])}, "", {}), X)
        np.testing.assert_allclose(found["y"], expected, atol=1e-13)


def test_the_normal_distribution_is_exact_far_into_its_tails():
    z = np.array([[-1e4, -40, -8, -1, -1e-9, 0, 0.3, 2, 9, 1e4]])
    model = tensors.serialised(10, {"y": (tensors.log_ndtr(tensors.Tensor("X")), float, [10])}, "", {})
    np.testing.assert_allclose(outputs(model, z)["y"], log_ndtr(z), rtol=1e-12, atol=1e-13)


@pytest.mark.parametrize(
    "options",
    [
        "-t fat",
        "-t fat,water --features 850-950,980-1048",
        "-t kind",
        "-t fat --method pls --preprocess snv,d1",
        "-t fat --method pls --preprocess msc,d2 --features 850-950,980-990",
        "-t fat --method pcr --scale --preprocess smooth",
        "-t fat --method corrected-pcr",
        "-t fat,water --method ridge",
        "-t fat --method ols --features 850,900,930,1000",
        "-t fat --method sparse-pcr",
        "-t kind --method probit --preprocess snv",
    ],
)
def test_onnx_agrees_with_each_method(run, meat, rng, options):
    meat = meat.assign(kind=pd.qcut(meat["fat"], 3, ["lean", "médium", "rich"]), **{"860": 1.0})
    meat[:10].to_csv("few.csv", index=False)
    run(f"fit few.csv -o m {options}")
    run("export m -o m.onnx --coverage 0.95")
    onnx.checker.check_model("m.onnx", full_check=True)
    features = json.loads({each.key: each.value for each in onnx.load("m.onnx").metadata_props}["features"])
    X = varied(meat[features].to_numpy(), rng)
    found = outputs("m.onnx", X)
    assert list(found) == ["prediction", *(["probabilities"] if "kind" in options else ["lower", "upper"]), "outlier"]
    assert 0 < found["outlier"].sum() < len(X)
    assert_agrees(fewfit.load("m"), found, X, 0.95)
    assert_agrees(fewfit.load("m"), outputs("m.onnx", X[:1]), X[:1], 0.95)


@pytest.mark.parametrize("kind", ["counts", "factors", "curved", "skewed"])
def test_onnx_agrees_with_each_kind_of_view(rng, kind):
    factors = rng.normal(size=(60, 2))
    X = factors @ rng.normal(size=(2, 3 if kind == "curved" else 80))
    X += 0.3 * rng.normal(size=X.shape)
    X = rng.poisson(20 * np.exp(X)).astype(float) if kind == "counts" else X
    y = {"curved": np.sin(2 * X[:, 0]), "skewed": np.exp(1.5 * factors[:, 0])}.get(kind, factors[:, 0])
    model = as_calibration(fewfit.FewShotRegressor().fit(X, np.where(np.arange(60) < 30, y, np.nan)))
    assert_agrees(model, outputs(onnx_model(model)[0], new := varied(X, rng)), new)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_onnx_agrees_with_every_saved_model_that_predicts(run, rng, path):
    model, X = fewfit.load(path), np.array(json.loads(path.with_suffix(".json").read_text())["X"], float)
    if not hasattr(model, "predict"):
        run("export", path, "-o", "m.onnx", fails="is no fitted predictor")
        return
    run("export", path, "-o", "m.onnx")
    model, new = as_calibration(model), varied(np.nan_to_num(X), rng)
    covariates = [each.name for each in model.covariates]
    given = pd.DataFrame(new, columns=[*model.features, *covariates]) if covariates else new
    assert_agrees(model, outputs("m.onnx", new), given)


@pytest.mark.parametrize("target", ["fat", "kind"])
def test_onnx_takes_covariates_after_the_features(run, meat, rng, target):
    meat = meat.assign(age=rng.uniform(1, 9, 24).round(1), site=["north", "south", "east"] * 8)
    meat["fat"] += 3 * meat["age"] + 9 * (meat["site"] == "east")
    meat.assign(kind=np.where(meat["fat"] > meat["fat"].median(), "a", "b"))[:14].to_csv("d.csv", index=False)
    run(f"fit d.csv -t {target} --covariates age,site -o m")
    run("export m -o m.onnx")
    meat.loc[0, "site"], meat.loc[1, "age"] = "west", 99
    levels = json.loads({each.key: each.value for each in onnx.load("m.onnx").metadata_props}["levels"])["site"]
    codes = pd.Index(levels).get_indexer(meat["site"])
    assert_agrees(fewfit.load("m"), outputs("m.onnx", np.column_stack([meat[[*SPECTRUM, "age"]], codes])), meat)


def test_a_broken_row_gets_no_answer_and_harms_no_other(run, meat):
    meat.assign(kind=np.where(meat["fat"] > 15, "rich", "lean"))[:8].to_csv("both.csv", index=False)
    run("fit both.csv -t fat,kind -o m")
    run("export m -o m.onnx")
    X = meat[SPECTRUM].to_numpy().copy()
    X[0, 3], X[1, 3], X[2, 3], X[3] = np.nan, np.inf, -999, 0
    found, expected = outputs("m.onnx", X), run("predict m meat.csv").csv
    assert found["outlier"][:4].all() and not any(found["kind_prediction"][:4])
    assert all(np.isnan(found[name][:4]).all() for name in ("fat_prediction", "fat_lower", "kind_probabilities"))
    np.testing.assert_allclose(found["fat_upper"][4:], expected["fat_upper"][4:])
    assert list(found["kind_prediction"][4:]) == list(expected["kind_prediction"][4:])


@pytest.mark.parametrize(
    "options", ["pls --preprocess d2 --features 850-950,980-1048", "pcr --scale --preprocess smooth,d1", "ridge"]
)
def test_coefficients_apply_to_the_features_as_they_are_read(run, meat, options):
    meat[:12].assign(**{"860": 1.0}).to_csv("dead.csv", index=False)
    run(f"fit dead.csv -t fat,water -o m --method {options}")
    for _ in range(2):
        run("export m -o m.csv")
    table, expected = pd.read_csv("m.csv", index_col="feature"), fewfit.load("m").predict(meat)
    assert list(table) == ["fat_coefficient", "water_coefficient"]
    np.testing.assert_allclose(meat.assign(**{"(intercept)": 1})[table.index] @ table, expected, atol=1e-6)


def test_coefficients_of_a_probit_and_of_covariates(run, meat):
    meat = meat.assign(kind=np.where(meat["fat"] > 15, "rich", "lean"), site=["north", "south"] * 12)
    meat.to_csv("d.csv", index=False)
    design = meat.assign(**{"(intercept)": 1}, **pd.get_dummies(meat["site"], "site", "=", dtype=float))
    run("fit d.csv -t kind --method probit -o m")
    run("export m -o m.csv")
    table = pd.read_csv("m.csv", index_col="feature")["rich_coefficient"]
    np.testing.assert_allclose(ndtr(design[table.index] @ table), fewfit.load("m").predict_proba(meat)[:, 1], atol=1e-7)
    # Labels of both signs give the predictions no floor.
    meat.assign(fat=meat["fat"] - 20 + 5 * (meat["site"] == "north") + meat["water"] * 0.1).to_csv("d.csv", index=False)
    run("fit d.csv -t fat --method ridge --covariates site,water -o m")
    run("export m -o m.csv")
    table = pd.read_csv("m.csv", index_col="feature")["coefficient"]
    assert list(table.index[-3:]) == ["site=north", "site=south", "water"]
    np.testing.assert_allclose(design[table.index] @ table, fewfit.load("m").predict(meat), atol=1e-6)


def test_what_has_no_coefficients_is_refused_with_the_reason(run, model):
    run("fit meat.csv -t fat -o m --method pls --preprocess snv")
    run("export m -o m.csv", fails="snv rescales each scan")
    run("export old.fewfit -o m.csv", fails="weighs its views afresh")
    assert not Path("m.csv").exists()
    run("export m -o m.pmml", fails="must end in one of .onnx")


def test_an_updated_model_is_exported_and_a_predict_only_file_forgets_its_rows(run, meat, rng):
    meat[:8].to_csv("old.csv", index=False)
    run("fit old.csv -t fat -o m")
    moved = meat.assign(**(meat[SPECTRUM] * 1.05 + 0.02 * np.cos(np.arange(100) / 5)))
    fewfit.save(model := fewfit.load("m").update(moved[16:20], moved["fat"][16:20]), "new")
    run("export new -o new.onnx")
    assert_agrees(model, outputs("new.onnx", X := varied(moved[SPECTRUM].to_numpy(), rng)), X)
    run("export new -o plant.fewfit")
    assert run("predict plant.fewfit meat.csv").out == run("predict new meat.csv").out
    assert not hasattr(fewfit.load("plant.fewfit").models["fat"].model, "memory_")
    described = run("inspect plant.fewfit").out
    assert "Update 1" in described and "predict-only" in described
    assert fewfit.validate(fewfit.load("plant.fewfit"), moved[16:], moved["fat"][16:]).n_samples == 4
    run("export plant.fewfit -o plant.fewfit", fails="would overwrite")


@pytest.mark.parametrize("n_classes", [1, 2, 12])
def test_a_classifier_of_twelve_rows_is_exported(rng, n_classes):
    X = rng.normal(size=(12, 30))
    model = fewfit.FewShotClassifier().fit(X, np.arange(12) % n_classes)
    new = varied(X, rng)
    assert_agrees(model, outputs(onnx_model(as_calibration(model))[0], new), new)
