"""From a table as it was read to what a model can learn from: labelled rows, complete features, and groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Indices, Mask
from fewfit.io.description import is_spectral
from fewfit.io.labels import replicate_groups, suspected_missing_code, target
from fewfit.io.names import is_whole
from fewfit.io.table import Table, listed, plain, text_array
from fewfit.linalg.replicates import fingerprints
from fewfit.linalg.subset import select
from fewfit.validation.gaps import gaps
from fewfit.validation.samples import Samples

_MOST_CODES = 10
_LARGEST_LABEL = 1e150
# With fewer features equal rows may be chance, and among more rows a copy has little pull on the model.
_FEWEST_FEATURES_FOR_COPIES, _MOST_SCANS_FOR_COPIES = 20, 10_000


@dataclass(frozen=True, eq=False)
class Usable:
    """The rows and features of a table that hold no gaps, and the warnings about the others."""

    rows: Mask
    features: Indices
    warnings: list[str]


def usable(table: Table, wanted: Mask | None = None) -> Usable:
    """Of the `wanted` rows, leave out the empty scans; then leave out the features that any remaining row lacks."""
    if table.X.shape[1] == 0:
        raise ValueError(f"{table.source}: no numeric column is left to be a feature")
    wanted = np.ones(len(table.ids), dtype=bool) if wanted is None else wanted
    empty, incomplete = gaps(table.X, wanted, zeros_are_empty=is_spectral(table))
    warnings = []
    if empty.any():
        warnings.append(f"left out the scans that are empty, or mostly so: {listed(table.ids[empty])}")
    if incomplete.all() or (wanted.any() and empty[wanted].all()):
        raise ValueError(f"{table.source}: every feature or every scan has missing values, so nothing is left to use")
    if incomplete.any():
        warnings.append(f"left out the features that have missing values: {listed(table.features[incomplete])}")
    return Usable(wanted & ~empty, np.flatnonzero(~incomplete), warnings)


def training_samples(
    table: Table,
    targets: Sequence[str],
    groups: str | None = None,
    classes: bool | None = None,
    keep_labels: bool = False,
) -> tuple[list[Samples], Usable]:
    """The labelled samples of each target, all on the same features.

    Parameters
    ----------
    groups : str, optional
        A column whose rows are held out together, as repeated ids always are.
    classes : bool, optional
        Whether numeric labels are classes. By default only a pair of codes, such as 0 and 1, is.
    keep_labels : bool
        Whether to keep labels that look like a missing code.
    """
    warnings: list[str] = []
    labels = {}
    for name in targets:
        if plain(name) == plain(table.id_column or ""):
            raise ValueError(f"{table.source}: {name!r} holds the samples' ids, so it cannot be the target")
        labels[table.column_name(name)] = _labels(table, name, classes, keep_labels, warnings)
    kept = usable(table, np.any([labelled for _, labelled in labels.values()], axis=0))
    codes = replicate_groups(table, groups)
    sets = []
    for name, (y, labelled) in labels.items():
        rows = np.flatnonzero(labelled & kept.rows)
        X = select(table.X, rows, kept.features)
        samples = Samples(X, y[rows], table.ids[rows], None if codes is None else codes[rows], name)
        _require_variety(samples, table.source)
        sets.append(_with_copies_grouped(samples))
    return sets, Usable(kept.rows, kept.features, warnings + kept.warnings)


def _labels(
    table: Table, name: str, classes: bool | None, keep_labels: bool, warnings: list[str]
) -> tuple[Array, Mask]:
    y, labelled = target(table, name)
    if y.dtype.kind != "f":
        if classes is False and labelled.any():
            raise ValueError(
                f"{table.source}: {name!r} holds text, such as {y[labelled][0]!r}, "
                "so it can be predicted only as classes, by the default method or probit"
            )
        return y, labelled
    if classes is None and (classes := _are_class_codes(y[labelled], name, table.source)):
        warnings.append(f"took the two values of {name!r} for classes; if they are amounts, add --numbers")
    if np.abs(values := y[labelled]).max() > _LARGEST_LABEL:
        raise ValueError(f"{table.source}: {name!r} holds values beyond {_LARGEST_LABEL:g}, which cannot be squared")
    if classes:
        if not is_whole(values) and 2 * len(np.unique(values)) > len(values):
            raise ValueError(f"{table.source}: {name!r} holds amounts, which cannot be predicted as classes")
        return text_array(f"{value:.15g}" for value in y), labelled
    return y, labelled if keep_labels else without_missing_codes(table, name, warnings)


def without_missing_codes(table: Table, name: str, warnings: list[str]) -> Mask:
    """The rows with a true label. A code such as 0 or -999, far from the other labels, is none, and adds a warning."""
    y, labelled = target(table, name)
    while y.dtype.kind == "f" and (code := suspected_missing_code(y[labelled])) is not None:
        coded = labelled & (y == code)
        labelled = labelled & ~coded
        warnings.append(
            f"{name!r} is {code:g} for {listed(np.unique(table.ids[coded]))}, far from all its other values "
            f"({y[labelled].min():g} to {y[labelled].max():g}), so those assays are taken to be missing. "
            f"Declare the code with --missing {code:g}, or fit it as a real value with --keep-labels"
        )
    return labelled


def _are_class_codes(y: Array, name: str, source: str) -> bool:
    """Whether y is two codes. More codes could as well be amounts, and only the user can tell."""
    values, counts = np.unique(y, return_counts=True)
    if not 2 <= len(values) <= _MOST_CODES or counts.min() < 2:
        return False
    counting = values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    if counting and len(values) > 2:
        raise ValueError(
            f"{source}: {name!r} holds only the whole numbers {values[0]:g} to {values[-1]:g}; "
            "add --classes if they stand for classes, or --numbers if they are amounts"
        )
    return counting or values.tolist() == [-1, 1]


def _with_copies_grouped(samples: Samples) -> Samples:
    """Hold identical scans out together, whatever their ids: a copy left in training would give the answer away."""
    n_scans, n_features = samples.X.shape
    if n_features < _FEWEST_FEATURES_FOR_COPIES or n_scans > _MOST_SCANS_FOR_COPIES:
        return samples
    links = Table(
        samples.X, samples.units, text_array([]), pd.DataFrame({"scan": fingerprints(samples.X)}), id_column="group"
    )
    return replace(samples, groups=replicate_groups(links, "scan"))


def _require_variety(samples: Samples, source: str) -> None:
    if samples.n_samples < 2:
        count = "only one sample has" if len(samples.y) else "no sample has"
        raise ValueError(f"{source}: {count} both a scan and a value of {samples.target!r}; a model needs at least 2")
    if samples.has_classes and (samples.y == samples.y[0]).all():
        raise ValueError(f"{source}: {samples.target!r} is {samples.y[0]!r} for every sample; a model needs 2 classes")
