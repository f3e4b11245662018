"""`fewfit update`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fewfit.cli.console import aligned, blamed_on, show, show_json, tell, warn
from fewfit.cli.options import Data, Json, KeepLabels, Model, Reading, column_names
from fewfit.cli.output import check_outputs
from fewfit.cli.parsing import option
from fewfit.cli.training import NotDetected, read_for_model, reference_columns, reference_labels, with_targets
from fewfit.report.text import counted, number

if TYPE_CHECKING:
    from fewfit.io.table import Table
    from fewfit.predictor.calibration import Calibration
    from fewfit.workflow.updating import Errors, Update


def update(
    model: Model,
    data: Data,
    reading: Reading,
    output: Annotated[Path | None, option("-o", "--output", metavar="FILE", help="Save the new model here.")] = None,
    target: Annotated[
        list[str] | None,
        option("--target", "-t", metavar="NAME", help="The labels' column, if it is not named as the model's target."),
    ] = None,
    keep_labels: KeepLabels = False,
    not_detected: NotDetected = None,
    json: Json = False,
) -> None:
    """Take a model to a new instrument, season or batch, from a few new labels.

    \b
    Examples:
      fewfit update fat.fewfit second.csv --labels assays.csv -o fat-second.fewfit
      fewfit update fat.fewfit standards.csv -o fat-second.fewfit
    """
    from fewfit.modelfile.archive import save
    from fewfit.predictor.calibration import UPDATE_METHOD
    from fewfit.workflow.provenance import learnt, stage
    from fewfit.workflow.updating import update_model

    check_outputs([output], [model, data, reading.labels])
    calibration, table = read_for_update(model, data, reading, target)
    columns = reference_columns(table, list(calibration.outputs), column_names(table, target))
    labels, table = reference_labels(calibration, table, columns, keep_labels, not_detected)
    notes = [warning for each in labels.values() for warning in each.warnings]

    updates = {}
    for name, old in calibration.models.items():
        outputs = [each for each, (predictor, _) in calibration.outputs.items() if predictor is old.predictor]
        try:
            updates[name] = update_model(old, table, {each: labels.get(each) for each in outputs}, keep_labels)
        except ValueError as error:
            if labels and not labels.keys() & outputs:
                notes.append(f"there are no labels of {name!r}, so its model is still the one for the old conditions")
                continue
            hint = "" if name in labels else "; give the labels' file with --labels, or their column with --target"
            raise ValueError(f"{table.source}: {name!r} cannot be updated: {error}{hint}") from error
    notes += dict.fromkeys(note for each in updates.values() for note in each.warnings)
    warn(*notes)

    results = [(each, errors) for each in updates.values() for errors in each.errors.values()]
    if output:
        records = {
            each.samples.target: learnt(each.samples, each.after, each.samples.n_samples * (each.after is not None))
            for _, each in results
        }
        history = (*calibration.history, stage("update", UPDATE_METHOD, records, model))
        models = calibration.models | {name: each.fitted for name, each in updates.items()}
        save(replace(calibration, models=models, history=history), output)
    if json:
        values = {"file": table.source, "warnings": [*table.warnings, *notes]}
        show_json(with_targets(values, [_values(*each) for each in results]))
    else:
        for position, each in enumerate(results):
            show(*[""] * bool(position), *_lines(*each))
    tell(f"Saved the new model to {output}" if output else "The new model was not saved; add -o FILE to keep it.")


def read_for_update(model: Path, data: Path, reading: Reading, target: list[str] | None) -> "tuple[Calibration, Table]":
    """A calibration that can be updated, and the data with its features."""
    from fewfit.workflow.predictions import load_calibration

    calibration = load_calibration(model)
    with blamed_on(model):
        for each in calibration.models.values():
            each.updatable()
    return calibration, read_for_model(calibration, data, reading, [*(target or ()), *calibration.outputs])


def _values(update: "Update", errors: "Errors") -> dict[str, Any]:
    error = "error_rate" if errors.samples.has_classes else "rmse"
    return {
        "target": errors.samples.target,
        "n_samples": errors.samples.n_samples,
        "n_standards": update.n_standards,
        "n_unlabelled": update.n_unlabelled,
        f"{error}_before": errors.before,
        error: errors.after,
        f"{error}_guessing": errors.guessing,
    }


def _lines(update: "Update", errors: "Errors") -> list[str]:
    samples = errors.samples

    def spelt(error: float) -> str:
        return f"{error:.0%} wrong" if samples.has_classes else f"RMSE {number(error)}"

    new = counted(samples.n_samples, "labelled sample")
    new += f", of which the model knew {update.n_standards:,} from before" * bool(update.n_standards)
    new += f"; {counted(update.n_unlabelled, 'scan')} without a label" * bool(update.n_unlabelled)
    after = (
        "too few new samples to measure" if errors.after is None else f"{spelt(errors.after)}, each held out in turn"
    )
    rows = [("Target", samples.target), ("New", new), ("Before", spelt(errors.before)), ("After", after)]
    if errors.after and errors.after >= errors.guessing > 0:
        advice = f"That is no better than guessing ({spelt(errors.guessing)}): label more new samples."
    else:
        advice = "These figures are for the new samples alone. Confirm the model on others with `fewfit validate`."
    return [*aligned(rows, left=(0, 1)), "", advice]
