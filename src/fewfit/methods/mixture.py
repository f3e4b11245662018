"""The fitted average behind both default models: views of X, each with the average of its candidates."""

from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array, Matrix
from fewfit.features.columns import ColumnSummary, ColumnView
from fewfit.features.views import Views, choose_views, find_axes, is_wide, lift
from fewfit.methods import averaging
from fewfit.methods.averaging import Posterior
from fewfit.methods.rule import Rule, merge

# For its intervals a view keeps at most this many axes, and this many numbers.
MOST_AXES, MOST_AXIS_VALUES = 20, 2**20


class Mixture(NamedTuple):
    """A weighted average of linear models on views of X. It predicts the centred targets.

    There is one posterior for each stack of `views`, and `rule` is their average in the form that is quickest to apply.
    """

    views: Views
    posteriors: list[Posterior]
    rule: Rule

    def describe(self, block: Array) -> Array:
        """(n_rows, n_targets, 2): each prediction for a block of rows, and its scale."""
        parts = map(averaging.moments, self.posteriors, self.views.stacks(block))
        means, variances = map(np.concatenate, zip(*parts, strict=True))
        weights = np.concatenate([posterior.weights for posterior in self.posteriors])[:, None]
        # Through the product with zeros, a NaN shows even in a column that no view reads.
        mean = (weights * means).sum(axis=0) + block @ np.zeros((block.shape[1], 1))
        # Averaging variances instead would let one unlikely, vague view widen the whole interval.
        return np.stack([mean, (weights * np.sqrt(variances + (means - mean) ** 2)).sum(axis=0)], axis=-1)


def fit_mixture(X: Matrix, Y: Array, summary: ColumnSummary, spectra: bool, classes: bool) -> tuple[Mixture, Array]:
    """Fit centred targets, of shape (n_samples, n_targets).

    With `classes` they are class indicators: they share their weights, and no axes are kept for intervals. Then the
    second result is the covariance of the errors on new rows. Otherwise it is zeros.
    """
    m, totals = len(Y) - 1, np.einsum("nt,nt->t", Y, Y)
    # A constant target gets a trace of variance, so that its logarithm exists.
    totals[totals == 0] = 1e-150
    views = choose_views(summary, spectra)
    axes = find_axes(views, X, Y, summary.means)
    stacks = [averaging.ridge_candidates(*pair, m) for pair in zip(axes, views.priors(axes, m), strict=True)]
    # A few factors cannot tell many classes apart, and the scale that they correct does not move a boundary.
    if not classes:
        stacks[0] = averaging.with_factor_models(stacks[0], m, int(views.live.sum()))
    weights = averaging.weigh(stacks, totals, m, classes)

    kept, posteriors, covariance = views._replace(columns=[], bands=[]), [], np.zeros((len(totals), len(totals)))
    for position, (stack, weight) in enumerate(zip(stacks, weights, strict=True)):
        chosen = np.flatnonzero(weight.any(axis=(1, 2)))
        if not len(chosen):
            continue
        stack, weight = stack.take(chosen), weight[chosen]
        is_bands = position >= len(views.columns)
        room = MOST_AXES if is_bands else max(MOST_AXIS_VALUES // X.shape[1], 2)
        n_axes = 0 if classes else min(MOST_AXES, room)
        posterior = averaging.collapse(stack, weight, totals, m, n_axes)
        if classes:
            covariance += averaging.error_covariance(stack, weight, Y.T @ Y, m)
        if is_bands:
            kept.bands.append(views.bands[position - len(views.columns)]._replace(members=chosen))
        else:
            kept.columns.append(views.columns[position])
            posterior = _on_features(posterior, views.columns[position], X) if is_wide(X) else posterior
        posteriors.append(posterior)
    return Mixture(kept, posteriors, merge(kept, posteriors)), covariance


def _on_features(posterior: Posterior, view: ColumnView, X: Matrix) -> Posterior:
    """Turn a posterior whose coefficients and axes are weights on the rows of wide X into one on its features."""
    centre, lifted = lift(view, X, np.hstack([posterior.coefs[0], posterior.vectors[0]]))
    coefs, vectors = np.split(lifted[None], [posterior.coefs.shape[-1]], axis=-1)
    return posterior._replace(centres=centre[None], coefs=coefs, vectors=vectors)
