"""`fewfit validate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fewfit.cli.console import aligned, show, show_json, tell, warn
from fewfit.cli.options import Coverage, Data, Json, KeepLabels, Model, Reading, column_names
from fewfit.cli.output import check_outputs
from fewfit.cli.parsing import option
from fewfit.cli.training import NotDetected, read_for_model, reference_columns, reference_labels, with_targets

if TYPE_CHECKING:
    from fewfit.io.table import Table
    from fewfit.predictor.calibration import Calibration
    from fewfit.workflow.validating.assessment import Assessment
    from fewfit.workflow.validating.validation import Validation


def validate(
    model: Model,
    data: Data,
    reading: Reading,
    target: Annotated[
        list[str] | None,
        option(
            "--target", "-t", metavar="NAME", help="The reference column, if it is not named as the model's target."
        ),
    ] = None,
    groups: Annotated[
        str | None,
        option("--groups", metavar="NAME", help="A column, such as the batch, whose rows are not independent."),
    ] = None,
    report: Annotated[
        Path | None, option("--report", metavar="FILE", help="Write an HTML report to file away.")
    ] = None,
    coverage: Coverage = 0.9,
    keep_labels: KeepLabels = False,
    not_detected: NotDetected = None,
    json: Json = False,
) -> None:
    """Test a model on independent samples, and say whether to keep it or update it.

    \b
    Examples:
      fewfit validate fat.fewfit check.csv
      fewfit validate fat.fewfit scans/ --labels assays.xlsx --report validation.html
    """
    from fewfit.report.validating.wording import validation_values
    from fewfit.workflow.predictions import load_calibration
    from fewfit.workflow.validating.validation import validate_table

    check_outputs([report], [model, data, reading.labels])
    calibration = load_calibration(model)
    table = read_for_model(calibration, data, reading, [*(target or calibration.outputs), groups])
    columns = _reference_columns(table, list(calibration.outputs), column_names(table, target))
    labels, table = reference_labels(calibration, table, columns, keep_labels, not_detected)
    validation = validate_table(calibration, table, labels, groups, coverage)
    if json:
        values = with_targets({"file": table.source}, [*map(validation_values, validation.targets.values())])
        show_json(values | {"conclusion": validation.conclusion, "warnings": table.warnings})
    else:
        for position, found in enumerate(validation.targets.values()):
            show(*[""] * bool(position), *_lines(found))
    if report:
        _write_report(report, validation, calibration, table, {"Model": model, "Data": data, "Labels": reading.labels})
        tell(f"Wrote the report to {report}")


def _reference_columns(table: "Table", targets: list[str], named: list[str]) -> dict[str, str]:
    """The `reference_columns`, of which there must be at least one."""
    from fewfit.io.table import listed

    filled, found = list(table.columns.dropna(axis=1, how="all")), reference_columns(table, targets, named)
    if not found:
        among = f" among {listed(filled)}" if filled else ""
        raise ValueError(
            f"{table.source}: there are no reference values of {listed(targets)}{among}; "
            "give their file with --labels, or name their column with --target"
        )
    if not named and len(found) < len(targets):
        warn(f"there are no reference values of {listed(name for name in targets if name not in found)}")
    return found


def _lines(found: "Assessment") -> list[str]:
    from fewfit.report.validating import wording

    return [
        *aligned([("Target", found.trial.target), *wording.figure_rows(found)], left=(0, 1)),
        "",
        *aligned(wording.table_of_tests(found), left=(0, 3)),
        "",
        wording.headline(found),
        *wording.findings(found),
        *wording.cautions(found),
    ]


def _write_report(
    path: Path, validation: "Validation", calibration: "Calibration", table: "Table", files: dict[str, Path | None]
) -> None:
    from fewfit.io.output import atomic_write
    from fewfit.report.model import model_facts
    from fewfit.report.validating.page import validation_page
    from fewfit.workflow.provenance import audit_facts

    record = [*audit_facts(files), *(("Note", note) for note in table.warnings)]
    featurizer = Path(calibration.featurizer) if calibration.featurizer else None
    page = validation_page(validation, model_facts(calibration), record, [*files.values(), featurizer])
    with atomic_write(path) as file:
        file.write(page.encode())
