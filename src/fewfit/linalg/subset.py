"""Some rows and columns of a large matrix, without reading or copying them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewfit.arrays import Array, Indices, Matrix, as_slice, is_sparse
from fewfit.linalg.blocks import SLAB_SIZE, is_dask


@dataclass(frozen=True)
class Subset:
    """X[rows][:, columns] of an array, a memory map or a Zarr array. Indexing it reads only the part asked for."""

    X: Matrix
    rows: Indices
    columns: Indices

    ndim = 2

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def dtype(self) -> Any:
        return self.X.dtype

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, key: Any) -> Array:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        rows, columns = as_slice(self.rows[rows]), as_slice(self.columns[columns])
        if hasattr(self.X, "oindex"):
            return np.asarray(self.X.oindex[rows, columns])
        if isinstance(rows, slice) or isinstance(columns, slice):
            return np.asarray(self.X[rows, columns])
        return np.asarray(self.X[np.ix_(rows, columns)])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)


def select(X: Matrix, rows: Indices | None = None, columns: Indices | None = None) -> Matrix:
    """X[rows][:, columns], with None for all. A small result is an array; a large one stays where it is stored."""
    if is_dask(X) or is_sparse(X):
        X = X if rows is None else X[rows, :]
        return X if columns is None else X[:, columns]
    whole = X if isinstance(X, Subset) else Subset(X, np.arange(X.shape[0]), np.arange(X.shape[1]))
    part = Subset(
        whole.X,
        whole.rows if rows is None else whole.rows[rows],
        whole.columns if columns is None else whole.columns[columns],
    )
    return part if len(part.rows) * len(part.columns) * X.dtype.itemsize > SLAB_SIZE else part[:]
