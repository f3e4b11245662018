"""The ways in which a column of the scans and one of the labels pair their rows."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache, cached_property
from itertools import product

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Indices, Mask
from fewfit.io.ids import SPELLINGS, as_cell, as_dates, without_replicate_mark
from fewfit.io.layout.names import id_rank, is_counter
from fewfit.io.layout.notation import is_date, spelt
from fewfit.io.table import Table, plain, text_array

# A table of labels with more columns than this is a copy of the data.
MOST_ASSAYS = 100
NEARLY_ALL = 0.9
# A well or a place in a rack, which each run gives out afresh.
_SLOT = re.compile(r"[A-Pa-p]?\d{1,3}")
_AMOUNT = re.compile(r"[<>≤≥].*|-?\d+[.,]\d+(?![.,\d]).*")


class Doubt(IntEnum):
    """Why a key may mislead. A date or a depth may differ between scan and assay. A counter knows only an order."""

    NONE = 0
    OTHER_NAME = 1
    MEASURED = 2
    COUNTER = 3


@dataclass(frozen=True, eq=False)
class Column:
    """A column that could be a key, as text. Row numbers have no name."""

    name: str
    cells: Array
    is_id: bool
    is_numeric: bool
    counts_rows: bool
    is_distinct: bool
    is_measured: bool = False


@dataclass(frozen=True, eq=False)
class Link:
    """A way to pair the rows: a scan and a row of labels belong together if they have one code. -1 pairs with none."""

    own: Column
    other: Column
    codes: Indices
    label_codes: Indices
    stems: Array | None = None
    also: tuple[str, ...] = ()

    @cached_property
    def found(self) -> Mask:
        return np.isin(self.codes, self.label_codes[self.label_codes >= 0])

    @cached_property
    def used(self) -> Mask:
        return np.isin(self.label_codes, self.codes[self.codes >= 0])

    @cached_property
    def n_samples(self) -> int:
        return len(np.unique(self.codes[self.found]))

    @cached_property
    def is_declared(self) -> bool:
        return _are_declared(self.own, self.other)

    @cached_property
    def doubt(self) -> Doubt:
        if not self.own.name or (self.own.counts_rows and (self.other.counts_rows or not self.is_declared)):
            return Doubt.COUNTER
        if not self.also and (self.other.is_measured or is_date(self.other.cells[self.used.argmax()])):
            return Doubt.MEASURED
        return Doubt.NONE if self.is_declared else Doubt.OTHER_NAME

    @property
    def is_named_as_ids(self) -> bool:
        return id_rank(self.own.name) is not None and id_rank(self.other.name) is not None

    @property
    def may_be_slots(self) -> bool:
        return id_rank(self.own.name) is None and all(map(_SLOT.fullmatch, self.own.cells[self.found]))

    @cached_property
    def title(self) -> str:
        names = dict.fromkeys(filter(None, [self.other.name, *self.also]))
        return " with ".join(map(repr, names)) or "row order"

    def crossed(self, other: "Link") -> "Link":
        """The rows that both links pair."""
        one, two = np.r_[self.codes, self.label_codes], np.r_[other.codes, other.label_codes]
        codes = np.where((one < 0) | (two < 0), -1, pd.factorize(one * (two.max() + 2) + two)[0])
        own, theirs = np.split(codes, [len(self.codes)])
        return replace(self, codes=own, label_codes=theirs, also=(*self.also, other.other.name))

    def contradicted_by(self, other: "Link") -> Mask:
        """The scans that both links pair, but never with the same row."""
        return self.found & other.found & ~self.crossed(other).found


def possible_keys(table: Table) -> list[Column]:
    """The ids, and the other columns that are not blank."""
    found = {table.id_column or "": pd.Series(table.ids)}
    for name, column in table.columns.iloc[:, :MOST_ASSAYS].dropna(axis=1, how="all").items():
        found.setdefault(str(name), column)
    columns = []
    for position, (name, column) in enumerate(found.items()):
        codes, distinct = pd.factorize(column)
        cells = text_array([*map(spelt, distinct.tolist()), ""])[codes]
        filled, is_id = cells[cells != ""], position == 0
        numbers = np.asarray(
            pd.to_numeric(column.dropna() if column.dtype.kind == "f" else filled, errors="coerce"), dtype=float
        )
        is_numeric, is_distinct = bool(np.isfinite(numbers).all()), len(set(filled)) >= NEARLY_ALL * len(filled)
        examples = filled[:MOST_ASSAYS]
        is_measured = not is_id and 2 * sum(bool(_AMOUNT.fullmatch(cell)) for cell in examples) >= len(examples)
        columns.append(Column(name, cells, is_id, is_numeric, is_counter(numbers), is_distinct, is_measured))
    return columns


def are_namesakes(own: Column, other: Column) -> bool:
    return bool(own.name) and plain(own.name) == plain(other.name)


def _are_declared(own: Column, other: Column) -> bool:
    return are_namesakes(own, other) or (own.is_id and other.is_id)


def links_between(ours: list[Column], theirs: list[Column]) -> list[Link]:
    """The links between the ids and between namesakes and, unless one of those is beyond doubt, between the rest."""
    pairs = list(product(ours, theirs))
    links = [link for pair in pairs if _are_declared(*pair) and (link := _link(*pair))]
    n_rows = min(len(ours[0].cells), len(theirs[0].cells))
    if any(link.doubt == Doubt.NONE and link.n_samples >= NEARLY_ALL * n_rows for link in links):
        return links
    # Rows that both files number under one name are not those that another column of numbers means.
    numbered = {link.own for link in links if link.own.counts_rows and are_namesakes(link.own, link.other)}
    others = (pair for pair in pairs if not _are_declared(*pair) and pair[0] not in numbered)
    return links + [link for pair in others if (link := _link(*pair))]


def _link(own: Column, other: Column) -> Link | None:
    """How the columns pair the rows; None if they pair none, or only as numbers do by chance."""
    is_declared = _are_declared(own, other)
    # Under another name, numbers such as 1 to 40 are as likely a run order as the samples' numbers.
    could_be_twin = other.is_distinct and not (own.is_measured or other.is_measured or other.counts_rows)
    if other.is_numeric and not own.is_id:
        could_be_twin &= own.is_distinct and not is_counter(np.sort(pd.to_numeric(own.cells, errors="coerce")))
    if not other.name or not (is_declared or (own.name and could_be_twin)):
        return None
    label_codes, names = pd.factorize(np.where(other.cells == "", np.array(None), other.cells))
    link, stems = Link(own, other, _positions(own.cells, names), label_codes), own.cells
    if not link.found.any() and is_date(max(own.cells)):
        link = Link(own, other, _positions(as_dates(own.cells), as_dates(names)), label_codes)
    for _ in range(2 * (is_declared or own.is_id) * (not own.is_numeric)):  # As in "soil_rep1_003".
        if not link.found.any():
            stems = text_array(map(without_replicate_mark, stems))
            link = Link(own, other, _positions(stems, names), label_codes, stems)
    if other.is_numeric and not (is_declared and own.name) and not (link.used.all() or link.found.all()):
        return None
    return link if link.found.any() else None


def link_by_number(own: Column, other: Column) -> Link | None:
    """The link between ids such as "S001" and bare numbers, if either file's are all in the other.

    Numbers that only count the rows are no evidence, unless they start at 1 and are headed as the samples' own.
    """
    bare, worded = (own, other) if own.is_numeric else (other, own)
    prefix, count = Counter(re.sub(r"(?s)\d.*", "", cell) for cell in worded.cells).most_common(1)[0]
    if not (own.name and other.name and bare.is_numeric and prefix) or count < NEARLY_ALL * len(worded.cells):
        return None
    if bare.counts_rows and (id_rank(bare.name) is None or as_cell(bare.cells[0]) == "0"):
        return None
    cut = replace(worded, cells=text_array(cell.removeprefix(prefix) for cell in worded.cells))
    if "0" in map(as_cell, cut.cells):  # An instrument's counter, whose first scan a lab would call 1.
        return None
    link = _link(own, cut) if own is bare else _link(cut, other)
    if link is None or not (link.used.all() or link.found.all()):
        return None
    stems = None if link.stems is None else text_array(prefix + stem for stem in link.stems)
    return replace(link, own=own, other=other, stems=stems)


def _positions(cells: Array, names: Array) -> Indices:
    """Each cell's place among the distinct `names`, or -1. A looser spelling counts only where it is unambiguous."""
    codes, distinct = pd.factorize(cells)
    places = pd.Index(names).get_indexer(distinct)
    for spelling in map(cache, SPELLINGS[1:]):
        if (places >= 0).sum() == min(len(distinct), len(names)):
            break
        ours, theirs = Counter(map(spelling, distinct)), Counter(map(spelling, names))
        taken = set(places)
        free = {spelling(name): place for place, name in enumerate(names) if place not in taken}
        for position in np.flatnonzero(places < 0):
            if (name := spelling(distinct[position])) and ours[name] == theirs[name] == 1:
                places[position] = free.get(name, -1)
    return np.asarray(places[codes])
