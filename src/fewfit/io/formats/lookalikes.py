"""Text files of one scan each, as an instrument exports them by the hundred.

Working out a layout takes twenty times as long as parsing a scan. So a file that differs from one already read only in
its values, and in the digits of its heading, is taken to be laid out alike.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fewfit.arrays import Array
from fewfit.io.formats.regular_rows import plain_numbers
from fewfit.io.layout.orientation import HEADING
from fewfit.io.table import QUANTITY, Table


@dataclass(frozen=True)
class Template:
    """A file's `table`, and where its values lie among the file's cells. `rest` is all else that the file holds."""

    table: Table
    n_bytes: int
    separator: bytes
    decimal: str
    places: slice
    rest: tuple[bytes, list[bytes]] = (b"", [])

    @classmethod
    def of(cls, path: Path, table: Table) -> "Template | None":
        """None unless the table is one scan down a column of the last lines, and nothing else came of the file."""
        if len(table.ids) != 1 or table.id_column != HEADING or table.warnings or set(table.columns) - {QUANTITY}:
            return None
        data = path.read_bytes()
        last = data.rstrip().rpartition(b"\n")[2]
        separator = next((mark for mark in (b"\t", b";", b"|", b",") if mark in last), b" ")
        width, decimal = len(last.replace(separator, b" ").split()), "," if separator != b"," and b"," in last else "."
        for column in range(width):
            template = cls(
                table, len(data), separator, decimal, slice(column - width * len(table.features), None, width)
            )
            values, rest = template._parted(data)
            if values is not None and np.array_equal(values, table.X):
                return replace(template, rest=rest)
        return None

    def read(self, path: Path) -> Table | None:
        """The table of a file that is like this one, or None."""
        if path.stat().st_size > 2 * self.n_bytes:
            return None
        values, rest = self._parted(path.read_bytes())
        is_alike = values is not None and rest == self.rest and values.shape == self.table.X.shape
        return replace(self.table, X=values, source=str(path)) if is_alike else None

    def _parted(self, data: bytes) -> tuple[Array | None, tuple[bytes, list[bytes]]]:
        """The values as one row, if all are plain numbers; and the heading without its digits, and the other cells."""
        cells = data.replace(self.separator, b" ").split()
        values = plain_numbers(b"\n".join(cells[self.places]), "\0", self.decimal, 1)
        del cells[self.places]
        n_above = len(cells) - (self.places.step - 1) * len(self.table.features)
        rest = re.sub(rb"\d+", b"0", b" ".join(cells[:n_above])), cells[n_above:]
        return values.T if values is not None and np.isfinite(values).all() else None, rest
