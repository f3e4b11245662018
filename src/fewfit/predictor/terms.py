"""A term of a predictor: steps that make a stack of views, and a linear model with its variance on each view."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewfit.arrays import Array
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

    def __call__(self, centred: Array, squares: Array) -> tuple[Array, Array]:
        """From a centred stack and its (n_views, 1, n_rows) sums of squares, their like under this kernel.

        The first result, (n_views, n_samples, n_rows), is the products with the training rows, up to a constant.
        """
        products = self.rows @ centred
        bumps = self.bumps(products, squares)
        squares = squares + (self.heights + self.levels.mean(axis=1, keepdims=True)) - 2 * bumps.mean(axis=1)[:, None]
        products += bumps
        products -= self.levels
        return products, squares

    def pull_back(self, centred: Array, slopes: Array) -> Array:
        bends = slopes * self.bumps(self.rows @ centred, np.square(centred).sum(axis=1, keepdims=True)) / self.sizes
        return np.asarray(self.rows.mT @ (slopes + bends) - centred * bends.sum(axis=1, keepdims=True))

    def bumps(self, products: Array, squares: Array) -> Array:
        return gaussian(products, np.vecdot(self.rows, self.rows)[..., None], squares, self.sizes, self.heights)


def gaussian(products: Array, left_squares: Array, right_squares: Array, sizes: Array, heights: Array) -> Array:
    """height exp(-|z - u|² / (2 size)), from the products z'u and the squared lengths of z and u."""
    bumps: Array = products - right_squares / 2
    bumps -= left_squares / 2
    bumps /= sizes
    # Rounding must not lift a bump, and underflow would slow the exponential a hundredfold.
    np.exp(np.clip(bumps, -50, 0, out=bumps), out=bumps)
    bumps *= heights
    return bumps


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
        return np.asarray(self.coefs.mT @ self._features(stack)[0])

    def moments(self, stack: Array) -> tuple[Array, Array]:
        """`means`, and their variances."""
        features, lengths = self._features(stack)
        squares = self.axes.mT @ features
        squares *= squares
        away = np.maximum(lengths - squares.sum(axis=1, keepdims=True), 0)
        variances = self.variances.mT
        return self.coefs.mT @ features, variances[..., :-2] @ squares + variances[..., -2:-1] * away + variances[
            ..., -1:
        ]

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

    def _features(self, stack: Array) -> tuple[Array, Array]:
        centred = stack - self.centres[..., None]
        squares = np.einsum("vfr,vfr->vr", centred, centred)[:, None]
        return (centred, squares) if self.kernel is None else self.kernel(centred, squares)

    @cached_property
    def _at_centres(self) -> Array:
        return np.asarray(self.coefs.mT @ self.centres[..., None])
