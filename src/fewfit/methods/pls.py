"""Partial least squares, for one or several targets.

Each component takes the direction in X that covaries most with the residuals, and makes its scores orthogonal to the
earlier ones. That gives the models of NIPALS without deflating X, so every fold can share one matrix.
"""

import numpy as np

from fewfit.arrays import Array, Indices
from fewfit.methods.costs import Work
from fewfit.methods.problem import Path, Problem

_FITTED = 1e-13  # residuals below this share of the targets are rounding


def pls_work(n_components: int, n_targets: int, n_folds: int) -> Work:
    """Two products a component, three to size up X, and the upkeep of each further target's covariances."""
    n_products = 2 * n_components + 3 + (n_targets - 1) * n_components // 4
    return Work(n_products, n_vectors=n_components + n_targets + 3, n_folds=n_folds, batched=True)


def pls_path(problem: Problem, counts: Indices) -> Path:
    """PLS with k components, for each k in `counts`. A fold stops early where its signal or its rank ends."""
    n_components = int(counts.max())
    n_folds, n_targets, m = problem.targets.shape
    directions = np.zeros((n_folds, n_components, problem.sketch.rows.shape[1]))
    scores = np.zeros((n_folds, n_components, m))
    loadings = np.zeros((n_folds, n_components, n_targets))

    residuals = problem.targets.copy()
    total = _size(residuals)
    covariances = problem.covariances(residuals)
    for k in range(n_components):
        # Only the QR route can tell a small residual's covariance from rounding.
        left = _size(residuals) if problem.precise else total
        live = (_size(covariances) > problem.noise * left) & (left > _FITTED * total) & (k < problem.freedom)
        if not live.any():
            break
        direction = _dominant(covariances)
        score = problem.scores(direction)
        for _ in range(1 + problem.precise):
            overlaps = score @ scores[:, :k].mT
            score -= overlaps @ scores[:, :k]
            direction = direction - overlaps @ directions[:, :k]
        score = problem.centre(score)  # again, or its rounding grows from one component to the next

        length, reach = _size(score), _size(direction)
        problem.require(np.where(live, np.square(length / np.where(live, reach, 1)), np.inf))
        inverse = 1 / np.where(live & (length > problem.noise * reach), length, np.inf)[:, None, None]
        score *= inverse
        loading = residuals @ score.mT
        scores[:, k : k + 1], directions[:, k : k + 1], loadings[:, k : k + 1] = score, direction * inverse, loading.mT
        if k + 1 == n_components:
            break
        residuals -= loading * score
        if n_targets == 1 or problem.precise:
            covariances = problem.covariances(residuals)
        else:
            covariances -= loading * problem.covariances(score)  # one product instead of one a target
    gains = np.broadcast_to(np.arange(n_components) < counts[:, None], (n_folds, len(counts), n_components))
    return Path(problem.rescale(directions), loadings, gains)


def _dominant(covariances: Array) -> Array:
    """Each fold's leading right singular vector, at any length: from (n_folds, n_targets, r) to (n_folds, 1, r)."""
    if covariances.shape[1] == 1:
        return covariances
    return np.asarray(np.linalg.eigh(covariances @ covariances.mT)[1][..., -1:].mT @ covariances)


def _size(vectors: Array) -> Array:
    flat = vectors.reshape(len(vectors), -1)
    return np.asarray(np.sqrt(np.vecdot(flat, flat)))
