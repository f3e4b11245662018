"""R's data files: a workspace (.RData, .rda) or one object (.rds)."""

import bz2
import gzip
import lzma
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewfit.arrays import Array
from fewfit.extras import require
from fewfit.io.formats.arrays.r_objects import Part, parts_of
from fewfit.io.formats.arrays.variables import (
    MOST_TARGETS,
    feature_labels,
    features_variable,
    in_columns,
    variables_table,
)
from fewfit.io.layout.grid import Body, Cells, Grid, typed_cells, typed_head
from fewfit.io.layout.names import axis_values, id_rank, is_axis_title, is_roughly_even, surest_id
from fewfit.io.layout.notation import spelt
from fewfit.io.layout.orientation import HEADING
from fewfit.io.layout.tabulate import tabulate
from fewfit.io.limits import check_cells, check_expansion, damage_named, most_bytes
from fewfit.io.options import Options
from fewfit.io.table import Table, are_counted, listed, numbered, text_array

_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_ROW_NAMES = "row names"
# Where Bioconductor's classes keep a matrix, always with its samples in columns.
_ASSAY = re.compile(r".*\.(?:assayData|assays)\..*")
# Enough of a matrix to tell from its names which way round it is.
_CORNER = 320, 40


def read_r(path: Path, options: Options) -> Table:
    parts = _parts(path)
    # Only shapes and types count in the choice. A data frame of text may be a table of labels.
    candidates = {
        part.name: np.broadcast_to(0.0, part.shape) if isinstance(part.values, list) else part.values for part in parts
    }
    wanted = options.sheet and options.sheet.replace("$", ".").replace("@", ".")
    wanted = next((p.name for p in parts if p.title == wanted and wanted not in candidates), wanted)
    name = features_variable(candidates, wanted, str(path))
    chosen = next(part for part in parts if part.name == name)
    others = [part for part in parts if part is not chosen and len(part.shape) == 2]
    if len(chosen.shape) == 3:
        arrays = {part.name: part.values for part in parts if isinstance(part.values, np.ndarray)}
        return variables_table(arrays, path, replace(options, sheet=name))
    if isinstance(chosen.values, list) and not chosen.is_column:
        frame_options = replace(options, header_row=1, stream=False, ignore=(*options.ignore, *_coded(chosen, options)))
        table = next(tabulate(_grid(chosen, str(path)), frame_options, path.stem))
        sample_names = table.ids if table.id_column == HEADING else chosen.row_names
    else:
        table, sample_names = _matrix_table(chosen, others, str(path), options)
    table = _with_columns(table, sample_names, others, chosen)
    return table.noted(*[f"features from the object {name!r}"] * (len(parts) > 1))


def _parts(path: Path) -> list[Part]:
    parser = require("rdata.parser", "r")
    with damage_named(path, "file of R data"), warnings.catch_warnings(action="ignore"):
        with path.open("rb") as file:
            start = file.read(4)
        if start == b"\x28\xb5\x2f\xfd":
            raise ValueError(f"{path}: R data compressed with zstd are not read; save them with compress = 'gzip'")
        with _OPENERS.get(start[:2], open)(path, "rb") as file:
            data = file.read(most_bytes(path.stat().st_size) + 1)
        check_expansion(len(data), path.stat().st_size, path)
        try:
            return parts_of(parser, data, path.stem)
        except (NotImplementedError, RecursionError, KeyError) as error:
            raise ValueError(
                f"{path}: it holds a kind of R object that is not read ({error}); save the data alone with saveRDS"
            ) from error


def _coded(frame: Part, options: Options) -> list[str]:
    """The factors whose levels are numbers. They measure nothing, unless most columns are such, as genotypes are."""
    names = [
        name
        for name, cells in zip(_column_names(frame), frame.columns, strict=True)
        if cells.dtype != float and id_rank(name) is None and all(map(str.isdigit, filter(None, cells)))
    ]
    return names if 2 * len(names) <= frame.shape[1] and options.features is None else []


def _grid(part: Part, source: str) -> Grid:
    names, columns = _column_names(part), part.columns
    if part.row_names is not None:
        names, columns = ["", *names], [part.row_names, *columns]

    def blocks(body: Body) -> Iterator[Cells]:
        yield typed_cells(columns, body, range(2, part.shape[0] + 2))

    return Grid(source, typed_head(names, columns), part.shape[0], blocks)


def _matrix_table(part: Part, others: list[Part], source: str, options: Options) -> tuple[Table, Array | None]:
    """A table with no other columns yet, and the names that the matrix gives its samples."""
    X = part.values if isinstance(part.values, np.ndarray) else np.column_stack(part.values)
    if X.dtype != float:
        raise ValueError(f"{source}: {part.name!r} holds text among its numbers; choose the features with --sheet")
    check_cells(X.size, source)
    names, notes = [part.row_names, part.column_names], []
    if _samples_in_columns(part, others, source) if options.transpose is None else options.transpose:
        X, names, notes = X.T, names[::-1], ["samples are in columns"]

    labels = None if are_counted(names[1]) else names[1]
    axis = next((other for other in others if _is_axis(other) and other.shape[0] == X.shape[1] != len(X)), None)
    if axis is not None and (labels is None or not _are_wavelengths(labels)):
        labels, notes = axis.columns[0], [*notes, f"feature labels from {axis.name!r}"]
    features = numbered(X.shape[1], prefix="#") if labels is None else feature_labels(labels)
    ids = numbered(len(X)) if names[0] is None else text_array(map(spelt, names[0]))
    return Table(
        X, ids, features, source=source, id_column=None if are_counted(names[0]) else _ROW_NAMES, notes=tuple(notes)
    ), names[0]


def _samples_in_columns(part: Part, others: list[Part], source: str) -> bool:
    """Decided by what holds the matrix, then as for any named array, and last by its names, as for a table."""
    if part.is_column or _ASSAY.fullmatch(part.name):
        return not part.is_column
    axes = [other.shape[0] for other in others if _is_axis(other)]
    axes += [
        len(names) for names in (part.row_names, part.column_names) if names is not None and _are_wavelengths(names)
    ]
    # Labels are numbers or classes. Text that never repeats may as well be the names of genes.
    labelled = (
        other.shape[0]
        for other in others
        if other.shape[1] <= MOST_TARGETS
        and other.shape[0] > 1
        and any(column.dtype == float or 2 * len(set(column)) <= len(column) for column in other.columns)
    )
    if (found := in_columns(part.shape, axes, labelled)) is not None:
        return found
    if part.row_names is None or part.column_names is None:
        return part.shape[1] == 1  # A lone vector is one scan.
    rows, columns = (slice(most) for most in _CORNER)
    values = np.asarray(part.values)[rows, columns]
    corner = Part(part.name, part.title, values, part.row_names[rows], part.column_names[columns])
    return next(tabulate(_grid(corner, source), Options((":",), header_row=1), "")).id_column == HEADING


def _is_axis(part: Part) -> bool:
    if isinstance(part.values, list) or part.shape[1] > 1 or part.values.dtype != float:
        return False
    return is_axis_title(part.title) or _are_wavelengths(part.values[:, 0])


def _are_wavelengths(names: Array) -> bool:
    """Doses are evenly spaced too, but are few or small. Serial numbers rise by one."""
    values = axis_values([spelt(name) for name in names[:100]])
    return len(values) >= 10 and is_roughly_even(values) and values.min() > 100 and abs(values[1] - values[0]) != 1


def _column_names(part: Part) -> list[str]:
    if part.column_names is not None:
        return list(part.column_names)
    return [part.title] if part.shape[1] == 1 else [f"{part.title}[:,{column}]" for column in range(part.shape[1])]


def _with_columns(table: Table, sample_names: Array | None, others: list[Part], chosen: Part) -> Table:
    """The table with what the other objects say of each sample: by name where both have names, or else row by row."""
    found: list[tuple[str, str, Array]] = []
    unmatched = []
    for part in others:
        if not isinstance(part.values, list) and (
            part.shape[1] > MOST_TARGETS or (_is_axis(part) and part.shape[0] == len(table.features))
        ):
            continue
        rows = _rows_for(sample_names, len(table.ids), part, is_own_frame=chosen.name == f"{part.name}.{chosen.title}")
        if rows is not None:
            named = zip(_column_names(part), part.columns, strict=True)
            found += [(part.name, name, np.append(values, _gap(values))[rows]) for name, values in named]
        elif part.shape[0] == len(table.ids):
            unmatched.append(part.name)
    counts = Counter([*table.columns, *(name for _, name, _ in found)])
    added = {name if counts[name] == 1 else f"{owner}.{name}": values for owner, name, values in found}

    # R keeps the numbers of the rows as their names when a table is cut or sorted.
    is_numbered = table.id_column is None or (table.id_column == _ROW_NAMES and all(map(str.isdigit, table.ids)))
    if is_numbered and (surest := surest_id(list(added))) is not None:
        name = list(added)[surest]
        ids = text_array(spelt(cell) or f"row {row}" for row, cell in enumerate(added.pop(name), 1))
        table = replace(table, ids=ids, id_column=name)
    warning = f"{table.source}: skipped {listed(unmatched)}, whose row names are not those of {chosen.name!r}"
    columns = pd.concat([table.columns, pd.DataFrame(added)], axis=1)
    return replace(table, columns=columns).noted(warnings=[warning] if unmatched else [])


def _rows_for(names: Array | None, n_samples: int, part: Part, is_own_frame: bool) -> Array | None:
    """The row of `part` for each sample, with -1 for none; or None if it does not describe the samples."""
    if names is not None and part.row_names is not None and not is_own_frame:
        index = pd.Index(part.row_names)
        if index.is_unique and ((rows := index.get_indexer(names)) >= 0).any():
            return np.asarray(rows)
        if not (are_counted(names) or are_counted(part.row_names) or np.array_equal(names, part.row_names)):
            return None
    return np.arange(n_samples) if part.shape[0] == n_samples else None


def _gap(values: Array) -> Array:
    return np.array([np.nan if values.dtype == float else None], dtype=values.dtype)
