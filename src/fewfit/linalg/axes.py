"""Principal axes of a stack of feature matrices at once. A stack has shape (n_views, n_features, n_rows)."""

from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array, Mask

# Eigenvalues below this share of the largest are rounding error.
_ROUNDING = 1e-13


class Axes(NamedTuple):
    """Each view's centred scatter, diagonalised. Directions that the rows do not span have zeros throughout."""

    values: Array
    """(n_views, rank) eigenvalues, descending."""
    vectors: Array
    """(n_views, n_features, rank) unit axes."""
    overlaps: Array
    """(n_views, rank, n_targets) inner products of the rows' scores with the centred targets."""
    centres: Array
    """(n_views, n_features) mean rows."""


def axes_of_stack(stack: Array, Y: Array) -> Axes:
    """Diagonalise through whichever of the two products is smaller. `Y` is centred, of shape (n_rows, n_targets)."""
    centres = stack.mean(axis=2)
    centred = stack - centres[..., None]
    if stack.shape[1] < len(Y):
        return axes_of_scatter(centred @ centred.mT, centred @ Y, centres)
    axes = axes_of_gram(centred.mT @ centred, Y)
    return axes._replace(vectors=centred @ axes.vectors, centres=centres)


def axes_of_scatter(scatter: Array, cross: Array, centres: Array) -> Axes:
    """From the centred features' products with themselves, (n_views, p, p), and with the targets, (n_views, p, t)."""
    values, vectors = _spanned(scatter, scatter.shape[-1])
    return Axes(values, vectors, vectors.mT @ cross, centres)


def axes_of_gram(gram: Array, Y: Array) -> Axes:
    """From the centred rows' inner products, (n_views, n, n). Vectors and centres come as weights on those rows."""
    values, vectors = _spanned(gram, len(Y) - 1)
    lengths = np.sqrt(values)[:, None]
    overlaps = lengths.mT * (vectors.mT @ Y)
    np.divide(vectors, lengths, out=vectors, where=lengths > 0)
    return Axes(values, vectors, overlaps, np.full(gram.shape[:2], 1 / len(Y)))


def centred_gram(gram: Array, training: Mask | None = None) -> Array:
    """Rows' (n, n) inner products about their mean or, for (n_folds, n) masks, about each fold's training mean."""
    weights = np.full(len(gram), 1 / len(gram)) if training is None else training / training.sum(axis=1, keepdims=True)
    with_mean = weights @ gram
    offsets = with_mean - np.vecdot(with_mean, weights)[..., None] / 2
    centred: Array = gram - offsets[..., :, None] - offsets[..., None, :]
    return centred


def descending_eigh(products: Array) -> tuple[Array, Array]:
    """The eigenvalues and eigenvectors of symmetric matrices, the largest first."""
    values, vectors = np.linalg.eigh(products)
    return values[..., ::-1], vectors[..., ::-1]


def _spanned(products: Array, rank: int) -> tuple[Array, Array]:
    values, vectors = (part[..., :rank] for part in descending_eigh(products))
    spanned = values > _ROUNDING * values[:, :1]
    return values * spanned, vectors * spanned[:, None]
