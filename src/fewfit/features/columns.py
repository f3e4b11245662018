"""Views that keep every column: the data as it is, softly scaled, or as log ratios."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from fewfit.arrays import Array, Mask, Matrix
from fewfit.linalg.blocks import COLUMNS, ROWS, long_axis, map_blocks, sum_blocks, take_rows
from fewfit.linalg.checks import require_finite
from fewfit.linalg.columns import robust_centre
from fewfit.linalg.products import shifted
from fewfit.linalg.rows import spread_sample

# Logarithms are tried when the data reaches this many times further above its mean than below.
SKEWED = 4
MOST_LEVELS = 8
FEWEST_CHANNELS = 16
# The least correlation between neighbouring channels, in the mean spectrum or else in the differences from it.
SMOOTH = 0.75
_SAMPLE_ROWS, _SAMPLE_SIZE = 64, 2**20
_LEAST_VARIATION = 1e-9


class ColumnSummary(NamedTuple):
    """Arrays of shape (n_features,)."""

    means: Array
    spreads: Array
    lows: Array
    highs: Array

    @property
    def live(self) -> Mask:
        """The columns that vary."""
        return np.asarray(self.spreads > 0)

    def is_discrete(self) -> bool:
        """Whether the values come from a handful of levels, as genotypes and fingerprints do."""
        return len(np.unique([self.lows[self.live], self.highs[self.live]])) <= min(MOST_LEVELS, self.live.sum())


class ColumnView(NamedTuple):
    """Each column times its scale. With a `floor`, that is done to log(x - floor + cushion), less its row's mean."""

    name: str
    scale: Array
    floor: float | None = None
    cushion: float = 0.0

    def curve(self, block: Array) -> Array:
        """Each value of a block of any rows and columns, before scaling. It may be the block itself."""
        if self.floor is None:
            return block
        lifted = shifted(block, self.floor - self.cushion)
        logs: Array = np.log(np.maximum(lifted, self.cushion, out=lifted), out=lifted)
        return logs

    def of_rows(self, block: Array) -> Array:
        """The view of whole rows."""
        values = self.curve(block)
        if self.floor is not None:
            values -= (values @ self.scale / self.scale.sum())[:, None]
        return np.asarray(values * self.scale)

    def levels(self, X: Matrix) -> Array | None:
        """What `of_columns` needs to know about the rest of each row."""
        if self.floor is None:
            return None
        totals = sum_blocks(lambda block, scale: self.curve(block) @ scale, X, COLUMNS, [self.scale], 256)
        return np.asarray(totals[:, None] / self.scale.sum())

    def of_columns(self, levels: Array | None, block: Array, scale: Array) -> Array:
        """The view of whole columns, given their part of `self.scale`."""
        return np.asarray((block if levels is None else self.curve(block) - levels) * scale)


def summarise_columns(X: Matrix) -> ColumnSummary:
    """Summarise X in one pass, and refuse it if it is not finite."""
    with np.errstate(invalid="ignore"):
        shift = robust_centre(X)
    if long_axis(X) == COLUMNS:
        sums, squares, lows, highs = map_blocks(_summarise, X, COLUMNS, [shift], 256)
    else:
        parts = map_blocks(partial(_summarise, shift=shift), X, ROWS, min_length=2048).reshape(-1, 4, X.shape[1])
        with np.errstate(invalid="ignore", over="ignore"):
            sums, squares = parts[:, :2].sum(axis=0)
        lows, highs = parts[:, 2].min(axis=0), parts[:, 3].max(axis=0)
    require_finite(X, squares)
    offsets = sums / X.shape[0]
    return ColumnSummary(shift + offsets, np.sqrt(np.maximum(squares / X.shape[0] - offsets**2, 0)), lows, highs)


def _summarise(block: Array, shift: Array) -> Array:
    values = shifted(block, shift)
    return np.stack([values.sum(axis=0), np.einsum("ij,ij->j", values, values), block.min(axis=0), block.max(axis=0)])


def column_views(summary: ColumnSummary, logs: bool) -> list[ColumnView]:
    """The views worth trying, the raw one first. All of them ignore the columns that do not vary."""
    live = summary.live
    views = [ColumnView("raw", live.astype(np.float64))]
    if not live.any():
        return views
    # Unit variance would blow up a column that happens to vary little in a few rows.
    views.append(ColumnView("scaled", live / np.hypot(summary.spreads, np.median(summary.spreads[live]))))
    low, mean, high = summary.lows[live].min(), summary.means[live].mean(), summary.highs[live].max()
    if logs and high - mean > SKEWED * (mean - low) and live.sum() > 1 and not summary.is_discrete():
        views.append(ColumnView("log ratios", views[0].scale, float(low), float(mean - low) / 2))
    return views


def looks_like_spectra(X: Matrix, summary: ColumnSummary) -> bool:
    """Whether the rows are curves along the order of the columns.

    Any of three things may be smooth: the mean's ranks, which a few wild channels cannot spoil; the mean itself, as
    with peaks on a noisy baseline; or the rows' standard scores, as with spectra that were centred.
    """
    live = summary.live
    if live.sum() < FEWEST_CHANNELS or summary.is_discrete():
        return False
    means, size = summary.means[live], summary.spreads.max()
    ranks, places = rankdata(means) - (len(means) + 1) / 2, np.arange(len(means)) - (len(means) - 1) / 2
    # Columns that were merely sorted by level have a smooth mean too, but only through its trend.
    trend = places @ ranks / (places @ places)
    if _smoothness(ranks - trend * places) > SMOOTH or (abs(trend) < 0.5 and _smoothness(means / size) > SMOOTH):
        return True
    n_rows = min(_SAMPLE_ROWS, max(_SAMPLE_SIZE // X.shape[1], 2))
    rows = take_rows(X, spread_sample(X, n_rows)).compress(live, axis=1)
    return _smoothness(shifted(rows, means) / summary.spreads[live]) > SMOOTH


def _smoothness(curves: Array) -> float:
    """The correlation of neighbours along the last axis, about each curve's own level."""
    curves = curves - curves.mean(axis=-1, keepdims=True)
    total = np.vdot(curves, curves)
    return float(np.vecdot(curves[..., 1:], curves[..., :-1]).sum() / total) if total > _LEAST_VARIATION else 0.0
