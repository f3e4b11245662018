"""The average of many linear models on views of X, merged into as few products as its views allow."""

from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array, Mask
from fewfit.features.bands import N_KNOTS, Bands, cut_bands, smoother
from fewfit.features.columns import ColumnView
from fewfit.features.views import Views
from fewfit.methods.averaging import Posterior


class Rule(NamedTuple):
    """One product for all the views that are linear in X, and a term for each of the others."""

    linear: Array
    """(n_features, n_targets)"""
    offset: Array
    """(n_targets,)"""
    logarithms: list[tuple[ColumnView, Array]]
    """Each with (n_features, n_targets) coefficients. They sum to zero, so the rows' means need not be taken off."""
    bands: list[tuple[Bands, Array]]
    """Those of unit length, each with (n_views, n_targets, width) coefficients."""
    live: Mask
    floor: float

    @property
    def is_linear(self) -> bool:
        """Whether `linear` and `offset` are the whole of it."""
        return not self.logarithms and not self.bands

    def apply(self, block: Array) -> Array:
        """The (n_rows, n_targets) predictions for a block of rows."""
        total: Array = block @ self.linear + self.offset
        for view, coef in self.logarithms:
            total += view.curve(block) @ coef
        if self.bands:
            total += self._of_knots(smoother(self.live) @ block.T)
        return total

    def gradient(self, row: Array) -> Array:
        """The (n_features, n_targets) derivatives of the predictions at one row."""
        slopes = self.linear.copy()
        for view, coef in self.logarithms:
            slopes += coef / (np.maximum(row - view.floor, 0) + view.cushion)[:, None]
        if self.bands:
            # Central differences at each knot, with a step that is tiny beside any band that matters.
            smooth, steps = smoother(self.live), self.floor * np.eye(N_KNOTS)
            knots = (smooth @ (row - row[self.live].mean()))[:, None]
            slopes += smooth.T @ (self._of_knots(knots + steps) - self._of_knots(knots - steps)) / (2 * self.floor)
        return slopes

    def _of_knots(self, knots: Array) -> Array:
        """The part that `bands` add, of shape (n_rows, n_targets), from knots of shape (N_KNOTS, n_rows)."""
        stacks, coefs = zip(*self.bands, strict=True)
        cuts = zip(coefs, cut_bands(knots, stacks, self.floor), strict=True)
        total: Array = np.concatenate([coef @ values / lengths for coef, (values, lengths) in cuts]).sum(axis=0).T
        return total


def merge(views: Views, posteriors: list[Posterior]) -> Rule:
    """The rule for one posterior on each stack of `views`."""
    coefs = [posterior.coefs * posterior.weights[:, None] for posterior in posteriors]
    offset = -np.sum(
        [np.einsum("vf,vft->t", one.centres, coef) for one, coef in zip(posteriors, coefs, strict=True)], 0
    )
    linear, logarithms = np.zeros((len(views.live), len(offset))), []
    for view, (coef,) in zip(views.columns, coefs[: len(views.columns)], strict=True):
        if view.floor is None:
            linear += coef * view.scale[:, None]
        else:
            logarithms.append((view, coef))
    terms = list(zip(views.bands, coefs[len(views.columns) :], strict=True))
    if plain := [bands.on_knots(coef) for bands, coef in terms if not bands.unit_length]:
        linear += smoother(views.live).T @ sum(plain)
    normalised = [(bands, coef.mT.copy()) for bands, coef in terms if bands.unit_length]
    return Rule(linear, offset, logarithms, normalised, views.live, views.floor)
