"""The work that the default regressor can do once for several targets, since its views do not depend on the labels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fewfit.estimators.few_shot_regressor import FewShotRegressor
from fewfit.methods.averaging.decomposition import KeepingBands
from fewfit.workflow.judging.held_out import Score, held_out_amounts, score
from fewfit.workflow.samples import Samples


def sharing_bands(models: Sequence[Any]) -> list[Any]:
    """The models, of which the default regressors now decompose the same spectra only once."""
    keeping = KeepingBands()
    return [model.sharing(keeping) if isinstance(model, FewShotRegressor) else model for model in models]


def held_out_together(models: Sequence[Any], sets: Sequence[Samples]) -> dict[str, Score]:
    """`held_out` for those targets of a default regressor that have the same rows and groups as another."""
    alike: dict[tuple[bytes, ...], tuple[Any, list[Samples]]] = {}
    for model, samples in zip(models, sets, strict=True):
        if isinstance(model, FewShotRegressor) and not samples.covariates:
            parts = samples.rows, samples.units, samples.sample_numbers, samples.pool
            key = tuple(b"" if part is None else part.tobytes() for part in parts)
            alike.setdefault(key, (model, []))[1].append(samples)
    scores = {}
    for model, some in (found for found in alike.values() if len(found[1]) > 1):
        with suppress(ValueError):  # Each target will meet the obstacle again, and name it.
            everything = replace(some[0], y=np.column_stack([samples.y for samples in some]))
            predictions, intervals = held_out_amounts(model, everything)
            for column, samples in enumerate(some):
                scores[samples.target] = replace(score(predictions[:, column], samples), intervals=intervals[:, column])
    return scores
