"""What a default model has learnt: where its weight lies, and what each feature does to a prediction."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array
from fewfit.methods.mixture import Mixture


class ViewWeight(NamedTuple):
    """A treatment of the columns from `first` to `last` inclusive, and its share of the weight."""

    treatment: str
    first: int
    last: int
    weight: float


class Explanation(NamedTuple):
    """One target's model, in words and numbers.

    Attributes
    ----------
    treatments : dict
        Each treatment's share of the weight, heaviest first.
    views : list of ViewWeight
        The same for each treatment of each band.
    attention : ndarray of shape (n_features,)
        The share of the weight that is on views which use each feature.
    slopes : ndarray of shape (n_features,)
        The change in the prediction for each unit of a feature, at the mean training row.
    effects : ndarray of shape (n_features,)
        The same for one standard deviation of the feature.
    """

    treatments: dict[str, float]
    views: list[ViewWeight]
    attention: Array
    slopes: Array
    effects: Array


def explain(mixture: Mixture, target: int, means: Array, spreads: Array) -> Explanation:
    """Explain one target, given the training columns' means and standard deviations."""
    live = mixture.views.live
    described = [(view.name, 0, len(live) - 1) for view in mixture.views.columns]
    described += [view for bands in mixture.views.bands for view in bands.describe(live)]
    weights = np.concatenate([posterior.weights[:, target] for posterior in mixture.posteriors])

    by_view: dict[tuple[str, int, int], float] = defaultdict(float)
    by_treatment: dict[str, float] = defaultdict(float)
    attention = np.zeros(len(live))
    for (treatment, first, last), weight in zip(described, weights.tolist(), strict=True):
        by_view[treatment, first, last] += weight
        by_treatment[treatment] += weight
        attention[first : last + 1] += weight

    views = sorted((ViewWeight(*view, weight) for view, weight in by_view.items() if weight), key=lambda v: -v.weight)
    treatments = dict(sorted((pair for pair in by_treatment.items() if pair[1]), key=lambda pair: -pair[1]))
    slopes = mixture.rule.gradient(means)[:, target]
    return Explanation(treatments, views, attention * live, slopes, slopes * spreads)
