"""The views as a family of ridge models, for questions that need their evidence and no fitted model.

The notation is that of `candidates`. The views do not depend on the labels, so one decomposition serves any number of
sets of labels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array
from fewfit.linalg.axes import Axes
from fewfit.methods.averaging.candidates import PENALTY_POWERS, PENALTY_SPREAD
from fewfit.methods.averaging.samples import Training
from fewfit.methods.averaging.views import Views


class Ridges(NamedTuple):
    """Ridge at every penalty, on a stack of views.

    Attributes
    ----------
    overlaps : ndarray of shape (n_views, rank, n_outputs)
    gains : ndarray of shape (n_views, n_penalties, rank)
    log_odds : ndarray of shape (n_views, n_penalties)
        The prior odds, with the part of the evidence that the labels do not change.
    """

    overlaps: Array
    gains: Array
    log_odds: Array


def ridges(views: Sequence[Views], training: Training, Y: Array, n_repeats: int = 1) -> list[Ridges]:
    """The models of each stack of views, given centred outputs Y and how many targets share each model."""
    m, found = len(Y) - 1, []
    for each in training.decomposer(views, training.X, Y, training.summary.means)[0]:
        odds = each.views.priors(each.axes.values.sum(axis=1) / m)
        if odds.any():
            axes = Axes(*(part[odds > 0] for part in each.axes))
            found.append(_on_axes(axes, odds[odds > 0], each.views.penalty, m, n_repeats))
    return found


def _on_axes(axes: Axes, odds: Array, penalty: float, m: int, n_repeats: int) -> Ridges:
    means = axes.values.sum(axis=1) / m
    penalties = np.where(means > 0, means, 1)[:, None, None] * 10 ** PENALTY_POWERS[:, None]
    priors = np.exp(-0.5 * ((PENALTY_POWERS - penalty) / PENALTY_SPREAD) ** 2)
    complexity = np.log1p(axes.values[:, None] / penalties).sum(axis=-1)
    log_odds = np.log(odds[:, None] * priors / priors.sum()) - n_repeats * complexity / 2
    return Ridges(axes.overlaps, 1 / (axes.values[:, None] + penalties), log_odds)
