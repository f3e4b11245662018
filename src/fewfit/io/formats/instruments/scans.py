"""The spectra of one instrument file as a table."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from fewfit.arrays import Array
from fewfit.io.layout.names import axis_labels
from fewfit.io.table import QUANTITY, Table, numbered, scan_ids, text_array


def scans_table(
    path: Path,
    axis: Array | None,
    spectra: Array | Sequence[Array],
    kind: str,
    quantity: str = "",
    names: Sequence[str] = (),
    columns: Mapping[str, Array] | None = None,
) -> Table:
    """Spectra of shape (n_scans, n_points) on an axis of shape (n_points,), or on None where it is unknown.

    Without `names`, the file's name is the id. Faults are worded for `damage_named`.
    """
    if not len(spectra) or len(spectra[0]) < 2 or not (axis is None or np.isfinite(axis).all()):
        raise ValueError("it holds no spectrum")
    if axis is not None and any(len(spectrum) != len(axis) for spectrum in spectra):
        raise ValueError("a spectrum is not as long as its axis")
    with np.errstate(invalid="ignore"):  # Some writers blank a region with signalling NaNs.
        X = np.array(spectra, dtype=float)
    ids = list(scan_ids(path.stem, len(X)))
    ids = [name or fallback for name, fallback in zip(names or ids, ids, strict=True)]
    features = numbered(X.shape[1], prefix="#") if axis is None else _labels(np.asarray(axis, float).tobytes()).copy()
    frame = _quantities(quantity.lower(), len(X)).copy()
    frame = pd.concat([frame, pd.DataFrame(columns)], axis=1) if columns else frame
    return Table(X, text_array(ids), features, frame, str(path), "sample" if names else "file name", (kind,))


# Each of these takes longer than reading a scan, and is the same for all the files of a folder.
@lru_cache(maxsize=1)
def _quantities(quantity: str, n_scans: int) -> pd.DataFrame:
    return pd.DataFrame({QUANTITY: [quantity or None] * n_scans})


@lru_cache(maxsize=1)
def _labels(axis: bytes) -> Array:
    return np.array(axis_labels(np.frombuffer(axis)), dtype=object)


def shared_axis(path: Path, axes: Sequence[Array]) -> Array:
    if not axes:
        raise ValueError("it holds no spectrum")
    if not all(len(axis) == len(axes[0]) and np.allclose(axis, axes[0], rtol=1e-6) for axis in axes[1:]):
        raise ValueError(f"{path}: its spectra are not all on one axis; export the ones that belong together")
    return np.asarray(axes[0], dtype=float)
