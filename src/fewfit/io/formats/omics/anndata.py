"""AnnData: .h5ad files, Zarr stores and objects in memory. The matrix stays where it is.

HDF5 and Zarr groups look alike, so one reader serves both, in the layouts of every version of the format.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Matrix
from fewfit.extras import require
from fewfit.io.channels import choose_channel
from fewfit.io.formats.arrays.stored import Stored, in_boxes, stored
from fewfit.io.formats.arrays.variables import feature_labels
from fewfit.io.layout.notation import spelt
from fewfit.io.limits import damage_named
from fewfit.io.options import Options
from fewfit.io.table import Table, are_counted, listed, numbered, text_array


def read_h5ad(path: Path, options: Options) -> Table:
    h5py = require("h5py", "hdf5")
    with damage_named(path, "h5ad file"):
        root = h5py.File(path, "r")  # It closes when the table's matrix is let go.
        if not is_anndata(root):
            raise ValueError(f"{path}: this HDF5 file holds no AnnData, only {listed(root)}; save it with write_h5ad")
        return anndata_table(root, str(path), options)


def is_anndata(group: Any) -> bool:
    return "obs" in group and "var" in group and (hasattr(group["obs"], "keys") or bool(group["obs"].dtype.names))


def anndata_table(root: Any, source: str, options: Options) -> Table:
    """The table in an HDF5 or Zarr group."""
    nodes = {name: root[key] for name, key in (("X", "X"), ("raw", "raw/X"), ("raw", "raw.X")) if key in root}
    for group in ("layers", "obsm"):
        if group in root and hasattr(root[group], "keys"):
            nodes |= {name if name not in nodes else f"{group}/{name}": root[group][name] for name in root[group]}
    nodes = {name: node for name, node in nodes.items() if _sparse_format(node) or getattr(node, "ndim", 0) == 2}
    name, note = _chosen(list(nodes), source, options)
    uns = root["uns"] if "uns" in root else {}  # noqa: SIM401
    if name == "raw":
        labels = _index(root["raw/var" if "raw/var" in root else "raw.var"])
    else:
        labels = None if "obsm" in nodes[name].name.split("/")[-2:-1] else _index(root["var"])
    X = _matrix(nodes[name], partial(damage_named, Path(source), "AnnData store"))
    return _table(X, _index(root["obs"]), labels, dict(_columns(root["obs"], uns)), source, note)


def anndata_object_table(data: Any, options: Options) -> Table:
    """The table in an AnnData object, whether in memory or backed by a file."""
    source = "the AnnData object"
    matrices = {"X": (data.X, data.var_names)} if data.X is not None else {}
    matrices |= {"raw": (data.raw.X, data.raw.var_names)} if data.raw is not None else {}
    for group, labels in (("layers", data.var_names), ("obsm", None)):
        for key, matrix in getattr(data, group).items():
            if key is not None and len(matrix.shape) == 2:
                matrices[key if key not in matrices else f"{group}/{key}"] = matrix, labels
    name, note = _chosen(list(matrices), source, options)
    X, labels = matrices[name]
    X = np.asarray(X, dtype=float) if isinstance(X, np.ndarray | pd.DataFrame) else stored(X)
    return _table(X, data.obs_names, labels, dict(data.obs.items()), source, note)


def _chosen(names: list[str], source: str, options: Options) -> tuple[str, str]:
    if not names:
        raise ValueError(f"{source}: it holds no matrix, neither X nor a layer")
    return choose_channel(names, options.channel or options.sheet or ("X" if "X" in names else None), source)


def _table(X: Matrix, ids: Any, labels: Any, obs: Mapping[str, Any], source: str, note: str) -> Table:
    features = numbered(X.shape[1], prefix="#") if labels is None else feature_labels(labels)
    if X.shape != (len(ids), len(features)) or 0 in X.shape:
        raise ValueError(f"{source}: its matrix is {X.shape}, for {len(ids)} observations of {len(features)} variables")
    # AnnData counts the rows and columns from 0 where it was given no names for them.
    names = text_array(map(spelt, ids))
    is_named = not are_counted(names, 0)
    features = numbered(len(features), prefix="#") if are_counted(features, 0) else features
    columns = pd.DataFrame({str(name): _plain(values) for name, values in obs.items()})
    ids = names if is_named else numbered(len(names))
    return Table(X, ids, features, columns, source, "obs_names" if is_named else None, (f"AnnData, {note}",))


def _plain(values: Any) -> Array:
    """Numbers as floats, and anything else as text with None for a gap."""
    series = pd.Series(values)
    if series.dtype.kind in "fiu":
        return np.asarray(series.to_numpy(float, na_value=np.nan))
    return _categorical(*pd.factorize(series))


def _sparse_format(node: Any) -> str | None:
    kind = spelt(node.attrs.get("h5sparse_format", node.attrs.get("encoding-type", "")))[:3]
    return kind if kind in ("csr", "csc") else None


def _matrix(node: Any, guarded: Callable[[], Any]) -> Stored:
    """Damage to the values shows only when they are read, which is done under `guarded`."""
    if (kind := _sparse_format(node)) is None:
        matrix = stored(node)
    else:
        shape = [int(size) for size in node.attrs["shape" if "shape" in node.attrs else "h5sparse_shape"]]
        matrix = _compressed_rows(node, *shape) if kind == "csr" else _compressed_rows(node, *shape[::-1]).T

    def read(rows: Array, columns: Array) -> Array:
        with guarded():
            return matrix.read(rows, columns)

    return Stored(matrix.shape, matrix.dtype, read, matrix.chunks)


def _compressed_rows(node: Any, n_rows: int, n_columns: int) -> Stored:
    from scipy import sparse

    values, indices, starts = node["data"], node["indices"], np.asarray(node["indptr"][...], dtype=np.int64)

    def box(rows: slice, columns: slice) -> Matrix:
        edges = starts[rows.start : rows.stop + 1]
        span = slice(int(edges[0]), int(edges[-1]))
        part = sparse.csr_array((values[span], indices[span], edges - edges[0]), (len(edges) - 1, n_columns))
        part.check_format()  # SciPy trusts the indices, and a damaged one would crash it.
        return part if columns.stop - columns.start == n_columns else part[:, columns]

    return in_boxes((n_rows, n_columns), values.dtype, box, int(starts[-1]) // max(n_rows, 1))


def _index(frame: Any) -> Any:
    if hasattr(frame, "keys"):
        return _column(frame[spelt(frame.attrs["_index"])])
    return frame[...][frame.dtype.names[0]]


def _columns(frame: Any, uns: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(frame, "keys"):  # The first versions wrote records, and kept the categories apart.
        records = frame[...]
        for name in records.dtype.names[1:]:
            key = f"{name}_categories"
            yield name, _categorical(records[name], uns[key][...]) if key in uns else records[name]
        return
    for name in map(spelt, frame.attrs["column-order"]):
        key = f"__categories/{name}"
        yield name, _categorical(frame[name][...], frame[key][...]) if key in frame else _column(frame[name])


def _column(node: Any) -> Any:
    if not hasattr(node, "keys"):
        values = node[...]
        return values.astype(object) if values.dtype.kind in "ST" else values
    if "codes" in node:
        return _categorical(node["codes"][...], _column(node["categories"]))
    values = _column(node["values"])
    return np.where(node["mask"][...], np.nan, values if values.dtype.kind in "fiu" else values.astype(object))


def _categorical(codes: Array, categories: Array) -> Array:
    return np.array([*(spelt(name) or None for name in categories), None], dtype=object).take(codes)
