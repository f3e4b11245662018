"""The principal axes of each fold's training rows: what PCR, ridge and least squares are all made of."""

from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array
from fewfit.linalg.axes import descending_eigh
from fewfit.linalg.roots import EPSILON
from fewfit.linalg.sketch import InPlace
from fewfit.linalg.threads import one_blas_thread
from fewfit.methods.engine.problem import Path, Problem, UnresolvedError


class Svd(NamedTuple):
    """The singular value decomposition A = U diag(√values) axes of each fold's training matrix.

    Attributes
    ----------
    values : ndarray of shape (n_folds, n_values)
        The eigenvalues of A'A in descending order, with zeros past the fold's rank.
    axes : ndarray of shape (n_folds, k, r)
        The first k axes, with the fold's column scaling folded in, so that they apply to the sketch's rows.
    loadings : ndarray of shape (n_folds, k, n_targets)
        The targets' products with the scores: axes A'Y.
    left : ndarray of shape (freedom, freedom) or None
        For one fold of wide data, U in the coordinates of `_drop_mean`.
    """

    values: Array
    axes: Array
    loadings: Array
    left: Array | None = None

    def path(self, gains: Array) -> Path:
        """The models that weigh each axis by `gains`, of shape (n_folds, n_steps, k)."""
        return Path(self.axes, self.loadings, gains)

    def inverse(self, penalties: Array) -> Array:
        """1 / (value + penalty), or 0 where that sum is 0, of shape (n_folds, n_penalties, k)."""
        sums = self.values[:, None, : self.axes.shape[1]] + penalties[:, None]
        return np.asarray(1 / np.where(sums > 0, sums, np.inf))

    def sample_axes(self, n_samples: int) -> Array | None:
        """U with a row for each training sample, if it spans all that centring leaves. Otherwise None."""
        if self.left is None or len(self.left) == n_samples:
            return self.left
        sums, root = self.left.sum(axis=0), np.sqrt(n_samples)
        return np.vstack([-sums / root, self.left - sums / (n_samples + root)])


def svd(problem: Problem, k: int | None = None, penalty: float = 0.0) -> Svd:
    """All the eigenvalues, and the first `k` axes (by default, all).

    A `penalty` that the caller will add to the eigenvalues makes the smallest of them matter less.
    """
    A, Y = problem.designs()
    on_samples = problem.sketch.keeps_samples and A.shape[1] - problem.centred <= A.shape[2]
    if on_samples and problem.centred and A.shape[1] > 1:
        A, Y = _drop_mean(A, problem.n_samples), _drop_mean(Y, problem.n_samples)
    if problem.precise:
        left, singular, axes = np.linalg.svd(A, full_matrices=False)
        singular[singular <= problem.noise[:, None]] = 0
        values, axes, loadings = np.square(singular), axes[:, :k], singular[:, :k, None] * (left[..., :k].mT @ Y)
    elif on_samples:
        values, left = _nonnegative_eigh(A @ A.mT)
        singular = np.sqrt(np.maximum(values[:, :k, None], EPSILON * values[:, :1, None] + 1e-300))
        axes, loadings = left[..., :k].mT @ A, singular * (left[..., :k].mT @ Y)
        axes /= singular
    else:
        values, right = _nonnegative_eigh(A.mT @ A)
        axes = np.ascontiguousarray(right[..., :k].mT)
        loadings = axes @ (A.mT @ Y)
    values = _checked(problem, values, loadings, penalty)
    return Svd(values, problem.rescale(axes), loadings, left[0] if on_samples and len(A) == 1 else None)


def leading_svd(problem: Problem, k: int) -> Svd:
    """At least the first `k` eigenvalues, and their axes: by Lanczos iteration where k is a small part of the whole."""
    smallest_side = min(problem.sketch.rows.shape[1], problem.freedom.min())
    if isinstance(problem.sketch, InPlace) or (not problem.precise and smallest_side > 200 + 20 * k):
        axes = np.array([_lanczos(problem, slice(fold, fold + 1), k) for fold in range(len(problem.folds))])
        scores = problem.scores(axes)
        loadings = scores @ problem.targets.mT
        return Svd(_checked(problem, np.vecdot(scores, scores), loadings), problem.rescale(axes), loadings)
    return svd(problem, k)


def _drop_mean(centred: Array, n_samples: Array) -> Array:
    """Reflect n centred rows onto n - 1 with the same inner products, in place.

    Centring would otherwise leave an eigenvalue of pure rounding, whose axis mixes with the smallest real ones.
    """
    rest = centred[:, 1:]
    rest -= centred[:, :1] / (1 + np.sqrt(n_samples))[:, None, None]
    if len(rest) > 1:  # Only a batch has padding.
        rest[np.arange(1, centred.shape[1]) >= n_samples[:, None]] = 0
    return rest


def _nonnegative_eigh(gram: Array) -> tuple[Array, Array]:
    values, vectors = descending_eigh(gram)
    return np.maximum(values, 0), vectors


def _checked(problem: Problem, values: Array, loadings: Array, penalty: float = 0.0) -> Array:
    """Make sure of the eigenvalues that have loadings. What padding made up is zeroed: the loadings in place."""
    made_up, k = np.arange(values.shape[1]) >= problem.freedom[:, None], loadings.shape[1]
    problem.require(values[:, :k].min(axis=1, initial=np.inf, where=~made_up[:, :k]) + penalty)
    loadings[made_up[:, :k]] = 0
    return np.where(made_up, 0, values)


def _lanczos(problem: Problem, fold: slice, k: int) -> Array:
    """One fold's first k axes, of shape (k, r). The iteration runs on the shorter side."""
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    m, r = problem.sketch.rows.shape
    unit = 1 / (problem.noise[fold][0] ** 2 or 1)  # ARPACK's test of convergence is absolute for small eigenvalues
    budget = problem.sketch.break_even if isinstance(problem.sketch, InPlace) else 4.0 * min(m, r)
    if k + 1 >= min(m, r):
        raise UnresolvedError

    def product(vector: Array) -> Array:
        nonlocal budget
        budget -= 2
        if budget < 0:
            raise UnresolvedError
        if m < r:
            return unit * problem.scores(problem.covariances(problem.centre(vector[None, None], fold), fold), fold)
        return unit * problem.covariances(problem.scores(vector[None, None], fold), fold)

    operator = LinearOperator((min(m, r),) * 2, matvec=product, dtype=np.float64)
    try:
        with one_blas_thread(only_scipy=True):
            vectors = eigsh(operator, k, v0=np.random.default_rng(0).standard_normal(min(m, r)))[1][:, ::-1].T
    except ArpackError as error:
        raise UnresolvedError from error
    axes = problem.covariances(problem.centre(vectors[None], fold), fold)[0] if m < r else vectors
    return np.asarray(axes / np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300))
