"""Views of spectra: bands of the smoothed spectrum or its derivatives, as they are or scaled to unit length.

Scaling a band by its own length cancels what scattering and path length do to it, as SNV does for a whole spectrum.
Every view is cut from the same few knots, so its cost does not grow with the number of channels.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fewfit.arrays import Array, Indices, Mask, Matrix

ORDERS = ("smoothed", "first derivative", "second derivative")
# Points per spectrum at each resolution, and the numbers of equal bands that it is cut into.
FINE, COARSE = 128, 48
CUTS = {FINE: (1, 2, 4, 8, 16), COARSE: (1, 2, 4, 8)}
# Each derivative uses up one knot.
N_KNOTS = FINE + len(ORDERS) - 1


class Bands(NamedTuple):
    """A stack of views of equal width."""

    resolution: int
    n_bands: int
    unit_length: bool
    members: Indices
    """Which views, ascending, as order * n_bands + band."""

    def cut(self, curves: Array, floor: float) -> tuple[Array, Array | float]:
        """The views as (n_views, width, n_rows) values, and the (n_views, 1, n_rows) lengths to divide them by.

        `curves` is this resolution's (3, resolution, n_rows). No length is below `floor`.
        """
        values = curves.reshape(len(ORDERS) * self.n_bands, self.resolution // self.n_bands, -1)[self.members]
        if not self.unit_length:
            return values, 1.0
        if n_underived := self.members.searchsorted(self.n_bands):
            values[:n_underived] -= values[:n_underived].sum(axis=1, keepdims=True) / values.shape[1]
        return values, np.sqrt(np.einsum("vfr,vfr->vr", values, values) + floor**2)[:, None]

    def on_knots(self, coefs: Array) -> Array:
        """For views that keep their length: (n_views, width, n_targets) coefficients as (N_KNOTS, n_targets) ones."""
        on_curves = np.zeros((len(ORDERS) * self.n_bands, *coefs.shape[1:]))
        on_curves[self.members] = coefs
        return np.asarray(_CURVE_MAKERS[self.resolution].T @ on_curves.reshape(-1, coefs.shape[-1]))

    def describe(self, live: Mask) -> Iterator[tuple[str, int, int]]:
        """Each view's treatment, and its first and last column."""
        columns = np.flatnonzero(live)
        edges = np.linspace(0, len(columns), self.n_bands + 1).round().astype(int)
        for order, band in zip(*np.divmod(self.members, self.n_bands), strict=True):
            treatment = ORDERS[order] + (", normalised" if self.unit_length else "")
            yield treatment, int(columns[edges[band]]), int(columns[edges[band + 1] - 1])


def every_band(whole_only: bool = False) -> list[Bands]:
    """All the views of spectra, or just those of the whole spectrum at the fine resolution."""
    cuts = {FINE: (1,)} if whole_only else CUTS
    return [
        Bands(resolution, n_bands, unit_length, np.arange(len(ORDERS) * n_bands))
        for resolution, counts in cuts.items()
        for n_bands in counts
        for unit_length in (False, True)
    ]


def smoother(live: Mask, n_knots: int = N_KNOTS) -> Matrix:
    """The sparse (n_knots, n_columns) matrix of triangular averages at even steps along the live columns."""
    return _smoother(live.tobytes(), n_knots)


@lru_cache(maxsize=4)
def _smoother(mask: bytes, n_knots: int) -> Matrix:
    columns = np.flatnonzero(np.frombuffer(mask, dtype=bool))
    step = len(columns) / n_knots
    reach = max(step, 1)
    centres = (np.arange(n_knots)[:, None] + 0.5) * step - 0.5
    places = np.ceil(centres - reach).astype(int) + np.arange(int(2 * reach) + 1)
    weights = np.maximum(1 - np.abs(places - centres) / reach, 0) * ((places >= 0) & (places < len(columns)))
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.arange(n_knots + 1) * places.shape[1]
    indices = columns.take(places.ravel(), mode="clip")
    matrix = sparse.csr_array((weights.ravel(), indices, starts), shape=(n_knots, len(mask)))
    matrix.eliminate_zeros()
    return matrix


_COARSEN = smoother(np.ones(N_KNOTS, dtype=bool), COARSE + len(ORDERS) - 1).toarray()


def cut_bands(knots: Array, stacks: Sequence[Bands], floor: float) -> Iterator[tuple[Array, Array | float]]:
    """`Bands.cut` for each of `stacks`, from knots of shape (N_KNOTS, n_rows)."""
    curves = {resolution: _curves(knots, resolution) for resolution in {bands.resolution for bands in stacks}}
    return (bands.cut(curves[bands.resolution], floor) for bands in stacks)


def _curves(knots: Array, resolution: int) -> Array:
    """(3, resolution, n_rows): the smoothed spectra and their derivatives."""
    knots = knots if resolution == FINE else _COARSEN @ knots
    curves = np.empty((len(ORDERS), len(knots) - 2, knots.shape[1]))
    curves[0] = knots[1:-1]
    np.subtract(knots[2:], knots[1:-1], out=curves[2])
    np.subtract(knots[1:-1], knots[:-2], out=curves[1])
    curves[2] -= curves[1]
    return curves


_CURVE_MAKERS = {resolution: _curves(np.eye(N_KNOTS), resolution).reshape(-1, N_KNOTS) for resolution in CUTS}
