"""From a grid of cells to Tables: the one way that CSV, Excel and Parquet files all take."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from fewfit.arrays import as_slice
from fewfit.io.layout.body import find_layout
from fewfit.io.layout.grid import Body, Cells, Findings, Grid, stacked
from fewfit.io.layout.long import long_keys, pivoted
from fewfit.io.layout.orientation import HEADING, samples_in_columns
from fewfit.io.layout.other_columns import other_columns
from fewfit.io.layout.quantities import channel_rows, other_blocks
from fewfit.io.layout.remarks import data_blocks
from fewfit.io.layout.roles import Roles, assign_roles
from fewfit.io.layout.turning import turned
from fewfit.io.limits import check_cells
from fewfit.io.options import Options
from fewfit.io.table import Table, listed, numbered, text_array


def tabulate(grid: Grid, options: Options, stem: str) -> Iterator[Table]:
    """The grid as one Table or, to stream, one for each block. Either way the first block decides the roles."""
    layout = find_layout(grid, options)
    width, measure = layout.body.width, "the header" if layout.names else "the other rows"
    if not options.stream:
        check_cells(grid.n_rows * width, grid.source)
    said = Findings(grid.source, [*grid.notes, *layout.notes])
    skipped: dict[int, str] = {}
    blocks = data_blocks(grid, layout, skipped, said)
    if (first := next(blocks, None)) is None:
        raise ValueError(f"{grid.source}: it holds no samples")
    keys = long_keys(layout, first, options)
    in_columns = not keys and (
        samples_in_columns(layout, options.targets) if options.transpose is None else options.transpose
    )

    headings, bands, described = layout.names, layout.heading_rows, list[str]()
    if keys or in_columns:
        check_cells(grid.n_rows * width, grid.source)
        whole, bands = stacked(chain([first], blocks), grid.n_rows), []
        if not keys and len(whole.rows) > len(first.rows):  # The first block may have held less than two samples.
            keys = long_keys(layout, whole, options)
            in_columns = not keys
        whole = _without_notes(whole, skipped, width, measure, grid.source)
        if keys:
            titles = {row: " ".join(cells[:3]) for row, cells in enumerate(grid.head[: layout.body.start], 1)}
            headings, n_leading, first = pivoted(layout, whole, keys, titles | skipped, stem, options.channel, said)
            described = headings[1:n_leading]
        else:
            said.notes.append("samples are in columns")
            headings, first = turned(layout, whole, stem, options.channel, said)
        options = replace(options, id_column=options.id_column or headings[0])
        if not len(first.rows):
            raise ValueError(f"{grid.source}: it holds no samples")

    hidden = np.zeros(first.numbers.shape[1], dtype=bool)
    channel = None
    if headings and options.features != ():
        hidden = other_blocks(headings, bands, first.numbers[0], options.channel, said)
        channel = None if in_columns else channel_rows(headings, first, options, said)
    if channel:  # It would pass for the ids, and make replicates of all the rows.
        hidden[channel[0]] = True
    options = replace(options, exclude=(*options.exclude, *described))
    roles = assign_roles(headings, first, hidden, options, layout.body.notation.decimal, said)

    n_done, given = 0, set[str]()
    blocks = chain([first], blocks)
    for cells in blocks if options.stream or keys or in_columns else [stacked(blocks, grid.n_rows)]:
        if not (keys or in_columns):
            # Rows may stop short of their last blank cells, but a spectrum that does so is damaged.
            _check_lengths(cells, width, roles.features.max(initial=-1) + 1, measure, grid.source)
        if channel and not len((cells := cells.take(cells.text(channel[0]) == channel[1])).rows):
            continue
        cells.check_numbers(roles.features, roles.names, grid.source, in_columns)
        if skipped:
            said.warn(f"skipped {listed(f'row {row}: {text}' for row, text in skipped.items())}")
        table = _table(cells, roles, n_done, options, said)
        yield table.noted(*said.notes, warnings=[warning for warning in said.warnings if warning not in given])
        n_done += len(cells.rows)
        given.update(said.warnings)
        said.warnings.clear()
        skipped.clear()


def stated_table(grid: Grid, body: Body, samples: Mapping[int, str], label: int = 0, end: str = "") -> Table:
    """For a format that says where things are: features down column `label`, and `samples` with ids by column.

    `end` is the text of a row that must follow them.
    """
    check_cells(grid.n_rows * body.width, grid.source)
    blocks = grid.blocks(replace(body, label=label))
    if (first := next(blocks, None)) is None or not samples or first.cell(0, label) == (end or None):
        raise ValueError(f"{grid.source}: it holds no samples")
    cells, columns = stacked(chain([first], blocks), grid.n_rows), np.array(list(samples))
    if end:
        if not (is_end := cells.text(label) == end).any():
            raise ValueError(f"{grid.source}: it is cut short, with no {end} line")
        cells = cells.take(slice(int(is_end.argmax())))
    _check_lengths(cells, body.width, columns.max() + 1, "the other rows", grid.source)
    cells.check_numbers(columns, [samples.get(column, "") for column in range(body.width)], grid.source)
    X, ids = cells.numbers[:, as_slice(columns)].T, text_array(samples.values())
    X = X if 2 * len(columns) > body.width else X.copy()  # A view would keep all the other columns in memory.
    return Table(X, ids, cells.text(label), source=grid.source, id_column=HEADING, notes=grid.notes)


def _without_notes(cells: Cells, skipped: dict[int, str], width: int, measure: str, source: str) -> Cells:
    """Instruments put notes, and more numbers, below their data. Any other short row is damage."""
    is_point = ~np.isnan(cells.numbers[:, 0]) | (2 * (~np.isnan(cells.numbers)).sum(axis=1) >= cells.lengths)
    end = np.flatnonzero(cells.lengths == width).max(initial=-1) + 1
    is_note = (np.arange(len(is_point)) >= end) & bool(0 < end < len(is_point) and not is_point[end])
    _check_lengths(cells.take(is_point & ~is_note), width, width, measure, source)
    skipped |= cells.take(is_note & cells.words.any(axis=1)).remarks()
    return cells.take(~is_note)


def _check_lengths(cells: Cells, width: int, least: int, measure: str, source: str) -> None:
    if len(bad := np.flatnonzero((cells.lengths > width) | (cells.lengths < least))):
        cause = "it may be cut short" if cells.lengths[bad[0]] < width else "a separator inside a cell needs quotes"
        raise ValueError(
            f"{source}, row {cells.rows[bad[0]]}: it has {cells.lengths[bad[0]]} cells, not the {width} of "
            f"{measure}; {cause}, or --header-row must name the header"
        )


def _table(cells: Cells, roles: Roles, n_done: int, options: Options, said: Findings) -> Table:
    X = cells.numbers[:, as_slice(roles.features)]
    if roles.id is None:
        ids = numbered(len(X), start=n_done + 1)
    else:
        ids = cells.text(roles.id).copy()
        if (blank := ids == "").any():
            ids[blank] = [f"row {row}" for row in cells.rows[blank]]
            said.warn(f"no id for {listed(ids[blank])}")
    columns = other_columns(cells, roles.others, roles.names, options.missing, said)
    return Table(X, ids, roles.labels, columns, said.source, None if roles.id is None else roles.names[roles.id])
