"""The form in which CSV, Excel and Parquet files all reach the code that finds their layout."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewfit.arrays import Array, Indices, Mask, as_slice
from fewfit.io.layout.notation import Notation, spelt, undetected
from fewfit.io.table import text_array

BLOCK_CELLS = 500_000
FEWEST_BLOCK_ROWS = 16
HEAD_ROWS = 400
# Ids and metadata lie within this many columns of either side of a table.
EDGE = 30
_HEAD_CELLS, _FEWEST_HEAD_ROWS, _TALL_HEAD_ROWS = 40_000, 5, 128


@dataclass(frozen=True)
class Cells:
    """A block of rows, parsed.

    Attributes
    ----------
    numbers : (n_rows, width), NaN for a blank or a word
    words : (n_rows, width), True for a word
    texts : the cells as written, for each column that has words, "n.d." or "%", or may hold ids
    rows : (n_rows,), each row's number in the file, from 1
    lengths : (n_rows,), how many cells the file gave each row
    """

    numbers: Array
    words: Mask
    texts: dict[int, Array]
    rows: Indices
    lengths: Indices

    @property
    def filled(self) -> Mask:
        return np.asarray(self.words | ~np.isnan(self.numbers))

    @property
    def numeric(self) -> Mask:
        """The columns with more numbers than words."""
        return np.asarray((~np.isnan(self.numbers)).sum(axis=0) > self.words.sum(axis=0))

    def points(self, column: int) -> Mask | None:
        """The rows that have a number in `column`, if most do and it is therefore an axis."""
        on_axis: Mask = ~np.isnan(self.numbers[:, column])
        return on_axis if 2 * on_axis.sum() > len(on_axis) else None

    def text(self, column: int) -> Array:
        return self.texts[column] if column in self.texts else text_array(map(spelt, self.numbers[:, column]))

    def cell(self, row: int, column: int) -> str:
        return str(self.texts[column][row]) if column in self.texts else spelt(self.numbers[row, column])

    def remarks(self) -> dict[int, str]:
        """The first words of each row, by its number."""
        lines = (np.flatnonzero(words)[:3].tolist() for words in self.words)
        return {int(self.rows[row]): " ".join(self.cell(row, c) for c in line) for row, line in enumerate(lines)}

    def check_numbers(self, columns: Indices, names: Sequence[str], source: str, turned: bool = False) -> None:
        """Refuse a word in `columns`. If the cells were `turned`, their rows are the file's columns."""
        if len(faulty := columns[self.words[:, as_slice(columns)].any(axis=0)]):
            row = int(np.argmax(self.words[:, faulty[0]]))
            cell, along, across = self.cell(row, faulty[0]), *(("column", "row") if turned else ("row", "column"))
            fix = (
                "give the decimal mark with --decimal"
                if re.fullmatch(r"-?[\d.,]+", cell)
                else "declare it with --missing if it stands for a missing value"
            )
            raise ValueError(
                f"{source}, {along} {self.rows[row]}, {across} {names[faulty[0]][:40]!r}: "
                f"{cell[:40]!r} is not a clear number; {fix}"
            )

    def take(self, rows: Mask | Indices | slice) -> "Cells":
        if not isinstance(rows, slice) and rows.dtype == bool and rows.all():
            return self
        texts = {column: text[rows] for column, text in self.texts.items()}
        return Cells(self.numbers[rows], self.words[rows], texts, self.rows[rows], self.lengths[rows])


@dataclass(frozen=True)
class Body:
    """Where a grid's data lies: from row `start` (0-based), `width` cells a row, with numbers expected in `span`.

    Given a `label`, no other column beside the span is needed.
    """

    start: int
    width: int
    span: range
    notation: Notation
    label: int | None = None

    @property
    def block_rows(self) -> int:
        return block_rows(self.width)


@dataclass(frozen=True)
class Grid:
    """A rectangle of cells: its first rows as text, and a way to parse the non-blank rows of its body in blocks."""

    source: str
    head: list[list[str]]
    n_rows: int
    blocks: Callable[[Body], Iterator[Cells]]
    separator: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Findings:
    """What is to be said of a file, gathered as its layout is worked out."""

    source: str
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        self.warnings.append(f"{self.source}: {message}")


def block_rows(width: int) -> int:
    return max(FEWEST_BLOCK_ROWS, BLOCK_CELLS // max(width, 20))


def edges(width: int) -> list[int]:
    return [*range(min(EDGE, width)), *range(max(EDGE, width - EDGE), width)]


def head_of(rows: Iterable[list[str]]) -> list[list[str]]:
    """Enough rows to get past a preamble, but few where they are long."""
    head: list[list[str]] = []
    n_cells = n_counted = 0
    for row in rows:
        head.append(row)
        if any(row) and not row[0].startswith("!"):
            n_cells += len(row) - row.count("")
            n_counted += 1
        # More rows than columns show a tall table for what it is, and so many are no preamble.
        enough = max(len(row) + 1, _TALL_HEAD_ROWS) if 4 * n_cells > _HEAD_CELLS else HEAD_ROWS
        enough = _FEWEST_HEAD_ROWS if n_cells > _HEAD_CELLS else min(enough, HEAD_ROWS)
        if n_counted >= enough or len(head) >= 10 * HEAD_ROWS:
            break
    return head


def typed_head(names: Sequence[str], columns: Sequence[Array]) -> list[list[str]]:
    """The head of a table whose header is known, so that few rows are enough."""
    n_rows = 50 if len(names) < 100 else 20
    rows = zip(*(column[:n_rows] for column in columns), strict=True)
    return [list(map(spelt, names)), *head_of(list(map(spelt, row)) for row in rows)]


def text_grid(rows: Sequence[Sequence[str]], width: int) -> Array:
    """Rows cut or padded to shape (len(rows), width)."""
    grid = np.full((len(rows), width), "", dtype=object)
    for line, row in zip(grid, rows, strict=True):
        line[: len(row)] = row[:width]
    return grid


def parse_cells(
    numbers: Array, texts: dict[int, Array], body: Body, rows: ArrayLike, lengths: ArrayLike | None = None
) -> Cells:
    """Complete `numbers`, shape (n_rows, width), from the columns that are still text."""
    words = np.zeros(numbers.shape, dtype=bool)
    if texts:
        numbers[:, list(texts)], words[:, list(texts)] = body.notation.numbers(np.column_stack(list(texts.values())))
    kept = {
        column: text
        for column, text in texts.items()
        if column not in body.span or words[:, column].any() or _says_more(text, numbers[:, column])
    }
    return Cells(
        numbers, words, kept, np.asarray(rows), np.full(len(numbers), body.width if lengths is None else lengths)
    )


def _says_more(text: Array, numbers: Array) -> bool:
    return bool(undetected(text, numbers).any()) or "%" in "".join(text)


def typed_cells(columns: list[Array], body: Body, rows: Sequence[int]) -> Cells:
    """A block from columns whose cells are already numbers, text or dates, as a workbook's are."""
    numbers = np.full((len(rows), body.width), np.nan, order="F")
    texts, native = {}, {}
    for index, column in enumerate(columns):
        if column.dtype.kind in "fiu" or pd.api.types.infer_dtype(column) == "floating":
            if index in body.span:
                numbers[:, index] = column
                continue
            native[index] = np.ones(len(column), dtype=bool)
        else:
            native[index] = np.array([type(cell) in (float, int) for cell in column], dtype=bool)
        texts[index] = text_array(map(spelt, column))
    cells = parse_cells(numbers, texts, body, rows)
    # A true number is exact, and owes nothing to the decimal mark of the text around it.
    for index, is_number in native.items():
        cells.numbers[is_number, index] = columns[index][is_number]
        cells.words[is_number, index] = False
    return cells


def stacked(blocks: Iterable[Cells], n_rows: int = 0) -> Cells:
    """The blocks as one. Given room for `n_rows`, each is moved there as it comes, so that none is held twice."""
    parts: list[Cells] = []
    room, end = np.empty(0), 0
    for block in blocks:
        room = room if parts else np.empty_like(block.numbers, shape=(n_rows, block.numbers.shape[1]))
        start, end = end, end + len(block.rows)
        if end <= n_rows:
            room[start:end] = block.numbers
        parts.append(replace(block, numbers=room[start:end]) if end <= n_rows else block)
    if len(parts) == 1:
        return parts[0]
    columns = {column for part in parts for column in part.texts}
    return Cells(
        room[:end] if end <= n_rows else np.concatenate([part.numbers for part in parts]),
        np.concatenate([part.words for part in parts]),
        {column: np.concatenate([part.text(column) for part in parts]) for column in columns},
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.lengths for part in parts]),
    )
