"""Whether what the features say about a target could be chance."""

from typing import Any

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Indices, spaced
from fewfit.estimators.few_shot_classifier import FewShotClassifier
from fewfit.linalg.replicates import RowMeans
from fewfit.linalg.threads import one_blas_thread
from fewfit.methods.averaging.views import class_views
from fewfit.validation.permutation import Chance, permutation_test
from fewfit.workflow.samples import Samples

# Each permutation costs the square of the samples, so beyond this many the test takes some of them.
MOST_TESTED = 300


def chance(model: Any, samples: Samples) -> Chance:
    """The permutation test on what `model` sees of the samples, beyond their covariates."""
    if samples.set_aside is not None:
        samples = samples.take(np.flatnonzero(~samples.set_aside))
    numbers = _independent(samples)
    firsts = np.unique(numbers, return_index=True)[1]
    chosen = _some(samples.y[firsts], by_class=samples.has_classes and len(firsts) == samples.units.max() + 1)
    if len(chosen) < len(firsts):
        rows = np.flatnonzero(np.isin(numbers, chosen))
        samples, numbers = samples.take(rows), np.unique(numbers[rows], return_inverse=True)[1]
    Y = pd.get_dummies(samples.y).to_numpy(dtype=float) if samples.has_classes else samples.y[:, None]
    means = RowMeans(np.column_stack([Y, samples.design]), numbers)[:]
    groups = np.unique(samples.units[np.unique(numbers, return_index=True)[1]], return_inverse=True)[1]
    training = samples.seen_by(model).averaged(numbers)
    views = training.views()
    if isinstance(model, FewShotClassifier):
        views = class_views(training.X, training.summary, training.kind, Y.shape[1], training.breaks)
    with one_blas_thread():  # Its own threads would spin on the cores that the permutations need.
        return permutation_test(views, training, means[:, : Y.shape[1]], groups, means[:, Y.shape[1] :])


def _independent(samples: Samples) -> Indices:
    """Number the scans that are averaged: whole groups if each has one label, and otherwise replicates."""
    firsts = np.unique(samples.units, return_index=True)[1]
    return samples.units if (samples.y == samples.y[firsts][samples.units]).all() else samples.sample_numbers


def _some(y: Array, by_class: bool) -> Indices:
    """Evenly spaced samples or, `by_class`, as many of each class, so that a rare one is not missed."""
    if not by_class or len(y) <= MOST_TESTED:
        return spaced(len(y), MOST_TESTED)
    classes = sorted(pd.Series(y).groupby(y).indices.values(), key=len)[-MOST_TESTED // 3 :]
    return np.concatenate([rows[spaced(len(rows), MOST_TESTED // len(classes))] for rows in classes])
