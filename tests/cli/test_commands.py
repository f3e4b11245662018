import io
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewfit
from fewfit.cli import console
from fewfit.io.bundled import tecator

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = [
    "demo",
    "inspect",
    "select",
    "fit",
    "validate",
    "predict",
    "update",
    "export",
    "compare",
    "cluster",
    "simulate",
]


def test_help_lists_the_commands_in_the_order_of_their_use(run):
    assert re.findall(r"^  (\w+)", run("--help").out.partition("Commands:")[2], re.MULTILINE) == COMMANDS
    assert run("--version").out == f"fewfit {fewfit.__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_examples_and_the_manual_has_every_option(run, command):
    text = run(command, "--help").out
    assert f"Examples:\n    fewfit {command}" in text
    manual = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("commands.md", "file-formats.md"))
    assert set(re.findall(r"--[a-z][\w-]+", text)) <= set(re.findall(r"--[a-z][\w-]+", manual))


def test_the_demo_beats_the_mean_and_never_overwrites(run):
    printed = run("demo --files meat").out
    default, _, mean = (float(line.split()[-1]) for line in printed.split("(RMSE) are:\n")[1].splitlines()[:3])
    assert default < mean / 2
    np.testing.assert_allclose(fewfit.read_table("meat/spectra.csv").X, tecator().X)
    assert "permission note" in Path("meat/tecator.txt").read_text()
    Path("meat/assays.csv").write_text("mine")
    run("demo --files meat", fails="would overwrite")
    assert Path("meat/assays.csv").read_text() == "mine"


def test_the_worked_calibration_runs_and_prints_as_written(run, monkeypatch):
    runtime = pytest.importorskip("onnxruntime")
    page = (DOCS / "calibration.md").read_text(encoding="utf-8")
    for commands, shown in re.findall(r"```sh\n(.*?)```(?:\s+```text\n(.*?)```)?", page, re.DOTALL):
        printed = ""
        for program, rest in (line.split(maxsplit=1) for line in commands.splitlines()):
            if program == "cd":
                monkeypatch.chdir(rest)
            else:
                result = run(rest)
                printed += result.out + result.err
        assert [line for line in shown.splitlines() if line not in printed] == []
    for chosen, assayed in [("send.csv", "assays.csv"), ("send-second.csv", "second-assays.csv")]:
        assert list(pd.read_csv(chosen)["id"]) == list(pd.read_csv(assayed)["id"])
    assert "clearly better" in Path("fat.html").read_text(encoding="utf-8")
    second = fewfit.read_table("simulated-second.csv")
    exported = runtime.InferenceSession("fat-second.onnx").run(["prediction"], {"X": second.X})[0]
    np.testing.assert_allclose(exported, fewfit.load("line.fewfit").predict(second), atol=1e-6)


def test_inspect_says_how_the_file_was_read(run, meat):
    values = run("inspect meat.csv --json --features 900-950").json
    assert (values["n_samples"], values["n_features"], values["id_column"]) == (24, 26, "id")
    assert re.search(r"fat +24 +0\.9 to 46", run("inspect meat.csv").out)


def test_text_from_a_file_cannot_steer_the_terminal(run, meat):
    meat.rename(columns={"water": "\x1b[2J[red]water"}).to_csv("meat.csv", index=False)
    result = run("inspect meat.csv")
    assert "\x1b" not in result.out
    assert "[2J[red]water" in result.out


def test_select_gives_the_librarys_choice(run, meat):
    table = tecator().take(slice(24))
    assert list(run("select meat.csv -n 4").csv["id"]) == list(table.ids[fewfit.select_samples(table.X, 4)])
    expected = list(table.ids[fewfit.select_samples(table.X, 3, labelled=[0, 1])])
    meat[["id", "fat"]][:2].to_csv("done.csv", index=False)
    assert list(run("select meat.csv -n 3 --labels done.csv -t fat").csv["id"]) == expected
    assert list(run("select meat.csv -n 3 --labelled meat-001,meat-002").csv["id"]) == expected
    run("select meat.csv -n 3 --labelled meat-999", fails="no sample has the id 'meat-999'")
    assert run("select meat.csv -n 3").err == "Chose 3 of 24 samples.\n"
    run("select meat.csv -n 25", fails="from 24 unlabelled")


def test_select_spends_one_label_on_a_samples_replicates_and_none_on_an_empty_scan(run, meat):
    meat.iloc[0, 4:] = np.nan
    pd.concat([meat[:6], meat[:6]]).to_csv("twice.csv", index=False)
    assert sorted(run("select twice.csv -n 5").csv["id"]) == list(meat["id"][1:6])


def test_compare_ranks_every_method_by_the_error_that_fit_reports(run, meat):
    meat[:14].to_csv("few.csv", index=False)
    ranking = pd.DataFrame(run("compare few.csv -t fat --json").json["ranking"]).set_index("method")
    assert set(ranking.index) == {"fewshot", "pls", "pcr", "corrected-pcr", "ridge", "ols", "sparse-pcr", "baseline"}
    assert ranking["rmse"].is_monotonic_increasing
    assert ranking["rmse"]["pls"] == pytest.approx(run("fit few.csv -t fat --method pls --json").json["rmse"])
    assert ranking["within_noise_of_best"].iloc[0]
    assert not ranking["within_noise_of_best"]["baseline"]


def test_compare_says_when_nothing_beats_guessing(run, meat):
    meat[:12].assign(coin=list("httthhthhtth")).to_csv("coins.csv", index=False)
    printed = run("compare coins.csv -t coin").out
    assert "probit" in printed
    assert printed.endswith("No method is clearly better than guessing the commonest class.\n")


def test_cluster_finds_planted_groups(run, rng):
    np.save("X.npy", np.repeat(rng.normal(size=(2, 200)), [4, 7], axis=0) + 0.3 * rng.normal(size=(11, 200)))
    assert "Similarity within" in run("cluster X.npy -k 2 -o groups.csv --plot groups.png").out
    assert list(pd.read_csv("groups.csv")["cluster"]) == [2] * 4 + [1] * 7
    assert Path("groups.png").read_bytes().startswith(b"\x89PNG")
    run("cluster X.npy -k 11", fails="need more than 11 samples")


@pytest.mark.parametrize("terminal", [True, False])
def test_only_a_terminal_gets_a_bar_and_only_for_the_outer_loop(monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(console, "_BAR_DELAY_SECONDS", -1)
    pairs = [a + b for a in console.progress_bar("ab", "Outer") for b in console.progress_bar("cd", "Inner")]
    assert pairs == ["ac", "ad", "bc", "bd"]
    assert ("Outer" in screen.getvalue(), "Inner" in screen.getvalue()) == (terminal, False)


def test_the_rows_that_select_names_in_a_file_without_ids_take_their_labels(run, meat):
    np.save("X.npy", meat.iloc[:, 4:])
    chosen = run("select X.npy -n 6").csv
    rows = chosen["id"].astype(int) - 1
    chosen.assign(fat=meat["fat"][rows].to_numpy()).to_csv("assays.csv", index=False)
    assert "row numbers" in run("fit X.npy --labels assays.csv -t fat --method ols -o m").err
    np.testing.assert_allclose(run("predict m X.npy").csv["prediction"][rows], meat["fat"][rows])


def test_select_starts_from_a_target_that_is_still_blank(run, meat):
    meat.assign(fat=np.nan).to_csv("blank.csv", index=False)
    assert run("select blank.csv -t fat").out == run("select meat.csv").out


def test_refusals_of_degenerate_data_name_the_file_and_the_cause(run, meat):
    meat[:2].assign(kind=["a", "b"]).to_csv("two.csv", index=False)
    run("compare two.csv -t kind", fails="two.csv: methods cannot be compared on 'kind': cross-validation needs")
    meat.assign(**dict.fromkeys(meat.columns[4:], 1.0)).to_csv("flat.csv", index=False)
    run("select flat.csv", fails="flat.csv: ")
