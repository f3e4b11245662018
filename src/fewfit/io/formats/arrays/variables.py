"""Finding the features, their labels and the samples' columns among named arrays."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Matrix
from fewfit.io.formats.arrays.stored import in_boxes, pixels, stored
from fewfit.io.layout.names import (
    axis_labels,
    axis_values,
    is_axis_title,
    is_counter,
    is_even,
    is_label_title,
    is_roughly_even,
    surest_id,
)
from fewfit.io.layout.notation import spelt
from fewfit.io.options import Options
from fewfit.io.table import Table, find, listed, numbered, text_array

# A matrix beside X with more columns than this is another set of features, and not targets.
MOST_TARGETS = 50


def variables_table(variables: Mapping[str, Matrix], path: Path, options: Options) -> Table:
    name = features_variable(variables, options.sheet, str(path))
    notes = [f"features from the variable {name!r}"] if len(variables) > 1 else []
    if variables[name].ndim == 3:
        variables, note = _flattened(variables, name)
        notes, options = [*notes, note], replace(options, transpose=bool(options.transpose))
    X = variables[name]
    X = np.reshape(X[...], (1, -1)) if X.ndim == 1 else X
    beside = {
        other: np.asarray(value[...])
        for other, value in variables.items()
        if other != name and value.ndim in (1, 2) and (value.ndim == 1 or min(value.shape) <= MOST_TARGETS)
    }
    vectors = {other: value.ravel() for other, value in beside.items() if value.size == max(value.shape)}
    axes = (len(vector) for other, vector in vectors.items() if is_label_title(_leaf(other)))
    targets = (length for other, value in beside.items() if _is_target(other) for length in value.shape)
    if in_columns(X.shape, axes, targets) if options.transpose is None else options.transpose:
        X, notes = (X if isinstance(X, np.ndarray) else stored(X)).T, [*notes, "samples are in columns"]
    if type(X) is np.ndarray:
        X = X.astype(float, copy=False)
    elif not (isinstance(X, np.ndarray) or hasattr(X, "oindex")):
        X = stored(X)

    n_samples, n_features = X.shape
    features = numbered(n_features, prefix="#")
    if label := next((other for other, v in vectors.items() if len(v) == n_features and _labels(other, v, X)), None):
        del beside[label]
        features = feature_labels(vectors.pop(label))
        notes.append(f"feature labels from {label!r}")

    columns = dict(pair for other, value in beside.items() for pair in _columns(other, value, n_samples, vectors))
    surest = surest_id(list(map(_leaf, columns)))
    id_column = list(columns)[surest] if surest is not None else "groups" if "groups" in columns else None
    ids = numbered(n_samples) if id_column is None else text_array(map(spelt, columns.pop(id_column)))
    frame = pd.DataFrame(
        {
            other: value.astype(float) if value.dtype.kind in "fiub" else [spelt(cell) or None for cell in value]
            for other, value in columns.items()
        }
    )
    return Table(X, ids, features, frame, str(path), id_column, tuple(notes))


def feature_labels(names: Iterable[object]) -> Array:
    """Names as text, or as plain numbers if they are all wavelengths."""
    if isinstance(names, np.ndarray) and names.dtype.kind in "fiu" and np.isfinite(names).all():
        return text_array(axis_labels(names))
    labels = list(map(spelt, names))
    is_axis = not any(np.isnan(axis := axis_values(part)).any() for part in (labels[:20], labels))
    return text_array(axis_labels(axis) if is_axis else labels)


def _flattened(variables: Mapping[str, Matrix], name: str) -> tuple[dict[str, Matrix], str]:
    """The variables with the cube `name` as a matrix, and its maps as vectors; and a note of how."""
    cube = variables[name]
    shapes = {value.shape for value in variables.values()}
    vectors = {other: value for other, value in variables.items() if value.ndim and value.size == max(value.shape)}
    n_bands = {value.size for other, value in vectors.items() if is_axis_title(_leaf(other))}
    has_map = bool(shapes & {cube.shape[:2], cube.shape[1:]})
    targets = [value for other, value in variables.items() if _is_target(other) and cube.shape[0] in value.shape]
    # A target for each slice makes it a sample, as in fluorescence landscapes. An even "y" is an image's coordinate.
    if not has_map and any(y.dtype.kind not in "fiu" or not is_even(np.ravel(y[...]).astype(float)) for y in targets):
        unfolded = in_boxes(
            (cube.shape[0], cube.shape[1] * cube.shape[2]),
            cube.dtype,
            lambda rows, columns: np.reshape(cube[rows], (rows.stop - rows.start, -1))[:, columns],
            cube.shape[1] * cube.shape[2],
        )
        return {**variables, name: unfolded}, "a matrix for each sample, unfolded into its row"

    bands_first = cube.shape[:2] not in shapes and (
        has_map or n_bands & set(cube.shape) == {cube.shape[0]} != {cube.shape[2]}
    )
    image = cube.shape[1:] if bands_first else cube.shape[:2]
    flat = {other: np.ravel(value[...]) if value.shape == image else value for other, value in variables.items()}
    if isinstance(cube, np.ndarray) and not bands_first and (cube.flags.c_contiguous or type(cube) is np.ndarray):
        flat[name] = cube.reshape(-1, cube.shape[2])
    else:
        flat[name] = pixels(cube, (1, 2, 0) if bands_first else (0, 1, 2))
    return flat, f"an image cube of {image[0]:,} lines of {image[1]:,}, one pixel a row"


def _is_target(name: str) -> bool:
    return bool(re.fullmatch("y|targets?", _leaf(name).lower()))


def _leaf(name: str) -> str:
    return name.rpartition(".")[2]


def features_variable(variables: Mapping[str, Matrix], wanted: str | None, source: str) -> str:
    """The name of the variable that holds the features: the one `wanted`, or named so, or by far the largest."""
    sizes = {name: v.size for name, v in variables.items() if v.dtype.kind in "fiub" and v.ndim in (1, 2, 3) and v.size}
    if not sizes:
        found = listed(f"{name} {value.dtype} {value.shape}" for name, value in variables.items())
        raise ValueError(f"{source}: it holds no matrix of real numbers, only {found or 'nothing'}")
    if wanted is not None:
        inside = [name for name in sizes if name.startswith(f"{wanted}.")]  # The fields of a struct.
        names = inside or [list(sizes)[find(wanted, list(sizes), source, "matrix variable")]]
        sizes = {name: sizes[name] for name in names}
    matrices = [name for name in sizes if sizes[name] > max(variables[name].shape)]
    matrices = matrices or [name for name in sizes if not is_axis_title(_leaf(name))]  # A vector is one sample.
    # An image's maps of labels are no rivals to its cube.
    images = {part for name in matrices if len(shape := variables[name].shape) == 3 for part in (shape[:2], shape[1:])}
    matrices = [name for name in matrices if variables[name].shape not in images]
    largest = max(matrices or sizes, key=sizes.__getitem__)
    shape = variables[largest].shape
    rivals = [name for name in matrices if variables[name].shape[-1] == shape[-1] or 2 * sizes[name] >= sizes[largest]]
    named = [name for name in matrices if _leaf(name).lower() in ("x", "spectra")]
    if len(named) != 1 and len(rivals) > 1:
        raise ValueError(f"{source}: {listed(rivals)} could each hold the features; choose one with --sheet")
    return named[0] if len(named) == 1 else largest


def _labels(name: str, vector: Array, X: Matrix) -> bool:
    """Whether a vector as long as X is wide gives the labels of its features."""
    if is_label_title(_leaf(name)):
        return True
    if X.shape[0] == X.shape[1]:
        return False
    return vector.dtype.kind not in "fiub" or (is_roughly_even(vector.astype(float)) and not is_counter(vector))


def in_columns(shape: tuple[int, ...], of_features: Iterable[int], of_samples: Iterable[int]) -> bool | None:
    """Whether a matrix has its samples in columns, from the lengths of what labels its features, or else its samples.

    None where those leave it open.
    """
    n_rows, n_columns = shape
    if (lengths := set(of_features)) & {n_rows, n_columns}:
        return n_columns not in lengths
    return None if (n_rows in (lengths := set(of_samples))) == (n_columns in lengths) else n_columns in lengths


def _columns(name: str, value: Array, n_samples: int, vectors: dict[str, Array]) -> Iterator[tuple[str, Array]]:
    """What a variable says of each sample, under the names in a text vector where one fits."""
    if n_samples not in value.shape or value.dtype.kind not in "fiubUSTO":
        return
    matrix = value.reshape(n_samples, -1) if len(value) == n_samples else value.T
    fitting = [
        v for other, v in vectors.items() if other != name and v.dtype.kind in "UST" and len(v) == matrix.shape[1]
    ]
    if matrix.shape[1] == 1:
        is_named = name.lower() == "y" and len(vectors.get("targets", [])) == 1
        fitting = [vectors["targets"] if is_named else np.array([name])]
    for index in range(matrix.shape[1] if matrix.shape[1] <= MOST_TARGETS else 0):
        yield spelt(fitting[0][index]) if len(fitting) == 1 else f"{name}[:,{index}]", matrix[:, index]
