"""Fitting a model for one target, and judging whether it can be trusted."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from fewfit.arrays import Matrix
from fewfit.estimators.few_shot import FewShotModel
from fewfit.estimators.pipelines import compile_model, steps_of
from fewfit.methods.averaging.familiarity import fit_judge
from fewfit.predictor.calibration import TargetModel
from fewfit.predictor.intervals import ErrorSpread
from fewfit.predictor.predictor import Predictor
from fewfit.validation.permutation import Chance
from fewfit.workflow.covariates import Share, fit_beside, without_share
from fewfit.workflow.judging.authenticity import FalseAlarms, false_alarms
from fewfit.workflow.judging.chance import MOST_TESTED, chance
from fewfit.workflow.judging.effects import Effects
from fewfit.workflow.judging.held_out import Amounts, Score, covariates_alone, guessing, held_out, score
from fewfit.workflow.judging.shortcuts import Shortcut
from fewfit.workflow.judging.suspects import Suspect, suspect_labels
from fewfit.workflow.samples import Samples

RISK = 0.05
_LEAST_GAIN = 0.01
Skill: TypeAlias = Literal["better", "unclear", "no better"]


@dataclass(frozen=True, eq=False)
class Check:
    """A model's error on held-out samples, beside its training error, that of guessing and that of any `covariates`."""

    training: Score
    held_out: Score
    guessing: Score
    suspects: list[Suspect]
    chance: Chance
    covariates: Score | None = None

    @property
    def skill(self) -> Skill:
        """Against guessing."""
        found = self._against(self.guessing)
        by_covariates = found == "unclear" and self.covariates and self.held_out.beats(self.guessing, RISK)
        return "better" if by_covariates else found

    @property
    def added_skill(self) -> Skill:
        """Against the `rival`."""
        return self._against(self.rival)

    @property
    def rival(self) -> Score:
        """The best that can be done without the features: the covariates alone, or guessing."""
        return min(self.guessing, self.covariates or self.guessing, key=lambda score: score.error)

    def _against(self, other: Score) -> Skill:
        if not self.held_out.error < (1 - _LEAST_GAIN) * other.error:
            return "no better"
        # Too few samples have too few orders for a small p-value, and of very many only some were permuted.
        is_blunt = RISK < self.chance.p_value == self.chance.floor < 1 or len(other.unit_errors) > MOST_TESTED
        return "better" if self.chance.p_value <= RISK or (is_blunt and self.held_out.beats(other, RISK)) else "unclear"


@dataclass(frozen=True, eq=False)
class Verdict:
    """A fitted model with its check, or with the `obstacle` that kept it from being checked.

    `share` is the covariates' part, `effects` are there if they were asked for, and `need` is the RMSE that the user
    can accept. A model of a single class has `false_alarms` in place of a check.
    """

    samples: Samples
    fitted: TargetModel
    check: Check | None
    obstacle: str = ""
    shortcuts: tuple[Shortcut, ...] = ()
    share: Share | None = None
    effects: Effects | None = None
    need: float | None = None
    false_alarms: FalseAlarms | None = None

    @property
    def estimator(self) -> Any:
        """The fitted model without its preprocessing."""
        return steps_of(self.fitted.model)[-1]

    @property
    def predictor(self) -> Predictor:
        """That of the features, without the covariates."""
        predictor: Predictor = self.fitted.predictor if self.share is None else self.fitted.predictor.predictor
        return predictor

    @property
    def learnt(self) -> Samples:
        """The samples as the estimator saw them: for a number, less the covariates' part."""
        return _learnt(self.samples, self.share)

    def treated(self, X: Matrix) -> Matrix:
        """X after the preprocessing."""
        for step in steps_of(self.fitted.model)[:-1]:
            X = step.transform(X)
        return X


def calibrate(model: Any, samples: Samples, with_effects: bool = False, known: Amounts | None = None) -> Verdict:
    """Fit `model` (an estimator or pipeline) to the samples, cross-validate it, and give it intervals and a screen.

    Its held-out predictions may be `known` already.
    """
    if samples.is_single_class:
        return _authenticity(model, samples)
    adjusts = samples.covariates and not samples.has_classes
    final, share = fit_beside(model, samples) if adjusts else (samples.fit(model), None)
    predictor, is_default = compile_model(final), isinstance(final, FewShotModel)
    assert isinstance(predictor, Predictor)
    if not is_default:
        scaled = bool(steps_of(model)[-1].get_params().get("scale"))
        predictor = _with_cautions(predictor, _learnt(samples, share), scaled)
    elif wrong := [each.row for each in getattr(final, "set_aside_", ())]:
        samples = replace(samples, set_aside=np.isin(np.arange(len(samples.y)), wrong))
    effects = Effects(final, samples) if with_effects else None
    needs_spread = not (is_default or samples.has_classes)
    try:
        validated = held_out(model, samples, effects.add_fold if effects else None, known)
    except ValueError as error:
        if needs_spread or samples.covariates:
            purpose = "its intervals" if needs_spread else "weighing the covariates"
            raise ValueError(f"it needs held-out errors for {purpose}, but {error}") from error
        return Verdict(samples, TargetModel(predictor, final), None, str(error), effects=effects)
    share = share or validated.share
    if needs_spread:
        spread = ErrorSpread.of(validated.predictions - samples.y, len(validated.unit_errors))
        # Those errors hold the covariates' uncertainty already.
        share = share and share._replace(covariance=0 * share.covariance)
        predictor = replace(predictor, intervals=spread)

    def whole(predictor: Predictor) -> Any:
        return predictor if share is None else share.beside(predictor, samples)

    check = Check(
        score(np.ravel(whole(predictor).predict(samples.inputs)), samples),
        validated,
        guessing(samples),
        suspect_labels(final, samples, validated, _learnt(samples, share)),
        chance(model, samples),
        covariates_alone(samples) if samples.covariates else None,
    )
    fitted = TargetModel(whole(replace(predictor, unskilled=check.skill == "no better")), final)
    return Verdict(samples, fitted, check, share=share, effects=effects)


def _authenticity(model: Any, samples: Samples) -> Verdict:
    final = samples.fit(model)
    fitted = TargetModel(compile_model(final), final)
    try:
        return Verdict(samples, fitted, None, false_alarms=false_alarms(model, samples))
    except ValueError:
        return Verdict(samples, fitted, None, "there are too few samples or groups to hold some out")


def _learnt(samples: Samples, share: Share | None) -> Samples:
    return samples if share is None or samples.has_classes else without_share(samples, share)


def _with_cautions(predictor: Predictor, samples: Samples, scaled: bool) -> Predictor:
    """A linear method's predictor, with the screen and the range that the default models bring themselves."""
    y = samples.y[:, None]
    screen = fit_judge(predictor, samples.X, (y == np.unique(y) if samples.has_classes else y).astype(float), scaled)
    return replace(predictor, screen=screen, ranges=None if samples.has_classes else np.array([y.min(0), y.max(0)]))
