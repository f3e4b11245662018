"""MATLAB's .mat files, as plain named arrays."""

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fewfit.arrays import Array
from fewfit.extras import require
from fewfit.io.formats.arrays.eigenvector import dataset_table
from fewfit.io.formats.arrays.matlab_hdf5 import hdf5_variables
from fewfit.io.layout.notation import spelt
from fewfit.io.limits import check_cells, check_expansion, damage_named, most_bytes
from fewfit.io.options import Options
from fewfit.io.table import Table, listed

_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CHAR_CLASS, _SPARSE_CLASS, _LAST_NUMERIC_CLASS, _COMPLEX_FLAG = 4, 5, 15, 0x800


def read_mat(path: Path, options: Options) -> Table:
    with damage_named(path, "MATLAB file"):
        found = dict(pair for name, value in _contents(path).items() for pair in _unpacked(name, value))
        variables = {name: value for name, value in found.items() if value is not None}
        opaque = [name for name in found if name not in variables]
        advice = f"{listed(opaque)} (MATLAB tables, strings or other objects); use writetable, table2array or cellstr"
        if opaque and not any(value.size > 1 for value in variables.values()):
            raise ValueError(f"{path}: only MATLAB can read {advice}")
        return dataset_table(variables, path, options).noted(warnings=[f"{path}: skipped {advice}"] if opaque else [])


def _contents(path: Path) -> dict[str, Any]:
    from scipy.io import matlab  # Slow to import, and only needed here.

    with path.open("rb") as stored:
        version = matlab.matfile_version(stored)[0]
    if version == 2:
        with require("h5py", "hdf5").File(path, "r") as hdf5:
            return hdf5_variables(hdf5, str(path))
    file = io.BytesIO(_inflated(path) if version == 1 else path.read_bytes())
    with suppress(TypeError):  # SciPy cannot list a file with an opaque object. Its size was checked above.
        check_cells(sum(math.prod(shape) for _, shape, _ in matlab.whosmat(file)), str(path))
    with warnings.catch_warnings(action="ignore"):  # It names every such object "None", and warns of the repeats.
        found = {name: value for name, value in matlab.loadmat(file).items() if not name.startswith("__")}
    if isinstance(found.get("None"), matlab.MatlabOpaque):
        found[spelt(found["None"][0][0])] = found["None"]
        del found["None"]
    return found


def _inflated(path: Path) -> bytes:
    """A file of version 5 as if it had been saved without compression, and checked."""
    data = memoryview(path.read_bytes())
    order = "<" if bytes(data[126:128]) == b"IM" else ">"
    parts, n_bytes = [data[:128]], 0
    for kind, contents in _elements(data[128:], order):
        if kind == _COMPRESSED:
            part = zlib.decompressobj().decompress(contents, most_bytes(len(data)) + 1)
            check_expansion(n_bytes := n_bytes + len(part), len(data), path)
        else:
            part = struct.pack(f"{order}II", kind, len(contents)) + contents
        _check(memoryview(part), order)
        parts.append(memoryview(part))
    return b"".join(parts)


def _check(data: memoryview, order: str) -> None:
    """Check the structure: SciPy trusts it, and a damaged one crashes the interpreter."""
    for kind, contents in _elements(data, order):
        if kind == _COMPRESSED:
            raise ValueError("a compressed element lies inside another")
        if kind == _MATRIX and len(contents):
            parts = list(_elements(contents, order))
            (flags,) = struct.unpack_from(f"{order}I", parts[0][1])
            n_parts = (6 if flags & 0xFF == _SPARSE_CLASS else 4) + bool(flags & _COMPLEX_FLAG)
            holds_data = _CHAR_CLASS <= flags & 0xFF <= _LAST_NUMERIC_CLASS
            if holds_data and (len(parts) != n_parts or any(part not in _PLAIN_TYPES for part, _ in parts)):
                raise ValueError("an array lacks its data")
            _check(contents, order)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type and contents of each tagged element."""
    while len(data):
        kind, size = struct.unpack_from(f"{order}II", data)
        start, kind, size = (4, kind & 0xFFFF, kind >> 16) if kind >> 16 else (8, kind, size)
        if kind not in (*_PLAIN_TYPES, _MATRIX, _COMPRESSED) or start + size > len(data):
            raise ValueError("an element is incomplete")
        yield kind, data[start : start + size]
        data = data[start + size + (0 if kind == _COMPRESSED else -(start + size) % 8) :]


def _unpacked(name: str, value: Any) -> Iterator[tuple[str, Array | None]]:
    """The plain arrays inside MATLAB's structs, objects and cell arrays, and None for each opaque object."""
    if value is None:  # A struct with no fields.
        return
    if value is NotImplemented or type(value).__name__ == "MatlabOpaque":
        yield name, None
        return
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _unpacked(f"{name}.{field}", inner)
        return
    if hasattr(value, "toarray"):
        check_cells(math.prod(value.shape), name)
    value = value.toarray() if hasattr(value, "toarray") else np.asarray(value)
    if value.dtype.names:
        for field in value.dtype.names:
            yield from _unpacked(f"{name}.{field}", value[field])
    elif value.dtype != object:
        yield name, value
    elif value.size > 1 and all(np.size(cell) == 1 and np.asarray(cell).dtype.kind in "Ufiu" for cell in value.flat):
        yield name, np.array([cell.item() for cell in value.flat])
    else:
        for index, cell in enumerate(value.ravel(order="F"), 1):
            yield from _unpacked(f"{name}{{{index}}}" if value.size > 1 else name, cell)
