"""The sketch of wide data: each row's coordinates in an orthonormal basis of the rows, found from X X'."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fewfit.arrays import Array, Matrix
from fewfit.linalg.blocks import COLUMNS, map_blocks, product_length, sum_blocks
from fewfit.linalg.checks import require_finite
from fewfit.linalg.columns import inverse_spread, moments
from fewfit.linalg.products import combine_rows, gram_of, is_very_sparse, shifted
from fewfit.linalg.roots import square_root, whitening
from fewfit.linalg.sketch import Sketch, shift_of
from fewfit.linalg.threads import one_blas_thread

# Up to this ratio of squared offset to squared spread, shifting after a product instead of before costs two digits.
_HARMLESS_OFFSET = 1e4


@dataclass(frozen=True)
class WideSketch(Sketch):
    """An n x n sketch. With V = whitening (X - shift) scale, the basis is root⁻¹ V.

    Attributes
    ----------
    scale : ndarray of shape (n_features,) or None
    whitening : ndarray of shape (n_samples, n_samples) or None
    root : ndarray of shape (n_samples, n_samples)
        The triangular square root of V V'.
    """

    scale: Array | None
    whitening: Array | None
    root: Array

    keeps_features = False

    def to_features(self, weights: Array) -> Array:
        from scipy.linalg.lapack import dtrtrs

        empty = self.root.diagonal() == 0
        root = self.root + np.diag(empty) if empty.any() else self.root
        with one_blas_thread(only_scipy=True) if len(weights) > 1 else nullcontext():
            on_samples = dtrtrs(root.T, weights.T)[0].T  # solve_triangular's checks would be a tenth of a small fit
        if self.whitening is None:
            coef = self._combine_rows(on_samples)
            return coef if self.scale is None else coef * np.square(self.scale)
        # The blocks are whitened again just as they were for the root. Folding the whitening into the weights
        # instead would round differently, and lose the digits that it was meant to keep.
        kernel = partial(_combine_whitened, on_samples, self.whitening)
        coef = map_blocks(kernel, self.X, COLUMNS, _along(self.shift, self.scale), product_length(self.X))
        return coef if self.scale is None else coef * self.scale

    def _combine_rows(self, weights: Array) -> Array:
        if self.offset * len(self.rows) > _HARMLESS_OFFSET * self.squares.sum():
            return combine_rows(weights, self.X, self.shift)
        combined = combine_rows(weights, self.X)
        combined -= weights.sum(axis=1, keepdims=True) * self.shift
        return combined

    @cached_property
    def offset(self) -> float:
        return float(np.square(self.shift if self.scale is None else self.shift * self.scale).sum())


def compress_columns(X: Matrix, Y: Array, centred: bool, precise: bool, scale_mask: Array | None = None) -> WideSketch:
    """Sketch wide X in one pass, or two if `precise`.

    With a `scale_mask` of shape (1, n_samples), the columns are scaled by their spread in the rows that it keeps.
    """
    scale = None
    if is_very_sparse(X) and not precise and scale_mask is None:
        gram, shift = gram_of(X), np.zeros(X.shape[1])
    else:
        gram, shifts, scales = sum_blocks(partial(_first_pass, centred, scale_mask), X, COLUMNS, (), product_length(X))
        shift = np.concatenate(shifts)
        scale = np.concatenate(scales) if scales else None
    require_finite(X, gram.diagonal())
    if not precise:
        root = square_root(gram)
        return WideSketch(X, shift, root, np.ones(len(Y)), Y, scale, None, root)
    whiten, colour = whitening(gram)
    root = square_root(sum_blocks(partial(_whitened_gram, whiten), X, COLUMNS, _along(shift, scale), product_length(X)))
    return WideSketch(X, shift, colour @ root, np.ones(len(Y)), Y, scale, whiten, root)


def _along(shift: Array, scale: Array | None) -> list[Array]:
    return [shift] if scale is None else [shift, scale]


def _first_pass(centred: bool, scale_mask: Array | None, block: Array) -> tuple[Array, list[Array], list[Array]]:
    shift = shift_of(block, centred)
    if scale_mask is None:
        return gram_of(block, shift), [shift], []
    values = shifted(block, shift)
    scale = inverse_spread(*moments(values, scale_mask), scale_mask.sum(axis=1), centred)[0]
    values *= scale
    return values @ values.T, [shift], [scale]


def _whitened(whiten: Array, block: Array, shift: Array, scale: Array | float = 1.0) -> Array:
    return np.asarray(whiten @ (shifted(block, shift) * scale))


def _whitened_gram(whiten: Array, block: Array, *along: Array) -> Array:
    values = _whitened(whiten, block, *along)
    return np.asarray(values @ values.T)


def _combine_whitened(weights: Array, whiten: Array, block: Array, *along: Array) -> Array:
    return np.asarray(weights @ _whitened(whiten, block, *along))
