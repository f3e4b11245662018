"""Views of rows that were measured under several conditions, to predict under the last.

Whatever a change does to the scans, the new labels teach each view to ignore it, and the views that it spares gain
weight. But the labels may have moved too. So every view is tried twice: with the intercept of the conditions before,
and with one of its own. An earlier condition's intercept is a feature that is 1 on its rows and 0 on all that are to be
predicted, so it reaches a predictor only through a `Kernel`'s levels.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewfit.arrays import Array, Indices, Matrix
from fewfit.linalg.axes import Axes, axes_of_gram, axes_of_scatter
from fewfit.methods.averaging.decomposition import Decomposed, decompose
from fewfit.methods.averaging.views import Views
from fewfit.predictor.steps import run_chains
from fewfit.predictor.terms import Kernel

# The prior variance of an intercept, as a multiple of a view's own: enough to leave it free.
INTERCEPT = 10


def decompose_conditions(
    conditions: Indices, views: Sequence[Views], X: Matrix, Y: Array, means: Array
) -> tuple[list[Decomposed], Indices]:
    """As `decompose`, given each row's conditions, in ascending order of time. Every row is probed."""
    found = decompose(views, X, Y, means)[0]
    stacks = list(run_chains([each.views.steps for each in found], X[:]))
    earlier = np.unique(conditions)[:-1]
    tried = [
        _with_intercepts(each, stack, conditions[:, None] == apart, Y)
        for apart in ([earlier[:-1], earlier] if len(earlier) else [earlier])
        for each, stack in zip(found, stacks, strict=True)
    ]
    return tried, np.arange(len(Y))


def _with_intercepts(found: Decomposed, stack: Array, members: Array, Y: Array) -> Decomposed:
    """With an intercept for each column of `members`, of shape (n_rows, n_conditions)."""
    centres = stack.mean(axis=2)
    stack = stack - centres[..., None]
    found = found if found.on_rows else found._replace(stack=stack)
    if not members.size:
        return found
    sizes = np.maximum(found.axes.values.sum(axis=1) / (len(Y) - 1), 1e-300)[:, None, None]
    indicators = np.sqrt(INTERCEPT * sizes) * (members - members.mean(axis=0))
    features = np.concatenate([found.scores(), indicators], axis=2)
    axes = _on_rows(features, Y)._replace(centres=centres)
    levels = INTERCEPT * sizes * (members @ members.mean(axis=0))[:, None]
    kernel = found.kernel or Kernel(np.ascontiguousarray(stack.mT), sizes, 0 * sizes, 0 * levels)
    kernel = replace(kernel, levels=kernel.levels + levels)
    return Decomposed(found.views, axes, True, stack, kernel)


def _on_rows(features: Array, Y: Array) -> Axes:
    """The axes of centred (n_views, n_rows, k) features, as weights on the rows.

    They are found as such. Mapped there from the features, the faint ones would take up errors from the strong.
    """
    if features.shape[2] >= len(Y) - 1:
        return axes_of_gram(features @ features.mT, Y)
    basis, small = np.linalg.qr(features)
    values, vectors, overlaps, centres = axes_of_scatter(small @ small.mT, basis.mT @ Y, np.zeros(0))
    lengths = np.sqrt(values)[:, None]
    return Axes(values, basis @ vectors / np.where(lengths > 0, lengths, 1), lengths.mT * overlaps, centres)
