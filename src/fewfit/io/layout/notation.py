"""How numbers and missing values are spelt in a table's cells."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Mask

BLANKS = frozenset(["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>"])
# These can also be the names of classes, so they mean "missing" only among numbers.
_GAP_WORDS = "na n.a. n.a -nan none missing - -- --- – — . ?"
_SPREADSHEET_ERRORS = "#nv #div/0! #value! #num! #ref! #name? #null!"
# Not detected, or not determined: a gap among features, but among labels it is for the user to say which.
_UNDETECTED = frozenset(["nd", "n.d.", "n.d", "n/d"])
_GAPS = {word.casefold() for word in (*BLANKS, *_UNDETECTED, *_GAP_WORDS.split(), *_SPREADSHEET_ERRORS.split())}

_PLAIN = re.compile(r"[+-]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?|inf)", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?", re.ASCII)
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_AMOUNT = re.compile(
    r"[<>≤≥~].+|\(?-?\d+(?:[.,]\d+)? ?(?:[)%±]|\+/?-|[a-zµμ]{1,4}/).*|-?\d+[.,]\d+(?:-| ?[^\W\d_]+| \D+)"
)
_DATE = re.compile(r"\d+([-/.])\w+\1\d+(?:[ T].*)?|\d+:\d\d.*")
_TYPOGRAPHY = str.maketrans("−–\xa0\u202f\u2009’０１２３４５６７８９．", "--   '0123456789.")
_FLOATS = (float, np.floating)
_ONES = str.maketrans("23456789", "11111111")
_OTHER = {".": ",", ",": "."}


@dataclass(frozen=True)
class Notation:
    """A file's decimal mark, whether the other mark is known to group thousands, and the user's missing codes."""

    decimal: str = "."
    thousands: bool = False
    missing: tuple[str, ...] = ()

    def number(self, cell: str) -> float | None:
        """A cell's value: NaN where it is missing, and None where it is a word."""
        if not _PLAIN.fullmatch(cell):
            if cell.casefold() in _GAPS or cell in self.missing:
                return np.nan
            if cell[0].isalpha():
                return None
            cell = cell.translate(_TYPOGRAPHY).removesuffix("%").rstrip()
            if grouped := _GROUPED.fullmatch(cell):
                cell = cell if _AMBIGUOUS.fullmatch(cell) else cell.replace(grouped[1], "") + "e0"
            elif not _PLAIN.fullmatch(cell):
                return None
        if _OTHER[self.decimal] in cell and _AMBIGUOUS.fullmatch(cell):
            return float(cell.replace(_OTHER[self.decimal], "")) if self.thousands else None
        return float(cell.replace(",", "."))

    def is_value(self, cell: str) -> bool:
        value = self.number(cell)
        return value is not None and not np.isnan(value)

    def numbers(self, cells: Array) -> tuple[Array, Mask]:
        """The values of an array of text, and where its words are."""
        values, initials = np.full(cells.shape, np.nan), cells.astype("U1")
        # Ids and names are by far the commonest words, and are told at a glance.
        spelt_out = _GAPS | {"inf", "infinity", *(code.casefold() for code in self.missing)}
        words, firsts = np.strings.isalpha(initials), "".join({word[:1] for word in spelt_out})
        doubtful = words & np.isin(initials.view(np.uint32), list(map(ord, firsts + firsts.upper())))
        codes, distinct = pd.factorize(cells[doubtful])
        words[doubtful] = np.array([cell.casefold() not in spelt_out for cell in distinct], dtype=bool)[codes]
        rest = ~words & (initials != "")
        values[rest], words[rest] = self._parsed(cells[rest])
        return values, words

    def _parsed(self, cells: Array) -> tuple[Array, Mask]:
        with suppress(ValueError):  # Much the quickest, but Python also takes "1_0" and other scripts' digits.
            if (joined := "".join(dotted := self._dotted(cells))).isascii() and "_" not in joined:
                return np.fromiter(map(float, dotted), float), np.zeros(len(cells), dtype=bool)
        codes, distinct = pd.factorize(cells)
        values = np.array(pd.to_numeric(self._dotted(distinct), errors="coerce"), dtype=float)
        words = np.isnan(values)
        parsed = [self.number(cell) for cell in distinct[words]]
        values[words] = np.array(parsed, dtype=float)
        words[words] = [value is None for value in parsed]
        return values[codes], words[codes]

    def _dotted(self, cells: Array) -> list[str]:
        """The cells with a decimal point, and with any other point spoilt."""
        return cells.tolist() if self.decimal == "." else [cell.replace(".", "x").replace(",", ".") for cell in cells]


def is_amount(cell: str) -> bool:
    """Whether a word is a measurement: a bound such as "<3.35" or "<LOD", or a number with an uncertainty or a unit."""
    return bool(_AMOUNT.fullmatch(cell))


def is_date(cell: str) -> bool:
    """Whether a word is a date or a time of day."""
    return bool(_DATE.fullmatch(cell))


def undetected(text: Array, numbers: Array) -> Mask:
    """The cells that say "n.d.", which were read as the NaNs among `numbers`."""
    found: Mask = np.isnan(numbers)
    spellings = {cell for cell in set(text[found].tolist()) if cell.casefold() in _UNDETECTED}
    found[found] = bool(spellings) and [cell in spellings for cell in text[found]]
    return found


def evident_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark of most cells that can be read only one way."""
    marks = _evident_marks(_shapes(cells))
    return max(".,", key=marks.__getitem__) if marks else None


def detect_notation(cells: Sequence[str], separator: str, source: str) -> Notation:
    """The notation of a sample of cells. `1,234` alone does not settle it."""
    if evident := _evident_marks(shapes := _shapes(cells)):
        decimal, mixed = max(".,", key=evident.__getitem__), len(evident) > 1
        grouped = any(_GROUPED.fullmatch(cell) and not _PLAIN.fullmatch(cell) for cell in shapes)
        return Notation(decimal, thousands=not mixed and (grouped or (decimal, separator) == (".", ",")))
    marks = {match[1] for cell in shapes if (match := _AMBIGUOUS.fullmatch(cell))}
    if marks == {","} and separator == ";":
        return Notation(",")
    if "," in marks or (marks and separator == ";" and any(re.fullmatch(r"\d{3}", cell) for cell in shapes)):
        raise ValueError(
            f"{source}: {next(filter(_AMBIGUOUS.fullmatch, cells))!r} could hold a decimal mark or a thousands "
            "separator; give the decimal mark with --decimal"
        )
    return Notation()


def _shapes(cells: Iterable[str]) -> Counter[str]:
    """The cells with 1 for each digit but 0, so that the many of one form are looked at once."""
    return Counter("\0".join(cells).translate(_ONES).split("\0"))


def _evident_marks(shapes: Counter[str]) -> Counter[str]:
    marks = Counter[str]()
    for shape, count in shapes.items():
        if mark := _evident_mark(shape):
            marks[mark] += count
    return marks


def _evident_mark(cell: str) -> str | None:
    if _AMBIGUOUS.fullmatch(cell):
        return None
    if (grouped := _GROUPED.fullmatch(cell)) and grouped[1] in _OTHER:
        return _OTHER[grouped[1]]
    return next((mark for mark in ".," if mark in cell), None) if grouped or _PLAIN.fullmatch(cell) else None


def spelt(value: object) -> str:
    """A typed cell as text, with no `.0` after a whole number."""
    if isinstance(value, _FLOATS):
        return f"{value:.15g}" if value == value else ""
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value).strip()
