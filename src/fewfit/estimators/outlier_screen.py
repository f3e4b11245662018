"""Warning of samples that are unlike the training set."""

from functools import partial
from typing import Any, Self

import numpy as np

from fewfit.arrays import Array, Matrix
from fewfit.estimators.base import BlockwiseEstimator
from fewfit.estimators.inputs import as_groups, new_matrix, training_matrix
from fewfit.linalg.rows import combine_some_rows, gram_of_rows, map_chunks, narrowed, project, spread_sample
from fewfit.methods.outliers import distances, fit_screen

MAX_ROWS = 128


class OutlierScreen(BlockwiseEstimator):
    """Flags rows that lie far from the training rows, within their principal components (T²) or off them (Q).

    The limits come from held-out training rows, and broken training rows are left out. Of a large training set, 128
    rows spread over its range are used. Columns are not scaled.

    Attributes
    ----------
    centre_ : ndarray of shape (n_features,)
    components_ : ndarray of shape (n_components, n_features)
    variances_ : ndarray of shape (n_components,)
    limits_ : ndarray of shape (2,)
        For T² and Q.
    """

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn what ordinary rows look like.

        Parameters
        ----------
        X : matrix of shape (n_samples, n_features)
        y : ignored
        groups : array of shape (n_samples,), optional
            Rows with the same label are replicates, and are held out together.
        """
        matrix = training_matrix(self, X)
        groups = as_groups(groups, X)
        if matrix.shape[0] < 2:
            raise ValueError("OutlierScreen needs at least 2 samples, but there is only 1 sample")
        rows = spread_sample(matrix, MAX_ROWS)
        source, place = narrowed(matrix, rows)
        gram, shift = gram_of_rows(source, place)
        screen = fit_screen(gram, rows if groups is None or np.ptp(groups[rows]) == 0 else groups[rows])

        combined = combine_some_rows(np.vstack([screen.centre, screen.axes.T]), source, place, shift)
        self.centre_, self.components_ = combined[0] + shift, combined[1:]
        self.variances_ = screen.variances
        # Where all rows were the same, anything more than rounding away from them is an outlier.
        self.limits_ = np.maximum(screen.limits, [1, 1e-26 * (shift @ shift) + 1e-200])
        self._rows, self._held_out = rows, screen.held_out / self.limits_
        return self

    def distances(self, X: Any) -> Matrix:
        """T² and Q of new rows, each over its limit, of shape (n_samples, 2). For a Dask array, a lazy Dask array.

        T² is 0 with too few rows to model.
        """
        return map_chunks(self._distances, new_matrix(self, X), (2,))

    def training_distances(self, X: Any) -> Array:
        """`distances` for the very X given to `fit`, with each row measured by a model that has not seen it."""
        found = self._distances(new_matrix(self, X))
        found[self._rows] = self._held_out
        return found

    def flag_outliers(self, X: Any) -> Matrix:
        """True for each row unlike the training set, of shape (n_samples,). For a Dask array, a lazy Dask array."""
        return (self.distances(X) > 1).any(axis=1)

    def _distances(self, X: Matrix) -> Array:
        found = project(X, self.centre_, self.components_, partial(distances, variances=self.variances_))
        with np.errstate(over="ignore"):
            return np.asarray(found / self.limits_)
