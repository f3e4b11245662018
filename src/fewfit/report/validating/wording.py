"""A validation in words, and as values for JSON."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fewfit.io.table import listed
from fewfit.report.text import counted, number
from fewfit.workflow.validating.assessment import FEWEST_TO_KEEP, Assessment, Test
from fewfit.workflow.validating.trial import FITTED

_RECOMMENDED_SAMPLES = 20
_TITLES = {
    "bias": "Bias (ISO 12099)",
    "slope": "Slope (ISO 12099)",
    "sep": "SEP (ISO 12099)",
    "rmse": "RMSEP",
    "coverage": "Coverage",
    "error_rate": "Error rate, against that stated",
    "balanced_error_rate": "Balanced error rate, against that stated",
    "probabilities": "Error rate, against the probabilities",
    "balanced_accuracy": "Balanced accuracy",
    "skill": "Gain over guessing",
    "drift": "Drift along the file (p)",
}
_EXCUSES = dict.fromkeys(["sep", "rmse"], "not without the cautioned scans")
_SHARES = ("coverage", "error_rate", "balanced_error_rate", "probabilities", "balanced_accuracy")


def headline(found: Assessment) -> str:
    name, samples = found.trial.target, counted(found.trial.n_independent, "independent sample")
    return {
        "keep": f"Keep the model of {name}: {samples} show no fault that matters.",
        "update": f"Update the model of {name}: it failed on {samples}.",
        "undecided": f"Undecided on {name}: no fault shows, but it takes {FEWEST_TO_KEEP} independent samples to tell, "
        f"and there {'is' if found.trial.n_independent == 1 else 'are'} {found.trial.n_independent}.",
    }[found.conclusion]


def findings(found: Assessment) -> list[str]:
    """What was measured, and the reason for each failed test."""
    figures, show = found.figures, error_format(found)
    if found.trial.result.classes is None:
        measured = f"Its error (RMSEP) is {show(figures['rmse'])}"
    else:
        low, high = figures["error_rate_interval"]
        measured = f"It misclassified {show(figures['error_rate'])} (95% interval {show(low)} to {show(high)})"
    stated = f"it stated {show(found.stated.error)}" if found.stated else "it states no error to compare that with"
    if found.stated and found.stated.balanced:
        stated += f" for the mean of the classes' rates, which is now {show(1 - figures['balanced_accuracy'])}"
    reasons = [_fault(found, test) for test in found.tests.values() if test.failed]
    return [f"{measured}, and {stated}.", *dict.fromkeys(reasons)]


def cautions(found: Assessment) -> list[str]:
    """What was left out or taken for granted, and what else deserves a look."""
    trial, figures, lines = found.trial, found.figures, []
    for reason, ids in trial.left_out.items():
        why = f"since {reason}" if reason == FITTED else f"with {reason}"
        lines.append(f"left out {counted(len(ids), 'scan')}, {why}: {listed(dict.fromkeys(ids), 4)}")
    if FEWEST_TO_KEEP <= trial.n_independent < _RECOMMENDED_SAMPLES:
        lines.append(f"ISO 12099 asks for {_RECOMMENDED_SAMPLES} samples or more; with fewer, only large faults show")
    if figures["n_cautioned"]:
        cautioned = f"{figures['n_cautioned']:,} of {counted(trial.n_samples, 'sample')}"
        lines.append(f"the model gives a caution for {cautioned}, which the figures include")
        if (plain := trial.result.caution_bits == 0).any() and trial.result.classes is None:
            rest = np.sqrt(np.average(trial.errors[plain] ** 2, weights=trial.weights[plain]))
            lines[-1] += f"; on the other scans the RMSEP is {error_format(found)(rest)}"
    if (wild := found.suspects).any():
        rest = np.sqrt(np.mean(trial.by_sample(trial.errors**2)[~wild]))
        lines.append(
            f"check the assays and scans of {listed(trial.sample_ids[wild])}, beyond the action limit; "
            f"without them the RMSEP would be {error_format(found)(rest)}"
        )
    if figures.get("r2", 1) <= 0:
        lines.append("the error exceeds these samples' own spread, so the model does not tell them apart")
    return [f"{line[0].upper()}{line[1:]}." for line in (*lines, *trial.notes)]


def figure_rows(found: Assessment) -> list[tuple[str, str]]:
    """(name, value) for the figures of merit that there are."""
    figures, show, trial = found.figures, error_format(found), found.trial
    scans = f" in {len(trial.ids):,} scans" if len(trial.ids) > trial.n_samples else ""
    groups = f", in {trial.n_independent:,} groups" if trial.n_independent < trial.n_samples else ""
    rows = [("Samples", f"{trial.n_samples:,}{scans}{groups}")]
    if trial.result.classes is not None:
        rows += [("Error rate", show(figures["error_rate"])), ("Balanced accuracy", show(figures["balanced_accuracy"]))]
        return rows + [(f"Right for {name}", show(share)) for name, share in figures["recall"].items()]
    formats: dict[str, tuple[str, Callable[[float], str]]] = {
        "rmse": ("RMSEP", show),
        "bias": ("Bias", show),
        "sep": ("SEP", show),
        "slope": ("Slope", "{:.3f}".format),
        "intercept": ("Intercept", show),
        "rpd": ("RPD", number),
        "coverage": (f"Within their {100 * figures['nominal_coverage']:g}% interval", "{:.0%}".format),
    }
    return rows + [
        (title, text(figures[name])) for name, (title, text) in formats.items() if not np.isnan(figures[name])
    ]


def table_of_tests(found: Assessment) -> list[tuple[str, str, str, str]]:
    """A header, and a row for each test."""
    rows = [("Test", "Found", "Passes if", "Result")]
    for test in found.tests.values():
        formats: dict[str, Callable[[float], str]] = dict.fromkeys(_SHARES, "{:.1%}".format)
        formats |= dict.fromkeys(["slope", "drift"], "{:.3f}".format)
        show = formats.get(test.name, error_format(found))
        if np.isinf(test.low) or np.isinf(test.high):
            allowed = f"at most {show(test.high)}" if np.isfinite(test.high) else f"at least {show(test.low)}"
        else:
            allowed = f"{show(test.low)} to {show(test.high)}"
        excuse = _EXCUSES.get(test.name, "too small to matter")
        result = "FAILS" if test.failed else f"significant, but {excuse}" if test.significant else "passes"
        rows.append((_TITLES[test.name], show(test.value), allowed, result))
    return rows


def validation_values(found: Assessment) -> dict[str, Any]:
    """One target's results for JSON."""
    trial, shift = found.trial, found.shift
    tests = {
        name: {"value": test.value, "low": test.low, "high": test.high}
        | {"significant": test.significant, "failed": test.failed}
        for name, test in found.tests.items()
    }
    stated = "stated_rmse" if trial.result.classes is None else "stated_error_rate"
    return {
        "target": trial.target,
        "conclusion": found.conclusion,
        "verdict": " ".join([headline(found), *findings(found), *cautions(found)]),
        **found.figures,
        stated: found.stated and found.stated.error,
        "tests": tests,
        "shift": shift and {"from_id": trial.sample_ids[shift.start], "before": shift.before, "after": shift.after},
        "signals": {rule: trial.sample_ids[points] for rule, points in found.signals.items()},
        "left_out": trial.left_out,
    }


def error_format(found: Assessment) -> Callable[[float], str]:
    if found.trial.result.classes is not None:
        return "{:.1%}".format
    return lambda value: number(value, found.figures["rmse"])


def _fault(found: Assessment, test: Test) -> str:
    figures, show = found.figures, error_format(found)
    match test.name:
        case "bias":
            return f"It reads {show(abs(test.value))} too {'high' if test.value > 0 else 'low'} on average."
        case "slope":
            fault = "understates" if test.value > 1 else "overstates"
            return f"It {fault} the differences between samples: the slope is {test.value:.2f}."
        case "coverage":
            return f"Its {100 * figures['nominal_coverage']:g}% intervals hold only {test.value:.0%} of the values."
        case "probabilities":
            return f"It is too sure: by its probabilities it should have missed {show(figures['expected_error_rate'])}."
        case "balanced_accuracy":
            return "It tells these classes apart no better than guessing."
        case "skill":
            return "Neither its fit nor these samples show it to be better than guessing."
        case "drift":
            assert found.shift is not None
            start, before, after, _ = found.shift
            place = listed([found.trial.sample_ids[start]])
            return f"It drifts: the mean error is {show(before)} before {place}, and {show(after)} from there on."
    return "It errs more than it stated, beyond what chance explains."
