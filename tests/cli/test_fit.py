from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fewfit
from fewfit.io.bundled import tecator

SPECTRUM = [str(wavelength) for wavelength in range(850, 1050, 2)]
RIDGE = "fit meat.csv -t fat --method ridge"


def test_fit_prints_the_roles_and_ends_with_the_verdict(run, meat):
    meat.loc[12:, "fat"] = np.nan
    meat.to_csv("meat.csv", index=False)
    lines = [" ".join(line.split()) for line in run("fit meat.csv --target FAT -o m").out.splitlines()]
    assert lines[1:6] == [
        "Features 100, from 850 to 1048",
        "Target fat (0.9 to 46); labelled samples: 12, unlabelled or empty rows: 12",
        "Id id",
        "Groups none",
        "Left out 'water', 'protein'",
    ]
    assert "The model for fat is clearly better than predicting the mean." in lines
    expected = fewfit.FewShotRegressor().fit(meat[SPECTRUM][:12], meat["fat"][:12]).predict(meat[SPECTRUM])
    np.testing.assert_allclose(fewfit.load("m").predict(meat), expected, rtol=1e-7)


def test_json_holds_the_errors_of_plain_refits(run, meat):
    result = run("fit meat.csv -t fat --method pls --components 3 --json")
    X, y, n = meat[SPECTRUM].to_numpy(), meat["fat"].to_numpy(), len(meat)
    held_out = [fewfit.PLS(3).fit(np.delete(X, i, 0), np.delete(y, i)).predict(X[[i]])[0] for i in range(n)]
    assert result.json["rmse"] == pytest.approx(np.sqrt(np.mean((held_out - y) ** 2)))
    assert result.json["baseline_rmse"] == pytest.approx(y.std() * n / (n - 1))
    assert result.json["training_rmse"] == pytest.approx(np.std(fewfit.PLS(3).fit(X, y).predict(X) - y))
    assert "Left out" in result.err


def test_repeated_ids_are_held_out_together_so_random_labels_show_no_skill(run, rng):
    X = np.repeat(rng.normal(size=(10, 60)), 2, axis=0) + 0.01 * rng.normal(size=(20, 60))
    frame = pd.DataFrame(X, columns=range(1100, 1160)).assign(y=np.repeat(rng.normal(size=10), 2))
    frame.set_axis(np.repeat(list("abcdefghij"), 2)).to_csv("pairs.csv", index_label="id")
    result = run("fit pairs.csv -t y --json")
    assert (result.json["n_samples"], result.json["n_scans"], result.json["n_folds"]) == (10, 20, 10)
    assert "no better than predicting the mean" in result.json["verdict"]
    assert "replicates" in result.err


def test_a_row_pasted_twice_is_never_tested_against_its_copy(run, rng):
    frame = pd.DataFrame(rng.normal(size=(10, 60)), columns=range(1100, 1160)).assign(y=rng.normal(size=10))
    pd.concat([frame, frame]).to_csv("twice.csv", index=False)
    result = run("fit twice.csv -t y --method ridge --json")
    assert (result.json["n_folds"], result.json["skill"]) == (10, "no better")
    assert "identical scans" in result.err


def test_a_group_column_makes_the_folds(run, meat):
    meat.assign(day=np.arange(24) // 4).to_csv("meat.csv", index=False)
    assert "each of 6 groups in turn" in run(RIDGE, "--groups", "Day").out


def test_a_zero_for_a_missing_assay_is_named_and_not_fitted(run, meat):
    meat[["id"]].assign(water=meat["water"].mask(meat.index < 2, 0)).to_csv("assays.csv", index=False)
    command = "fit meat.csv --labels assays.csv -t water --method ridge --json"
    unaided, declared = run(command), run(command, "--missing", "0")
    assert "'meat-001', 'meat-002'" in unaided.err
    assert "--missing 0" in unaided.err
    assert "warning" not in declared.err
    assert (unaided.json["n_samples"], unaided.json["rmse"]) == (22, declared.json["rmse"])
    assert run(command, "--keep-labels").json["n_samples"] == 24


def test_a_slipped_decimal_point_is_named(run, meat):
    meat.loc[4, "fat"] *= 10
    meat.to_csv("meat.csv", index=False)
    assert "Check sample meat-005: it is labelled 255," in run(RIDGE).out


def test_empty_scans_and_incomplete_features_are_left_out_and_reported(run, meat):
    holed = meat.copy()
    holed.loc[3, SPECTRUM], holed.loc[5, SPECTRUM], holed.loc[7, "900"], holed.loc[8, "902"] = np.nan, 0, np.nan, np.inf
    holed.to_csv("holed.csv", index=False)
    meat.drop(index=[3, 5], columns=["900", "902"]).to_csv("clean.csv", index=False)
    told = run("fit holed.csv -t fat --method ridge -o holed").err
    assert "'meat-004', 'meat-006'" in told
    assert "'900', '902'" in told
    run("fit clean.csv -t fat --method ridge -o clean")
    pd.testing.assert_frame_equal(
        run("predict holed clean.csv").csv, run("predict clean meat.csv").csv.drop([3, 5]).reset_index(drop=True)
    )


def test_each_target_is_fitted_to_its_own_labelled_rows(run, meat):
    meat.loc[:5, "water"] = np.nan
    meat.to_csv("meat.csv", index=False)
    result = run("fit meat.csv -t fat,water --method ridge -o both --json").json
    assert [(each["target"], each["n_samples"]) for each in result["targets"]] == [("fat", 24), ("water", 18)]
    run(RIDGE, "-o", "fat")
    both = run("predict both meat.csv").csv
    assert list(both)[:5] == ["id", "fat_prediction", "fat_lower", "fat_upper", "water_prediction"]
    np.testing.assert_array_equal(both["fat_upper"], run("predict fat meat.csv").csv["upper"])


@pytest.mark.parametrize("method", ["fewshot", "pls", "pcr", "corrected-pcr", "ridge", "ols", "sparse-pcr"])
def test_a_constant_target_is_predicted_as_it_is(run, meat, method):
    meat[:6].assign(fat=7.5).to_csv("flat.csv", index=False)
    assert run("fit flat.csv -t fat -o m --json --method", method).json["skill"] == "no better"
    np.testing.assert_allclose(run("predict m meat.csv").csv["prediction"], 7.5)


@pytest.mark.parametrize("n", [2, 3, 4])
def test_the_default_model_fits_from_two_samples(run, meat, n):
    meat[:n].to_csv("few.csv", index=False)
    run("fit few.csv -t fat -o m")
    assert np.isfinite(run("predict m meat.csv").csv["prediction"]).all()


@pytest.mark.parametrize(
    ("name", "n_codes", "options", "task"),
    [
        ("lean", 2, "", "classification"),
        ("lean", 2, "--numbers", "regression"),
        ("breed", 3, "", "classification"),
        ("tumour_type", 4, "", "classification"),
        ("egg_count", 3, "", "regression"),
        ("firmness", 5, "", "regression"),
        ("firmness", 5, "--classes", "classification"),
    ],
)
def test_numeric_codes_are_classes_or_amounts_and_the_user_is_told(run, meat, name, n_codes, options, task):
    meat.iloc[:10, :12].assign(**{name: np.arange(10) % n_codes}).to_csv("coded.csv", index=False)
    result = run(f"fit coded.csv -t {name} --json {options}")
    assert result.json["task"] == task
    assert (f"took the {n_codes} values" in result.err) == (not options)


@pytest.mark.parametrize(
    ("typed", "classes"),
    [
        (["Lean", "lean", "Lean", "fat", "FAT", "fat", "?"], ["Lean", "fat"]),
        (["AA", "Aa", "aa"] * 2, ["AA", "Aa", "aa"]),
    ],
)
def test_classes_are_one_where_only_their_typing_differs(run, meat, typed, classes):
    meat[: len(typed)].assign(kind=typed).to_csv("typed.csv", index=False)
    assert run("fit typed.csv -t kind --json").json["classes"] == classes


@pytest.mark.parametrize("ids", ["{sample}_{scan}", "tube {sample} rep{scan}", "scan{row}"])
def test_replicates_with_ids_of_their_own_are_held_out_together(run, rng, ids):
    X = np.repeat(rng.normal(size=(10, 60)), 2, axis=0) + 0.01 * rng.normal(size=(20, 60))
    frame = pd.DataFrame(X, columns=range(1100, 1160)).assign(y=np.repeat(rng.normal(size=10), 2))
    frame.index = [ids.format(sample=row // 2, scan=row % 2 + 1, row=row) for row in range(20)]
    frame.sample(frac=1, random_state=0).to_csv("pairs.csv", index_label="id")
    result = run("fit pairs.csv -t y --method ridge --json")
    assert result.json["n_folds"] == 10 and result.json["skill"] != "better"
    assert "held out together where" in result.err
    assert run("fit pairs.csv -t y --method ridge --json --groups id").json["n_folds"] == 20


def test_the_target_under_another_name_is_no_feature_unless_it_is_asked_for(run, rng):
    frame = pd.DataFrame(rng.random((8, 3)), columns=["length", "fatigue", "Fat (%)"])
    frame.assign(log_fat=np.log(frame["Fat (%)"]), **{"FAT [g]": 2 * frame["Fat (%)"]}).to_csv("a.csv", index=False)
    result = run("fit a.csv --method ridge --json -t", "fat (%)")
    assert result.json["n_features"] == 2
    assert "named after the target: 'log_fat', 'FAT [g]'" in result.err
    assert run("fit a.csv --method ridge --json --features length:log_fat -t", "fat (%)").json["n_features"] == 3


def test_a_feature_lost_to_the_spelling_of_its_numbers_is_named(run, rng):
    frame = pd.DataFrame(rng.random((6, 2)), columns=["length", "y"]).assign(site=list("ababab"))
    frame.assign(lead=["<0.1", "<0.1", "<0.1", "<0.1", "0.25", "0.4"]).to_csv("a.csv", index=False)
    assert "left out 'lead', with cells that are no clear numbers" in run("fit a.csv -t y --method ridge").err


def test_several_columns_are_excluded_at_once(run, rng):
    pd.DataFrame(rng.normal(size=(8, 5)), columns=["ash", "oil", "length", "width", "y"]).to_csv("a.csv", index=False)
    assert run("fit a.csv -t y --method ridge --exclude Ash,oil --json").json["n_features"] == 2


def test_classes_of_one_sample_are_learnt_and_said_to_be_unchecked(run, meat):
    meat[:3].assign(kind=["a", "b", "c"]).to_csv("three.csv", index=False)
    assert "could not be checked" in run("fit three.csv -t kind -o m").out
    assert list(run("predict m three.csv").csv["prediction"]) == ["a", "b", "c"]


def test_a_folder_of_images_is_classified_by_its_subfolders(run, rng):
    for folder in ("train/sky", "train/room", "new"):
        Path(folder).mkdir(parents=True)
    colours = {"sky": (90, 150, 230), "room": (160, 110, 60)}
    files = {f"train/{name}/{i}.png": colour for name, colour in colours.items() for i in range(4)}
    for file, colour in (files | {"new/a.png": colours["room"], "new/b.png": colours["sky"]}).items():
        Image.fromarray(np.clip(rng.normal(colour, 25, (16, 16, 3)), 0, 255).astype(np.uint8)).save(file)
    assert "It misclassifies 0%" in run("fit train -o m").out
    assert fewfit.load("m").featurizer == "histogram"
    predicted = run("predict m new").csv
    assert list(predicted) == ["id", "prediction", "probability", "outlier", "caution"]
    assert list(predicted["prediction"]) == ["room", "sky"]
    clusters = run("cluster train -k 2").csv
    assert clusters.groupby("cluster")["id"].agg(lambda ids: {name.split("/")[0] for name in ids}).tolist() == [
        {"room"},
        {"sky"},
    ]


def test_ols_reproduces_the_textbook_analysis_of_the_prostate_data(run, shared):
    data = shared / "data/prostate_esl.tsv"
    printed = run("fit -t lpsa --method ols --where train=T -o m", data).out
    lcavol = next(line for line in printed.splitlines() if line.startswith("lcavol")).split()
    assert [float(cell) for cell in lcavol[1:4]] == pytest.approx([0.5765, 0.1074, 5.37], abs=0.005)
    truth = pd.read_csv(data, sep="\t").query("train == 'F'")["lpsa"].to_numpy()
    predicted = run("predict m --where train=F", data).csv["prediction"]
    assert np.mean((predicted - truth) ** 2) == pytest.approx(0.521, abs=0.0005)


def test_a_labs_own_files_go_to_a_report(run, shared):
    folder = shared / "data/files"
    result = run("fit -t dm --report r.html --json", folder / "datspir_X.csv", "--labels", folder / "datspir_Y.csv")
    assert run("fit -t dm --json", folder / "datspir.xlsx").json["rmse"] == pytest.approx(result.json["rmse"], rel=0.01)
    assert str(folder) not in Path("r.html").read_text(encoding="utf-8")
    assert (result.json["n_samples"], result.json["n_features"]) == (10, 700)
    assert "--missing 0" in result.err
    assert "FOSS-008" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "name the column to predict with --target, such as 'water', 'fat'"),
        ("-t fta", "did you mean 'fat'?"),
        ("-t fat --exclude watr", "did you mean 'water'?"),
        ("-t id", "holds the samples' ids"),
        ("-t fat --method lasso", "choose from fewshot, pls"),
        ("-t fat --method pls --components 40", "23"),
        ("-t fat --method probit", "holds amounts"),
        ("-t fat --method pls --where fat=22.5 --where fat=40.1", "at least 3 samples"),
        ("-t fat --components 2", "--components does not apply"),
        ("-t fat --preprocess snv", "weighs its own treatments"),
        ("-t fat --method pls --preprocess fft", "choose from snv"),
        ("-t fat --where fat", "COLUMN=VALUE"),
        ("-t fat --where fat=22.5", "only one sample"),
        ("-t fat --where fat=1", "no row has fat=1"),
        ("-t fat -o meat.csv", "would overwrite the input"),
        ("-t fat --report ./meat.csv", "would overwrite the input"),
        ("-t fat -o same --report same", "two outputs"),
        ("-t fat -o nowhere/m", "there is no folder"),
        ("-t fat --labels absent.csv", "absent.csv: No such file"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(run, meat, options, message):
    run(f"fit meat.csv {options}", fails=message)
    assert [path.name for path in Path().iterdir()] == ["meat.csv"]
    np.testing.assert_allclose(fewfit.read_table("meat.csv").X, tecator().X[:24])


def test_a_label_of_n_d_is_never_dropped_in_silence(run, meat):
    meat.assign(fat=meat["fat"].astype(object).mask(meat["fat"] < 1, "n.d.")).to_csv("meat.csv", index=False)
    unsettled, missing, low = (run(f"{RIDGE} --json {flag}") for flag in ("", "--missing n.d.", "--not-detected n.d."))
    assert [result.json["n_samples"] for result in (unsettled, missing, low)] == [23, 23, 24]
    assert "--not-detected n.d." in unsettled.err and "warning" not in missing.err and "took 'n.d.' for" in low.err
    assert "of which 23 had" in run("select meat.csv -n 1 -t fat").err
    run("select meat.csv -n 1 -t fat --not-detected n.d.", fails="from 0 unlabelled")
