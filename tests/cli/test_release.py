"""`predict` as a lab uses it to release product."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewfit
from fewfit.workflow.specification import Limits, decisions

SPECTRUM = [str(wavelength) for wavelength in range(850, 1050, 2)]
FORMAT_1 = Path(__file__).parents[1] / "modelfile/saved_models/format-1"


@pytest.mark.parametrize(
    ("interval", "cautioned", "decision"),
    [
        ((180, 200), False, "pass"),
        ((175, 215), False, "pass"),
        ((180, 200), True, "retest"),
        ((170, 175), False, "retest"),
        ((170, 220), False, "retest"),
        ((160, 174), False, "fail"),
        ((216, 230), True, "fail"),
        ((np.nan, np.nan), True, "retest"),
    ],
)
def test_the_rule_of_decision(interval, cautioned, decision):
    assert decisions(np.array([interval]), Limits(175, 215), np.array([cautioned])) == [decision]


def test_limits_may_have_one_side_or_a_decimal_comma(run, expected):
    for typed, low, high in [("8,5:30", 8.5, 30), (":20", -np.inf, 20), ("FAT=20:", 20, np.inf)]:
        result = run("predict m meat.csv -o out.csv --limits", typed)
        table = pd.read_csv("out.csv")
        assert list(table) == [*expected, "decision"]
        within = (table["lower"] >= low) & (table["upper"] <= high) & table["caution"].isna()
        outside = (table["upper"] < low) | (table["lower"] > high)
        assert list(table["decision"]) == list(np.where(within, "pass", np.where(outside, "fail", "retest")))
        assert f"{within.sum()} pass, {outside.sum()} fail" in result.err
    for typed, message in [
        ("30:10", "LOW below HIGH"),
        (":", "LOW below HIGH"),
        ("nan:3", "LOW below HIGH"),
        ("10-30", "takes LOW:HIGH"),
        ("1,000:2,000", "thousands"),
        ("fatt=1:2", "did you mean 'fat'"),
    ]:
        run("predict m meat.csv --limits", typed, fails=message)


def test_each_of_several_targets_is_decided_and_all_must_pass(run, meat):
    run("fit meat.csv -t fat,water --method ridge -o m")
    run("predict m meat.csv --limits 5:30", fails="name one, as in fat=5:30")
    table = run("predict m meat.csv --limits fat=:35,water=:70").csv
    pd.testing.assert_frame_equal(table, run("predict m meat.csv --limits fat=:35 --limits water=:70").csv)
    each = table[["fat_decision", "water_decision"]]
    assert set(table["decision"]) == {"pass", "fail", "retest"}
    assert ((table["decision"] == "pass") == (each == "pass").all(axis=1)).all()
    assert ((table["decision"] == "fail") == (each == "fail").any(axis=1)).all()


def test_limits_need_an_interval(run, meat):
    fewfit.save(fewfit.PLS(3).fit(meat[SPECTRUM], meat["fat"]), "m")
    run("predict m meat.csv --limits 1:2", fails="no intervals")
    run("predict m meat.csv --probabilities", fails="only classes")


@pytest.mark.parametrize("marks", [("", "", ""), ("_1", "_2", "_3")])
def test_replicates_become_one_row(run, meat, expected, marks):
    scans = pd.concat([meat.assign(id=meat["id"] + mark) for mark in marks], ignore_index=True)
    scans[SPECTRUM] += np.repeat([-1e-3, 0, 1e-3], 24)[:, None]
    scans.loc[48, SPECTRUM] = np.nan
    scans.to_csv("scans.csv", index=False)
    each = run("predict m scans.csv").csv.groupby(np.arange(72) % 24)
    table = run("predict m scans.csv --average").csv
    assert list(table["id"]) == list(meat["id"])
    assert list(table["n_scans"]) == [2] + [3] * 23
    for column in ("prediction", "lower", "upper"):
        np.testing.assert_allclose(table[column], each[column].mean())
    np.testing.assert_allclose(table["scan_sd"], each["prediction"].std(), rtol=1e-4)
    assert not table["outlier"].any()


def test_scans_that_disagree_cannot_pass(run, meat, expected):
    order = expected["prediction"].argsort().to_numpy()
    meat.iloc[order[[6, -5]]].assign(id="mixed up").to_csv("scans.csv", index=False)
    (row,) = run("predict m scans.csv --average --id id --limits 0:100").csv.itertuples()
    assert (row.caution, row.decision) == ("its scans disagree", "retest")
    assert "no replicates" in run("predict m meat.csv --average").err


def test_distances_explain_the_flags_and_every_class_has_a_probability(run, meat, rng):
    meat.assign(kind=pd.qcut(meat["fat"], 3, ["a", "b", "c"]))[:12].to_csv("kinds.csv", index=False)
    run("fit kinds.csv -t kind -o m")
    meat.loc[23, SPECTRUM] = rng.uniform(2, 4, 100)
    meat.to_csv("new.csv", index=False)
    for _ in range(2):  # A command may write over its own columns.
        run("predict m new.csv --distances --probabilities -o out.csv")
    table = pd.read_csv("out.csv")
    assert table["outlier"][23]
    assert ((table["scan_distance"] > 1) == table["outlier"]).all()
    np.testing.assert_allclose(table.filter(like="probability_"), fewfit.load("m").predict_proba(meat))
    run("predict m new.csv --limits 1:2", fails="is a class")


def test_a_model_of_format_1_gives_its_two_distances_and_a_caution(run, rng):
    model = fewfit.load(FORMAT_1 / "Calibration-default.fewfit")
    frame = pd.DataFrame(rng.normal(0, 1e3, (2, len(model.features))), columns=model.features)
    frame.to_csv("new.csv", index=False)
    table = run("predict", FORMAT_1 / "Calibration-default.fewfit", "new.csv", "--distances").csv
    assert list(table["caution"]) == ["unlike the training samples"] * 2
    assert (table["scan_distance"] == table[["scan_distance_t2", "scan_distance_q"]].max(axis=1)).all()


@pytest.mark.parametrize("n_rows", [1, 24])
@pytest.mark.parametrize("name", ["old.fewfit", "m"], ids=["default", "ridge"])
def test_a_code_in_a_new_scan_is_a_gap(run, meat, model, expected, name, n_rows):
    tables = []
    for value in (np.nan, -999, 9999):
        meat.loc[0, "930"] = value
        meat[:n_rows].to_csv("new.csv", index=False)
        tables.append(result := run("predict", name, "new.csv"))
    assert tables[0].out == tables[1].out == tables[2].out
    assert "took 9999 for a missing value" in result.err


def test_among_counts_a_negative_code_is_a_gap_and_a_likely_count_is_not(run, rng):
    frame = pd.DataFrame(rng.lognormal(7, 1, (12, 40)).round()).add_prefix("gene")
    frame.assign(y=np.log(frame["gene3"])).to_csv("old.csv", index=False)
    run("fit old.csv -t y -o m")
    frame[:1].assign(gene3=-99, gene4=999).to_csv("new.csv", index=False)
    messages = run("predict m new.csv").err
    assert "took -99 for" in messages and "took 999" not in messages
