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


@pytest.fixture
def meat(run):
    """The first 24 meat samples, also written to meat.csv."""
    table = tecator().take(slice(24))
    frame = pd.concat([table.columns, pd.DataFrame(table.X, columns=table.features)], axis=1)
    frame.insert(0, "id", table.ids)
    frame.to_csv("meat.csv", index=False)
    return frame


@pytest.fixture(scope="session")
def saved_files():
    return {}


@pytest.fixture
def model(run, meat, saved_files):
    """The default model of the fat in meat.csv, which is fitted only once. It is also in old.fewfit."""
    path = Path("old.fewfit")
    if path not in saved_files:
        run("fit meat.csv -t fat -o", path)
        saved_files[path] = path.read_bytes()
    path.write_bytes(saved_files[path])
    return fewfit.load(path)
