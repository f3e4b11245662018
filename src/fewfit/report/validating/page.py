"""The validation report: one HTML page, for an auditor to file."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fewfit.io.layout.notation import spelt
from fewfit.predictor.cautions import in_words
from fewfit.report.error_plots import plot_confusion
from fewfit.report.page import MOST_TABLE_ROWS, figure_rows, render_page
from fewfit.report.panels import Panel
from fewfit.report.sample_plots import plot_predictions, plot_residuals
from fewfit.report.text import counted
from fewfit.report.validating import wording
from fewfit.report.validating.charts import plot_class_chart, plot_control_chart
from fewfit.workflow.provenance import without_folders
from fewfit.workflow.validating.assessment import Assessment
from fewfit.workflow.validating.validation import Validation

Facts = Sequence[tuple[str, str]]

_STANDINGS = {"keep": "good", "update": "bad", "undecided": "doubtful"}
_RULES = (
    "Tests are at the 5% level, and that for drift at 1%. A significant bias or slope fails if it adds an error of "
    "over 0.6 times the larger of the SEP and the stated error; coverage and probabilities, if they miss over twice as "
    "often as they claim; drift, if the later samples are worse and, for an amount, out by more than the stated error. "
    "The SEP and RMSEP must fail also without the scans that have a caution, if those are a quarter at most. "
    "Figures are for single scans, with each sample weighted alike. The slope is that of measured on predicted."
)


def validation_page(validation: Validation, model: Facts, record: Facts, private: Sequence[Path | None] = ()) -> str:
    """The report as HTML. `model` describes the model, and `record` gives the date, command and checksums.

    The `private` files are called by their bare names.
    """
    model, record = ([(head, without_folders(text, private)) for head, text in facts] for facts in (model, record))
    shown = (text.partition(", SHA-256")[0] for heading, text in record if heading in ("Date", "Model", "Data"))
    return render_page(
        title="Validation report: " + ", ".join(validation.targets),
        subtitle=" · ".join(shown),
        sections=[_section(found, private) for found in validation.targets.values()],
        facts=model,
        record=[*record, ("Rules", _RULES), ("Reviewed by", "_" * 36 + "  on  " + "_" * 16)],
        warnings=[],
    )


def _section(found: Assessment, private: Sequence[Path | None]) -> dict[str, Any]:
    header, *tests = wording.table_of_tests(found)
    accuracy, chart = (_of_amounts if found.trial.result.classes is None else _of_classes)(found)
    return {
        "target": found.trial.target,
        "standing": _STANDINGS[found.conclusion],
        "headline": wording.headline(found),
        "findings": wording.findings(found),
        "cautions": [without_folders(line, private) for line in wording.cautions(found)],
        "tiles": wording.figure_rows(found),
        "figures": {"How well it predicts": figure_rows(accuracy), "Whether it drifts": figure_rows([chart])},
        "summary": [],
        "effects": {"title": "Tests", "header": header, "rows": tests} if tests else None,
        "samples": _sample_table(found),
    }


def _of_amounts(found: Assessment) -> tuple[list[Panel], Panel]:
    trial = found.trial
    naming: dict[str, Any] = {"suspect": found.suspects[trial.samples], "target": trial.target}
    naming["ids"] = trial.sample_ids[trial.samples]
    intervals = None if np.isnan(trial.result.limits).any() else trial.result.limits
    bars = f" The bars are {100 * found.figures['nominal_coverage']:g}% intervals." * (intervals is not None)
    accuracy = [
        Panel(
            "Predicted against measured",
            f"A perfect prediction lies on the line.{bars}",
            partial(plot_predictions, trial.reference, trial.predicted, intervals, **naming),
        ),
        Panel(
            "Residuals",
            "The band is the RMSEP. A curve or a funnel means that some part of the range is predicted worse.",
            partial(plot_residuals, trial.reference, trial.predicted, **naming),
        ),
    ]
    drift = found.tests.get("drift")
    draw = partial(
        plot_control_chart,
        trial.by_sample(trial.errors),
        found.chart_spread,
        signals=np.any([found.suspects, *found.signals.values()], axis=0),
        ids=trial.sample_ids,
        shift=found.shift if drift and drift.significant else None,
    )
    caption = (
        f"Each sample's mean error, with limits at 2 and 3 times the {'stated error' if found.stated else 'SEP'}. "
        "A ring marks a point beyond an action limit, two of three beyond a warning limit, or nine in a row on one "
        "side. A long file has a few by chance."
    )
    return accuracy, Panel("Control chart", caption + _untested(found), draw, 3.2)


def _of_classes(found: Assessment) -> tuple[list[Panel], Panel]:
    trial = found.trial
    confusion = partial(plot_confusion, found.figures["confusion"], np.array(found.figures["classes"]))
    wrong = trial.by_sample(trial.errors) > 0
    chart = partial(plot_class_chart, trial.by_sample(_own_chances(found)), wrong=wrong, ids=trial.sample_ids)
    caption = "A ring marks a sample with a misclassified scan. Points that sink along the file show drift."
    return (
        [Panel("Confusion matrix", "The scans on the diagonal are right.", confusion)],
        Panel("Control chart", caption + _untested(found), chart),
    )


def _untested(found: Assessment) -> str:
    reason = " Drift was not tested: the samples are too few, all alike, or sorted by their reference values."
    return reason * (found.shift is None)


def _own_chances(found: Assessment) -> Any:
    """The probability of each scan's label. The screen gives none, so its answers count as 0 or 1."""
    result = found.trial.result
    assert result.classes is not None
    own = found.trial.reference[:, None] == [*map(spelt, result.classes)]
    return np.where(found.trial.by_screen, 1 - found.trial.errors, (result.values * own).sum(axis=1))


def _sample_table(found: Assessment) -> dict[str, Any]:
    """Every scan in file order, and then those that were left out."""
    trial, show, result = found.trial, wording.error_format(found), found.trial.result
    flags = {rule: points[trial.samples] for rule, points in found.signals.items()}
    columns: dict[str, Callable[[int], str]]
    if result.classes is None:
        lower, upper = result.limits.T
        flags["outside its interval"] = (trial.reference < lower) | (trial.reference > upper)
        columns = {
            "Measured": lambda row: show(trial.reference[row]),
            "Predicted": lambda row: show(trial.predicted[row]),
            "Error": lambda row: show(trial.errors[row]),
            "Interval": lambda row: "" if np.isnan(lower[row]) else f"{show(lower[row])} to {show(upper[row])}",
        }
    else:
        flags["misclassified"], chances = trial.errors > 0, _own_chances(found)
        columns = {
            "Labelled": lambda row: trial.reference[row],
            "Predicted": lambda row: trial.predicted[row],
            "Probability of its label": lambda row: f"{chances[row]:.2f}",
        }
    cautions = in_words(result.caution_bits)

    def note(row: int) -> str:
        return "; ".join(filter(None, [cautions[row], *(name for name, rows in flags.items() if rows[row])]))

    shown = range(min(len(trial.ids), MOST_TABLE_ROWS))
    rows = [[trial.ids[row], *(cell(row) for cell in columns.values()), note(row)] for row in shown]
    for reason, ids in trial.left_out.items():
        rows += [[name, *[""] * len(columns), f"left out: {reason}"] for name in ids[: MOST_TABLE_ROWS - len(rows)]]
    total = len(trial.ids) + sum(map(len, trial.left_out.values()))
    title = "All samples, in file order" + f" ({len(rows):,} of {counted(total, 'scan')})" * (len(rows) < total)
    return {"title": title, "header": ["Sample", *columns, "Note"], "rows": rows}
