"""The kinds of array that the package passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

# X as the user holds it: an array of any numeric type, a memory map, a sparse matrix, or a Zarr or Dask array.
Matrix: TypeAlias = Any


def is_sparse(X: Matrix) -> bool:
    """Whether X is one of SciPy's sparse matrices. Importing SciPy to ask would take a fifth of a short command."""
    return hasattr(X, "tocsr")


def as_slice(indices: Indices) -> Indices | slice:
    """Evenly spaced indices as a slice, which reads them without a copy. Any others as they are."""
    steps = indices[1:] - indices[:-1]
    if len(steps) and steps[0] > 0 and (steps == steps[0]).all():
        return slice(int(indices[0]), int(indices[-1]) + 1, int(steps[0]))
    return indices


def spaced(count: int, most: int) -> Indices:
    """At most `most` evenly spaced positions among `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def equal_rows(table: Array) -> list[Indices]:
    """The numbers of each set of equal rows, in the order in which they first appear."""
    found: dict[bytes, list[int]] = {}
    for number, row in enumerate(table):
        found.setdefault(row.tobytes(), []).append(number)
    return [np.array(numbers) for numbers in found.values()]
