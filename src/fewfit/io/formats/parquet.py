"""Parquet files."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from fewfit.arrays import Array
from fewfit.extras import require
from fewfit.io.layout.grid import Body, Cells, Grid, block_rows, typed_cells, typed_head
from fewfit.io.layout.tabulate import tabulate
from fewfit.io.limits import damage_named
from fewfit.io.options import Options
from fewfit.io.table import Table

_BATCH_BLOCKS = 4


def read_parquet(path: Path, options: Options) -> Iterator[Table]:
    return tabulate(_grid(path), replace(options, header_row=1), path.stem)


def _grid(path: Path) -> Grid:
    parquet = require("pyarrow.parquet", "parquet")
    with damage_named(path, "Parquet file"):
        file = parquet.ParquetFile(path, pre_buffer=False)
        n_rows, batches = file.metadata.num_rows, _batches(path, file)
    names, first = next(batches, ([], []))

    def blocks(body: Body) -> Iterator[Cells]:
        row = 2
        for columns in chain([first], (columns for _, columns in batches)):
            if len(columns) != body.width:
                raise ValueError(f"{path}: its lists are not all of one length")
            yield typed_cells(columns, body, range(row, row + len(columns[0])))
            row += len(columns[0])

    return Grid(str(path), typed_head(names, first), n_rows, blocks)


def _batches(path: Path, file: Any) -> Iterator[tuple[list[str], list[Array]]]:
    """The names and columns of successive rows. Each column of a batch has a cost, so a batch is several blocks."""
    with damage_named(path, "Parquet file"), file:
        if not file.metadata.num_rows:
            return
        group = next(group for group in map(file.metadata.row_group, range(file.num_row_groups)) if group.num_rows)
        width = sum(group.column(column).num_values for column in range(group.num_columns)) // group.num_rows
        for batch in file.iter_batches(_BATCH_BLOCKS * block_rows(width)):
            pairs = [
                pair for name, column in zip(batch.schema.names, batch, strict=True) for pair in _flat(name, column)
            ]
            yield [name for name, _ in pairs], [column for _, column in pairs]


def _flat(name: str, column: Any) -> list[tuple[str, Array]]:
    """An Arrow column as named arrays: several for a column of vectors, such as embeddings."""
    kind = str(column.type)
    if kind.startswith("int") and column.null_count:  # NumPy would round long ids to floats.
        return [(name, np.array(column.to_pylist(), dtype=object))]
    values = column.to_numpy(zero_copy_only=False)
    if "list<" in kind:
        return [(f"{name}_{index}", part) for index, part in enumerate(np.stack(values).T)]
    return [(name, values)]
