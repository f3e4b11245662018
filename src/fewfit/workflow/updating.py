"""Updating a calibration from a table, and testing the update on the new samples alone."""

import warnings
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fewfit.arrays import Array, Indices
from fewfit.io.table import Table, listed
from fewfit.linalg.subset import select
from fewfit.methods.averaging.filling import without_gaps
from fewfit.methods.averaging.views import MOST_KEPT_VALUES
from fewfit.methods.updating.merging import Merged
from fewfit.predictor.calibration import TargetModel
from fewfit.predictor.cautions import SetAsideWarning
from fewfit.validation.refitting import side_by_side
from fewfit.workflow.description import is_spectral
from fewfit.workflow.gaps import gaps
from fewfit.workflow.predictions import as_known
from fewfit.workflow.replicates import find_ties
from fewfit.workflow.samples import Samples
from fewfit.workflow.targets import Target

# An error is stated from this many new samples, and from this many it also says whether the model beats guessing.
FEWEST_TESTED, FEWEST_FOR_SKILL = 3, 10
# Each fold is a whole refit. Among many new samples, holding out a fifth adds only a few percent to the error.
MOST_FOLDS, _MANY_SAMPLES, _FOLDS_WHEN_MANY = 10, 50, 5


class Errors(NamedTuple):
    """On one target's new `samples`: root-mean-square errors, or error rates.

    `before` is the old model's. `after` holds each sample out of the update, and is None if they are too few.
    """

    samples: Samples
    before: float
    after: float | None
    guessing: float


class Update(NamedTuple):
    """One model's update. `n_standards` of its new samples had been measured under the old conditions too."""

    fitted: TargetModel
    errors: dict[str, Errors]
    n_standards: int
    n_unlabelled: int
    warnings: list[str]


def update_model(old: TargetModel, table: Table, labels: Mapping[str, Target | None], keep_labels: bool) -> Update:
    """Update one model from a table that has its features, given the labels, if any, of each of its outputs."""
    model = old.updatable()
    empty = gaps(table.X, np.ones(len(table.ids), dtype=bool), is_spectral(table), can_fill=True)[0]
    rows = np.flatnonzero(~empty)
    if not len(rows):
        raise ValueError("every scan is empty or lacks too much")
    X, ids = select(table.X, rows), table.ids[rows]
    y = np.column_stack([_as_given(target, model, len(table.ids))[rows] for target in labels.values()])
    groups, notes = _replicates(table, rows, labels)
    merged = model.merged(X, y if y.shape[1] > 1 else y[:, 0], groups, ids)
    if keep_labels and hasattr(model, "robust"):
        model = copy(model).set_params(robust=False)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        warnings.simplefilter("ignore", SetAsideWarning)
        new = model.refitted(merged)
        notes += [str(each.message) for each in caught]
        errors = _errors(model, new, merged, list(labels), ids)

    notes += _notes(model, new, merged, ids, list(labels))
    notes += [f"left out the scans that are empty or lack too much: {listed(table.ids[empty])}"] * bool(empty.any())
    first, *others = errors.values()
    is_tested = first.after is not None and first.samples.n_samples >= FEWEST_FOR_SKILL and not others
    unskilled = bool(first.after and first.after >= first.guessing) if is_tested and first.guessing else None
    n_standards = len(np.unique(groups[merged.standards]))
    return Update(old.succeeded_by(new, unskilled), errors, n_standards, len(merged.unlabelled), notes)


def _as_given(target: Target | None, model: Any, n_rows: int) -> Array:
    """Labels as the model takes them, with None where there is none, and each class spelt as the model has it."""
    if target is None:
        return np.full(n_rows, None)
    y = target.y.astype(object)
    if hasattr(model, "classes_"):
        y = np.array(as_known(y, model.classes_.tolist()), dtype=object)
    return np.where(target.labelled, y, np.array(None))


def _replicates(table: Table, rows: Indices, labels: Mapping[str, Target | None]) -> tuple[Indices, list[str]]:
    """Each row's sample: as `fit` would find them among the rows with the first label, and by id among the rest."""
    groups = len(rows) + np.unique(table.ids[rows], return_inverse=True)[1]
    name, target = next(((name, each) for name, each in labels.items() if each is not None), ("", None))
    if target is None or (known := target.labelled[rows]).sum() < 2:
        return groups, []
    ties = find_ties(table, rows[known], without_gaps(select(table.X, rows[known])), target.y[rows[known]], name)
    inferred = ties.replicates.max() + 1 < len(np.unique(groups[known]))
    groups[known] = ties.replicates
    return groups, [f"took scans for replicates of one sample where {' or '.join(ties.reasons)}"] * bool(inferred)


def _errors(old: Any, new: Any, merged: Merged, targets: list[str], ids: Array) -> dict[str, Errors]:
    rows, learnt = merged.labelled, new.memory_.only(new.memory_.rows >= 0)

    def labels(codes: Array, names: Array | None) -> Array:
        return codes if names is None else np.asarray(names[codes.astype(np.intp)])

    names = getattr(new, "classes_", None)
    measured, everyone = labels(learnt.Y, names), labels(new.memory_.Y, names)
    before = np.asarray(old.predict(learnt.X)).reshape(measured.shape)
    after = np.full(measured.shape, None)
    samples = np.unique(learnt.groups, return_inverse=True)[1]
    n_samples = samples.max() + 1
    n_folds = _FOLDS_WHEN_MANY if n_samples > _MANY_SAMPLES else min(n_samples, MOST_FOLDS)

    def test(fold: int) -> None:
        tested = samples % n_folds == fold
        rest = rows.only(~np.isin(rows.rows, learnt.rows[tested]))
        if not np.isnan(rest.Y[rest.rows >= 0]).all(axis=0).any():
            found = old.refitted(merged._replace(labelled=rest)).predict(learnt.X[tested])
            after[tested] = np.asarray(found).reshape(-1, len(targets))

    side_by_side(test, range(n_folds if n_samples >= FEWEST_TESTED else 0), "Testing", rows.X.size <= MOST_KEPT_VALUES)
    errors = {}
    for column, target in enumerate(targets):
        known = ~np.isnan(learnt.Y[:, column])
        y, held_out = measured[known, column], after[known, column]
        ties = learnt.groups[known]
        new_samples = Samples(learnt.X[known], y if names is None else y.astype(str), ids[learnt.rows[known]], ties)
        new_samples = replace(new_samples, target=target, replicates=ties)
        is_tested = new_samples.n_samples >= FEWEST_TESTED and None not in held_out.tolist()
        errors[target] = Errors(
            new_samples,
            _error(before[known, column], y, names),
            _error(held_out, y, names) if is_tested else None,
            _error(_guess(everyone[:, column], names), y, names),
        )
    return errors


def _error(predicted: Any, measured: Array, names: Array | None) -> float:
    return float(np.mean((predicted - measured) ** 2) ** 0.5 if names is None else np.mean(predicted != measured))


def _guess(labels: Array, names: Array | None) -> Any:
    """The mean label, or the commonest class."""
    return np.nanmean(labels) if names is None else max(names, key=lambda name: np.sum(labels == name))


def _notes(old: Any, new: Any, merged: Merged, ids: Array, targets: list[str]) -> list[str]:
    notes = [
        f"set {ids[each.row]} aside: "
        + (
            f"its {targets[each.target]} is {each.label:g}, but the others predict {each.expected:.3g}"
            if each.fault == "label"
            else "its scan is absurd"
        )
        + ". With --keep-labels it is kept"
        for each in getattr(new, "set_aside_", ())
    ]
    if len(merged.repeats):
        notes.append(f"left out the scans that the model has already: {listed(np.unique(ids[merged.repeats]))}")
    if len(merged.unconfirmed):
        notes.append(
            f"the model knows the ids {listed(np.unique(ids[merged.unconfirmed]))}, but the scans do not confirm that "
            "these are the same samples. If they are, give their labels"
        )
    if added := [name for name in getattr(new, "classes_", ()) if name not in old.classes_]:
        notes.append(f"these classes are new to the model: {listed(map(str, added))}")
    return notes
