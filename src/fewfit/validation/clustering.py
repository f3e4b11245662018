"""Grouping unlabelled samples, and measuring how well the groups hold together."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array, Indices, Matrix, spaced
from fewfit.linalg.blocks import take_rows
from fewfit.linalg.matrix import as_matrix
from fewfit.methods.engine.engine import Engine
from fewfit.methods.engine.problem import Problem
from fewfit.methods.linear.pca import check_count
from fewfit.methods.linear.svd import svd

_MOST_VALUES = 10_000_000
_N_STARTS = 10
# The search ends when a round takes less than this share off the sum of squares.
_SETTLED = 1e-4


class Clustering(NamedTuple):
    """Groups are numbered from 0, the largest first.

    Attributes
    ----------
    groups : array of shape (n_samples,)
    scores : array of shape (n_samples, n_components)
    within, between : arrays of shape (n_groups,)
        The mean cosine, after centring, between two of a group's samples, and between one of them and an outsider.
    """

    groups: Indices
    scores: Array
    within: Array
    between: Array


def cluster_samples(X: Matrix, n_groups: int, n_components: int | None = None) -> Clustering:
    """k-means on the principal component scores, by default as many as there are groups."""
    n_samples, n_features = X.shape
    if n_groups >= n_samples:
        raise ValueError(f"{n_groups} groups need more than {n_groups} samples, but there are {n_samples}")
    X, k = as_matrix(X), check_count(n_components or min(n_groups, n_features, max(n_samples - 2, 1)), X.shape)
    scores = Engine(X, np.zeros((n_samples, 1))).solve(partial(_scores, k=k))
    if len(np.unique(scores.round(12 - int(np.log10(np.abs(scores).max() or 1))), axis=0)) < n_groups:
        raise ValueError(f"there are fewer than {n_groups} different samples")
    found = _k_means(scores / np.abs(scores).max(), n_groups)
    sizes, first = np.bincount(found), np.unique(found, return_index=True)[1]
    groups = np.argsort(np.lexsort((first, -sizes)))[found]
    # Large data is represented by evenly spaced rows.
    rows = spaced(n_samples, max(_MOST_VALUES // n_features, 100))
    return Clustering(groups, scores, *_similarities(take_rows(X, rows).astype(float), groups[rows], n_groups))


def _scores(problem: Problem, k: int) -> Array:
    """(n_samples, k), straight from the sketch. Each component has its longer tail above 0."""
    found = svd(problem, k)
    axes = found.axes * (found.values[:, :k, None] > 0)
    scores = problem.sketch.predict([np.arange(problem.n_samples[0])], axes) - problem.means[0] @ axes[0].T
    return np.asarray(scores * np.where(scores.max(axis=0) >= -scores.min(axis=0), 1, -1))


def _k_means(scores: Array, n_groups: int) -> Indices:
    """The best of several starts. Importing SciPy's or scikit-learn's would take much of the command's time."""
    rng, columns = np.random.default_rng(0), np.ascontiguousarray(scores.T)
    runs = (_lloyd(columns, _spread_centres(columns, n_groups, rng)) for _ in range(_N_STARTS))
    return min(runs, key=lambda run: (not np.bincount(run[0], minlength=n_groups).all(), run[1]))[0]


def _spread_centres(columns: Array, n_groups: int, rng: np.random.Generator) -> Array:
    """k-means++: each next centre is a sample, drawn by its squared distance from the nearest so far."""
    chosen, nearest = [rng.choice(columns.shape[1])], np.full(columns.shape[1], np.inf)
    while len(chosen) < n_groups:
        nearest = np.minimum(nearest, np.square(columns - columns[:, chosen[-1:]]).sum(axis=0))
        chosen.append(rng.choice(len(nearest), p=nearest / nearest.sum()))
    return columns[:, chosen]


def _lloyd(columns: Array, centres: Array) -> tuple[Indices, float]:
    """The groups on which (k, n_samples) scores settle from (k, n_groups) centres, and their sum of squares."""
    total, before = np.square(columns).sum(), np.inf
    while True:
        closeness = centres.T @ columns
        closeness -= np.square(centres).sum(axis=0)[:, None] / 2
        closest = closeness.max(axis=0)
        squares = max(total - 2 * closest.sum(), 0.0)
        if squares >= (1 - _SETTLED) * before:
            return closeness.argmax(axis=0), squares
        members = np.equal(closeness, closest, out=closeness)
        sizes = members.sum(axis=1)
        centres, before = np.where(sizes > 0, columns @ members.T / np.maximum(sizes, 1), centres), squares


def _similarities(X: Array, groups: Indices, n_groups: int) -> tuple[Array, Array]:
    """Sums of cosines over pairs are inner products of sums of unit vectors, so no pair is ever formed."""
    X -= X.mean(axis=0)
    lengths = np.linalg.norm(X, axis=1)
    members = groups == np.arange(n_groups)[:, None]
    sums = (members / np.where(lengths > 0, lengths, 1)) @ X
    cosines, sizes = sums @ sums.T, members.sum(axis=1)
    own = np.diag(cosines)
    with np.errstate(divide="ignore", invalid="ignore"):
        within = np.where(sizes > 1, (own - (members & (lengths > 0)).sum(axis=1)) / (sizes * (sizes - 1)), np.nan)
        return within, (cosines.sum(axis=1) - own) / (sizes * (len(X) - sizes))
