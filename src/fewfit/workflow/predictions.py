"""Applying a saved model to a table."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Mask
from fewfit.io.matching import matched
from fewfit.io.table import Table, numbered, text_array
from fewfit.linalg.blocks import dense
from fewfit.modelfile.archive import load
from fewfit.predictor.calibration import Calibration, TargetModel
from fewfit.predictor.cautions import Caution, in_words
from fewfit.predictor.classes import likeliest
from fewfit.predictor.covariates import with_codes
from fewfit.spelling import spelling
from fewfit.workflow.description import is_spectral
from fewfit.workflow.new_covariates import with_covariates
from fewfit.workflow.scan_codes import without_codes_in_new_scans
from fewfit.workflow.specification import Limits, decisions


@dataclass(frozen=True, eq=False)
class Result:
    """What a model says of one target, for every row of a table. NaN marks what it cannot give.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,), or None for a number
    values : ndarray of shape (n_rows, 1), or (n_rows, n_classes) probabilities
    limits : ndarray of shape (n_rows, 2)
    distances : ndarray of shape (n_rows, 1), or T² and Q from a model of format 1. Above 1 is an outlier.
    caution_bits : ndarray of shape (n_rows,)
    """

    classes: Array | None
    values: Array
    limits: Array
    distances: Array
    caution_bits: Array

    @property
    def answered(self) -> Mask:
        return np.asarray(~np.isnan(self.values[:, 0]))

    @property
    def predictions(self) -> Array:
        if self.classes is None:
            return self.values[:, 0]
        return np.where(self.answered, likeliest(self.classes, self.values).astype(object), np.array(None))


def load_calibration(path: str | os.PathLike[str]) -> Calibration:
    """The calibration in a model file. An estimator or pipeline that was saved from Python is made into one."""
    model = load(path)
    try:
        return as_calibration(model)
    except ValueError as error:
        raise ValueError(f"{path}: {error}; use it in Python by fewfit.load") from None


def as_calibration(model: Any) -> Calibration:
    """A calibration as it is, or one of a fitted estimator or pipeline, whose target is called "y"."""
    if isinstance(model, Calibration):
        return model
    from fewfit.estimators.pipelines import compile_model, steps_of

    fitted = TargetModel(compile_model(model), model)
    first = steps_of(model)[0]
    labels = first.feature_labels_
    # A frame made from a bare array is labelled 0, 1, 2 and so on, which are positions.
    unlabelled = labels is None or np.array_equal(labels, range(len(labels)))
    features = numbered(first.n_features_in_, prefix="#") if unlabelled else text_array(labels)
    return Calibration({"y": fitted}, features, np.arange(len(features)))


def as_known(labels: Iterable[Any], classes: Sequence[Any]) -> list[Any]:
    """Each label as the one of a model's `classes` that it spells, or as it is if there is none.

    Classes that differ only in case or spacing are meant to, so then labels must match exactly.
    """
    known = {spelling(name): name for name in classes}
    return [known.get(spelling(label), label) if len(known) == len(classes) else label for label in labels]


def prepared(calibration: Calibration, table: Table) -> Table:
    """The table with the model's features, in which a code such as -999 is a gap."""
    table = with_covariates(table, calibration.covariates)
    table = matched(table, calibration.features, used=calibration.used, gaps=calibration.takes_gaps)
    return without_codes(calibration, table)


def without_codes(calibration: Calibration, table: Table) -> Table:
    table, warnings = without_codes_in_new_scans(table, calibration.usual_values)
    return table.noted(warnings=warnings)


def predict_table(
    calibration: Calibration, table: Table, coverage: float = 0.9, each_distance: bool = False
) -> dict[str, Result]:
    """Each target's results for a `prepared` table. A scan that is empty, or has gaps that cannot be filled, has none.

    `each_distance` keeps T² and Q apart, at the cost of another pass.
    """
    X = dense(table.X)
    usable = usable_scans(X, is_spectral(table), calibration.takes_gaps)
    X = with_codes(X, calibration.covariates, table)
    # A stand-in row keeps the columns the same where no scan is usable.
    X = X if usable.all() else X[usable] if usable.any() else np.zeros((1, X.shape[1]))

    def in_place(values: Array, blank: float = np.nan) -> Array:
        placed = np.full((len(usable), *values.shape[1:]), blank)
        placed[usable] = values[: usable.sum()]
        return placed

    results = {}
    for name, (predictor, column) in calibration.outputs.items():
        if column == 0:
            answers = predictor.answers(X, coverage)
            distances = predictor.distances(X) if each_distance else answers.distances[:, None]
        classes = predictor.classes
        results[name] = Result(
            None if classes is None else classes.names,
            in_place(answers.values[:, [column]] if classes is None else answers.values),
            in_place(answers.limits[:, column]),
            in_place(distances if predictor.is_complete else distances * np.nan),
            in_place(answers.caution_bits, Caution.INCOMPLETE.value),
        )
    return results


def prediction_table(
    results: Mapping[str, Result],
    ids: Array,
    limits: Mapping[str, Limits] | None = None,
    distances: bool = False,
    probabilities: bool = False,
    doubts: Array | None = None,
) -> pd.DataFrame:
    """The columns id, prediction, lower and upper (or probability), outlier and caution, and then those asked for.

    With several targets, each one's name goes before its columns. `doubts` are further cautions, in words.
    """
    bits = np.bitwise_or.reduce([result.caution_bits for result in results.values()])
    answered = np.all([result.answered for result in results.values()], axis=0)
    outlier = pd.array(~answered | (bits & (Caution.UNFAMILIAR | Caution.NO_CLASS).value > 0), dtype="boolean")
    outlier[answered & np.any([np.isnan(result.distances[:, 0]) for result in results.values()], axis=0)] = None
    cautions = in_words(bits)
    if doubts is not None:
        cautions = text_array("; ".join(filter(None, pair)) for pair in zip(cautions, doubts, strict=True))

    columns = {"id": ids}
    for name, result in results.items():
        columns |= {heading(part, name, results): values for part, values in _main_columns(result)}
    columns |= {"outlier": outlier, "caution": cautions}
    if limits:
        found = {name: decisions(results[name].limits, each, cautions != "") for name, each in limits.items()}
        columns["decision"] = _overall(list(found.values()))
        columns |= {heading("decision", name, results): each for name, each in found.items()}
    for name, result in results.items():
        further = _further_columns(result, distances, probabilities)
        columns |= {heading(part, name, results): values for part, values in further}
    return pd.DataFrame(columns)


def heading(part: str, target: str, results: Mapping[str, Result]) -> str:
    return f"{target}_{part}" if len(results) > 1 else part


def usable_scans(X: Array, are_spectra: bool, takes_gaps: bool) -> Mask:
    """The rows that a model can predict: not empty, and with no gaps unless it can fill them."""
    # A row's sum shows whether it can be broken, at a fraction of the cost of testing each value.
    with np.errstate(invalid="ignore", over="ignore"):
        sums = X.sum(axis=1)
    usable: Mask = np.isfinite(sums) & (sums != 0)
    doubtful = X[~usable]
    known = np.isfinite(doubtful)
    allowed = (
        ~np.isinf(doubtful).any(axis=1) & (2 * known.sum(axis=1) >= X.shape[1]) if takes_gaps else known.all(axis=1)
    )
    usable[~usable] = allowed & ((known & (doubtful != 0)).any(axis=1) | (not are_spectra))
    return usable


def _main_columns(result: Result) -> Iterator[tuple[str, Array]]:
    yield "prediction", result.predictions
    if result.classes is None:
        yield from zip(("lower", "upper"), result.limits.T, strict=True)
    else:
        yield "probability", result.values.max(axis=1)


def _further_columns(result: Result, distances: bool, probabilities: bool) -> Iterator[tuple[str, Array]]:
    if distances:
        yield "scan_distance", result.distances.max(axis=1)
        if result.distances.shape[1] == 2:
            yield from zip(("scan_distance_t2", "scan_distance_q"), result.distances.T, strict=True)
    if probabilities and result.classes is not None:
        yield from zip((f"probability_{name}" for name in result.classes), result.values.T, strict=True)


def _overall(found: Sequence[Array]) -> Array:
    """A sample fails if any target does, and passes if all do."""
    table = np.array(found)
    return np.select([(table == "fail").any(axis=0), (table == "pass").all(axis=0)], ["fail", "pass"], "retest")
