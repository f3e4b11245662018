"""The steps that the commands with labels share: read the labelled samples, and say what was taken for what."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from fewfit.cli.console import aligned, show, tell, warn
from fewfit.cli.options import Reading, column_names
from fewfit.cli.parsing import option

if TYPE_CHECKING:
    from fewfit.io.table import Table
    from fewfit.predictor.calibration import Calibration
    from fewfit.workflow.gaps import Usable
    from fewfit.workflow.samples import Samples
    from fewfit.workflow.targets import Target

_AUTHENTICITY = "authenticity"
NotDetected = Annotated[
    list[str] | None,
    option("--not-detected", metavar="WORD", help="A label, such as n.d., that means too little to measure."),
]
Covariates = Annotated[
    list[str] | None,
    option("--covariates", metavar="LIST", help="Columns, such as age,sex,batch, to weigh beside the features."),
]
Drop = Annotated[list[str] | None, option("--drop", metavar="IDS", help="Samples to leave out, as in a7,b2.")]
Balance = Annotated[
    bool | None, option("--balance/--no-balance", help="Whether each class counts equally; by default if one is rare.")
]


class Training(NamedTuple):
    table: "Table"
    sets: "list[Samples]"
    kept: "Usable"
    roles: list[tuple[str, str]]
    values: dict[str, Any]

    @property
    def breaks(self) -> list[int]:
        """The used features at which a new range of the axis starts."""
        from fewfit.features.spectral import find_breaks
        from fewfit.workflow.description import is_spectral

        used = self.table.features[self.kept.features]
        return list(map(int, find_breaks(used.astype(float)))) if is_spectral(self.table) else []


def read_training(
    data: Path,
    reading: Reading,
    targets: list[str] | None,
    groups: str | None,
    classes: bool | None,
    keep_labels: bool,
    not_detected: list[str] | None,
    json: bool,
    fills_gaps: bool = False,
    *,
    covariates: list[str] | None = None,
    drop: list[str] | None = None,
    balance: bool | None = None,
    all_genuine: bool = False,
) -> Training:
    """Read the samples and print the columns' roles, as a message if the result is to be JSON.

    With `all_genuine` and no target, every row is of one class.
    """
    from fewfit.io.formats.images import is_image_folder
    from fewfit.io.table import listed
    from fewfit.workflow.description import roles, unused_columns
    from fewfit.workflow.training import training_samples, without_samples

    table, dropped = without_samples(reading.read(data, [*(targets or ()), groups, *(covariates or ())]), drop or ())
    if all_genuine and not targets and not (is_image_folder(data) and len(table.columns.columns)):
        table, targets = replace(table, columns=table.columns.assign(**{_AUTHENTICITY: "genuine"})), [_AUTHENTICITY]
    names = column_names(table, targets) or [_only_target(table, data)]
    beside = list(dict.fromkeys(column_names(table, covariates)))
    sets, kept = training_samples(
        table, names, groups, classes, keep_labels, bool(reading.features), not_detected or (), fills_gaps, beside
    )
    sets = [
        replace(samples, balanced=samples.has_a_rare_class if balance is None else balance and samples.has_classes)
        for samples in sets
    ]
    warn(*kept.warnings)
    rows = roles(table, sets, kept.features, groups) + [("Dropped", listed(dropped))] * bool(dropped)
    (tell if json else show)(*aligned(rows, left=(0, 1)))
    values = {
        "file": table.source,
        "n_features": len(kept.features),
        "id_column": table.id_column,
        "groups": groups and table.column_name(groups),
        "covariates": [each.name for each in sets[0].covariates],
        "dropped": dropped,
        "left_out": unused_columns(table, sets, groups),
        "warnings": [*table.warnings, *kept.warnings],
    }
    return Training(table, sets, kept, rows, values)


def with_targets(values: dict[str, Any], results: list[dict[str, Any]]) -> dict[str, Any]:
    """JSON with a result for each target, and the only target's also at the top."""
    return values | (results[0] if len(results) == 1 else {}) | {"targets": results}


def read_for_model(calibration: "Calibration", data: Path, reading: Reading, reserved: Sequence[str | None]) -> "Table":
    """The data with the model's features. Its covariates and the `reserved` columns are kept out of them."""
    from fewfit.workflow.predictions import prepared

    reading = replace(reading, featurizer=reading.featurizer or calibration.featurizer)
    as_read = reading.read(data, [*reserved, *(each.name for each in calibration.covariates)])
    table = prepared(calibration, as_read)
    warn(*table.warnings[len(as_read.warnings) :])
    return table


def reference_columns(table: "Table", targets: list[str], named: list[str]) -> dict[str, str]:
    """The column for each target that has one. Columns of other names stand for the targets in order."""
    from fewfit.io.table import listed, plain

    offered = {plain(name): name for name in named or table.columns.dropna(axis=1, how="all")}
    found = {name: offered[plain(name)] for name in targets if plain(name) in offered}
    if len(found) >= len(named):
        return found
    if found or len(named) != len(targets):
        raise ValueError(f"--target: the model predicts {listed(targets)}; name some of those, or one column for each")
    return dict(zip(targets, named, strict=True))


def reference_labels(
    calibration: "Calibration", table: "Table", columns: dict[str, str], keep: bool, not_detected: list[str] | None
) -> "tuple[dict[str, Target], Table]":
    """Each target's labels, and the table without their `columns`, which must not pass for evidence of replicates."""
    from fewfit.workflow.targets import read_target
    from fewfit.workflow.training import true_labels

    read = read_target if keep else true_labels
    labels = {
        name: read(table, column, calibration.outputs[name][0].classes is not None, not_detected or ())
        for name, column in columns.items()
    }
    return labels, replace(table, columns=table.columns.drop(columns=list(columns.values())))


def _only_target(table: "Table", data: Path) -> str:
    from fewfit.io.formats.images import is_image_folder
    from fewfit.io.table import listed

    names = list(table.columns.columns)
    if len(names) == 1 and is_image_folder(data):
        return str(names[0])
    among = f", such as {listed(names)}" if names else ", and give --labels FILE if it is in another file"
    raise ValueError(f"{table.source}: name the column to predict with --target{among}")
