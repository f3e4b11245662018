"""What kind of data X is, judged from a summary of its columns."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array, Mask, Matrix, is_sparse
from fewfit.linalg.blocks import COLUMNS, ROWS, dense, long_axis, sum_blocks, take_rows
from fewfit.linalg.checks import require_finite
from fewfit.linalg.columns import robust_centre
from fewfit.linalg.computed import computed
from fewfit.linalg.products import is_very_sparse, multiply, shifted
from fewfit.linalg.rows import spread_sample
from fewfit.linalg.sparsity import recentred, sum_columns
from fewfit.predictor.steps import root_shares

MOST_LEVELS = 8
FEWEST_CHANNELS = 16
# The least correlation between neighbouring channels, in the mean spectrum or else in the differences from it.
SMOOTH, SMOOTH_IF_SKEWED = 0.75, 0.9
# Amounts are skewed when the largest is this many times the mean.
SKEWED = 5
# Whole numbers are counts of reads when rows add up to this much, and yet some columns stay below it.
FEWEST_READS = 1000
_SAMPLE_ROWS, _SAMPLE_SIZE = 64, 2**20
_LEAST_VARIATION, _ROUNDING = 1e-9, 1e-15


class Kind(Enum):
    SPECTRA = auto()
    TABLE = auto()
    AMOUNTS = auto()
    """Skewed, and not negative."""
    SHARES = auto()
    """Amounts whose total seems to say nothing of the sample: counts of reads, or shares of a whole."""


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
        live = self.live
        steps = np.diff(np.sort([self.lows[live], self.highs[live]], axis=None))
        n_levels = 1 + np.count_nonzero(steps > _LEAST_VARIATION * steps.sum())
        return bool(n_levels <= min(MOST_LEVELS, live.sum()))


def summarise_columns(X: Matrix) -> ColumnSummary:
    """Summarise X in one pass, and refuse it if it is not finite."""
    if long_axis(X) == COLUMNS or is_very_sparse(X):
        parts = sum_columns(lambda block: [_summarise(block, *recentred(block))], X, (), 256)
        shift, sums, squares, lows, highs = np.hstack(parts)
    else:
        with np.errstate(invalid="ignore", over="ignore"):
            shift = robust_centre(X)
            parts = sum_blocks(lambda block: [_summarise(block, shifted(block, shift), shift)], X, ROWS, (), 2048)
            _, sums, squares, lows, highs = np.stack(parts, axis=1)
            sums, squares, lows, highs = sums.sum(axis=0), squares.sum(axis=0), lows.min(axis=0), highs.max(axis=0)
    require_finite(X, squares)
    offsets = sums / X.shape[0]
    spreads = np.sqrt(np.maximum(squares / X.shape[0] - offsets**2, 0))
    # Averaged replicates can differ by rounding alone.
    return ColumnSummary(shift + offsets, spreads * (highs - lows > _ROUNDING * np.abs(highs)), lows, highs)


def _summarise(block: Matrix, values: Matrix, shift: Array) -> Array:
    """(5, n_columns): the shift, the sums and sums of squares of the shifted values, and the block's extremes."""
    squares = values.power(2).sum(axis=0) if is_sparse(values) else np.einsum("ij,ij->j", values, values)
    return np.vstack([shift, values.sum(axis=0), squares, dense(block.min(axis=0)), dense(block.max(axis=0))])


def kind_of(X: Matrix, summary: ColumnSummary, spectra: bool | None) -> Kind:
    """What the rows are. `spectra` says whether they are curves, or None to judge that too."""
    live = summary.live
    if live.sum() >= FEWEST_CHANNELS and (looks_like_spectra(X, summary) if spectra is None else spectra):
        return Kind.SPECTRA
    lows, highs = summary.lows[live], summary.highs[live]
    if live.sum() < 2 or lows.min() < 0 or highs.max() <= SKEWED * summary.means[live].mean() or summary.is_discrete():
        return Kind.TABLE
    totals = multiply(X, live.astype(np.float64))
    are_counts = (
        lows.min() == 0 and not (highs % 1).any() and np.median(totals) >= FEWEST_READS > np.quantile(highs, 0.01)
    )
    are_shares = np.ptp(totals) <= 0.01 * totals.mean()
    return Kind.SHARES if live.sum() >= FEWEST_CHANNELS and (are_counts or are_shares) else Kind.AMOUNTS


def as_root_shares(X: Matrix, live: Mask) -> Matrix:
    """What the step `RootShares` makes of rows that are not negative. Sparse X stays sparse."""
    totals = multiply(X, live.astype(np.float64))
    if not is_sparse(X):
        return computed(X, lambda part, rows, columns: root_shares(part * live[columns], totals[rows, None]))
    from scipy import sparse

    stored = sparse.coo_array(X, dtype=np.float64, copy=True)
    stored.sum_duplicates()
    stored.data = root_shares(stored.data * live[stored.col], totals[stored.row])
    return stored.tocsr()


def looks_like_spectra(X: Matrix, summary: ColumnSummary) -> bool:
    """Whether the rows are curves along the order of the columns.

    Any of three things may be smooth: the mean's ranks, which a few wild channels cannot spoil; the mean itself, as
    with peaks on a noisy baseline; or the rows' standard scores, as with spectra that were centred.
    """
    live = summary.live
    if live.sum() < FEWEST_CHANNELS or summary.is_discrete():
        return False
    means, size = summary.means[live], summary.spreads.max()
    curve, places = means / size, np.arange(len(means)) - (len(means) - 1) / 2
    _, levels, counts = np.unique(means, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2 - len(means) / 2)[levels]
    # Columns that were merely sorted by level have a smooth mean too, but only through its trend.
    trend = places @ ranks / (places @ places)
    # Taxa sorted by kinship wander. On a continuous curve, however sharp its peaks, two steps go further than that.
    continuous = np.mean((curve[2:] - curve[:-2]) ** 2) > 2 * np.mean(np.diff(curve) ** 2)
    # They can be nearly as smooth, too, so more is asked of skewed data.
    level, low, high = means.mean(), summary.lows[live].min(), summary.highs[live].max()
    smooth = SMOOTH_IF_SKEWED if high - low > SKEWED * (level - low) else SMOOTH
    if _smoothness(ranks - trend * places) > smooth:
        return True
    if abs(trend) < 0.5 and _smoothness(curve) > (0.5 if continuous else smooth):
        return True
    n_rows = min(_SAMPLE_ROWS, max(_SAMPLE_SIZE // X.shape[1], 2))
    rows = X if X.shape[0] <= n_rows and isinstance(X, np.ndarray) else take_rows(X, spread_sample(X, n_rows))
    scores = shifted(rows if live.all() else rows.compress(live, axis=1), means)
    return _smoothness(np.divide(scores, summary.spreads[live], out=scores)) > SMOOTH


def _smoothness(curves: Array) -> float:
    """The correlation of neighbours along the last axis, about each curve's own level. The curves are left centred."""
    curves -= curves.mean(axis=-1, keepdims=True)
    total = np.vecdot(curves, curves).sum()
    return float(np.vecdot(curves[..., 1:], curves[..., :-1]).sum() / total) if total > _LEAST_VARIATION else 0.0
