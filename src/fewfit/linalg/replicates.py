"""Treating the mean of several rows of X as one row."""

from typing import Any

import numpy as np

from fewfit.arrays import Array, Indices, Matrix
from fewfit.linalg.blocks import COLUMNS, map_blocks, sum_blocks
from fewfit.linalg.products import shifted
from fewfit.linalg.subset import select


class RowMeans:
    """The (n_samples, n_features) matrix of each sample's mean row, computed for whichever part is asked for.

    `samples` gives each row of X its sample's number, from 0 without gaps.
    """

    dtype = np.dtype(np.float64)

    def __init__(self, X: Matrix, samples: Indices) -> None:
        self._X, self._counts = X, np.bincount(samples)
        self._rows = np.argsort(samples, kind="stable")
        self._starts = np.cumsum(self._counts) - self._counts
        self.shape = (len(self._counts), X.shape[1])

    def __getitem__(self, key: Any) -> Array:
        samples, columns = key if isinstance(key, tuple) else (key, slice(None))
        counts = self._counts[samples]
        starts = np.cumsum(counts) - counts
        rows = self._rows[np.repeat(self._starts[samples] - starts, counts) + np.arange(counts.sum())]

        def average(block: Array) -> Array:
            # Averaging differences keeps a column of equal values exactly constant.
            firsts = block[starts]
            differences = shifted(block, np.repeat(firsts, counts, axis=0))
            return np.asarray(firsts + np.add.reduceat(differences, starts) / counts[:, None])

        return map_blocks(average, select(self._X, rows, np.arange(self.shape[1])[columns]), COLUMNS, min_length=8)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self[:]


def fingerprints(X: Matrix) -> Array:
    """A number for each row of wide X. Equal rows get equal numbers, and others all but surely do not."""

    def mix(block: Array, probe: Array) -> Array:
        # BLAS might round equal rows differently, according to where they fall in its tiles.
        return np.asarray(np.multiply(shifted(block, block[0]), probe, order="C").sum(axis=1))

    return sum_blocks(mix, X, COLUMNS, [np.random.default_rng(0).uniform(1, 2, X.shape[1])], 256)
