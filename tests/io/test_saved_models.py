import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import fewfit
from fewfit.io.model_file import FORMAT_VERSION

FOLDER = Path(__file__).with_name("saved_models")
MAKE = runpy.run_path(FOLDER / "make.py")


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/*.fewfit")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_model_saved_by_an_earlier_release_gives_the_same_answers(path):
    model = fewfit.load(path)
    for method, expected in json.loads(path.with_suffix(".json").read_text()).items():
        answer = getattr(model, method)(MAKE["NEW"])
        assert (
            answer == pytest.approx(np.array(expected), rel=1e-7)
            if answer.dtype.kind == "f"
            else answer.tolist() == expected
        )


def test_every_estimator_has_a_fixture_and_answers_exactly_as_before_it_was_saved(tmp_path):
    for name, model in MAKE["models"]():
        assert (FOLDER / f"format-{FORMAT_VERSION}/{name}.fewfit").is_file()
        fewfit.save(model, tmp_path / name)
        assert MAKE["answers"](fewfit.load(tmp_path / name)) == MAKE["answers"](model) != {}
