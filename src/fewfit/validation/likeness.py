"""Whether the scans bear out a guess at which rows are replicates."""

from enum import IntEnum
from functools import cached_property

import numpy as np

from fewfit.arrays import Array, Indices, Matrix, spaced
from fewfit.linalg.blocks import dense
from fewfit.linalg.subset import select

# Beyond these, evenly spaced rows are compared with all the others, on evenly spaced features.
_MOST_PAIRS, _MOST_VALUES = 10**6, 2 * 10**6
# Among fewer features, neighbours cannot be told from twins.
_FEWEST_FEATURES = 5
# Alike: on average among the nearest third of the other scans, and nearer than chance by this many standard errors.
_ALIKE_RANK, _DEVIATIONS = 1 / 3, 2.0
# Twins: the squared distance to a mate is at most this share of that to the nearest stranger.
_TWIN_RATIO = 0.4


class Likeness(IntEnum):
    NONE = 0
    ALIKE = 1
    TWINS = 2


class Distances:
    """Squared distances between the rows of X, after taking out what the labels explain.

    Mice at one dose resemble each other because of the dose; scans of one mouse do so beyond it. `design`, of shape
    (n_scans, k), holds the amounts or the classes' indicators, and has no columns where there are no labels.
    """

    def __init__(self, X: Matrix, design: Array) -> None:
        self._X, self._design = X, design
        self._probes = spaced(len(design), max(_MOST_PAIRS // len(design), 1))

    def beyond(self, design: Array) -> "Distances":
        """The distances that remain when more columns are taken out."""
        return Distances(self._values, np.column_stack([self._design, design]))

    def likeness(self, codes: Indices, known: Indices) -> Likeness:
        """How alike the rows are that `codes` ties and `known` does not, in the view that shows it best."""
        same = codes[self._probes, None] == codes
        mates, found = same & (known[self._probes, None] != known), Likeness.NONE
        if not (paired := mates.any(axis=1)).any():
            return found
        n_links = np.clip(len(np.unique(known)) - len(np.unique(codes)), 1, paired.sum())
        for view, ranks in zip(self._views, self._ranks, strict=True):
            # By chance, a rank is uniform between 0 and 1.
            if ranks[mates].mean() <= min(_ALIKE_RANK, 0.5 - _DEVIATIONS / np.sqrt(12 * n_links)):
                to_mates = np.where(mates, view, 0).sum(axis=1)[paired] / mates.sum(axis=1)[paired]
                ratio = np.median(to_mates / np.where(same, np.inf, view).min(axis=1)[paired])
                found = max(found, Likeness.TWINS if ratio <= _TWIN_RATIO else Likeness.ALIKE)
        return found

    def tight_clusters(self) -> list[Indices]:
        """For each view, a code for each row, shared by rows that are far nearer each other than any other."""
        return [_tight_clusters(view) for view in self._views] if len(self._probes) == len(self._design) else []

    @cached_property
    def _values(self) -> Array:
        """X with each gap at its column's mean, and scaled so that its squares cannot overflow."""
        columns = spaced(self._X.shape[1], max(_MOST_VALUES // len(self._design), _FEWEST_FEATURES))
        X = dense(select(self._X, columns=columns)).astype(float)
        known = np.isfinite(X)
        X[~known] = 0
        X /= np.abs(X).max() or 1
        return np.where(known, X, X.sum(axis=0) / np.maximum(known.sum(axis=0), 1))

    @cached_property
    def _views(self) -> list[Array]:
        """(n_probes, n_scans) for the scaled features and, free of scatter and baselines, for their differences."""
        if self._X.shape[1] < _FEWEST_FEATURES:
            return []
        X = self._values
        return [self._between(view) for view in (_unit(X - X.mean(axis=0), axis=0), _unit(np.diff(X), axis=1))]

    @cached_property
    def _ranks(self) -> list[Array]:
        """The share of a probe's other scans that are as near as each one."""
        counts = (np.array([np.sort(row).searchsorted(row, "right") for row in view]) for view in self._views)
        return [(count - 0.5) / (len(self._design) - 1) for count in counts]

    def _between(self, X: Array) -> Array:
        design = np.column_stack([np.ones(len(X)), self._design - self._design.mean(axis=0)])
        design /= np.maximum(np.abs(design).max(axis=0), 1e-300)
        rest = X - design @ (np.linalg.pinv(design, 1e-10) @ X)
        sizes, rounding = np.vecdot(rest, rest), 1e-12 * np.vecdot(X, X).mean() + 1e-300
        products = (rest if len(self._probes) == len(rest) else rest[self._probes]) @ rest.T
        distances: Array = np.maximum(sizes[self._probes, None] + sizes - 2 * products, rounding)
        distances[np.arange(len(self._probes)), self._probes] = np.inf
        return distances


def _unit(X: Array, axis: int) -> Array:
    lengths = np.linalg.norm(X, axis=axis, keepdims=True)
    return np.asarray(X / np.where(lengths > 1e-12 * lengths.max(), lengths, np.inf))


def _tight_clusters(distances: Array) -> Indices:
    """The largest such clusters of up to a quarter of the rows. Nothing names them, so they must be tighter still."""
    from scipy.cluster.hierarchy import linkage  # Slow to import, and not needed without labels.
    from scipy.spatial.distance import squareform

    n_rows = len(distances)
    members, heights, codes = [[row] for row in range(n_rows)], [0.0] * n_rows, np.arange(n_rows)
    for one, other, height, _ in linkage(squareform(distances, checks=False), "average"):
        for part in (int(one), int(other)):
            if heights[part] <= _TWIN_RATIO**2 * height and 4 * len(members[part]) <= n_rows:
                codes[members[part]] = members[part][0]
        members.append(members[int(one)] + members[int(other)])
        heights.append(height)
    return codes
