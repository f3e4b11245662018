"""A term of a predictor: steps that make a stack of views, and a linear model with its variance on each view."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewfit.arrays import Array, Indices
from fewfit.predictor.steps import Step


@dataclass(frozen=True, eq=False)
class Kernel:
    """Adds curvature: the inner product of two rows, z'u, becomes z'u + height exp(-|z - u|² / (2 size)).

    Attributes
    ----------
    rows : ndarray of shape (n_views, n_samples, n_features)
        The centred training rows.
    sizes, heights : ndarrays of shape (n_views, 1, 1)
    levels : ndarray of shape (n_views, n_samples, 1)
        The mean of the added part between each training row and all of them, which centring takes off.
    """

    rows: Array
    sizes: Array
    heights: Array
    levels: Array

    def __call__(self, centred: Array, squares: Array) -> Array:
        """(n_views, 2 n_samples, n_rows): each row's products with the training rows over `sizes`, and its bumps.

        It takes a centred stack and its (n_views, 1, n_rows) sums of squares. The bumps are 1 high.
        """
        rows, halves = self._in_sizes
        both = np.empty((len(rows), 2 * rows.shape[1], centred.shape[2]))
        products, bumps = both[:, : rows.shape[1]], both[:, rows.shape[1] :]
        gaussian(np.matmul(rows, centred, out=products), halves, squares * (0.5 / self.sizes), bumps)
        return both

    def only(self, views: Indices) -> "Kernel":
        return Kernel(self.rows[views], self.sizes[views], self.heights[views], self.levels[views])

    def folded_into(self, weights: Array) -> tuple[Array, Array]:
        """A matrix and offsets that apply (n_views, k, n_samples) weights to the rows' products under this kernel.

        They take what a call returns, and give one more row: what the kernel adds to a row's sum of squares.
        """
        mean = np.full_like(self.levels.mT, -2 / self.levels.shape[1])
        matrix = np.block([[self.sizes * weights, self.heights * weights], [0 * mean, self.heights * mean]])
        return matrix, np.concatenate([-weights @ self.levels, self.heights - mean @ self.levels / 2], axis=1)

    def pull_back(self, centred: Array, slopes: Array) -> Array:
        bumps = self(centred, np.square(centred).sum(axis=1, keepdims=True))[:, self.rows.shape[1] :]
        bends = slopes * bumps * self.heights / self.sizes
        return np.asarray(self.rows.mT @ (slopes + bends) - centred * bends.sum(axis=1, keepdims=True))

    @cached_property
    def _in_sizes(self) -> tuple[Array, Array]:
        return self.rows / self.sizes, np.vecdot(self.rows, self.rows)[..., None] / (2 * self.sizes)


def gaussian(products: Array, left_halves: Array, right_halves: Array, out: Array) -> Array:
    """exp(-|z - u|² / 2), from the products z'u and the halves of |z|² and |u|²."""
    np.subtract(products, right_halves, out=out)
    out -= left_halves
    # Rounding must not lift a bump, and underflow would slow the exponential a hundredfold.
    return np.asarray(np.exp(out.clip(-50, 0, out=out), out=out))


@dataclass(frozen=True, eq=False)
class Term:
    """With z a view of a row, less its centre, and t = z @ axes, the view predicts z @ coefs with the variance

        t² @ variances[:-2] + (|z|² - |t|²) variances[-2] + variances[-1].

    With a kernel, `coefs` and `axes` apply to z's products with the training rows, and each sums to zero.

    Attributes
    ----------
    steps : tuple of steps
    weights : ndarray of shape (n_views, n_outputs)
    centres : ndarray of shape (n_views, n_features)
    coefs : ndarray of shape (n_views, n_features, n_outputs)
    axes : ndarray of shape (n_views, n_features, n_axes)
    variances : ndarray of shape (n_views, n_axes + 2, n_outputs)
    kernel : Kernel or None
    """

    steps: tuple[Step, ...]
    weights: Array
    centres: Array
    coefs: Array
    axes: Array
    variances: Array
    kernel: Kernel | None = None

    @classmethod
    def linear(cls, coefs: Array) -> "Term":
        """The term X @ coefs, for `coefs` of shape (n_features, n_targets). It has no variance."""
        n_features, n_targets = coefs.shape
        centres, axes = np.zeros((1, n_features)), np.zeros((1, n_features, 0))
        return cls((), np.ones((1, n_targets)), centres, coefs[None], axes, np.zeros((1, 2, n_targets)))

    def means(self, stack: Array) -> Array:
        """Each view's predictions, of shape (n_views, n_outputs, n_rows), from the stack that `steps` make."""
        if self.kernel is None:
            return np.asarray(self.coefs.mT @ stack - self._at_centres)
        return self._projected(stack)[0]

    def moments(self, stack: Array) -> tuple[Array, Array]:
        """`means`, and their variances."""
        means, squares, lengths = self._projected(stack)
        squares *= squares
        sums = self._summing @ squares
        lengths -= sums[:, -1:]
        variances = self.variances[:, -2, :, None] * np.maximum(lengths, 0, out=lengths)
        variances += sums[:, :-1]
        variances += self.variances[:, -1, :, None]
        return means, variances

    def slopes(self, row: Array, weights: Array) -> Array:
        """The (n_features,) derivatives at one row of the sum of `means`, times (n_views, n_outputs) weights."""
        stacks = [row[None, :, None]]
        for step in self.steps:
            stacks.append(step(stacks[-1]))
        slopes, last = self.coefs @ weights[..., None], stacks.pop()
        if self.kernel is not None:
            slopes = self.kernel.pull_back(last - self.centres[..., None], slopes)
        for step in reversed(self.steps):
            slopes = step.pull_back(stacks.pop(), slopes)
        return np.asarray(slopes.ravel())

    def _projected(self, stack: Array) -> tuple[Array, Array, Array]:
        """The rows' means, their scores on the axes, and their squared lengths."""
        centred, n_outputs = stack - self.centres[..., None], self.coefs.shape[2]
        lengths = np.einsum("vfr,vfr->vr", centred, centred)[:, None]
        matrix, offsets = self._projection
        if self.kernel is None:
            found = matrix @ centred
            return found[:, :n_outputs], found[:, n_outputs:], lengths
        found = matrix @ self.kernel(centred, lengths)
        found += offsets
        return found[:, :n_outputs], found[:, n_outputs:-1], lengths + found[:, -1:]

    @cached_property
    def _projection(self) -> tuple[Array, Array | float]:
        weights = np.concatenate([self.coefs.mT, self.axes.mT], axis=1)
        return (weights, 0.0) if self.kernel is None else self.kernel.folded_into(weights)

    @cached_property
    def _summing(self) -> Array:
        """What makes of the squared scores each output's variance along the axes, and last their plain sum."""
        along = self.variances[:, :-2].mT
        return np.concatenate([along, np.ones_like(along[:, :1])], axis=1)

    @cached_property
    def _at_centres(self) -> Array:
        return np.asarray(self.coefs.mT @ self.centres[..., None])
