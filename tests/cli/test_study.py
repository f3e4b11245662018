import hashlib
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewfit

FIT = "fit study.csv --target y --covariates age,sex"


def made(rng, n, signal=1.0):
    """y rises with age, with being male and with a factor that the first ten genes share."""
    factor, age, sex = rng.normal(size=n), rng.uniform(20, 80, n).round(), rng.choice(["F", "M"], n)
    X = rng.normal(size=(n, 30)) + 3 * np.outer(factor, np.arange(30) < 10) * np.tile([1, -1], 15)
    y = 20 + 0.15 * age + 3 * (sex == "M") + 2 * signal * factor + 0.3 * rng.normal(size=n)
    others = pd.DataFrame({"id": [f"s{row}" for row in range(n)], "y": y, "age": age, "sex": sex})
    return pd.concat([others, pd.DataFrame(X).add_prefix("g")], axis=1)


@pytest.fixture
def study(run, rng):
    frame = made(rng, 24)
    frame.to_csv("study.csv", index=False)
    return frame


def test_the_worked_study_runs_as_written(run):
    page = (Path(__file__).parents[2] / "docs" / "study.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    fit, predict = re.findall(r"^fewfit (.*)", page, re.MULTILINE)
    printed = run(fit).out
    assert "The features add to 'age', 'sex', 'batch'" in printed
    assert "For case, its sensitivity" in printed
    strongest = pd.read_csv("genes.csv")[:8]
    assert set(strongest["feature"]) <= {f"gene{number}" for number in range(1, 13)}
    assert set(strongest["direction"] + strongest["effect_class"]) == {"upcase"}
    assert 'alt="ROC curve"' in Path("study.html").read_text(encoding="utf-8")
    run(predict)
    assert list(pd.read_csv("calls.csv")["prediction"]) == ["control", "case"] * 4


@pytest.mark.parametrize("method", ["fewshot", "pls"])
def test_covariates_and_features_together_predict_new_samples(run, study, rng, method):
    found = run(f"{FIT} --method {method} -o m.fewfit --json").json
    assert (found["n_features"], found["added_skill"], found["covariates"]) == (30, "better", ["age", "sex"])
    assert found["rmse"] < found["covariates_rmse"] / 2 < found["baseline_rmse"] / 2
    new = made(rng, 200)
    new.drop(columns="y").to_csv("new.csv", index=False)
    rows = run("predict m.fewfit new.csv").csv
    assert np.sqrt(np.mean((rows["prediction"] - new["y"]) ** 2)) < 0.7
    assert new["y"].between(rows["lower"], rows["upper"]).mean() > 0.8
    model = fewfit.load("m.fewfit")
    for data in (new, fewfit.read_table("new.csv")):
        np.testing.assert_allclose(model.predict(data), rows["prediction"])


def test_features_that_add_nothing_are_said_to(run, rng):
    made(rng, 20, signal=0).to_csv("study.csv", index=False)
    found = run(f"{FIT} --json").json
    assert found["skill"] == "better" != found["added_skill"]
    assert "nothing to 'age', 'sex'" in found["verdict"]


def test_predict_asks_for_the_covariates_and_cautions_strange_ones(run, study):
    run(f"{FIT} -o m.fewfit")
    study.drop(columns="sex").to_csv("new.csv", index=False)
    run("predict m.fewfit new.csv", fails="lacks 'sex'")
    with pytest.raises(ValueError, match="lacks 'age', 'sex'"):
        fewfit.load("m.fewfit").predict(study.iloc[:, 4:].to_numpy())
    new = study.iloc[[0] * 6].assign(id=list("abcdef"), sex=["F", " f", "X", "", "F", "F"])
    new.assign(age=["50", "50 y", "50", "50", "", "500"]).rename(columns={"age": "Age"}).to_csv("new.csv", index=False)
    rows = run("predict m.fewfit new.csv").csv
    assert rows["prediction"][0] == rows["prediction"][1]
    assert list(rows["caution"].notna()) == [False, False, True, True, True, True]
    widths = rows["upper"] - rows["lower"]
    assert widths[2:5].min() > 1.5 * widths[0]


def test_a_wrong_label_does_not_bend_the_covariates_part(run, study):
    study.assign(y=study["y"].mask(study.index == 5, 10 * study["y"])).to_csv("study.csv", index=False)
    found = run(f"{FIT} --json").json
    (suspect,) = found["suspect_labels"]
    assert (suspect["id"], suspect["label"]) == ("s5", pytest.approx(10 * study["y"][5]))
    assert suspect["expected"] == pytest.approx(study["y"][5], abs=2)
    assert found["rmse"] < 1


def test_effects_are_ranked_signed_and_can_be_written_again(run, study):
    for _ in range(2):
        run(f"{FIT} --effects effects.csv")
    table = pd.read_csv("effects.csv")
    assert list(table) == ["feature", "effect", "direction", "stability", "worst_rank"]
    assert table["effect"].abs().is_monotonic_decreasing
    top = table[:8]
    assert all(int(name[1:]) < 10 for name in top["feature"])
    assert list(top["direction"]) == [["up", "down"][int(name[1:]) % 2] for name in top["feature"]]
    assert top["stability"].min() == 1 > table["stability"].min()


def test_an_explanation_names_the_features(rng):
    X = pd.DataFrame(rng.normal(size=(20, 3)), columns=["a", "b", "c"])
    for data, name in [(X, "b"), (X.to_numpy(), 1)]:
        ((feature, effect),) = fewfit.FewShotRegressor().fit(data, -X["b"]).explain().strongest(1)
        assert (feature, effect) == (name, pytest.approx(-X["b"].std(), rel=0.1))


def test_dropping_samples_is_deleting_their_rows(run, meat):
    meat[2:].to_csv("rest.csv", index=False)
    dropped = run("fit meat.csv -t fat --method pls --json --drop", ", ".join(meat["id"][:2]).upper()).json
    assert dropped["dropped"] == list(meat["id"][:2])
    assert dropped["targets"] == run("fit rest.csv -t fat --method pls --json").json["targets"]


def test_dropping_a_sample_drops_its_replicates(run, meat):
    meat.assign(id=[f"S{row // 2}_{row % 2 + 1}" for row in range(24)]).to_csv("meat.csv", index=False)
    assert run("fit meat.csv -t fat --method pls --json --drop S1").json["dropped"] == ["S1_1", "S1_2"]


def test_a_need_is_met_only_beyond_noise(run, meat):
    command = "fit meat.csv -t fat --method ridge --json"
    error = run(command).json["rmse"]
    found = [run(command, "--need", ratio * error).json["fitness"] for ratio in (3, 1, 0.3)]
    assert found == ["met", "unclear", "not met"]


def test_a_sure_but_small_gain_is_called_slight(run, rng):
    frame = pd.DataFrame(rng.normal(size=(400, 3)), columns=["a", "b", "c"])
    frame.assign(y=0.45 * frame["a"] + rng.normal(size=400)).to_csv("weak.csv", index=False)
    found = run("fit weak.csv -t y --method ridge --json").json
    assert found["skill"] == "better"
    assert "only slightly better" in found["verdict"]


def test_a_rare_class_is_not_ignored(run, rng):
    rare = np.arange(28) < 4
    frame = pd.DataFrame(rng.normal(size=(28, 100)) + 0.45 * rare[:, None]).add_prefix("g")
    frame.assign(state=np.where(rare, "ill", "well")).to_csv("rare.csv", index=False)
    balanced, plain = (run("fit rare.csv -t state --json", *more).json for more in ([], ["--no-balance"]))
    assert (balanced["balanced"], plain["balanced"], balanced["positive_class"]) == (True, False, "ill")
    assert balanced["sensitivity"] > plain["sensitivity"]
    assert balanced["error_rate"] == pytest.approx(1 - np.trace(balanced["confusion"]) / 28)
    assert balanced["auc_interval"][0] < balanced["auc"] <= balanced["auc_interval"][1]
    printed = run("fit rare.csv -t state --positive WELL").out
    assert "they were balanced" in printed
    assert f"For well, its sensitivity is {balanced['specificity']:.1%}".replace(".0%", "%") in printed


def test_a_single_class_gives_an_authenticity_check(run, rng):
    X = pd.DataFrame(rng.normal(size=(240, 2)) @ rng.normal(size=(2, 30)) + 0.1 * rng.normal(size=(240, 30)))
    X[220:] += rng.normal(size=(20, 30))
    X.add_prefix("g")[:20].to_csv("genuine.csv", index=False)
    X.add_prefix("g")[20:].to_csv("new.csv", index=False)
    found = run("fit genuine.csv --false-alarm-rate 0.2 -o m.fewfit --report r.html --json").json
    assert (found["skill"], found["false_alarm_rate"]) == ("unchecked", 0.2)
    assert 0 < found["held_out_false_alarm_rate"] < 0.45
    cautioned = run("predict m.fewfit new.csv").csv["caution"].notna()
    assert 0.05 < cautioned[:200].mean() < 0.4 < 0.95 < cautioned[200:].mean()


def test_an_auditor_can_file_the_report(run, meat, tmp_path):
    many = pd.concat([meat, meat.assign(id=meat["id"] + "x").iloc[:6]]).assign(use=["yes"] * 29 + ["no"])
    many.to_csv("meat.csv", index=False)
    options = f"-t fat --method pls --where use=yes --drop {meat['id'][7]} -o m.fewfit --report r.html"
    run("fit", tmp_path / "meat.csv", *options.split())
    page = Path("r.html").read_text(encoding="utf-8")
    checksums = [hashlib.sha256(Path(name).read_bytes()).hexdigest() for name in ("meat.csv", "m.fewfit")]
    for fact in [*checksums, f"fewfit fit meat.csv {options}", "<dd>use=yes", "Dropped samples", "SEP", "RPD", "bias"]:
        assert fact in page
    assert page.count("<tr><td>") == 28
    assert str(tmp_path) not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--covariates y", "both a target and a covariate"),
        ("--covariates id", "holds the samples' ids"),
        ("--covariates agee", "no column is named 'agee'"),
        ("--drop s1,s99", "no sample is named 's99'"),
        ("--need -1", "above 0"),
        ("--need z=1", "no numeric target is named 'z'"),
        ("--positive M", "two classes"),
        ("--false-alarm-rate 5", "between 0 and 1"),
        ("--false-alarm-rate 0.1", "a target that is a class"),
        ("--effects study.csv", "study.csv"),
    ],
)
def test_options_that_make_no_sense_are_refused(run, study, options, message):
    run(f"fit study.csv --target y {options}", fails=message)
