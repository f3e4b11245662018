import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewfit
from fewfit.io.bundled import tecator

SPECTRUM = [str(wavelength) for wavelength in range(850, 1050, 2)]
FORMAT_1 = Path(__file__).parents[1] / "modelfile/saved_models/format-1"


@pytest.fixture
def new(fitted):
    """Forty other samples, also in new.csv; and in "m" a model of the fat in meat.csv."""
    table = tecator().take(slice(24, 64))
    frame = pd.concat([table.columns, pd.DataFrame(table.X, columns=table.features)], axis=1)
    frame.insert(0, "id", table.ids)
    model = fitted("ridge", "m")
    # References that the model meets exactly as well as it says.
    noise = np.random.default_rng(1).normal(size=40)
    frame["fat"] = model.predict(frame) + noise * model.history[0].targets["fat"].error
    frame.to_csv("new.csv", index=False)
    return frame


def validated(run, frame, *options):
    frame.to_csv("check.csv", index=False)
    return run("validate m check.csv --json", *options).json


def failed(result):
    return {name for name, test in result["tests"].items() if test["failed"]}


def test_the_figures_are_those_of_predicts_own_output(run, new):
    result, table, y = run("validate m new.csv --json").json, run("predict m new.csv").csv, new["fat"]
    errors = table["prediction"] - y
    expected = {
        "n_samples": 40,
        "rmse": np.sqrt(np.mean(errors**2)),
        "bias": errors.mean(),
        "sep": errors.std(),
        "slope": np.polyfit(table["prediction"], y, 1)[0],
        "rpd": y.std() / errors.std(),
        "coverage": y.between(table["lower"], table["upper"]).mean(),
    }
    assert {name: result[name] for name in expected} == pytest.approx(expected)
    for X in (new, new[SPECTRUM].to_numpy(), fewfit.read_table("new.csv")):
        found = fewfit.validate(fewfit.load("m"), X, y.to_numpy())
        assert {name: getattr(found, name) for name in expected} == pytest.approx(expected)
    assert result["conclusion"] == found.conclusion == "keep"
    assert "Keep the model of fat" in run("validate m new.csv").out


def test_each_fault_is_named(run, new, rng):
    y, error = new["fat"], run("validate m new.csv --json").json["stated_rmse"]
    biased = validated(run, new.assign(fat=y + 1.2 * error))
    assert "bias" in failed(biased) and not failed(biased) & {"slope", "sep"}
    assert biased["conclusion"] == "update" and "too low" in biased["verdict"]
    assert "slope" in failed(validated(run, new.assign(fat=y + 0.4 * (y - y.mean()))))
    assert {"sep", "coverage"} <= failed(validated(run, new.assign(fat=y + 3 * error * rng.normal(size=40))))
    drifting = validated(run, new.assign(fat=y - 3 * error * (new.index >= 33)))
    assert "drift" in failed(drifting) and drifting["shift"]["from_id"] in list(new["id"][32:35])
    assert "drift" not in validated(run, new.sort_values("fat"))["tests"]


def test_a_significant_bias_that_is_too_small_to_matter_is_no_reason_to_update(run, new):
    model = fewfit.load("m")
    small = model.history[0].targets["fat"].error * (0.2 + 0.1 * np.cos(np.arange(40)))
    result = validated(run, new.assign(fat=model.predict(new) + small))
    assert result["tests"]["bias"]["significant"] and result["conclusion"] == "keep"


def test_few_samples_can_fail_but_cannot_pass(run, new):
    for count in (1, 2, 5):
        assert validated(run, new[:count])["conclusion"] == "undecided"
        assert validated(run, new[:count].assign(fat=new["fat"] + 40), "--keep-labels")["conclusion"] == "update"
    run("validate m check.csv --report r.html")


def test_fitted_samples_are_left_out_though_renamed_rounded_and_reordered(run, meat, new):
    mixed = pd.concat([meat.assign(id=[f"x{row}" for row in range(24)]), new]).round(dict.fromkeys(SPECTRUM, 3))
    result = validated(run, mixed[["id", "fat", *SPECTRUM[::-1]]])
    assert (result["n_samples"], len(result["left_out"]["the model was fitted on them"])) == (40, 24)
    run("validate m meat.csv", fails="fitted on every one of these samples")


def test_a_new_scan_of_a_fitted_sample_is_left_out_but_a_reused_id_is_not(run, meat, new):
    meat[:10].to_csv("few.csv", index=False)
    run("fit few.csv -t fat -o m")
    again = meat[:5].assign(**(meat[SPECTRUM][:5] + 0.01))
    result = validated(run, pd.concat([again, new.assign(id=[*meat["id"][5:10], *new["id"][5:]])]))
    assert result["left_out"] == {"the model was fitted on them": list(again["id"])}


def test_replicates_narrow_no_limit(run, new, rng):
    once = validated(run, new)
    scans = new.loc[new.index.repeat(3)].reset_index(drop=True)
    scans[SPECTRUM] += rng.normal(0, 1e-8, (120, 100))
    for ids in (scans["id"], scans["id"] + ["_1", "_2", "_3"] * 40):
        thrice = validated(run, scans.assign(id=ids))
        assert (thrice["n_samples"], thrice["n_scans"]) == (40, 120)
        assert thrice["tests"]["bias"]["high"] == pytest.approx(once["tests"]["bias"]["high"], rel=1e-3)
    assert validated(run, new.assign(lot=new.index // 4), "--groups", "lot")["n_independent"] == 10
    assert fewfit.validate(fewfit.load("m"), new, new["fat"], groups=new.index // 4).n_independent == 10


def test_labels_come_from_a_sheet_under_any_name_and_gaps_are_accounted_for(run, new):
    new.loc[0, SPECTRUM] = np.nan
    new[["id", *SPECTRUM]].to_csv("scans.csv", index=False)
    new.loc[1, "fat"], new.loc[2, "fat"] = np.nan, -999
    new[["id", "fat"]][::-1].rename(columns={"fat": "Soxhlet"}).to_csv("lab.csv", index=False)
    run("validate m scans.csv", fails="no reference values of 'fat'")
    run("validate m scans.csv --labels lab.csv", fails="among 'Soxhlet'")
    result = run("validate m scans.csv --labels lab.csv -t soxhlet --json").json
    assert result["n_samples"] == 37
    assert sorted(name for ids in result["left_out"].values() for name in ids) == list(new["id"][:3])


def test_several_targets_and_classes(run, meat, new):
    for frame in (meat, new):
        frame["kind"] = np.where(frame["water"] > 62, "Lean", "Fatty")
    meat[:12].to_csv("few.csv", index=False)
    run("fit few.csv -t water,kind -o m")
    result = validated(run, new.assign(kind=new["kind"].str.lower()), "--report", "r.html")
    water, kind = result["targets"]
    predicted = run("predict m new.csv").csv
    assert water["rmse"] == pytest.approx(np.sqrt(np.mean((predicted["water_prediction"] - new["water"]) ** 2)))
    assert kind["error_rate"] == pytest.approx(np.mean(predicted["kind_prediction"] != new["kind"]))
    assert kind["confusion"] == pd.crosstab(new["kind"], predicted["kind_prediction"]).to_numpy().tolist()
    as_predicted = validated(run, new.assign(kind=predicted["kind_prediction"]), "-t", "kind")
    assert (as_predicted["error_rate"], as_predicted["conclusion"]) == (0, "keep")
    swapped = validated(run, new.assign(kind=np.where(new["kind"] == "Lean", "Fatty", "Offal")), "-t", "kind")
    assert swapped["conclusion"] == "update" and "no class 'Offal'" in swapped["verdict"]
    assert list(fewfit.validate(fewfit.load("m"), new, new).n_samples) == [40, 40]


def test_a_model_of_one_class_must_accept_it_and_turn_the_others_away(run, rng):
    def samples(kinds):
        X = rng.normal(size=(len(kinds), 30)) + 9 * (np.array(kinds) == "fake")[:, None] * np.cos(np.arange(30))
        return pd.DataFrame(X).add_prefix("gene").assign(kind=kinds)

    samples(["real"] * 30).to_csv("real.csv", index=False)
    run("fit real.csv -t kind -o m")
    new = samples(["real", "fake"] * 15)
    result, flags = validated(run, new, "--report", "r.html"), run("predict m check.csv").csv["outlier"]
    assert result["recall"] == pytest.approx({"real": 1 - flags[::2].mean(), "(none of them)": 1})
    assert result["conclusion"] == "keep"
    assert validated(run, new.assign(kind="real"))["conclusion"] == "update"


def test_covariates_come_with_the_samples(run, meat, new):
    for frame in (meat, new):
        frame["site"] = ["north", "south"] * (len(frame) // 2)
    meat[:12].to_csv("few.csv", index=False)
    run("fit few.csv -t water --covariates site -o m")
    model = fewfit.load("m")
    rmse = np.sqrt(np.mean((model.predict(new) - new["water"]) ** 2))
    assert validated(run, pd.concat([meat[:12], new]))["rmse"] == pytest.approx(rmse)
    assert fewfit.validate(model, new, new["water"]).rmse == pytest.approx(rmse)


def test_a_model_that_never_beat_guessing_is_not_kept(run, meat, new, rng):
    meat.assign(fat=rng.uniform(1, 9, 24)).to_csv("noise.csv", index=False)
    assert run("fit noise.csv -t fat --method pls -o m --json").json["skill"] == "no better"
    assert "skill" in failed(validated(run, new.assign(fat=rng.uniform(1, 9, 40))))
    bare = fewfit.PLS(1).fit(meat[SPECTRUM], rng.uniform(1, 9, 24))
    assert fewfit.validate(bare, new, rng.uniform(1, 9, 40)).targets["y"].tests["skill"].failed


def test_a_few_cautioned_scans_are_excused_and_many_are_not(run, new, rng):
    for count, fails in [(2, False), (20, True)]:
        spoilt = new.copy()
        spoilt.loc[: count - 1, SPECTRUM] += rng.normal(0, 0.1, (count, 100))
        test = validated(run, spoilt)["tests"]["rmse"]
        assert (test["significant"], test["failed"]) == (True, fails)


@pytest.mark.parametrize("model", [fewfit.PLS(3), fewfit.FewShotRegressor()], ids=["PLS", "default"])
def test_an_estimator_from_python_gives_what_it_can(run, meat, new, model):
    X, Y = new[SPECTRUM].to_numpy(), new[["protein", "water"]].to_numpy()
    model.fit(meat[SPECTRUM].to_numpy(), meat[["protein", "water"]].to_numpy())
    found = fewfit.validate(model, X, Y)
    np.testing.assert_allclose(found.rmse, np.sqrt(np.mean((model.predict(X) - Y) ** 2, axis=0)))
    assert np.isnan(found.coverage).all() == isinstance(model, fewfit.PLS)
    both = pd.concat([meat, new])
    n_samples = fewfit.validate(model, both[SPECTRUM].to_numpy(), both[["protein", "water"]].to_numpy()).n_samples
    assert list(n_samples) == [64 if isinstance(model, fewfit.PLS) else 40] * 2
    fewfit.save(model, "m")
    result = run("validate m new.csv -t protein,water --json --report r.html").json
    assert [each["rmse"] for each in result["targets"]] == pytest.approx(found.rmse)
    with pytest.raises(ValueError, match="X has 40 rows, but y has 39"):
        fewfit.validate(model, X, Y[1:])


def test_numbered_classes_from_python(meat, new):
    model = fewfit.FewShotClassifier().fit(meat[SPECTRUM], (meat["water"] > 62).astype(int))
    y = (new["water"] > 62).astype(int)
    assert fewfit.validate(model, new, y).error_rate == pytest.approx(np.mean(model.predict(new) != y))


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("Calibration*.fewfit")), ids=lambda path: path.stem)
def test_a_model_of_format_1_is_validated_and_described(run, path):
    model, X = fewfit.load(path), np.array(json.loads(path.with_suffix(".json").read_text())["X"])
    found = fewfit.validate(model, X, model.predict(X))
    assert found.conclusion != "update"
    assert all("no full record of the samples" in each.trial.notes[-1] for each in found.targets.values())
    assert "a model of format 1" in run("inspect", path).out


def test_the_report_holds_what_an_auditor_needs_and_no_folder_or_markup(run, meat, new, tmp_path):
    (folder := tmp_path / "secret").mkdir()
    pd.concat([new.assign(id=["<b>x", *new["id"][1:]]), meat[:1]]).to_csv(folder / "check.csv", index=False)
    run("validate m", folder / "check.csv", "--report", folder / "r.html")
    page = (folder / "r.html").read_text()
    for path in (Path("m"), folder / "check.csv"):
        assert hashlib.sha256(path.read_bytes()).hexdigest() in page
    for text in ("fewfit validate m check.csv --report r.html", "Control chart", "Bias (ISO 12099)", *new["id"][1:]):
        assert text in page
    assert "left out: the model was fitted on them" in page
    assert "secret" not in page and "<b>x" not in page
    run("validate m new.csv --report new.csv", fails="would overwrite")


def test_inspect_describes_a_model_which_holds_no_ids_and_is_the_same_each_time(run, meat):
    rmse = run("fit meat.csv -t fat --method ridge -o m --json").json["rmse"]
    meat.assign(id="other " + meat["id"]).to_csv("renamed.csv", index=False)
    run("fit renamed.csv -t fat --method ridge -o again")
    assert Path("m").read_bytes() == Path("again").read_bytes()
    result = run("inspect m --json").json
    assert result["sha256"] == hashlib.sha256(Path("m").read_bytes()).hexdigest()
    fat = result["history"][0]["targets"]["fat"]
    assert (fat["n_samples"], fat["error"], fat["n_tested"]) == (24, rmse, 24)
    assert f"fat: 24 samples, stated RMSE {rmse:.2f}" in run("inspect m").out
    Path("cut.fewfit").write_bytes(Path("m").read_bytes()[:20])
    run("inspect cut.fewfit", fails="truncated")
