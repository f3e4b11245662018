"""Saves one small model of each kind, with its answers, so that later releases can prove that they still load.

Run `python tests/io/saved_models/make.py`. It writes a folder for the current format version. Once a release has
shipped, leave its folder as it is.
"""

import json
from pathlib import Path

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline

import fewfit
from fewfit.io.bundled import tecator
from fewfit.io.model_file import FORMAT_VERSION
from fewfit.validation.samples import Samples
from fewfit.validation.verdict import calibrate

MEAT = tecator().take(slice(11))
X, NEW = MEAT.X[:8, ::4], MEAT.X[8:, ::4]
METHODS = ["predict", "predict_interval", "predict_proba", "flag_outliers", "distances", "transform"]


def models():
    fat = MEAT["fat"][:8]
    for name in fewfit.__all__:
        if hasattr(kind := getattr(fewfit, name), "fit"):
            model = kind(2) if name == "CorrectedPCA" else kind()
            yield name, model.fit(X, np.where(fat > 20, "fatty", "lean") if is_classifier(model) else fat)
    fitted = calibrate(make_pipeline(fewfit.SNV(), fewfit.PLS(2)), Samples(X, fat, MEAT.ids[:8], target="fat")).fitted
    yield "Calibration", fewfit.Calibration({"fat": fitted}, MEAT.features[::4], np.arange(X.shape[1]))


def answers(model):
    """What each of the model's methods gives for new rows. One that does not apply to it gives nothing."""
    found = {}
    for method in METHODS:
        if hasattr(model, method):
            try:
                found[method] = getattr(model, method)(NEW).tolist()
            except ValueError:
                continue
    return found


if __name__ == "__main__":
    folder = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
    folder.mkdir(exist_ok=True)
    for name, model in models():
        fewfit.save(model, folder / f"{name}.fewfit")
        (folder / f"{name}.json").write_text(json.dumps(answers(model)) + "\n")
