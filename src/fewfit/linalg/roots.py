"""Square roots of Gram matrices: from X X', a small Z with Z Z' = X X'.

One pass gives Z by Cholesky. Its singular values are then good down to about 1e-4 of the largest, since the Gram matrix
squared them. For more, a second pass multiplies each block by a whitening matrix learnt from the first. The whitened
rows are well conditioned, so their Gram matrix loses nothing, and the two factors together are a QR factorisation as
accurate as Householder's. It is made of block products and sums alone, so it runs wherever the first pass does.
"""

import numpy as np

from fewfit.arrays import Array

EPSILON = float(np.finfo(np.float64).eps)


def square_root(gram: Array) -> Array:
    """A lower triangular Z with Z Z' = gram, each row accurate relative to its own size. Overwrites `gram`."""
    norms = _equilibrate(gram)
    jitter = 0.0
    while True:
        np.fill_diagonal(gram, 1 + jitter)
        try:
            root = np.linalg.cholesky(gram)
        except np.linalg.LinAlgError:
            # A singular matrix is lifted by about as much as rounding has already moved it.
            jitter = 8 * jitter or EPSILON * len(gram)
        else:
            root *= norms[:, None]
            return root


def whitening(gram: Array) -> tuple[Array, Array]:
    """(W, C) such that W X is well conditioned and C W X = X, where gram = X X'. Overwrites `gram`."""
    norms = _equilibrate(gram)
    values, vectors = np.linalg.eigh(gram)
    spreads = np.sqrt(np.maximum(values, EPSILON * max(values[-1], 1)))
    return (vectors / spreads * _inverse(norms)[:, None]).T, vectors * spreads * norms[:, None]


def _equilibrate(gram: Array) -> Array:
    """Scale to a unit diagonal in place, so that a wild row or a column in other units costs the rest no digits."""
    norms: Array = np.sqrt(gram.diagonal())
    inverse = _inverse(norms)
    gram *= inverse
    gram *= inverse[:, None]
    return norms


def _inverse(norms: Array) -> Array:
    return np.asarray(1 / np.where(norms > 0, norms, np.inf))
