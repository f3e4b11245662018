"""Finding the header and the first row of data among a grid's first rows."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_low

import numpy as np

from fewfit.arrays import Array, Mask
from fewfit.io.layout.evidence import LARGEST
from fewfit.io.layout.grid import EDGE, Body, Grid, text_grid
from fewfit.io.layout.headers import length, merged_names, table_rows
from fewfit.io.layout.names import id_rank, is_even, is_monotonic, is_roughly_even, is_title, is_whole
from fewfit.io.layout.notation import Notation, detect_notation, evident_decimal, is_amount
from fewfit.io.options import Options
from fewfit.io.table import plain

# Up to this width, a line of a preamble can pass for a row of the table.
_NARROW = 8
# So many numbers are not in order, or evenly spaced, by chance; and so many not even roughly.
_LONG_ROW, _VERY_LONG_ROW = 8, 30
_MOST_HEAD_CELLS = 2_000_000
_CELLS_FOR_NOTATION = 1000


@dataclass(frozen=True)
class Layout:
    """How a grid is laid out.

    Attributes
    ----------
    names : one for each column, or none where there is no header
    headers : the header rows other than the one that gave the names
    heading_rows : all the header rows as they were written, after any sparse row right above them
    sample : (n_rows, width), the text of the first rows of data
    """

    names: list[str]
    headers: list[list[str]]
    heading_rows: list[list[str]]
    sample: Array
    body: Body
    notes: tuple[str, ...]

    def titles(self, column: int) -> list[str]:
        """Whatever is written above a column."""
        return [row[column] for row in [self.names, *self.headers] if column < len(row) and row[column]]

    @cached_property
    def first_column(self) -> int:
        return int(np.argmax((self.sample != "").any(axis=0)))


@dataclass(frozen=True)
class _Head:
    """The non-blank rows of a grid's head, from the first that is about as full as the table's."""

    rows: list[int]
    text: Array
    numbers: Array
    words: Mask
    numeric: Mask

    def count(self, cells: Mask) -> Array:
        return np.asarray(cells[:, self.numeric].sum(axis=1))


def find_layout(grid: Grid, options: Options) -> Layout:
    head = _read_head(grid, options)
    if options.header_row is None:
        top, first = _header_extent(head)
        if top == first and set(map(plain, options.exclude)) & set(map(plain, head.text[top])):
            first += 1
    else:
        top, first = 0, min(options.header_row, 1)
    if first == len(head.rows):
        raise ValueError(f"{grid.source}: there are no rows of data below the header (row {head.rows[first - 1] + 1})")

    headers = [grid.head[row] for row in head.rows[top:first]]
    data = [grid.head[row] for row in head.rows[first:]]
    above = grid.head[head.rows[top] - 1] if head.rows[top] else []
    # It may head a few columns or blocks, unless it is a title or a setting.
    is_setting = length(above) == 2 and (above[0].endswith((":", "=")) or Notation().is_value(above[1]))
    above = above if len(above) - above.count("") > 1 and not is_setting else []
    usual = median_low(lengths := [length(row) for row in data])
    if len(headers) == 1 and len(headers[0]) - headers[0].count("") == max(map(len, data)):
        headers = [list(filter(None, headers[0]))]  # Headings may be lined up with more tabs than the data has.
    names, others = merged_names(headers, above) if headers else ([], [])
    if _lacks_row_names_heading(names, usual, head, first, grid.separator):
        names = ["", *names]
    elif grid.separator == " " and len(names) != usual and head.numeric[:2].all():
        names, others, headers = [], [], []  # Spaces split a heading such as "Raman shift" too.
    width = len(names) or max(size for size in lengths if size <= 2 * usual or len(lengths) < 3)

    sample = text_grid(data, width)
    span = _numeric_span(names, width, head, first, options)
    notation = _notation(grid, sample, [*span] or list(range(width)), options)
    rows = [row + 1 for row in head.rows[top:first]]
    notes = [f"header in row {' and '.join(map(str, rows[-3:]))}" if names else "no header row"]
    if n_skipped := sum(map(any, grid.head[: head.rows[top]])):
        notes.append(f"{n_skipped} rows of preamble skipped")
    notes += ["decimal commas"] if notation.decimal == "," else []
    heading_rows = [above, *headers] if above and headers else headers
    return Layout(names, others, heading_rows, sample, Body(head.rows[first], width, span, notation), tuple(notes))


def _read_head(grid: Grid, options: Options) -> _Head:
    rows = [row for row, cells in enumerate(grid.head) if any(cells) and row + 1 >= (options.header_row or 0)]
    if options.header_row and rows[:1] != [options.header_row - 1]:
        raise ValueError(f"{grid.source}: --header-row {options.header_row} is blank, or not among the first rows")
    if not rows:
        raise ValueError(f"{grid.source}: it is empty")
    last_row = grid.head[rows[-1]][:_CELLS_FOR_NOTATION]
    decimal = options.decimal or evident_decimal(last_row) or ("," if grid.separator == ";" else ".")
    notation = Notation(decimal, thousands=True, missing=options.missing)
    if not options.header_row:
        rows = rows[table_rows([grid.head[row] for row in rows], notation, grid.separator)]
    width = max(length(grid.head[row]) for row in rows)
    rows = rows[: max(6, _MOST_HEAD_CELLS // width)]
    text = text_grid([grid.head[row] for row in rows], width)
    numbers, words = notation.numbers(text)
    numbers[np.abs(numbers) > LARGEST] = LARGEST  # So that their differences cannot overflow.
    valued = ~np.isnan(numbers)
    counted = valued.any(axis=1)
    numeric = valued.any(axis=0) & (valued.sum(axis=0) >= words[counted].sum(axis=0))
    return _Head(rows, text, numbers, words, numeric)


def _header_extent(head: _Head) -> tuple[int, int]:
    """The first header row and the first data row, as positions in `head`."""
    if not head.numeric.any():
        top = next((row for row, cells in enumerate(head.text) if is_title(cells[0])), 0)
        return top, top + 1
    n_words = head.count(head.words)
    is_data = head.count(~np.isnan(head.numbers)) > n_words
    top = 0
    if head.text.shape[1] <= _NARROW:
        # "Temperature;23" in a preamble looks like data in a table this narrow, until the real header follows.
        n_above = np.cumsum(is_data)
        unnumbered = ~np.maximum.accumulate(is_data & ~np.isnan(head.numbers[:, 0]))
        for row in np.flatnonzero(~is_data & (n_words > 0) & (n_above > 0) & (2 * n_above < n_above[-1]) & unnumbered):
            announced = head.rows[row] > head.rows[row - 1] + 1 or is_title(head.text[row, 0])
            if (announced or (head.numeric[0] and head.words[row, 0])) and (head.text[row] != head.text[top]).any():
                top = int(row)
    first = top
    while first < len(head.rows) and _is_heading(head, first, is_data[first], first > top):
        first += 1
    return top, first


def _is_heading(head: _Head, row: int, is_data: bool, after_heading: bool) -> bool:
    column = int(np.argmax((head.text[row:] != "").any(axis=0)))
    corner, beneath = head.text[row, column], head.text[row + 1 :, column]
    unnamed = not corner and len(beneath) > 0 and bool((beneath != "").all())
    # A sample may be called "Sample", but then so are those further down.
    titled = is_title(corner) and corner not in beneath[1:3]
    has_words = any(not is_amount(cell) for cell in head.text[row, head.words[row] & head.numeric])
    if not after_heading and (has_words or titled):
        return True
    if not is_data:
        like_an_id = head.numeric[column] != head.words[row, column] and re.search(r"\d", corner)
        return titled or (unnamed and after_heading) or (has_words and not like_an_id)

    valued = ~np.isnan(head.numbers[row])
    values, below = head.numbers[row, valued], head.numbers[row + 1 :, valued]
    long = len(values) >= _LONG_ROW
    if is_monotonic(values):
        could_be_sample = not unnamed and (after_heading or not head.numeric[column])
        marked = titled or (unnamed and (long or not after_heading))
        return marked or ((long or (is_even(values) and not could_be_sample)) and _stands_apart(values, below))
    numeric_names = not after_heading and is_whole(values) and len(set(values)) > 0.8 * len(values)
    return numeric_names and (unnamed or (long and not is_whole(np.nan_to_num(below)) and _stands_apart(values, below)))


def _stands_apart(values: Array, below: Array) -> bool:
    """Whether a row of numbers is evenly spaced as the rows below it are not, or far larger than they are."""
    below = below[~np.isnan(below).all(axis=1)]
    if not len(below):
        return False
    if len(values) >= _LONG_ROW and is_even(values) and not is_even(below[-1]):
        return True
    if len(values) >= _VERY_LONG_ROW and is_roughly_even(values) and not any(map(is_monotonic, below[:10])):
        return True
    below = np.where(np.isnan(below), np.nanmedian(below, axis=1, keepdims=True), below)
    centre = np.median(below, axis=0)
    spread = np.median(np.median(np.abs(below - centre), axis=1))
    return bool(np.median(np.abs(values - centre)) > 10 * (spread + np.median(np.abs(centre))))


def _lacks_row_names_heading(names: list[str], length: int, head: _Head, first: int, separator: str) -> bool:
    """R's write.table gives the row names no heading, so that the header is one cell short."""
    if not names or len(names) != length - 1 or (length == 2 and separator == ","):
        return False
    row_names, beside = head.numbers[first:, 0], head.words[first:, 1]
    if len(set(head.text[first:, 0])) < len(row_names):
        return False
    if head.words[first:, 0].any():
        return not is_title(names[0]) or bool(beside.all())
    return is_whole(row_names)


def _numeric_span(names: list[str], width: int, head: _Head, first: int, options: Options) -> range:
    """The longest run of columns that hold numbers and no ids, which can be parsed without keeping their text."""
    is_text = np.zeros(width, dtype=bool)
    words = head.words[first:, :width]
    is_text[: words.shape[1]] = 2 * words.sum(axis=0) > len(words)
    is_text[np.argmax(head.text[first] != "") % width] = True
    for column, name in enumerate(names):
        at_edge = not EDGE <= column < width - EDGE
        is_text[column] |= at_edge and (id_rank(name) is not None or plain(name) == plain(options.id_column or "id"))
    bounds = np.flatnonzero(np.r_[True, is_text, True])
    longest = int(np.argmax(np.diff(bounds)))
    return range(bounds[longest], bounds[longest + 1] - 1)


def _notation(grid: Grid, sample: Array, columns: list[int], options: Options) -> Notation:
    if options.decimal:
        return Notation(options.decimal, thousands=True, missing=options.missing)
    cells = sample[:, columns].ravel()
    notation = detect_notation(cells[:: 1 + len(cells) // _CELLS_FOR_NOTATION].tolist(), grid.separator, grid.source)
    return replace(notation, missing=options.missing)
