"""Names for the kinds of array that the package passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

# X as the user holds it: an array of any numeric type, a memory map, a sparse matrix, or a Zarr or Dask array.
Matrix: TypeAlias = Any
