"""The options of `fit` that say what is asked of a model, and the files that it writes beside the model."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fewfit.cli.options import Reading
from fewfit.cli.output import write_csv
from fewfit.cli.parsing import option
from fewfit.cli.training import Training

if TYPE_CHECKING:
    from fewfit.workflow.judging.verdict import Verdict
    from fewfit.workflow.samples import Samples

EffectsFile = Annotated[
    Path | None, option("--effects", metavar="FILE", help="Write each feature's effect, the strongest first.")
]
Need = Annotated[
    list[str] | None, option("--need", metavar="RMSE", help="The largest error that you can accept, or NAME=RMSE.")
]
Positive = Annotated[str | None, option("--positive", metavar="CLASS", help="Of two classes, the cases.")]
FalseAlarmRate = Annotated[
    float | None,
    option("--false-alarm-rate", metavar="P", help="The share of true members to caution as of no class; 0.05."),
]


def needs(typed: Sequence[str] | None, sets: "Sequence[Samples]") -> dict[str, float]:
    """The RMSE that each target needs, where one is given."""
    from fewfit.io.table import find

    amounts, found = [samples.target for samples in sets if not samples.has_classes], {}
    for text in typed or ():
        if not amounts:
            raise ValueError("--need is an RMSE, so it needs a target that is a number")
        name, _, value = text.rpartition("=")
        try:
            need = float(value.replace(",", "."))
        except ValueError:
            need = math.nan
        if not 0 < need < math.inf:
            raise ValueError(f"--need takes an RMSE above 0 in the target's units, such as 0.5, and not {text!r}")
        if not name and len(amounts) > 1:
            raise ValueError(f"with several targets, say which one --need is for, as in --need {amounts[0]}={value}")
        found[amounts[find(name, amounts, "--need", "numeric target") if name else 0]] = need
    return found


def with_positive(sets: "list[Samples]", typed: str | None) -> "list[Samples]":
    """The samples, with the class that the user calls the cases."""
    from fewfit.io.table import find, plain

    if typed is None:
        return sets
    pairs = [names if samples.has_classes and len(names := sorted(set(samples.y))) == 2 else [] for samples in sets]
    if not any(pairs):
        raise ValueError("--positive needs a target with two classes")
    find(typed, list(dict.fromkeys(name for names in pairs for name in names)), "--positive", "class")
    return [
        replace(samples, positive=names[find(typed, names, "--positive")])
        if plain(typed) in map(plain, names)
        else samples
        for samples, names in zip(sets, pairs, strict=True)
    ]


def write_effects(path: Path, training: Training, verdicts: "list[Verdict]") -> None:
    import pandas as pd

    features = training.table.features[training.kept.features]
    tables = {verdict.samples.target: verdict.effects.table(features) for verdict in verdicts if verdict.effects}
    frames = (
        [table.assign(effect_target=name) for name, table in tables.items()] if len(verdicts) > 1 else tables.values()
    )
    write_csv([pd.concat(frames)], path)


def write_report(
    path: Path,
    training: Training,
    verdicts: "list[Verdict]",
    method: str,
    reading: Reading,
    files: dict[str, Path | None],
) -> None:
    """`files` are the inputs and the outputs so far, under their headings."""
    import numpy as np

    from fewfit.io.output import atomic_write
    from fewfit.linalg.subset import select
    from fewfit.report.page import report_page
    from fewfit.workflow.description import exclusions, is_spectral
    from fewfit.workflow.provenance import audit_facts, without_folders

    table, kept = training.table, training.kept
    features = table.features[kept.features].astype(float if is_spectral(table) else object)
    others = select(table.X, np.flatnonzero(~kept.rows), kept.features)
    filters = {
        "Only rows with": reading.where,
        "Only the features": reading.features,
        "Excluded columns": reading.exclude,
        "Missing codes": reading.missing,
        "Dropped samples": training.values["dropped"],
    }
    facts = [
        *(row for row in training.roles if row[0] not in ("Left out", "Dropped")),
        ("Method", method),
        *((heading, ", ".join(typed)) for heading, typed in filters.items() if typed),
        *exclusions(table, [verdict.samples for verdict in verdicts], kept.features, training.values["left_out"]),
        *[("Read as", "; ".join(table.notes))] * bool(table.notes),
        *(("Note", warning) for warning in table.warnings),
    ]
    page = report_page(
        verdicts,
        features,
        unlabelled=others,
        facts=[(heading, without_folders(text, files.values())) for heading, text in facts],
        warnings=[without_folders(warning, files.values()) for warning in kept.warnings],
        record=audit_facts(files),
    )
    with atomic_write(path) as file:
        file.write(page.encode())
