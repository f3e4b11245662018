"""Telling what separates the cells of delimited text."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from operator import ge

import numpy as np

from fewfit.io.layout.grid import HEAD_ROWS

_MOST_CHARACTERS, _MOST_LONG_LINES = 2_000_000, 60
_CHARACTERS_SEEN = 300
_LINES_COMPARED = 30
_DIGITS = re.compile("[0-9]+")
_NUMBER = re.compile(r"[<>]?[+−-]?(?:\d{1,3}(?:[\s.,']\d{3})+|\d*)(?:[.,]\d*)?(?<![^\d.])(?:[eE][+-]?\d+)? ?%?")


def find_separator(lines: Iterable[str]) -> str:
    """A tab, semicolon, bar, comma or space, from the first lines.

    Cells hold each of these more often than the one before. So a later one is taken only on evidence: it must part the
    lines no less evenly, and leave no less of them as numbers, and do one of the two better.
    """
    head, n_read, n_long = [], 0, 0
    for line in islice(lines, 10 * HEAD_ROWS):
        if stated := re.fullmatch(r'"?sep=([,;\t|])"?\W*', line):
            return stated[1]
        if line.strip() and not line.startswith("!"):
            head.append(re.sub(r'"[^"]*"', "0", line).replace('"', "") if '"' in line else line)
            n_read, n_long = n_read + len(line), n_long + (len(line) > _CHARACTERS_SEEN)
        if len(head) >= HEAD_ROWS or n_read > _MOST_CHARACTERS or n_long > _MOST_LONG_LINES:
            break
    sample = _table_lines(head)
    if _is_one_column(sample[bool(sample) and "," not in sample[0] :]):
        return ";"
    del sample[1:-_LINES_COMPARED]
    marks = [mark for mark in "\t;|," if 2 * sum(mark in line for line in sample) >= max(len(sample), 1)]
    if len(marks) == 1 and not any(" " in line for line in sample):
        return marks[0]
    found = {mark: (_evenness(sample, mark), _share_of_numbers(sample, mark)) for mark in marks}
    best = next(iter(found), None)
    for mark, merits in found.items():
        if best and merits != found[best] and all(map(ge, merits, found[best])):
            best = mark
    if best not in (None, ","):
        return best
    if best is None:
        return " " if len(" ".join(sample).split()) > 1.5 * len(sample) else ","
    # The commas may be the decimal marks of numbers with spaces between.
    cells = [cell for line in sample for cell in line[:_CHARACTERS_SEEN].split()]
    spaced = 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells) > 1.5 * len(sample)
    return " " if spaced and _share_of_numbers(sample, " ") >= found[best][1] else best


def _is_one_column(lines: list[str]) -> bool:
    """Whether lines such as "2,617" are one number each. A second cell would not start with 0, nor a first repeat."""
    if not lines or not all(re.fullmatch(r"\s*-?\d+,\d+(?:[eE][+-]?\d+)?\s*", line) for line in lines):
        return False
    wholes, fractions = zip(*(line.strip().split(",") for line in lines), strict=True)
    return any(re.match(r"0\d", part) for part in fractions) or 10 * len(set(wholes)) <= len(lines)


def _table_lines(lines: list[str]) -> list[str]:
    """Those with about as many numbers as is usual, and the headers above them, without a preamble's punctuation."""
    counts = [len(_DIGITS.findall(line, 0, _CHARACTERS_SEEN)) for line in lines]
    least = np.median(np.repeat(counts, counts)) // 2 if any(counts) else 0
    return [line for index, line in enumerate(lines) if max(counts[index : index + 2]) >= least]


def _evenness(lines: list[str], mark: str) -> float:
    """The share of lines that have the mark as often as most do."""
    return Counter(count for line in lines if (count := line.count(mark))).most_common(1)[0][1] / len(lines)


def _share_of_numbers(lines: list[str], mark: str) -> float:
    """The share of the lines' digits that are in cells which are numbers."""
    cells = [cell.strip() for line in lines for cell in line[:_CHARACTERS_SEEN].split(mark)]
    digits = [sum(map(str.isdigit, cell)) for cell in cells]
    return sum(count for cell, count in zip(cells, digits, strict=True) if _NUMBER.fullmatch(cell)) / max(
        sum(digits), 1
    )
