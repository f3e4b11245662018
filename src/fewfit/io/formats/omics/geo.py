"""Series matrices from NCBI's Gene Expression Omnibus."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fewfit.io.formats.delimited import delimited_grid, stated_body
from fewfit.io.layout.headers import length
from fewfit.io.layout.notation import Notation
from fewfit.io.layout.other_columns import column_values
from fewfit.io.layout.tabulate import stated_table
from fewfit.io.options import Options
from fewfit.io.table import Table

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"


def read_series_matrix(path: Path, options: Options) -> Table:
    """The probes as features, and the samples' titles, sources and characteristics as other columns."""
    grid = delimited_grid(path, options.separator)
    starts = [row[0] for row in grid.head]
    if _BEGIN not in starts:
        raise ValueError(f"{grid.source}: this series matrix is cut short before its table")
    start = next((row for row in range(starts.index(_BEGIN) + 1, len(starts)) if starts[row]), -1)
    header = grid.head[start][: length(grid.head[start])]
    body = stated_body(start + 1, len(header), range(1, len(header)), replace(options, decimal=None))
    table = stated_table(grid, body, {column: header[column] for column in body.span}, end=_END)

    columns = {}
    for name, by_sample in _described(grid.head, len(table.ids)).items():
        text = np.array([by_sample.get(sample, "") for sample in range(len(table.ids))], dtype=object)
        columns[name] = column_values(text, *Notation(missing=options.missing).numbers(text), options.missing)
    notes = ("GEO series matrix: samples are in columns, and every probe is a feature",)
    return replace(table, columns=pd.DataFrame(columns), id_column="accession", notes=notes)


def _described(head: list[list[str]], n_samples: int) -> dict[str, dict[int, str]]:
    """What is said of the samples, by name. A name that a sample has again is "age (ch2)" or "treatment (2)"."""
    found: dict[tuple[str, str, int], dict[int, str]] = {}
    seen: Counter[tuple[str, str, int]] = Counter()
    for key, *cells in head:
        if not (match := re.fullmatch(r"!Sample_(title|source_name|characteristics)(?:_(ch\d))?", key)):
            continue
        for sample, cell in enumerate(cells[:n_samples]):
            # A sample that lacks a characteristic has its later ones moved up, so each cell is filed by its own key.
            name, colon, value = map(str.strip, cell.partition(":"))
            name, value = (name, value) if colon and match[1] == "characteristics" else (match[1], cell.strip())
            if cell:
                channel = match[2] or "ch1"
                seen[name, channel, sample] += 1
                found.setdefault((name, channel, seen[name, channel, sample]), {})[sample] = value

    described = {}
    for (name, channel, repeat), by_sample in found.items():
        marks = [channel] * (channel != "ch1" and (name, "ch1", 1) in found) + [str(repeat)] * (repeat > 1)
        described[f"{name} ({', '.join(marks)})" if marks else name] = by_sample
    return described
