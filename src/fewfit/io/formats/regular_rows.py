"""The quick way to parse delimited text, for lines that are all laid out alike. Nearly all of it can run in threads.

pandas spends long on each column, and on text. So the text is cut out, and the numbers are folded into a few columns.
"""

import io

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Indices
from fewfit.io.layout.grid import Body, Cells, parse_cells
from fewfit.io.layout.notation import BLANKS

_FOLDED_WIDTH = 8
_LINE_FEED, _RETURN, _QUOTE = b'\n\r"'
# Between spaces, these may be other white space, or start a unit or a comment.
_NOT_BETWEEN_SPACES = b"\t\v\f([#;%"


def parse_regular(data: bytes, separator: str, body: Body, start: int) -> Cells | None:
    """Whole lines of UTF-8 from row `start`; None unless each is a full row, with no word in the span."""
    if any(mark in data for mark in b"\0\x1a" + _NOT_BETWEEN_SPACES * (separator == " ")):
        return None
    if (ends := _cell_ends(data, separator)) is None or ends.shape[1] - (_RETURN in data) < body.width:
        return None
    # A carriage return, or a separator at the end of each line, makes an empty cell past the last.
    if (np.diff(ends[:, body.width - 1 :]) > 1).any():
        return None
    if separator == " " and (not data.isascii() or _has_empty_cell(ends, body.width)):
        return None

    if body.label is not None and body.span and body.width - 1 > 1.1 * len(body.span):  # Much of it is not needed.
        return _only_needed(data, ends, separator, body, start, body.label)

    folded, n_padded = io.BytesIO(), -ends.size % _FOLDED_WIDTH
    folded.writelines([data, separator.encode() * n_padded])
    codes = np.frombuffer(folded.getbuffer(), np.uint8)
    texts = {c: _cut_out(codes, _starts(ends, c), ends[:, c]) for c in range(body.width) if c not in body.span}
    codes[ends[:, body.width - 1 :]] = ord(separator)
    codes[ends.ravel()[_FOLDED_WIDTH - 1 :: _FOLDED_WIDTH]] = codes[-1] = _LINE_FEED
    del codes  # So that the buffer is handed on, and not copied.
    values = plain_numbers(folded.getvalue(), separator, body.notation.decimal, _FOLDED_WIDTH)
    if values is None or values.size != ends.size + n_padded:
        return None
    numbers = values.ravel()[: ends.size].reshape(ends.shape)[:, : body.width]
    cells = parse_cells(numbers, texts, body, np.arange(start, start + len(ends)))
    unfinished = np.flatnonzero(np.isnan(numbers[:, -1]) & ~cells.words[:, -1])
    return cells if cells.take(unfinished).filled.any(axis=1).all() else None


def _only_needed(data: bytes, ends: Indices, separator: str, body: Body, start: int, label: int) -> Cells | None:
    """The same, with the columns left blank that are neither the label's nor in the span, which follows it."""
    cuts = _starts(ends, label), ends[:, label] + 1, _starts(ends, body.span[0]), ends[:, body.span[-1]]
    lines = [data[a:b] + data[c:d] for a, b, c, d in zip(*(cut.tolist() for cut in cuts), strict=True)]
    narrow = Body(body.start, 1 + len(body.span), range(1, 1 + len(body.span)), body.notation)
    if (cells := parse_regular(b"\n".join([*lines, b""]), separator, narrow, start)) is None:
        return None
    numbers = np.full((len(ends), body.width), np.nan)
    numbers[:, body.span.start : body.span.stop] = cells.numbers[:, 1:]
    return parse_cells(numbers, {label: cells.texts[0]}, body, cells.rows)


def plain_numbers(data: bytes, separator: str, decimal: str, width: int) -> Array | None:
    """Lines as shape (n_lines, width), with NaN for a blank; None if any cell is no plain number."""
    options = {"skip_blank_lines": False, "keep_default_na": False, "na_values": BLANKS, "low_memory": False}
    try:
        frame = pd.read_csv(io.BytesIO(data), sep=separator, decimal=decimal, names=range(width), **options)
    except (ValueError, OverflowError):
        return None
    columns = [column.to_numpy() for _, column in frame.items()]
    return np.stack(columns, axis=1, dtype=float) if all(column.dtype.kind in "fiu" for column in columns) else None


def _cell_ends(data: bytes, separator: str) -> Indices | None:
    """The place of the mark after each cell, shape (n_lines, n_cells), if every line has the same marks."""
    codes = np.frombuffer(data, np.uint8)
    is_end = codes == ord(separator)
    for mark in (_LINE_FEED, _RETURN) if _RETURN in data else (_LINE_FEED,):
        is_end |= codes == mark
    ends: Indices = np.flatnonzero(is_end)
    if _QUOTE in data:
        if len(quotes := np.flatnonzero(codes == _QUOTE)) % 2:
            return None
        opening, closing = quotes.reshape(-1, 2).T
        quoted = _ranges(np.searchsorted(ends, opening), np.searchsorted(ends, closing))
        are_around_cells = np.isin(codes[[opening - 1, closing + 1]], (ord(separator), _LINE_FEED, _RETURN)).all()
        if not are_around_cells or (codes[ends[quoted]] != ord(separator)).any():
            return None
        ends = np.delete(ends, quoted) if len(quoted) else ends
    marks = codes.take(ends).tobytes()
    line = marks[: marks.index(_LINE_FEED) + 1]
    if _RETURN in line[:-2] or marks != line * (len(marks) // len(line)):
        return None
    ends = ends.reshape(-1, len(line))
    return None if _RETURN in line and (np.diff(ends[:, -2:]) > 1).any() else ends


def _starts(ends: Indices, column: int) -> Indices:
    """Where each cell of a column starts."""
    return 1 + (ends[:, column - 1] if column else np.append(-1, ends[:-1, -1]))


def _has_empty_cell(ends: Indices, width: int) -> bool:
    return bool((np.diff(ends[:, :width]) == 1).any() or (_starts(ends, 0) == ends[:, 0]).any())


def _ranges(starts: Indices, stops: Indices) -> Indices:
    """Each range from a start to its stop, one after another."""
    totals = np.cumsum(stops - starts)
    return np.asarray(np.repeat(stops - totals, stops - starts) + np.arange(totals[-1]))


def _cut_out(codes: Array, starts: Indices, ends: Indices) -> Array:
    """The text of cells. Zeros are left in its place."""
    places = _ranges(starts, ends + 1)
    text, marks = codes[places], codes[ends]
    codes[places], codes[ends] = ord("0"), marks
    text[np.cumsum(ends + 1 - starts) - 1] = _LINE_FEED
    return np.fromiter(map(str.strip, text.tobytes().decode().replace('"', "").split("\n")), object, len(ends))
