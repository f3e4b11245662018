"""Applying a saved model to a table."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fewfit.arrays import Array
from fewfit.estimators.calibration import Calibration, TargetModel
from fewfit.io.description import is_spectral
from fewfit.io.matching import matched
from fewfit.io.model_file import load
from fewfit.io.table import Table, numbered, text_array


def load_calibration(path: str | os.PathLike[str]) -> Calibration:
    """The calibration in a model file. A bare estimator will do, if it has intervals and outlier flags of its own."""
    model = load(path)
    if isinstance(model, Calibration):
        return model
    if not hasattr(model, "screen_"):
        raise ValueError(
            f"{path}: this {type(model).__name__} cannot give intervals and outlier flags; "
            "apply it in Python with fewfit.load, or make the model with `fewfit fit`"
        )
    labels = model.feature_labels_
    features = numbered(model.n_features_in_, prefix="#") if labels is None else text_array(labels)
    return Calibration({"y": TargetModel("y", model, model.screen_)}, features, np.arange(len(features)))


def prediction_table(calibration: Calibration, table: Table, coverage: float = 0.9) -> pd.DataFrame:
    """A row for each scan of `on_features_of`'s table: id, prediction, lower and upper (or probability), and outlier.

    With several targets, each one's name goes before its columns. A scan that is empty or has missing values gets no
    prediction, and is an outlier.
    """
    whole, has_signal = np.isfinite(table.X).all(axis=1), table.X.any(axis=1)
    if not has_signal.all() and is_spectral(table):
        whole &= has_signal
    rows = np.flatnonzero(whole)
    # A stand-in row keeps the columns the same where no scan is whole.
    X = table.X if whole.all() else table.X[rows] if whole.any() else np.zeros((1, table.X.shape[1]))
    columns: dict[str, Any] = {}
    for name, model in calibration.models.items():
        prefix = f"{name}_" if len(calibration.models) > 1 else ""
        columns |= {prefix + heading: values for heading, values in _results(model, X, coverage).items()}
    frame = pd.DataFrame(columns).iloc[: len(rows)].set_axis(rows).reindex(range(len(whole)))
    frame.insert(0, "id", table.ids if table.id_column else table.ids.astype(int))
    outlier = ~whole
    outlier[rows] = calibration.flag_outliers(X)[: len(rows)]
    return frame.assign(outlier=outlier)


def on_features_of(calibration: Calibration, table: Table) -> Table:
    """The table with the used features alone. Where columns have no labels, the unused ones keep their places."""
    same = np.array_equal(table.features, calibration.features)
    by_position = any(str(label).startswith("#") for label in (calibration.features[0], *table.features[:1]))
    if same or (by_position and len(calibration.features) == len(table.features)):
        table = table if same else matched(table, calibration.features)
        if len(calibration.used) == len(calibration.features):
            return table
        return replace(table, X=table.X[:, calibration.used], features=table.features[calibration.used])
    return matched(table, calibration.features[calibration.used])


def _results(model: TargetModel, X: Array, coverage: float) -> dict[str, Array]:
    predictions = model.model.predict(X)
    if predictions.ndim > 1:
        raise ValueError("this estimator has several targets; apply it in Python, or make the model with `fewfit fit`")
    if model.has_classes:
        return {"prediction": predictions, "probability": model.model.predict_proba(X).max(axis=1)}
    lower, upper = model.predict_interval(X, coverage).T
    return {"prediction": predictions, "lower": lower, "upper": upper}
