"""Finding where a table starts below its preamble, and merging its header rows into one name for each column."""

import re
from collections.abc import Sequence
from statistics import median_low

import numpy as np

from fewfit.io.layout.grid import EDGE
from fewfit.io.layout.names import axis_values, is_counter, is_monotonic, is_roughly_even, is_title
from fewfit.io.layout.notation import Notation

_FEWEST_POINTS = 8
_UNIT = re.compile(r"[\[(%°].*|[kmµn]?[gLlms](?:/.*)?|a\.?u\.?|ppm|-")


def length(row: Sequence[str]) -> int:
    """How many cells a row has, up to its last filled one."""
    if row and row[-1]:
        return len(row)
    return next((end for end in range(len(row), 0, -1) if row[end - 1]), 0)


def table_rows(rows: list[list[str]], notation: Notation, separator: str) -> slice:
    """The headers and data among rows that are not blank: from the first that is about as full as the table's."""
    start, stop = _around_axis(rows, notation, separator)
    filled = np.array([len(row) - row.count("") for row in rows[start:stop]])
    valued = np.array([any(map(notation.is_value, row)) for row in rows[start:stop]])
    # A title may have more commas than the table has columns, but it neither holds numbers nor is right above any.
    usual = filled[valued | np.append(valued[1:], False)].max() if valued.any() else median_low(filled.tolist())
    return slice(start + int(np.argmax(2 * filled > usual)), stop)


def _around_axis(rows: list[list[str]], notation: Notation, separator: str) -> tuple[int, int]:
    """Where an axis runs down the first column, the rows without the instrument's settings above and below them."""
    points = [index for index, row in enumerate(rows) if length(row) > 1 and notation.is_value(row[0])]
    width = median_low([length(rows[index]) for index in points] or [0])
    points = [index for index in points if length(rows[index]) == width]
    axis = np.array([notation.number(rows[index][0]) for index in points[: 3 * _FEWEST_POINTS]], dtype=float)
    if len(axis) < _FEWEST_POINTS or is_counter(axis) or not is_roughly_even(axis):
        return 0, len(rows)

    def is_header(row: list[str]) -> bool:
        """Whether a row has a title, or a word or a number for each column. "Scans,16" has some of both."""
        n_values = sum(map(notation.is_value, row))
        fits = length(row) == width and (n_values == 0 or n_values >= max(2, width - 2))
        return is_title(row[0]) or (fits and separator != " ")

    def is_setting(row: list[str]) -> bool:
        is_keyed = any(cell.endswith((":", "=")) for cell in (row if separator == " " else row[:1]))
        return is_keyed or length(row) == 1 or len(row) - row.count("") > len(rows[points[0]])

    start = top = points[0]
    while top and length(rows[top - 1]) == 1:  # A rule or a remark may lie under the header.
        top -= 1
    start = top - 1 if top and is_header(rows[top - 1]) else start
    while start and not is_setting(rows[start - 1]):
        start -= 1
    stop = points[-1] + 1
    while stop < len(rows) and length(rows[stop]) == width:
        stop += 1
    return start, stop


def merged_names(headers: list[list[str]], above: list[str]) -> tuple[list[str], list[list[str]]]:
    """One name for each column from all the header rows, and the rows that did not give them."""
    axis = _axis_cells(headers) if len(headers) > 1 else {}
    telling = [
        {cell for column, cell in enumerate(row) if cell and column not in axis and not _UNIT.fullmatch(cell)}
        for row in headers
    ]
    most = max(map(len, telling))
    # The main row is the last that is about as full of names as any, and better still has a title such as "id".
    worth = [
        (2 * len(cells) > most, any(map(is_title, row[:EDGE])), len(cells), position)
        for position, (row, cells) in enumerate(zip(headers, telling, strict=True))
    ]
    position = max(worth)[-1]
    main = headers[position] + [""] * (max(axis, default=0) + 1 - len(headers[position]))
    names = [axis.get(column, name) for column, name in enumerate(main)]
    for index, row in [*enumerate(headers), (-1, above)]:
        for column, cell in enumerate(row[: min(len(names), EDGE)]):
            # The first cell of a lower row may name a property of samples in columns, and not head its column.
            if column or index < position or is_title(cell):
                names[column] = names[column] or cell
    if names[0].startswith("# "):
        names[0] = names[0][2:]
    return names, headers[:position] + headers[position + 1 :]


def _axis_cells(headers: list[list[str]]) -> dict[int, str]:
    """The wavelengths by column, from the header row that has most. Channel numbers are no wavelengths."""
    best: dict[int, str] = {}
    for row in headers:
        axis = axis_values(row)
        columns = np.flatnonzero(~np.isnan(axis))
        if (
            len(columns) > max(len(best), min(len(row) // 3, 8))
            and is_monotonic(axis[columns])
            and not is_counter(axis[columns])
        ):
            best = {column: row[column] for column in columns.tolist()}
    return best
