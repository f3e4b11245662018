"""The report: one HTML page that needs no other file."""

import base64
from collections.abc import Callable, Iterable, Sequence
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np

import fewfit
from fewfit.arrays import Array, Matrix
from fewfit.progress import track
from fewfit.report import wording
from fewfit.report.figures import render
from fewfit.report.panels import Panel, accuracy_panels, data_panels
from fewfit.report.study import error_text, study_values
from fewfit.report.text import counted, inert, number, percent
from fewfit.workflow.judging.diagnostics import held_out_intervals
from fewfit.workflow.judging.verdict import Check, Verdict

MOST_TABLE_ROWS, _MOST_EFFECTS = 10_000, 15


def report_page(
    verdicts: Sequence[Verdict],
    features: Array,
    *,
    unlabelled: Matrix | None = None,
    facts: Sequence[tuple[str, str]] = (),
    warnings: Sequence[str] = (),
    record: Sequence[tuple[str, str]] = (),
) -> str:
    """The report on each target's model, as HTML.

    Parameters
    ----------
    verdicts : the results of `calibrate`
    features : array of shape (n_features,)
        Floats for wavelengths, and otherwise text.
    unlabelled : array of shape (n_others, n_features), optional
        Further rows for the outlier map.
    facts : (heading, text) pairs on what went into the models
    warnings : sentences to show under the verdicts
    record : (heading, text) pairs for an auditor: the date, the command and the checksums
    """
    return render_page(
        title="Calibration report: " + ", ".join(verdict.samples.target for verdict in verdicts),
        subtitle=" · ".join(text for heading, text in (*facts, *record) if heading in ("File", "Method", "Date")),
        sections=[_section(verdict, features, unlabelled) for verdict in track(verdicts, "Drawing the report")],
        facts=facts,
        record=record,
        warnings=warnings,
    )


def render_page(**parts: Any) -> str:
    """The template, filled in. All text is escaped."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, finalize=lambda value: inert(str(value))
    )
    template = environment.from_string((files("fewfit.report") / "page.html").read_text(encoding="utf-8"))
    return template.render(**parts, version=fewfit.__version__)


def _section(verdict: Verdict, features: Array, unlabelled: Matrix | None) -> dict[str, Any]:
    check = verdict.check
    intervals = None if check is None or verdict.samples.has_classes else held_out_intervals(verdict, check)
    return {
        "target": verdict.samples.target,
        "standing": wording.standing(verdict),
        "headline": wording.headline(verdict),
        "findings": wording.findings(verdict),
        "cautions": wording.cautions(verdict),
        "tiles": [] if check is None else _tiles(verdict, check),
        "figures": {
            "How well it predicts": [] if check is None else figure_rows(accuracy_panels(verdict, check, intervals)),
            "What it relies on": figure_rows(data_panels(verdict, features, unlabelled)),
        },
        "summary": wording.summary_lines(verdict, features),
        "effects": _effects_table(verdict, features),
        "samples": _sample_table(verdict, intervals),
    }


def _tiles(verdict: Verdict, check: Check) -> list[tuple[str, str]]:
    samples, validation, error = verdict.samples, check.held_out.validation, check.held_out.error
    kind = "balanced error" if samples.balanced else "error" if samples.has_classes else "error (RMSE)"
    tiles = [
        (f"{kind} on held-out samples", error_text(error, samples)),
        (f"error of {wording.guess_name(samples)}", error_text(check.guessing.error, samples)),
        ("permutation p-value", f"{check.chance.p_value:.3f}"),
        ("labelled samples", f"{samples.n_samples:,}"),
    ]
    if not samples.has_classes:
        return [
            *tiles,
            ("of the variation explained (R²)", wording.explained(check)),
            ("bias: predicted less measured", number(validation.bias, error)),
            ("SEP: the error about the bias", number(validation.sep, error)),
            ("RPD: the labels' spread over SEP", number(validation.rpd)),
        ]
    values = study_values(verdict, check)
    tiles.append(("balanced accuracy", percent(validation.balanced_accuracy)))
    if values["auc"] is not None:
        tiles.append(("AUC (95%: {:.2f} to {:.2f})".format(*values["auc_interval"]), f"{values['auc']:.2f}"))
    sides = (name for name in ("sensitivity", "specificity") if name in values)
    return tiles + [(f"{name} for {samples.positive_class}", percent(values[name])) for name in sides]


def figure_rows(panels: Iterable[Panel]) -> list[list[dict[str, str]]]:
    """Drawn figures, two to a row. One that is left over gets the whole width."""
    waiting = list(panels)
    rows = [waiting[start : start + 2] for start in range(0, len(waiting), 2)]
    return [
        [_figure(panel, (4.9, 3.3) if len(row) == 2 else (10.1, panel.height_alone)) for panel in row] for row in rows
    ]


def _figure(panel: Panel, size: tuple[float, float]) -> dict[str, str]:
    svg = render(lambda ax: panel.draw(ax=ax), "svg", size)
    return {"title": panel.title, "caption": panel.caption, "svg": base64.b64encode(svg).decode()}


def _effects_table(verdict: Verdict, features: Array) -> dict[str, Any] | None:
    if verdict.effects is None or verdict.check is None or features.dtype.kind == "f":
        return None
    table = verdict.effects.table(features)[:_MOST_EFFECTS]
    sizes = [number(effect, table["effect"].abs().max()) for effect in table["effect"]]
    stabilities, ranks = table["stability"].map("{:.0%}".format), table["worst_rank"].map("{:,.0f}".format)
    directions = table["direction"] + (" in " + table["effect_class"] if verdict.samples.has_classes else "")
    return {
        "title": "The strongest features (this is no test of significance)",
        "header": ["Feature", "Effect", "Folds with that direction", "Worst rank in a fold", "Direction"],
        "rows": list(zip(table["feature"], sizes, stabilities, ranks, directions, strict=True)),
    }


def _sample_table(verdict: Verdict, intervals: Array | None) -> dict[str, Any]:
    """Every labelled scan, the worst first."""
    samples, check, alarms = verdict.samples, verdict.check, verdict.false_alarms
    notes = np.where(samples.testable, "", "set aside" if intervals is not None else "not held out").astype(object)
    columns: dict[str, Callable[[int], str]] = {"Labelled": lambda row: str(samples.y[row])}
    badness = np.zeros(len(samples.y))
    if alarms is not None:
        badness, notes[alarms.distances > 1] = alarms.distances, "turned away"
        columns["Distance, over its limit"] = lambda row: number(alarms.distances[row], 1)
    elif check is not None and intervals is None:
        held_out, codes = check.held_out, np.unique(samples.y, return_inverse=True)[1]
        chances = held_out.validation.probabilities[np.arange(len(codes)), codes]
        badness, notes[samples.testable & (held_out.predictions != samples.y)] = -chances, "misclassified"
        columns["Predicted"] = lambda row: str(held_out.predictions[row]) * bool(samples.testable[row])
        columns["Probability of its label"] = lambda row: f"{chances[row]:.2f}" * bool(samples.testable[row])
    elif check is not None and intervals is not None:
        predictions, error = check.held_out.predictions, check.held_out.error
        badness, outside = (
            np.abs(predictions - samples.y),
            (samples.y < intervals[:, 0]) | (samples.y > intervals[:, 1]),
        )
        notes[samples.testable & outside] = "outside its interval"
        columns = {
            "Measured": lambda row: number(samples.y[row], error),
            "Predicted": lambda row: number(predictions[row], error),
            "90% interval": lambda row: " to ".join(number(end, error) for end in intervals[row]),
        }
    for suspect in check.suspects if check else ():
        notes[samples.ids == suspect.id] = "check this sample" + "; set aside" * suspect.set_aside
    rows = np.argsort(-badness, kind="stable")[:MOST_TABLE_ROWS]
    title = "All samples" + " as held out, the worst first" * bool(check or alarms)
    return {
        "title": title + f" ({len(rows):,} of {counted(len(badness), 'scan')})" * (len(rows) < len(badness)),
        "header": ["Sample", *columns, "Note"],
        "rows": [[samples.ids[row], *(cell(row) for cell in columns.values()), notes[row]] for row in rows],
    }
