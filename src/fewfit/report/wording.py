"""The verdict on a model, in plain words for people and as plain values for scripts."""

from typing import Any

import numpy as np

from fewfit.arrays import Array
from fewfit.io.table import listed
from fewfit.report import study
from fewfit.report.study import error_text
from fewfit.report.text import counted, inert, number
from fewfit.workflow.judging.comparison import BASELINE, Standing
from fewfit.workflow.judging.diagnostics import least_squares_summary
from fewfit.workflow.judging.held_out import Score
from fewfit.workflow.judging.shortcuts import Shortcut
from fewfit.workflow.judging.statistics import fitness
from fewfit.workflow.judging.suspects import Suspect
from fewfit.workflow.judging.verdict import Check, Verdict
from fewfit.workflow.samples import Samples

_MOST_SUSPECTS = 5
_MOST_SHORTCUTS = 4
_MOST_CLASSES = 15
# How much better a model is, by the share of guessing's squared error or mistakes that it saves.
_GRADES = {0.5: "clearly", 0.25: "moderately", -np.inf: "only slightly"}
_MERITS = ["rmse", "bias", "sep", "r2", "rpd"]
_CLASS_MERITS = ["error_rate", "balanced_accuracy"]


def headline(verdict: Verdict) -> str:
    """The conclusion in one sentence, and then what may make it misleading."""
    target, guess = verdict.samples.target, guess_name(verdict.samples)
    if verdict.samples.is_single_class:
        return study.authenticity_headline(verdict)
    if verdict.check is None:
        return f"The model for {target} could not be checked: {verdict.obstacle.rstrip('.')}."
    conclusion = {
        "better": f"The model for {target} is {grade(verdict, verdict.check)} better than {guess}.",
        "unclear": f"The model for {target} may be no better than {guess}: its lead is within noise.",
        "no better": f"The model for {target} is no better than {guess}. Do not rely on it.",
    }[verdict.check.skill]
    sentences = [conclusion, *study.conclusions(verdict, verdict.check)]
    sentences += [_shortcut_text(shortcut, verdict) for shortcut in verdict.shortcuts[:_MOST_SHORTCUTS]]
    if verdict.samples.reasons and verdict.samples.units.max() + 1 < verdict.samples.n_samples:
        sentences.append(f"Samples were held out together where {' or '.join(verdict.samples.reasons)}.")
    return " ".join(sentences)


def grade(verdict: Verdict, check: Check) -> str:
    left = check.held_out.error / check.guessing.error if check.guessing.error else 1
    saved = 1 - (left if verdict.samples.has_classes else left**2)
    return next((words for least, words in _GRADES.items() if saved >= least), "no")


def standing(verdict: Verdict) -> str:
    """ "good", "doubtful" or "bad": the worst that the headline says."""
    if (check := verdict.check) is None:
        return "doubtful"
    need = "met" if verdict.need is None else fitness(check.held_out, verdict.need)
    if check.skill == "no better" or need == "not met":
        return "bad"
    is_sure = check.skill == check.added_skill == "better" and grade(verdict, check) == "clearly"
    return "good" if is_sure and need == "met" and not verdict.shortcuts else "doubtful"


def _shortcut_text(shortcut: Shortcut, verdict: Verdict) -> str:
    target, error = verdict.samples.target, error_text(shortcut.error, verdict.samples)
    names, them = listed(shortcut.columns), "it" if len(shortcut.columns) == 1 else "them"
    if shortcut.kind == "left out":
        return (
            f"But {names}, which was left out, explains {target} as well (its error is {error}), so the model may "
            f"have learnt that instead. If it is no cause or effect of {target}, check with --groups."
        )
    has_skill = verdict.check is not None and verdict.check.skill != "no better"
    source = f"But its skill comes from {names}" if has_skill else f"Only {names} can be seen to follow {target}"
    return (
        f"{source}: without {them} the error is {error}. If that is another measure of {target}, which new samples "
        f"will lack, leave {them} out with --exclude."
    )


def findings(verdict: Verdict) -> list[str]:
    """The evidence for the headline, a sentence an item."""
    samples, check = verdict.samples, verdict.check
    if samples.is_single_class:
        return list(study.authenticity_findings(verdict))
    if check is None:
        return ["Label more samples before you rely on it."]
    training, held_out, guessed = (
        error_text(s.error, samples) for s in (check.training, check.held_out, check.guessing)
    )
    validation, against = check.held_out.validation, f"against {guessed} for {guess_name(samples)}."
    if samples.balanced:
        error = (
            f"On average it misclassifies {held_out} of a class's samples that it has not seen "
            f"({error_text(validation.error_rate, samples)} of all samples), {against}"
        )
    elif samples.has_classes:
        error = (
            f"It misclassifies {held_out} of the samples that it has not seen "
            f"(balanced accuracy {error_text(validation.balanced_accuracy, samples)}), {against}"
        )
    else:
        error = (
            f"Its typical error (RMSE) on samples that it has not seen is {held_out}, in the units of "
            f"{samples.target}, {against} It explains {explained(check)} of the variation."
        )
    return [
        error,
        f"That comes from {validation_text(samples)}. The training error, which flatters any model, is {training}.",
        *(study.class_findings(verdict, check) if samples.has_classes else ()),
        study.chance_text(verdict, check),
    ]


def explained(check: Check) -> str:
    """R², as a percentage that is never negative."""
    return f"{max(np.nan_to_num(check.held_out.validation.r2), 0):.1%}"


def cautions(verdict: Verdict) -> list[str]:
    """The labels that look wrong, and what else the user should act on."""
    samples, check = verdict.samples, verdict.check
    if check is None:
        return list(study.authenticity_cautions(verdict, verdict.false_alarms)) if verdict.false_alarms else []
    lines = [_suspicion(suspect, check) for suspect in check.suspects[:_MOST_SUSPECTS]]
    if len(check.suspects) > _MOST_SUSPECTS:
        lines.append(f"{len(check.suspects) - _MOST_SUSPECTS:,} more labels look wrong; --json lists them all.")
    if samples.set_aside is not None:
        lines.append(
            "The errors above leave out what was set aside. With it, the typical error is "
            f"{number(error_with_all(verdict))}. To fit it all the same, add --keep-labels."
        )
    if samples.has_classes and not samples.testable.all():
        untested = np.setdiff1d(samples.y, samples.y[samples.testable])
        lines.append(f"These classes have too few samples to be checked: {', '.join(untested)}.")
    return lines


def error_with_all(verdict: Verdict) -> float:
    """The held-out error on every scan, those that were set aside included."""
    assert verdict.check is not None
    return float(np.sqrt(np.mean((verdict.check.held_out.predictions - verdict.samples.y) ** 2)))


def _suspicion(suspect: Suspect, check: Check) -> str:
    if isinstance(suspect.expected, str):
        return f"Check sample {suspect.id}: it is labelled {suspect.label}, but looks like {suspect.expected}."
    expected = number(suspect.expected, min(check.held_out.error, abs(suspect.expected)))
    fault = (
        f"it is labelled {suspect.label:g}, but the other samples predict {expected}. Its label or its scan looks wrong"
    )
    fault = "its scan is absurdly far from the others" if suspect.fault == "scan" else fault
    return f"Check sample {suspect.id}: {fault}{', so it was set aside' * suspect.set_aside}."


def summary_lines(verdict: Verdict, features: Array) -> list[str]:
    """The least-squares analysis, for the models that have one. Of an exact fit, only the reason that there is none."""
    summary = least_squares_summary(verdict, (inert(str(name)) for name in features))
    return [] if summary is None else str(summary).splitlines() if summary.df_residual else summary.notes


def confusion_rows(verdict: Verdict) -> list[list[str]]:
    """The held-out confusion matrix with its headings, where there is one and it is small enough to print."""
    if verdict.check is None or not verdict.samples.has_classes:
        return []
    validation = verdict.check.held_out.validation
    if len(validation.classes) > _MOST_CLASSES:
        return []
    counts = [[name, *map(str, row)] for name, row in zip(validation.classes, validation.confusion, strict=True)]
    return [["labelled \\ predicted", *validation.classes], *counts]


def guess_name(samples: Samples) -> str:
    return "guessing the commonest class" if samples.has_classes else "predicting the mean"


def validation_text(samples: Samples) -> str:
    """How the samples were held out."""
    n_units = len(np.unique(samples.units[samples.folds.tested]))
    by_sample = samples.units.max() + 1 == samples.n_samples
    units = counted(n_units, "sample" if by_sample else "group")
    how = f"each of {units} in turn" if len(samples.folds) == n_units else f"{units} in {len(samples.folds)} folds"
    return f"cross-validation, holding out {how}"


def merits(score: Score, samples: Samples) -> dict[str, float]:
    """The figures of merit of a cross-validated score."""
    if not (score.validation or samples.has_classes):
        return {"rmse": score.error}
    return {
        name: float(getattr(score.validation, name)) for name in (_CLASS_MERITS if samples.has_classes else _MERITS)
    }


def verdict_values(verdict: Verdict) -> dict[str, Any]:
    """The verdict for JSON."""
    samples, check = verdict.samples, verdict.check
    values: dict[str, Any] = {
        "target": samples.target,
        "task": "classification" if samples.has_classes else "regression",
        "n_samples": samples.n_samples,
        "n_scans": len(samples.y),
        "verdict": headline(verdict),
        "skill": "unchecked" if check is None else check.skill,
        "shortcuts": [shortcut._asdict() for shortcut in verdict.shortcuts],
        "n_groups": int(samples.units.max()) + 1,
    }
    if check is not None:
        loss = "error_rate" if samples.has_classes else "rmse"
        values |= merits(check.held_out, samples)
        values[f"baseline_{loss}"], values[f"training_{loss}"] = (
            merits(score, samples)[loss] for score in (check.guessing, check.training)
        )
        values |= study.study_values(verdict, check)
        values |= {"n_folds": len(samples.folds), "suspect_labels": [suspect._asdict() for suspect in check.suspects]}
        if samples.set_aside is not None:
            values["rmse_with_set_aside"] = error_with_all(verdict)
        if samples.has_classes:
            values |= {"classes": check.held_out.validation.classes, "confusion": check.held_out.validation.confusion}
    if samples.is_single_class:
        alarms = verdict.false_alarms
        values |= {"classes": samples.y[:1], "false_alarm_rate": verdict.estimator.false_alarm_rate}
        values["held_out_false_alarm_rate"] = alarms and alarms.rate
    return values


def ranking_rows(standings: list[Standing], samples: Samples) -> list[list[str]]:
    """A comparison as a table, headings first."""
    headings = ["Error rate", "Balanced accuracy"] if samples.has_classes else ["RMSE", "R²"]
    rows = [["Method", *headings, "Against the best"]]
    for place, (method, score, tied, is_worse) in enumerate(standings):
        values = merits(score, samples)
        if samples.has_classes:
            cells = [f"{values[name]:.1%}" for name in _CLASS_MERITS]
        else:
            cells = [number(score.error, standings[0].score.error), f"{values['r2']:z.2f}" if "r2" in values else ""]
        standing = "best" if place == 0 else "within noise" if tied else "worse" if is_worse else "probably worse"
        rows.append([f"({guess_name(samples)})" if method == BASELINE else method, *cells, standing])
    return rows


def ranking_conclusion(standings: list[Standing], samples: Samples) -> str:
    if any(each.method == BASELINE and not each.clearly_worse for each in standings):
        return f"No method is clearly better than {guess_name(samples)}."
    best, *others = (each for each in standings if not each.clearly_worse)
    if not others:
        return f"{best.method} is better than every other method, by more than noise."
    tied, behind = (
        ", ".join(each.method for each in others if each.within_noise_of_best == is_tied) for is_tied in (True, False)
    )
    text = f"{best.method} ranks first" + f", but these are within noise of it: {tied}" * bool(tied) + "."
    return text + f" These are probably worse, though the samples are too few to prove it: {behind}." * bool(behind)
