"""Start-up is most of a short command, so each must import only what it uses."""

import re
import subprocess
import sys

import pytest

FITTING = "sklearn|matplotlib|fewfit.estimators"


def run_afresh(command, unwanted):
    """What the command prints in a new interpreter, where it must import none of the `unwanted` packages."""
    arguments = [sys.executable, "-X", "importtime", "-m", "fewfit", *command.split()]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = re.findall(r"^import time:.*\| +([\w.]+)$", done.stderr, re.MULTILINE)
    assert "fewfit.cli.parsing" in imported
    assert [name for name in imported if re.match(rf"({unwanted})\b", name)] == []
    return done.stdout


def test_help_needs_no_numerical_library():
    assert "--target" in run_afresh("fit --help", "numpy|pandas|rich")


@pytest.mark.parametrize("command", ["inspect", "select", "cluster"])
def test_commands_without_a_model_need_only_pandas(run, meat, command):
    unwanted = f"{FITTING}|PIL|scipy" + "|python_calamine" * (command == "inspect")
    assert run_afresh(f"{command} meat.csv", unwanted) == run(f"{command} meat.csv").out


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("predict old.fewfit new.csv --average --distances --limits 1:2", f"{FITTING}|scipy|fewfit.methods"),
        ("validate old.fewfit new.csv", f"{FITTING}|scipy.stats"),
    ],
    ids=["predict", "validate"],
)
def test_a_model_is_used_without_the_fitting_code(run, meat, model, command, unwanted):
    meat.assign(id="new " + meat["id"], **(1.01 * meat.iloc[:, 4:])).to_csv("new.csv", index=False)
    assert run_afresh(command, unwanted) == run(command).out
