"""One target's independent samples with their predictions, and all that was left out on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Indices, Mask
from fewfit.io.layout.notation import spelt
from fewfit.io.table import Table, listed, text_array
from fewfit.linalg.subset import select
from fewfit.methods.averaging.filling import without_gaps
from fewfit.methods.updating.memory import keys_of
from fewfit.predictor.calibration import Calibration
from fewfit.predictor.history import MOST_ROWS, Fingerprints
from fewfit.predictor.memory import Memory
from fewfit.workflow.predictions import Result, as_known
from fewfit.workflow.replicates import find_ties
from fewfit.workflow.sample_results import sample_ids
from fewfit.workflow.targets import Target

FITTED, UNLABELLED, UNUSABLE = "the model was fitted on them", "no reference value", "an empty or incomplete scan"
NO_CLASS = "(none of them)"


@dataclass(frozen=True, eq=False)
class Trial:
    """The scans that a target is judged on, in file order.

    Attributes
    ----------
    target : str
    ids, reference : ndarrays of shape (n_scans,)
    result : Result
    samples, groups : ndarrays of shape (n_scans,)
        Numbered from 0 in file order. Replicates share a sample; samples that are not independent share a group.
    left_out : dict from each reason to the ids of its scans
    notes : tuple of str
    """

    target: str
    ids: Array
    reference: Array
    result: Result
    samples: Indices
    groups: Indices
    left_out: dict[str, Array]
    notes: tuple[str, ...]

    @property
    def n_samples(self) -> int:
        return int(self.samples.max()) + 1

    @property
    def n_independent(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def weights(self) -> Array:
        """(n_scans,). Each sample has the same say, however often it was scanned."""
        return np.asarray(1 / np.bincount(self.samples)[self.samples])

    @cached_property
    def predicted(self) -> Array:
        if self.result.classes is None:
            return self.result.predictions
        turned_away = self.by_screen & (self.result.distances > 1).any(axis=1)
        return np.where(turned_away, NO_CLASS, text_array(map(spelt, self.result.predictions)))

    @cached_property
    def by_screen(self) -> Mask:
        """The scans that only the outlier flag can get right: those of a strange class, or of a model's only one."""
        assert self.result.classes is not None
        return np.asarray((self.reference == NO_CLASS) | (len(self.result.classes) == 1))

    @cached_property
    def errors(self) -> Array:
        """(n_scans,): the prediction less the reference or, for classes, 1 for a mistake."""
        if self.result.classes is None:
            return np.asarray(self.predicted - self.reference)
        return np.asarray(self.predicted != self.reference, dtype=float)

    @cached_property
    def sample_ids(self) -> Array:
        return sample_ids(self.ids, self.samples)

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))

    def by_sample(self, values: Array) -> Array:
        """(n_samples,) means."""
        return np.bincount(self.samples, values * self.weights)


def make_trial(
    calibration: Calibration, table: Table, name: str, labels: Target, result: Result, groups: str | None = None
) -> Trial:
    """From a prepared table, and the labels and results of all its rows. `groups` names one of its columns."""
    rows = np.flatnonzero(labels.labelled & result.answered)
    if len(rows) == 0:
        raise ValueError(f"{table.source}: no sample has both a usable scan and a value of {name!r}")
    notes = list(labels.warnings)
    y = labels.y[rows] if result.classes is None else _as_classes(labels.y[rows], result.classes, notes)
    X = select(table.X, rows)
    ties = find_ties(table, rows, without_gaps(X), y, name, groups)
    if ties.reasons:
        notes.append(f"rows were not counted as independent where {' or '.join(ties.reasons)}")

    memory = _memory(calibration, name)
    records, is_whole = _fingerprints(calibration, name, memory)
    known = [record.recognise(X, y) for record in records]
    if memory is not None and table.id_column and result.classes is None:
        # An id may be used again for another sample, but hardly with the same assay.
        assays = set(zip(memory.keys.tolist(), memory.Y[:, 0].tolist(), strict=True))
        known.append(np.array([pair in assays for pair in zip(keys_of(table.ids[rows]).tolist(), y, strict=True)]))
    if not is_whole:
        notes.append(
            "this model has no full record of the samples that it was fitted on, so make sure that none is here"
        )
    fitted: Mask = np.any([np.zeros(len(rows), dtype=bool), *known], axis=0)
    # Another scan of a fitted sample is no independent test either.
    fitted = np.isin(ties.replicates, ties.replicates[fitted])
    if fitted.all():
        raise ValueError(
            f"{table.source}: the model of {name!r} was fitted on every one of these samples, so they cannot test it; "
            "validate on others"
        )
    reasons: dict[str, Array] = {
        FITTED: rows[fitted],
        UNLABELLED: ~labels.labelled,
        UNUSABLE: labels.labelled & ~result.answered,
    }
    left_out = {reason: ids for reason, which in reasons.items() if len(ids := table.ids[which])}
    rows = rows[~fitted]
    by_row = {field: getattr(result, field)[rows] for field in ("values", "limits", "distances", "caution_bits")}
    samples, units = (pd.factorize(codes[~fitted])[0] for codes in (ties.replicates, ties.groups))
    return Trial(name, table.ids[rows], y[~fitted], replace(result, **by_row), samples, units, left_out, tuple(notes))


def _memory(calibration: Calibration, name: str) -> Memory | None:
    """The rows of this target that a default model keeps for updating."""
    predictor, column = calibration.outputs[name]
    memory = next(each.memory for each in calibration.models.values() if each.predictor is predictor)
    return memory and replace(memory, Y=memory.Y[:, [column]]).only(~np.isnan(memory.Y[:, column]))


def _fingerprints(calibration: Calibration, name: str, memory: Memory | None) -> tuple[list[Fingerprints], bool]:
    """Those of the fitted rows, from the history or else the memory; and whether they are all."""
    learnt = [stage.targets[name] for stage in calibration.history if name in stage.targets]
    records = [each.fingerprints for each in learnt if each.fingerprints]
    if any(stage.action == "fit" for stage in calibration.history):
        return records, len(records) == len(learnt) and all(each.n_scans <= MOST_ROWS for each in learnt)
    if memory is None:
        return records, False
    y, classes = memory.Y[:, 0], calibration.outputs[name][0].classes
    y = y if classes is None else text_array(map(spelt, classes.names[y.astype(np.intp)]))
    return [*records, Fingerprints.of(memory.X, y)], memory.n_forgotten == 0


def _as_classes(y: Array, classes: Sequence[object] | Array, notes: list[str]) -> Array:
    """The labels as the model spells its classes."""
    names = [*map(spelt, classes)]
    y = text_array(as_known(map(spelt, y), names))
    if strange := sorted(set(y) - set(names)):
        notes.append(f"the model has no class {listed(strange)}, so it is right about those only if it flags them")
    return np.where(np.isin(y, strange), NO_CLASS, y)
