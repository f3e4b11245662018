"""Taking X as users hold it, without copying or reading it."""

from typing import Any

import numpy as np

from fewfit.arrays import Array, Matrix, is_sparse
from fewfit.linalg.blocks import is_dask
from fewfit.linalg.computed import Computed
from fewfit.linalg.subset import Subset

NUMERIC_KINDS = "biuf"


def is_frame(X: Any) -> bool:
    """Whether X is a pandas DataFrame."""
    return hasattr(X, "iloc") and X.ndim == 2


def as_matrix(X: Any) -> Matrix:
    """X as a non-empty matrix of real numbers, of shape (n_samples, n_features), in its own type and storage.

    Its values are not read: pass a result computed from them to `fewfit.linalg.checks.require_finite`.
    """
    if is_frame(X):
        X = _frame_values(X)
    elif isinstance(X, np.ma.MaskedArray):
        X = _unmasked(X)
    elif is_dask(X):
        X = X.compute_chunk_sizes() if np.isnan(X.shape).any() else X
        X = X.map_blocks(_unmasked, meta=np.empty((0, 0))) if isinstance(X._meta, np.ma.MaskedArray) else X
    stored = type(X) in (np.ndarray, np.memmap) or (hasattr(X, "chunks") and not hasattr(X, "dims"))
    if (
        (stored or isinstance(X, Subset | Computed))
        and len(X.shape) == 2
        and min(X.shape) > 0
        and X.dtype.kind in NUMERIC_KINDS
    ):
        return X
    from sklearn.utils import check_array

    X = check_array(X, accept_sparse=["csr", "csc"], ensure_all_finite=False, input_name="X")
    return X if is_sparse(X) or X.dtype.kind in NUMERIC_KINDS else X.astype(np.float64)


def column_labels(X: Any) -> Array | None:
    """A data frame's column labels, of shape (n_features,): all numbers, or else all text. None for an array."""
    if not hasattr(X, "columns"):
        return None
    labels = np.asarray(X.columns)
    if labels.dtype.kind in "iuf" or getattr(X.columns, "inferred_type", None) == "string":
        return labels
    return np.array([str(label) for label in X.columns], dtype=object)


def _unmasked(X: Array) -> Array:
    return np.ma.filled(X.astype(np.float64), np.nan)


def _frame_values(frame: Any) -> Array:
    values: Array = frame.to_numpy()
    if values.dtype.kind in NUMERIC_KINDS + "c":
        return values
    try:
        return np.asarray(frame.to_numpy(dtype=np.float64, na_value=np.nan))
    except (TypeError, ValueError) as error:
        culprits = frame.select_dtypes(exclude=["number", "bool"]).columns
        raise ValueError(f"X must hold only numbers, but its column {culprits[0]!r} does not ({error})") from error
