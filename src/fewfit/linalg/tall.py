"""The sketch of tall data: each cell of rows is replaced by the square root of its own cross-products.

A cell is a set of rows that no fold separates, so every training and test set is a union of cells. Nothing is ever
subtracted from a total, which is why a wild row cannot spoil the fold that holds it out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from fewfit.arrays import Array, Indices, Mask, Matrix
from fewfit.linalg.blocks import BLOCK_SIZE, ROWS, sum_blocks
from fewfit.linalg.checks import require_finite
from fewfit.linalg.columns import inverse_spread
from fewfit.linalg.products import gram_of, is_thin, row_squares, shifted
from fewfit.linalg.roots import square_root, whitening
from fewfit.linalg.sketch import Sketch, shift_of


@dataclass(frozen=True)
class TallSketch(Sketch):
    """A sketch with at most n_features + 1 + n_targets rows a cell.

    Attributes
    ----------
    cells : ndarray of shape (n_samples,)
        The cell of each row of X.
    owners : ndarray of shape (m,)
        The cell of each row of the sketch.
    """

    cells: Indices
    owners: Indices

    keeps_samples = False

    def locate(self, samples: Indices) -> Indices:
        chosen = np.zeros(self.owners.max() + 1, bool)
        chosen[self.cells[samples]] = True
        return np.flatnonzero(chosen[self.owners])

    def predict(self, samples: Sequence[Indices], weights: Array) -> list[Array]:
        """One more pass, for folds whose samples do not overlap."""
        folds = np.full(len(self.cells), len(samples))
        for fold, rows in enumerate(samples):
            folds[rows] = fold
        parts = sum_blocks(partial(_predict_block, weights, self.shift), self.X, ROWS, [folds], 4 * _length(self.X, 1))
        predictions = np.concatenate(parts)
        return [predictions[rows] for rows in samples]

    def count_varying(self, masks: Mask) -> Array:
        spreads = inverse_spread(*self.moments(masks), masks @ np.square(self.ones), centred=True)
        return np.asarray(np.count_nonzero(spreads, axis=1))


def compress_rows(X: Matrix, Y: Array, centred: bool, precise: bool, cells: Indices) -> TallSketch:
    """Sketch tall X in one pass, or two if `precise`. `cells`, of shape (n_samples,), numbers each row's cell."""
    n_features = X.shape[1]
    width = n_features + 1 + Y.shape[1]
    # A cell with fewer rows than its root would have is kept as it is.
    large = np.bincount(cells) > width
    n_large = int(large.sum())
    slots = np.where(large, np.cumsum(large) - 1, n_large).astype(np.min_scalar_type(n_large))[cells]

    def cross_products(whiten: Sequence[Array] | None) -> tuple[Array, list[Array]]:
        kernel = partial(_cross_products, shift, n_large, whiten)
        return sum_blocks(kernel, X, ROWS, [Y, slots], _length(X, n_large))

    if is_thin(X) and not precise:
        shift = np.zeros(n_features)
        joined = sparse.hstack([X, np.column_stack([np.ones(len(Y)), Y])], format="csr")
        grams = np.reshape([gram_of(joined[slots == slot].T) for slot in range(n_large)], (-1, width, width))
        kept = [joined[slots == n_large].toarray()]
    else:
        shift = shift_of(X, centred)
        grams, kept = cross_products(None)
    require_finite(X, np.concatenate([np.einsum("cjj->c", grams), *map(row_squares, kept)]))

    if precise and n_large:
        whiten, colour = zip(*map(whitening, grams), strict=True)
        roots = [left @ square_root(gram) for left, gram in zip(colour, cross_products(whiten)[0], strict=True)]
    else:
        roots = [square_root(gram) for gram in grams]
    rows = np.concatenate([*(root.T for root in roots), *kept])
    owners = np.concatenate([np.repeat(np.flatnonzero(large), width), cells[slots == n_large]])
    features, ones, targets = (np.ascontiguousarray(part) for part in np.hsplit(rows, [n_features, n_features + 1]))
    return TallSketch(X, shift, features, ones[:, 0], targets, cells, owners)


def _length(X: Matrix, n_cells: int) -> int:
    """A block that gives each cell enough rows for an efficient product."""
    return int(max(n_cells, 1) * max(X.shape[1], BLOCK_SIZE // (4 * X.shape[1])))


def _members(labels: Indices) -> Iterator[tuple[int, Indices | slice]]:
    """Each label that occurs, with its positions."""
    counts = np.bincount(labels)
    present = np.flatnonzero(counts)
    if len(present) == 1:
        return iter([(int(present[0]), slice(None))])
    return zip(
        present.tolist(), np.split(np.argsort(labels, kind="stable"), counts[present].cumsum()[:-1]), strict=True
    )


def _cross_products(
    shift: Array, n_large: int, whiten: Sequence[Array] | None, block: Array, Y: Array, slots: Indices
) -> tuple[Array, list[Array]]:
    """The cross-products of [X - shift, 1, Y] in each large cell, and the other cells' rows."""
    n_features = len(shift)
    width = n_features + 1 + Y.shape[1]
    joined = np.empty_like(block, dtype=np.float64, shape=(len(block), width))
    np.subtract(block, shift, out=joined[:, :n_features], dtype=np.float64)
    joined[:, n_features] = 1
    joined[:, n_features + 1 :] = Y
    grams, kept = np.zeros((n_large, width, width)), []
    for slot, members in _members(slots):
        if slot == n_large:
            kept.append(joined[members])
        else:
            values = joined[members] if whiten is None else joined[members] @ whiten[slot].T
            np.matmul(values.T, values, out=grams[slot])
    return grams, kept


def _predict_block(weights: Array, shift: Array, block: Array, folds: Indices) -> list[Array]:
    predictions = np.zeros((len(block), weights.shape[1]))
    for fold, members in _members(folds):
        if fold < len(weights):
            predictions[members] = shifted(block[members], shift) @ weights[fold].T
    return [predictions]
