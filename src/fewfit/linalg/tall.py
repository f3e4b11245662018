"""The sketch of tall data: each cell of rows is replaced by the square root of its own cross-products.

A cell is a set of rows that no fold separates, so every training and test set is a union of cells. Nothing is ever
subtracted from a total, which is why a wild row cannot spoil the fold that holds it out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from fewfit.arrays import Array, Indices, Mask, Matrix, as_slice
from fewfit.linalg.blocks import BLOCK_SIZE, BROADEST_SHARED, ROWS, map_blocks, product_length, sum_blocks
from fewfit.linalg.checks import require_finite
from fewfit.linalg.columns import inverse_spread
from fewfit.linalg.products import gram_of, is_very_sparse, row_squares
from fewfit.linalg.roots import square_root, whitening
from fewfit.linalg.sketch import Sketch, shift_of
from fewfit.linalg.threads import share_out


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

    def predict(self, samples: Sequence[Indices], weights: Array) -> Array:
        """One more pass, for folds whose samples do not overlap."""
        folds = np.full(len(self.cells), len(samples), np.min_scalar_type(len(samples)))
        for fold, rows in enumerate(samples):
            folds[rows] = fold
        predictions = map_blocks(
            partial(_predict_block, weights), self.X, ROWS, [folds], _block_length(self.X, len(samples))
        )
        tested = np.concatenate(samples)
        return np.asarray(predictions[tested] - (weights @ self.shift)[folds[tested]])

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
        return sum_blocks(kernel, X, ROWS, [Y, slots], _block_length(X, n_large))

    if is_very_sparse(X) and not precise:
        from scipy import sparse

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
        most_threads = min(n_large, grams.size // (2 * BLOCK_SIZE)) if width <= BROADEST_SHARED else 1
        roots = [*chain(*share_out(lambda share: [*map(square_root, share)], [*grams], most_threads))]
    rows = np.concatenate([*(root.T for root in roots), *kept])
    owners = np.concatenate([np.repeat(np.flatnonzero(large), width), cells[slots == n_large]])
    features, ones, targets = rows[:, :n_features], rows[:, n_features].copy(), rows[:, n_features + 1 :].copy()
    return TallSketch(X, shift, features, ones, targets, cells, owners)


def _block_length(X: Matrix, n_cells: int) -> int:
    """Enough rows for an efficient product in each cell, within reason."""
    return min(max(n_cells, 1), 16) * (product_length(X) + 1)


def _members(labels: Indices) -> Iterator[tuple[int, Indices | slice]]:
    """Each label that occurs, with its positions."""
    counts = np.bincount(labels)
    order, stops = np.argsort(labels, kind="stable"), counts.cumsum()
    for label in np.flatnonzero(counts).tolist():
        yield label, as_slice(order[stops[label] - counts[label] : stops[label]])


def _cross_products(
    shift: Array, n_large: int, whiten: Sequence[Array] | None, block: Array, Y: Array, slots: Indices
) -> tuple[Array, list[Array]]:
    """The cross-products of [X - shift, 1, Y] in each large cell, and the other cells' rows."""
    width = len(shift) + 1 + Y.shape[1]
    grams, kept = np.zeros((n_large, width, width)), []
    for slot, members in _members(slots):
        joined = _joined(block[members], shift, Y[members])
        if slot == n_large:
            kept.append(joined)
        else:
            values = joined if whiten is None else joined @ whiten[slot].T
            np.matmul(values.T, values, out=grams[slot])
    return grams, kept


def _joined(rows: Array, shift: Array, Y: Array) -> Array:
    joined = np.empty_like(rows, dtype=np.float64, shape=(len(rows), len(shift) + 1 + Y.shape[1]))
    np.subtract(rows, shift, out=joined[:, : len(shift)], dtype=np.float64)
    joined[:, len(shift)] = 1
    joined[:, len(shift) + 1 :] = Y
    return joined


def _predict_block(weights: Array, block: Array, folds: Indices) -> Array:
    predictions = np.zeros((len(block), weights.shape[1]))
    for fold, members in _members(folds):
        if fold < len(weights):
            predictions[members] = block[members].astype(np.float64, copy=False) @ weights[fold].T
    return predictions
