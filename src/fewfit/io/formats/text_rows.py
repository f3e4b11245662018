"""Parsing a run of lines of delimited text into cells."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from fewfit.io.formats.regular_rows import parse_regular, plain_numbers
from fewfit.io.layout.grid import Body, Cells, parse_cells
from fewfit.io.limits import MAX_COLUMNS, MAX_LINE

# A quoted cell with more numbers than this has swallowed part of the table.
_MOST_QUOTED = 10
_stripped = np.frompyfunc(str.strip, 1, 1)
# Some instruments pad a name in their preamble with zero bytes.
_PADDING = r"(?m)^([A-Za-z][^\0\n:]*: [^\0\n]*)\0[\0 ]*(?=\n)"


@dataclass(frozen=True)
class Dialect:
    """How a file's text parts into rows and cells. Each `start` is the first row's number in the file, from 1."""

    path: Path
    separator: str

    def records(self, lines: Iterator[str], start: int = 1) -> Iterator[tuple[int, str]]:
        """Each row's number, and its text with quotes resolved and a line feed between cells."""
        path, separator = self.path, self.separator
        if separator == " ":
            lines = map(_single_spaced, lines)
        for number, line in enumerate(lines, start):
            if number == 1 and re.match('"?sep=', line):
                line = ""
            if len(line) > MAX_COLUMNS and line.count(separator) > MAX_COLUMNS:
                raise ValueError(f"{path}, row {number}: it is past the limit of {MAX_COLUMNS:,} columns")
            if '"' not in line:
                yield number, line.replace(separator, "\n")
                continue
            # Quotes are mostly around an id at the start. The csv module reads that far, and on if one is left open.
            end = line.rfind('"') + 1
            pieces = chain([line[:end], line[end:]], (f" {more}" for more in lines), ["\0"])
            reader = csv.reader(pieces, delimiter=separator, skipinitialspace=True)
            cells = next(reader)
            if reader.line_num == 1:
                yield number, "\n".join(cells) + line[end:].replace(separator, "\n")
            elif "\0" in cells[-1] or any(
                len(re.findall(rf"[{separator}]-?\d", cell)) > _MOST_QUOTED for cell in cells
            ):
                raise ValueError(f"{path}, row {number}: a quotation mark is opened and not closed")
            else:
                yield number, "\n".join(cells)

    def parse(self, data: bytes, body: Body, start: int) -> tuple[Cells | None, int]:
        """The rows that are not blank in whole lines of UTF-8, if any, and how many rows there were in all."""
        if cells := parse_regular(data, self.separator, body, start):
            return cells, len(cells.rows)
        records = list(self.records(iter(split_lines(data.decode(), self.path, start)), start))
        filled = [record for record in records if record[1].strip()]
        return parse_records(filled, body) if filled else None, len(records)


def split_lines(text: str, path: Path, start: int) -> list[str]:
    """The lines of text, of which the first is the file's line `start`."""
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if "\0" in text and "\0" in (text := re.sub(_PADDING, r"\1", text)):
        number = start + text.count("\n", 0, text.index("\0"))
        raise ValueError(f"{path}, line {number}: it holds binary data, so is no text table, or is damaged")
    # Files that were pasted together bring their byte-order marks along, and DOS ends a file with ^Z.
    lines = text.replace("\ufeff", "").split("\n")
    del lines[len(lines) - text.endswith("\n") :]
    lines[-1] = lines[-1].rstrip("\x1a")
    if len(lines[-1]) >= MAX_LINE:
        raise ValueError(f"{path}, line {start + len(lines) - 1}: it is past the limit of {MAX_LINE:,} characters")
    return lines


def _single_spaced(line: str) -> str:
    """A line without the mark that makes its headings a comment, and with each unit joined to its heading."""
    line = " ".join(line.split())
    line = line[2:] if line[:2] in ("# ", "; ", "% ") else line
    return line if line.startswith(("(", "[")) else line.replace(" (", "(").replace(" [", "[")


def parse_records(block: list[tuple[int, str]], body: Body) -> Cells:
    rows, lengths, edges, spans = [], [], [], []
    before, after = body.span.start, body.width - body.span.stop
    for row, record in block:
        length = record.count("\n") + 1
        if length != body.width:
            record = record.rstrip()
            excess = record.count("\n") + 1 - body.width
            record = record.rsplit("\n", excess)[0] if excess > 0 else record + "\n" * -excess
            length = min(length, body.width + max(excess, 0))
        if body.span:
            *leading, rest = record.split("\n", before)
            span, *trailing = rest.rsplit("\n", after)
            spans.append(span)
            edges.append(leading + trailing)
        else:
            edges.append(record.split("\n"))
        rows.append(row)
        lengths.append(length)

    numbers = np.empty((len(rows), body.width))
    columns = [*range(before), *range(body.span.stop, body.width)]
    data = "\n".join([*spans, ""]).encode()
    if spans and b'"' not in data and (values := plain_numbers(data, "\0", body.notation.decimal, 1)) is not None:
        numbers[:, before : body.span.stop] = values.reshape(len(rows), -1)
    elif spans:
        columns += body.span
        edges = [edge + span.split("\n") for edge, span in zip(edges, spans, strict=True)]
    text = _stripped(np.array(edges, dtype=object))
    return parse_cells(numbers, dict(zip(columns, np.transpose(text), strict=True)), body, rows, lengths)
