import io
import json
import sys
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

import fewfit
from fewfit.cli import main
from fewfit.io.bundled import tecator


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def csv(self):
        return pd.read_csv(io.StringIO(self.out), dtype={"id": str})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder. It must succeed or, with `fails`, end in one message that says so."""
    monkeypatch.chdir(tmp_path)

    def run(command, *more, fails=None):
        monkeypatch.setattr(sys, "argv", ["fewfit", *command.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stop:
            main()
        result = Result(stop.value.code, *capsys.readouterr())
        assert result.status == (0 if fails is None else 1), result.err
        if fails is not None:
            assert result.err.count("error: ") == 1
            assert fails in result.err.splitlines()[-1]
        return result

    return run


@pytest.fixture(scope="session")
def first_meat():
    table = tecator().take(slice(24))
    frame = pd.concat([table.columns, pd.DataFrame(table.X, columns=table.features)], axis=1)
    frame.insert(0, "id", table.ids)
    return frame, frame.to_csv(index=False).encode()


@pytest.fixture
def meat(run, first_meat):
    """The first 24 meat samples, also written to meat.csv."""
    Path("meat.csv").write_bytes(first_meat[1])
    return first_meat[0].copy()


@pytest.fixture(scope="session")
def model_files():
    return {}


@pytest.fixture
def fitted(run, meat, model_files):
    """Saves a model of the fat in meat.csv under a name. Each method is fitted only once."""

    def fitted(method, name):
        if method not in model_files:
            run("fit meat.csv -t fat --method", method, "-o", name)
            model_files[method] = Path(name).read_bytes()
        Path(name).write_bytes(model_files[method])
        return fewfit.load(name)

    return fitted


@pytest.fixture
def model(fitted):
    return fitted("fewshot", "old.fewfit")


@pytest.fixture
def expected(run, fitted):
    """The predictions for meat.csv of the ridge model in the file "m"."""
    fitted("ridge", "m")
    return run("predict m meat.csv").csv
