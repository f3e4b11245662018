"""The work that the default regressor can do once for several targets, since its views do not depend on the labels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fewfit.estimators.few_shot_regressor import FewShotRegressor
from fewfit.methods.averaging.decomposition import Keeping
from fewfit.workflow.judging.held_out import Amounts, held_out_amounts
from fewfit.workflow.samples import Samples


def sharing_axes(models: Sequence[Any], sets: Sequence[Samples]) -> list[Any]:
    """The models, of which the most numerous alike default regressors now find their views' axes only once."""
    most, keeping = max(_alike(models, sets), key=len, default=[]), Keeping()
    return [model.sharing(keeping) if number in most else model for number, model in enumerate(models)]


def held_out_together(models: Sequence[Any], sets: Sequence[Samples]) -> dict[str, Amounts]:
    """`held_out_amounts` for those targets of a default regressor that have the same rows and groups as another."""
    found = {}
    for numbers in (numbers for numbers in _alike(models, sets) if len(numbers) > 1):
        model, some = models[numbers[0]], [sets[number] for number in numbers]
        with suppress(ValueError):  # Each target will meet the obstacle again, and name it.
            everything = replace(some[0], y=np.column_stack([samples.y for samples in some]))
            predictions, intervals = held_out_amounts(model, everything)
            for column, samples in enumerate(some):
                found[samples.target] = predictions[:, [column]], intervals[:, [column]]
    return found


def _alike(models: Sequence[Any], sets: Sequence[Samples]) -> list[list[int]]:
    """The numbers of the default regressors whose targets have the same rows, groups and unlabelled rows."""
    alike: dict[tuple[bytes, ...], list[int]] = {}
    for number, (model, samples) in enumerate(zip(models, sets, strict=True)):
        if isinstance(model, FewShotRegressor) and not samples.covariates:
            parts = samples.rows, samples.units, samples.sample_numbers, samples.pool
            alike.setdefault(tuple(b"" if part is None else part.tobytes() for part in parts), []).append(number)
    return list(alike.values())
