"""From a table as it was read to what a model can learn from: labelled rows, complete features, and groups."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from fewfit.arrays import spaced
from fewfit.io.ids import SPELLINGS, without_replicate_mark
from fewfit.io.layout.names import words
from fewfit.io.table import Table, find, listed, plain
from fewfit.linalg.blocks import dense
from fewfit.linalg.subset import select
from fewfit.methods.averaging.filling import without_gaps
from fewfit.workflow.description import is_spectral
from fewfit.workflow.gaps import Usable, usable
from fewfit.workflow.missing_codes import contradicted, suspected_missing_code
from fewfit.workflow.replicates import find_ties
from fewfit.workflow.scan_codes import without_codes_in_scans
from fewfit.workflow.targets import Target, read_target, unclear_amounts

if TYPE_CHECKING:  # Reading labels has no need to wait for scikit-learn.
    from fewfit.workflow.samples import Samples

# More features than this that share the target's name are a family, such as the probes of a gene.
_MOST_NAMESAKES, _SHORTEST_NAME = 5, 2


def without_samples(table: Table, typed: Sequence[str]) -> tuple[Table, list[str]]:
    """The table without the samples that are named, and the ids of its rows that went. Commas part the names.

    A name is sought as it is typed, then more loosely, and last as the stem of replicates such as S4_1 and S4_2.
    """
    if not typed:
        return table, []
    ids, dropped = table.ids.tolist(), np.zeros(len(table.ids), dtype=bool)
    spellings = [*((spell, spell) for spell in SPELLINGS), (plain, lambda name: plain(without_replicate_mark(name)))]
    keys = cache(lambda spell: np.array([*map(spell, ids)], dtype=object))
    for name in (part.strip() for text in typed for part in ([text] if text in ids else text.split(","))):
        found = next((rows for own, theirs in spellings if (rows := keys(theirs) == own(name)).any()), None)
        if name:
            dropped[find(name, ids, table.source, "sample") if found is None else found] = True
    if dropped.all():
        raise ValueError(f"{table.source}: --drop names every sample")
    rows = np.flatnonzero(~dropped)
    columns = table.columns.iloc[rows].reset_index(drop=True)
    rest = replace(table, X=select(table.X, rows), ids=table.ids[rows], columns=columns)
    return rest, list(dict.fromkeys(table.ids[dropped].tolist()))


def training_samples(
    table: Table,
    targets: Sequence[str],
    groups: str | None = None,
    classes: bool | None = None,
    keep_labels: bool = False,
    keep_features: bool = False,
    not_detected: Sequence[str] = (),
    fills_gaps: bool = False,
    covariates: Sequence[str] = (),
) -> "tuple[list[Samples], Usable]":
    """The labelled samples of each target, all on the same features.

    Parameters
    ----------
    groups : str, optional
        A column whose rows are held out together, as repeated ids always are.
    classes : bool, optional
        Whether numeric labels are classes. By default only a few codes, such as 0 and 1, may be.
    keep_labels : bool
        Whether to keep labels that look like a missing code.
    keep_features : bool
        Whether the user chose the features, so that those named after a target are kept.
    not_detected : words, such as "n.d.", that stand for an amount too small to measure
    fills_gaps : bool
        Whether the model takes gaps, so that incomplete features are kept.
    covariates : columns that are weighed beside the features
    """
    from fewfit.workflow.covariates import read_covariates

    table, warnings = without_codes_in_scans(table)
    labels: dict[str, Target] = {}
    for name in targets:
        if plain(name) == plain(table.id_column or ""):
            raise ValueError(f"{table.source}: {name!r} holds the samples' ids, so it cannot be the target")
        read = read_target if keep_labels else true_labels
        labels[table.column_name(name)] = read(table, table.column_name(name), classes, not_detected)
    warnings += [warning for target in labels.values() for warning in (*target.warnings, target.guess) if warning]
    kept = usable(table, np.any([target.labelled for target in labels.values()], axis=0), fills_gaps)
    if not keep_features:
        kept = _without_namesakes(kept, table, list(labels))
        if table.axis is None and (unclear := [name for name in unclear_amounts(table) if name not in labels]):
            warnings.append(f"left out {listed(unclear)}, with cells that are no clear numbers; `inspect` shows them")
    sets = [_samples(table, name, target, kept, groups) for name, target in labels.items()]
    for samples in sets:
        _require_two_samples(samples, table.source)
    if both := set(covariates) & set(labels):
        raise ValueError(f"{table.source}: {listed(both)} cannot be both a target and a covariate")
    coding, codes, doubts = read_covariates(table, covariates, kept.rows)
    if coding:
        sets = [replace(samples, covariates=tuple(coding), codes=codes[samples.rows]) for samples in sets]
    return sets, Usable(kept.rows, kept.features, warnings + kept.warnings + doubts)


def true_labels(table: Table, name: str, classes: bool | None = None, not_detected: Sequence[str] = ()) -> Target:
    """The target, less the labels such as 0 or -999 that lie far from all others and that their scans contradict."""
    target = read_target(table, name, classes, not_detected)
    y, unjudged = target.y, target.labelled
    while (code := suspected_missing_code(y[unjudged])) is not None:
        kept = usable(table, unjudged, fills_gaps=True)
        # Rows without a usable scan have nothing to speak for them.
        wrong = unjudged & (y == code)
        if (wrong & kept.rows).any():
            samples = _samples(table, name, replace(target, labelled=unjudged), kept, None)
            wrong[samples.rows] = contradicted(samples, code)
        unjudged = unjudged & (y != code)
        if wrong.any():
            warning = (
                f"{name!r} is {code:g} for {listed(np.unique(table.ids[wrong]))}, far from all its other values "
                f"({y[unjudged].min():g} to {y[unjudged].max():g}), and the scans show no such difference, so those "
                f"assays are taken to be missing. Declare the code with --missing {code:g}, or fit it as a real value "
                "with --keep-labels"
            )
            target = replace(target, labelled=target.labelled & ~wrong, warnings=(*target.warnings, warning))
    return target


def _samples(table: Table, name: str, target: Target, kept: Usable, groups: str | None) -> "Samples":
    from fewfit.methods.averaging.samples import pool_size
    from fewfit.workflow.samples import Samples

    rows = np.flatnonzero(target.labelled & kept.rows)
    X, y, ids = select(table.X, rows, kept.features), target.y[rows], table.ids[rows]
    if len(rows) == 0:
        return Samples(X, y, ids, target=name)
    ties = find_ties(table, rows, without_gaps(X), y, name, groups)
    are_grouped = ties.groups.max() + 1 < len(rows)
    others = np.flatnonzero(~target.labelled)
    # Those of spectra teach the model nothing, and would only be carried through every fold.
    others = others[spaced(len(others), 0 if is_spectral(table) else pool_size(len(kept.features)))]
    pool = dense(select(table.X, others, kept.features)) if len(others) else None
    return Samples(X, y, ids, ties.groups if are_grouped else None, name, ties.replicates, rows, ties.reasons, pool)


def _without_namesakes(kept: Usable, table: Table, targets: list[str]) -> Usable:
    """Leave out features such as "log fat" or "Fat (g)" beside the target "fat (%)": new samples will not have them."""
    stems = (words(re.sub(r"[(\[].*", "", target)) for target in targets)
    phrases = [f" {stem} " for stem in stems if len(stem) >= _SHORTEST_NAME]
    if not phrases or table.axis is not None:
        return kept
    named = np.array(
        [any(phrase in f" {words(name)} " for phrase in phrases) for name in table.features[kept.features]]
    )
    if not 0 < named.sum() <= min(_MOST_NAMESAKES, len(named) - 1):
        return kept
    warning = (
        f"left out the features that are named after the target: {listed(table.features[kept.features[named]])}; "
        "if new samples will have them, name them in --features"
    )
    return Usable(kept.rows, kept.features[~named], [*kept.warnings, warning])


def _require_two_samples(samples: "Samples", source: str) -> None:
    if samples.n_samples < 2:
        count = "only one sample has" if len(samples.y) else "no sample has"
        raise ValueError(f"{source}: {count} both a scan and a value of {samples.target!r}; a model needs at least 2")
