"""Ranking methods on the same folds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fewfit.progress import track
from fewfit.workflow.judging.held_out import Score, guessing, held_out
from fewfit.workflow.samples import Samples

BASELINE = "baseline"
# Two-sided at 5%, since the leader is known only after the fact.
_RISK = 0.025


class Standing(NamedTuple):
    """A method that is far behind, but on too few samples to prove it, is neither within noise nor clearly worse."""

    method: str
    score: Score
    within_noise_of_best: bool
    clearly_worse: bool


def rank(models: Mapping[str, Any], samples: Samples) -> tuple[list[Standing], dict[str, str]]:
    """Cross-validate each named model, and guessing, on the same folds.

    Returns
    -------
    standings : list, the smallest error first
    refusals : dict
        Why each remaining model could not be validated on these samples.
    """
    scores, refusals = {BASELINE: guessing(samples)}, {}
    for name in track(list(models), "Comparing methods"):
        try:
            scores[name] = held_out(models[name], samples)
        except ValueError as error:
            refusals[name] = str(error)
    if len(scores) == 1:
        raise ValueError(next(iter(refusals.values())))
    ranking = sorted(scores, key=lambda name: scores[name].error)
    best = scores[ranking[0]]
    reach, standings = _noise_reach(best, samples), []
    for name in ranking:
        is_worse = best.beats(scores[name], _RISK)
        standings.append(Standing(name, scores[name], scores[name].error <= reach and not is_worse, is_worse))
    return standings, refusals


def _noise_reach(best: Score, samples: Samples) -> float:
    """The best error plus one standard error, which for classes is at least one more mistake.

    Failing the paired test does not show that two methods are alike: a few wild errors are enough to blunt it.
    """
    power, count = 1 if samples.has_classes else 2, len(best.unit_errors)
    noise = max(np.std(best.unit_errors**power) / np.sqrt(max(count - 1, 1)), samples.has_classes / count)
    return float((best.error**power + noise) ** (1 / power) * (1 + 1e-6))
