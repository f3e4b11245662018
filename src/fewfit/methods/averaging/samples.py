"""From the rows that a default model is given to the samples that it learns from."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array, Indices, Matrix, spaced
from fewfit.linalg.blocks import take_rows
from fewfit.linalg.checks import require_memory
from fewfit.linalg.replicates import RowMeans, fingerprints
from fewfit.linalg.rows import spread_sample
from fewfit.linalg.subset import select
from fewfit.methods.averaging.conditions import decompose_conditions
from fewfit.methods.averaging.decomposition import Decomposer, decompose
from fewfit.methods.averaging.filling import filled, find_gaps, is_finite, require_no_infinity
from fewfit.methods.averaging.summary import ColumnSummary, Kind, kind_of, summarise_columns
from fewfit.methods.averaging.views import MOST_KEPT_VALUES, Views, choose_views
from fewfit.methods.soundness import sound_rows
from fewfit.predictor.gaps import Gaps

# Groups whose targets vary by more than this share of the whole variance are batches, not repeats of one sample.
REPLICATE_VARIANCE = 0.05
MOST_UNLABELLED = 300
# The rows that are kept to try gaps on, and the most numbers that they may take.
MOST_EXAMPLES, MOST_EXAMPLE_VALUES = 12, 2**20
# The products and axes of three views, and the eigensolver's workspace.
_SQUARE_MATRICES = 10


class Training(NamedTuple):
    """Labelled rows without gaps, and what is known of them before their labels are looked at.

    Attributes
    ----------
    X : matrix of shape (n_rows, n_features)
    pool : ndarray of shape (n_unlabelled, n_features), or None
    rows : ndarray of shape (n_rows,)
        Their positions among all the rows that were given.
    breaks : the columns at which a new range of a spectrum starts
    conditions : ndarray, or None unless this is an update
        For all the rows that were given, the conditions under which each was measured. The greatest is the present.
    """

    X: Matrix
    summary: ColumnSummary
    kind: Kind
    gaps: Gaps
    pool: Array | None
    rows: Indices
    breaks: Sequence[int]
    conditions: Indices | None = None
    shared: Decomposer = decompose

    @property
    def decomposer(self) -> Decomposer:
        return self.shared if self.conditions is None else partial(decompose_conditions, self.conditions[self.rows])

    def views(self) -> list[Views]:
        return choose_views(self.X, self.summary, self.kind, self.pool, self.breaks)

    def averaged(self, samples: Indices) -> "Training":
        """With each sample's mean row in place of its rows."""
        if samples.max() + 1 == len(samples):
            return self
        means = RowMeans(self.X, samples)
        return self._replace(
            X=means, rows=self.rows[np.unique(samples, return_index=True)[1]], summary=summarise_columns(means)
        )


def prepare(
    X: Matrix, rows: Indices, unlabelled: Indices, spectra: bool | None, breaks: Sequence[int] = ()
) -> Training:
    """Fill the gaps in the labelled `rows` of X, and judge what kind they are."""
    known = X if len(rows) == X.shape[0] else select(X, rows)
    require_memory(known, _SQUARE_MATRICES * min(known.shape) ** 2)
    if not is_finite(whole := known):
        require_no_infinity(X)
        whole = filled(known, find_gaps(known, curves=False))
    summary = summarise_columns(whole)
    kind = kind_of(whole, summary, spectra)
    if whole is not known and kind is Kind.SPECTRA:
        summary = summarise_columns(whole := filled(known, find_gaps(known, curves=True)))
    examples = take_rows(whole, spread_sample(whole, min(MOST_EXAMPLES, max(MOST_EXAMPLE_VALUES // X.shape[1], 2))))
    deviations = np.subtract(examples, summary.means, out=np.empty(examples.shape, np.float32))
    gaps = Gaps(summary.means, summary.live, kind is Kind.SPECTRA, deviations)
    return Training(
        whole, summary, kind, gaps, None if kind is Kind.SPECTRA else _pool(X, unlabelled, gaps), rows, breaks
    )


def pool_size(n_features: int) -> int:
    """The most unlabelled rows that are used."""
    return min(MOST_UNLABELLED, 2 * MOST_KEPT_VALUES // n_features)


def _pool(X: Matrix, unlabelled: Indices, gaps: Gaps) -> Array | None:
    """Some of the unlabelled rows, without those that are mostly gaps or are broken."""
    if min(len(unlabelled), pool_size(X.shape[1])) < 2:
        return None
    rows = take_rows(X, unlabelled[spaced(len(unlabelled), pool_size(X.shape[1]))])
    missing = np.isnan(rows)
    rows = gaps.fill(rows, missing)[gaps.shares(missing) < 0.5]
    return rows[sound_rows(rows)] if len(rows) > 1 and np.ptp(rows, axis=1).any() else None


def number_samples(X: Matrix, Y: Array, groups: Indices | None) -> Indices:
    """(n_targets, n_rows): for each target, number the rows so that those with one sample's evidence share a number."""
    numbers = np.tile(np.arange(len(Y)), (Y.shape[1], 1))
    if groups is None:
        # Among more features than rows, equal rows with equal targets are copies and not coincidences.
        if X.shape[1] < len(Y) or np.diff(np.sort(Y, axis=0), axis=0).all():
            return numbers
        groups, are_replicates = np.unique(fingerprints(X), return_inverse=True)[1], np.zeros(Y.shape[1], bool)
    else:
        groups = np.unique(groups, return_inverse=True)[1]
        within = np.square(Y - RowMeans(Y, groups)[:][groups]).sum(axis=0) / max(len(Y) - groups.max() - 1, 1)
        are_replicates = within <= REPLICATE_VARIANCE * Y.var(axis=0)
    for own, y, whole in zip(numbers, Y.T, are_replicates, strict=True) if groups.max() < len(Y) - 1 else ():
        samples = groups if whole else np.unique(np.column_stack([groups, y]), axis=0, return_inverse=True)[1].ravel()
        # One sample alone cannot be fitted, so then its rows stay apart.
        if 0 < samples.max() < len(Y) - 1:
            own[:] = samples
    return numbers
