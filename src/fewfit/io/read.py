"""The way in for every file: choose its reader, then apply what the user said about it."""

import errno
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Matrix
from fewfit.io.channels import require_channel
from fewfit.io.choices import excluded, with_choices
from fewfit.io.formats.arrays.stored import stored
from fewfit.io.formats.readers import format_of
from fewfit.io.layout.grid import BLOCK_CELLS, FEWEST_BLOCK_ROWS
from fewfit.io.layout.notation import spelt
from fewfit.io.options import Options
from fewfit.io.table import Table, numbered, numbers_in, plain, text_array

Names: TypeAlias = str | float | Iterable[str | float]

# An array needs no parsing, so it is streamed several of a text's blocks at a time.
_USUAL_BLOCKS, _MOST_BLOCKS = 8, 64
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


def read_table(
    path: str | os.PathLike[str] | Any,
    *,
    features: Names | None = None,
    exclude: Names = (),
    targets: Names = (),
    id_column: str | None = None,
    labels: str | os.PathLike[str] | None = None,
    sheet: str | None = None,
    transpose: bool | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: Names = (),
    channel: str | None = None,
    featurizer: str | None = None,
) -> Table:
    """Read a table, an array file, an instrument's file, or a folder of such files or of images.

    The layout is worked out from the file. The options settle what it leaves open.

    Parameters
    ----------
    path : file, folder or AnnData object
    features : str or list, optional
        Names and ranges, such as "1100-1800,2000-2200" or "V1:V50,age".
    exclude : str or list
        Columns that must not be features.
    targets : str or list
        The same for what each sample has a value for, such as the target and the groups. Where such a name starts a
        row, the samples are in columns.
    id_column : str, optional
        The column that holds the ids.
    labels : file, optional
        A table of reference values, joined by id into `columns`.
    sheet : str, optional
        The sheet, the variable or the OPUS block that holds the features.
    transpose : bool, optional
        Whether samples are in columns.
    header_row : int, optional
        The header's row, counted from 1, or 0 where there is none.
    separator : {",", ";", "\\t", "|", " "}, optional
        Or its name, such as "tab".
    decimal : {".", ","}, optional
    missing : str, number or list
        Codes for a missing value. 0 is applied to the other columns only, and never to X.
    channel : str, optional
        The quantity or block to read, where a scan has several. By default the processed one, such as absorbance.
    featurizer : str, optional
        For images, how to turn each into features.

    Returns
    -------
    Table, with `X` of shape (n_samples, n_features): a row for each scan, and NaN for a missing value.
    """
    options = _options(
        features=features,
        exclude=exclude,
        targets=targets,
        id_column=id_column,
        sheet=sheet,
        transpose=transpose,
        header_row=header_row,
        separator=separator,
        decimal=decimal,
        missing=missing,
        channel=channel,
        featurizer=featurizer,
    )
    if labels is None:
        return next(_tables(path, options))

    from fewfit.io.joining.keys import joined
    from fewfit.io.joining.links import MOST_ASSAYS

    reference = _read_labels(Path(labels), options)
    # An assay that both files hold is still an assay.
    is_copy = len(reference.columns.columns) > MOST_ASSAYS
    assays = [] if options.features or is_copy else [name for name in reference.columns if not name[0].isdigit()]
    table = next(_tables(path, replace(options, exclude=(*options.exclude, *assays), labels=Path(labels))))
    return joined(table, reference, key=id_column)


def stream_tables(path: str | os.PathLike[str], **options: Any) -> Iterator[Table]:
    """Successive blocks of the rows that `read_table(path, **options)` gives, each in memory.

    Delimited text with samples in rows, Parquet, .npy and Zarr are never held whole. Each warning is given once.
    """
    if options.get("labels") is not None:
        options["exclude"] = (*_texts(options.get("exclude", ())), *options.pop("ignore", ()))
        yield read_table(path, **options)
        return
    yield from _tables(path, _options(**options, stream=True))


def _options(**given: Any) -> Options:
    stated = {name: value for name, value in given.items() if value is not None}
    stated |= {name: _texts(stated[name]) for name in ("features", "exclude", "targets", "missing") if name in stated}
    options = Options(**stated)
    return replace(options, exclude=(*options.exclude, *options.targets))


def _texts(names: Names) -> tuple[str, ...]:
    return tuple(map(spelt, names if isinstance(names, Iterable) and not isinstance(names, str) else [names]))


def _tables(path: Any, options: Options) -> Iterator[Table]:
    # Zero is too common a measurement to stand for a missing one.
    codes = [code for code in numbers_in(options.missing) if code != 0]
    for table in _unmasked_tables(path, options):
        if options.channel is not None:
            require_channel(table, options.channel)
        yield replace(table, X=_masked(table.X, codes) if codes else table.X, missing=options.missing)


def _masked(X: Matrix, codes: list[float]) -> Matrix:
    """X with NaN for each of the `codes`. A matrix that is on disk stays there."""
    # A code such as -999.9 is not the same number in single precision.
    values = np.array([*codes, *np.clip(codes, -_LARGEST_SINGLE, _LARGEST_SINGLE).astype(np.float32)])

    def mask(part: Array, *_: object) -> Array:
        return np.where(np.isin(part, values), np.nan, part.astype(float, copy=False))

    return mask(X) if type(X) is np.ndarray else stored(X).decoded(mask)


def _unmasked_tables(source: Any, options: Options) -> Iterator[Table]:
    if not isinstance(source, str | os.PathLike):
        from fewfit.io.formats.omics.anndata import anndata_object_table

        yield with_choices(anndata_object_table(source, options), options)
        return
    path = Path(source)
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    if not (path.is_file() or path.is_dir()):
        raise ValueError(f"{path}: it is a pipe or a device; save its contents to a file first")
    kind = format_of(path)
    if kind.holds == "cells":
        yield from kind.read(path, options)
        return
    (table,) = kind.read(path, options)
    if not options.stream:
        yield with_choices(table, options)
        return
    step = _block_rows(table.X)
    for start in range(0, len(table.ids), step):
        block = table.take(slice(start, start + step))
        yield with_choices(replace(block, X=block.X.astype(float), warnings=() if start else block.warnings), options)


def _block_rows(X: Matrix) -> int:
    """How many rows to stream at once: whole Zarr chunks, since each is decoded whole, unless they are vast."""
    chunk = FEWEST_BLOCK_ROWS if isinstance(X, np.ndarray) else X.chunks[0]
    usual, most = (max(1, n_blocks * BLOCK_CELLS // X.shape[1]) for n_blocks in (_USUAL_BLOCKS, _MOST_BLOCKS))
    return int(min(math.ceil(usual / chunk) * chunk, most))


def _read_labels(path: Path, options: Options) -> Table:
    if path.is_file() and format_of(path).holds == "arrays":
        table = next(_tables(path, Options(missing=options.missing)))
        values = np.asarray(table.X, dtype=float)
        values = values.T if len(values) == 1 else values
        names = ["y"] if values.shape[1] == 1 else [f"Y[:,{column}]" for column in range(values.shape[1])]
        columns = pd.DataFrame(values, columns=names)
        return Table(values[:, :0], numbered(len(values)), text_array([]), columns, str(path), missing=options.missing)
    table = next(_tables(path, options.for_labels()))
    if options.id_column and plain(options.id_column) in map(plain, table.columns):
        return next(_tables(path, replace(options.for_labels(), id_column=options.id_column)))
    if excluded(table.ids.tolist(), options.targets).any() and not excluded([*table.columns], options.targets).any():
        return next(_tables(path, replace(options.for_labels(), transpose=True)))
    return table
