import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone

import fewfit
from fewfit.modelfile.archive import FORMAT_VERSION
from fewfit.modelfile.schema import RECORDS, to_records
from fewfit.modelfile.tree import Record
from fewfit.predictor import steps
from fewfit.predictor.treatments import Treatment

FOLDER = Path(__file__).with_name("saved_models")
MAKE = runpy.run_path(FOLDER / "make.py")
FIXTURES = sorted(FOLDER.glob("*/*.fewfit"))


@pytest.fixture(scope="module")
def loaded():
    return {path: fewfit.load(path) for path in FIXTURES}


def differences(model, path):
    """The names of the recorded answers that the model no longer gives."""
    recorded = json.loads(path.with_suffix(".json").read_text())
    found = MAKE["answers"](model, np.array(recorded["X"]))
    return [name for name, expected in recorded["answers"].items() if not agrees(name, found.get(name), expected)]


def agrees(name, found, expected):
    found, expected = np.array(found), np.array(expected)
    if expected.dtype.kind != "f" or found.shape != expected.shape:
        return found.tolist() == expected.tolist()
    if name.endswith(("slopes", "effects")):
        # Format 1's release took differences over a step of 1e-7, so the rest of the recorded digits are rounding.
        return np.abs(found - expected).max() <= 1e-6 * np.abs(expected).max()
    return np.allclose(found, expected, rtol=1e-9, atol=1e-12 * np.abs(expected).max(initial=0))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_model_saved_by_an_earlier_release_gives_the_same_answers_and_does_when_saved_again(path, tmp_path):
    model = fewfit.load(path)
    assert differences(model, path) == []
    fewfit.save(model, tmp_path / "again")
    assert differences(fewfit.load(tmp_path / "again"), path) == []
    if isinstance(model, BaseEstimator):
        assert repr(clone(model)) == repr(model)


def test_every_kind_of_model_has_a_fixture_and_answers_exactly_as_before_it_was_saved(tmp_path):
    for name, model, X in MAKE["models"]():
        assert (FOLDER / f"format-{FORMAT_VERSION}/{name}.fewfit").is_file()
        fewfit.save(model, tmp_path / name)
        assert MAKE["answers"](fewfit.load(tmp_path / name), X) == MAKE["answers"](model, X) != {}


@pytest.mark.parametrize(
    "step",
    [cls for cls, _ in RECORDS.values() if cls.__module__ == steps.__name__] + [Treatment],
)
def test_a_change_to_any_steps_arithmetic_fails_a_fixture(step, monkeypatch, loaded):
    sound = step.__call__
    monkeypatch.setattr(step, "__call__", lambda self, values: sound(self, values) * (1 + 1e-6))
    assert any(differences(model, path) for path, model in loaded.items())


def test_a_model_opens_after_its_constructor_gains_a_parameter(monkeypatch):
    class PLS(fewfit.PLS):
        def __init__(self, n_components="auto", fit_intercept=True, scale=False, novel=3):
            super().__init__(n_components, fit_intercept, scale)
            self.novel = novel

    monkeypatch.setattr(fewfit, "PLS", PLS, raising=False)
    for path in FOLDER.glob("*/PLS-two-targets.fewfit"):
        model = fewfit.load(path)
        assert repr(model) == "PLS(n_components=2, scale=True)"
        assert clone(model).novel == 3


def test_a_calibration_predicts_without_any_fitting_code():
    script = f"""
import sys, numpy, pandas, fewfit
for path in {[str(path) for path in FOLDER.glob("*/Calibration*.fewfit")]}:
    model = fewfit.load(path)
    names = [*model.features, *(each.name for each in model.covariates)]
    model.predict(X := pandas.DataFrame(numpy.ones((1, len(names))), columns=names)), model.cautions(X)
print(*[name for name in sys.modules if name.startswith(("sklearn", "fewfit.methods", "fewfit.estimators"))])
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split() == []


def test_the_fixtures_hold_every_kind_of_record(loaded):
    kinds = {record.kind for model in loaded.values() for record in records_in(to_records(model))}
    assert kinds == {*RECORDS, "estimator", "pipeline"}


def records_in(data):
    if isinstance(data, Record):
        yield data
        data = data.fields
    for item in data.values() if isinstance(data, dict) else data if isinstance(data, list | tuple) else ():
        yield from records_in(item)
