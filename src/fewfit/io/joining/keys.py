"""Choosing the key to join by.

Every column that the two files share is weighed as a key. The soundest is used, and the others must bear it out.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from fewfit.io.ids import as_cell
from fewfit.io.joining.links import (
    NEARLY_ALL,
    Column,
    Doubt,
    Link,
    are_namesakes,
    link_by_number,
    links_between,
    possible_keys,
)
from fewfit.io.joining.merging import merged
from fewfit.io.layout.notation import is_date
from fewfit.io.table import Table, listed, plain

_REWRITTEN = re.compile(r"\d[.,]\d+E\+\d+|\d\d?-[A-Z][a-z]{2}|[A-Z][a-z]{2}-\d\d")


def joined(
    table: Table, labels: Table, by_position: bool = True, key: str | None = None, only: Iterable[str] | None = None
) -> Table:
    """`table` with the columns of `labels`, paired by the soundest key that they share, or by the column `key`.

    Rows are paired in order only `by_position`, and only where no column could be a key. All of the labels'
    columns are weighed, even if `only` some are to be brought.
    """
    table = _with_key_out_of_X(table, labels.id_column)
    ours, theirs = possible_keys(table), possible_keys(labels)
    links = links_between(ours, theirs)
    merges = {link: message for link in links if link.is_declared and (message := _merged_ids(link, table, labels))}
    links = [link for link in links if link not in merges]
    shared = [link for link in links if are_namesakes(link.own, link.other)]
    keys = [link for link in (_refined(link, shared) for link in links) if _identifies(link)]
    keys = [link for link in keys if key is None or link.own.is_id] or keys
    if merges and not any(link.doubt < Doubt.COUNTER for link in keys):
        raise ValueError(next(iter(merges.values())))
    warnings = list(labels.warnings)
    if not keys and (numbered := link_by_number(ours[0], theirs[0])):
        keys, row = [_refined(numbered, shared)], numbered.found.argmax()
        twin = labels.ids[np.argmax(numbered.label_codes == numbered.codes[row])]
        warnings.append(f"{labels.source}: took ids such as {twin!r} for {table.ids[row]!r} of {table.source}")
    if keys:
        most = max(link.n_samples for link in keys)
        link = min(
            keys,
            key=lambda link: (
                2 * link.n_samples < most,
                link.doubt,
                not link.is_declared,
                -link.n_samples,
                not link.own.is_id,
            ),
        )
    elif by_position and len(table.ids) == len(labels.ids) and not (table.id_column and labels.id_column):
        rows = Column("", table.ids, is_id=False, is_numeric=True, counts_rows=True, is_distinct=True)
        link = Link(rows, rows, np.arange(len(table.ids)), np.arange(len(table.ids)))
    else:
        raise ValueError(_mismatch(table, labels))
    if key is None or not link.own.is_id:
        warnings += _cross_checked(link, keys, shared, table, labels)
        if link.doubt == Doubt.COUNTER:
            _require_no_unmatched_key(link, links, ours, theirs, table, labels)
    labels = labels if only is None else replace(labels, columns=labels.columns[list(only)])
    return merged(table, labels, link, warnings)


def _with_key_out_of_X(table: Table, name: str | None) -> Table:
    """Tube numbers that head the labels can pass for a feature among the scans."""
    if name is None or table.id_column or not isinstance(table.X, np.ndarray) or name.startswith("#"):
        return table
    is_key = np.array([plain(feature) == plain(name) for feature in table.features], dtype=bool)
    if is_key.sum() != 1:
        return table
    columns = table.columns.assign(**{name: table.X[:, is_key.argmax()].astype(float)})
    return replace(table, X=table.X[:, ~is_key], features=table.features[~is_key], columns=columns)


def _refined(link: Link, shared: list[Link]) -> Link:
    """The link with those shared columns that tell its rows apart, as the plate does for wells or the visit for ids."""
    for other in shared if link.is_declared else ():
        if other.own is link.own or other.doubt == Doubt.COUNTER or (other.own.is_distinct and other.other.is_distinct):
            continue
        finer = link.crossed(other)
        sides = ((link.codes, other.codes, link.found), (link.label_codes, other.label_codes, link.used))
        splits = any(len(set(zip(a[rows], b[rows], strict=True))) > len(set(a[rows])) for a, b, rows in sides)
        if splits and (finer.used.sum() >= NEARLY_ALL * link.used.sum() or finer.found.sum() == link.found.sum()):
            link = finer
    return link


def _identifies(link: Link) -> bool:
    """Whether a link pairs samples, and not whole batches."""
    if link.other.is_measured and not link.also and link.used.mean() < NEARLY_ALL:
        return False
    n_rows = int(min(link.found.sum(), link.used.sum()))
    return (link.is_declared and (link.own.is_id or link.other.is_id)) or link.n_samples >= NEARLY_ALL * n_rows


def _merged_ids(link: Link, table: Table, labels: Table) -> str:
    """A message if one file tells ids apart, as 1.1 and 1.10, that a spreadsheet may have merged in the other."""
    sides = [(link.own.cells, table.source), (link.other.cells, labels.source)]
    for (cells, source), (others, other_source) in (sides, sides[::-1]):
        names, known = pd.Series(pd.unique(cells)), set(others)
        if known.issuperset(names):
            continue
        numbers = names.map(as_cell)
        collapsed = numbers.duplicated(keep=False) & numbers.isin(known) & ~names.isin(known)
        if collapsed.any() and all(as_cell(name) == name for name in known):
            twins = names[numbers == numbers[collapsed].iloc[0]]
            return (
                f"{source} has the ids {listed(twins)}, but {other_source} has only {numbers[collapsed].iloc[0]!r}, "
                "as if a spreadsheet had taken them for numbers; give each its own row there, with its id as text"
            )
    return ""


def _cross_checked(link: Link, keys: list[Link], shared: list[Link], table: Table, labels: Table) -> list[str]:
    """Warnings about the columns that contradict the link. If one is as sound as the link itself, an error."""
    warnings = {}
    for other in [*(key for key in keys if key.is_declared or key.doubt <= link.doubt), *shared]:
        if not (wrong := link.contradicted_by(other)).any() or other.own is link.own:
            continue
        conflict = f"{link.title} and {other.title} pair its rows differently with {table.source}"
        conflict += f", as for {listed(pd.unique(table.ids[wrong]), 3)}"
        # Numbers that both files call the samples' own are as good as wells, which may be of two different plates.
        is_as_sound = other.doubt <= link.doubt or (other.is_named_as_ids and link.may_be_slots)
        is_rival = other in keys and is_as_sound and other.n_samples >= NEARLY_ALL * link.n_samples
        if is_rival or (link.doubt == Doubt.COUNTER and other.doubt != Doubt.MEASURED):
            raise ValueError(f"{labels.source}: {conflict}; name the column to join by with --id, or correct the file")
        if other.doubt != Doubt.MEASURED:
            warnings[other.own.name] = f"{labels.source}: {conflict}; joined by {link.title}"
    return list(warnings.values())


def _require_no_unmatched_key(
    link: Link, links: list[Link], ours: list[Column], theirs: list[Column], table: Table, labels: Table
) -> None:
    """The order of the rows is no evidence where both files name their samples, and the names do not match."""

    def names_samples(column: Column) -> bool:
        is_text = not (column.is_numeric or column.is_measured)
        return bool(column.name) and not column.counts_rows and (column.is_id or (is_text and column.is_distinct))

    theirs = theirs if labels.id_column or labels.columns.shape[1] > 1 else []  # A lone column is the target.
    for own, other in product(filter(names_samples, ours), filter(names_samples, theirs)):
        dated = [is_date(max(column.cells)) for column in (own, other)]
        is_pair = are_namesakes(own, other) and not any(dated) if link.other.name else dated[0] == dated[1]
        if is_pair and not any(each.own is own and each.other is other for each in links):
            raise ValueError(
                f"{labels.source} ({other.name!r}: {listed(other.cells, 3)}) does not match {table.source} "
                f"({own.name!r}: {listed(own.cells, 3)}), so {link.title} cannot be trusted to join them; "
                "spell the ids alike, name the column to join by with --id, or remove the one that is no key"
            )


def _mismatch(table: Table, labels: Table) -> str:
    fits_columns = len(table.features) == len(labels.ids) != len(table.ids)
    if fits_columns or (labels.id_column and set(labels.ids) & set(table.features)):
        return f"{table.source}: its columns, and not its rows, seem to match {labels.source}; try --transpose"
    sides = [
        f"ids {listed(side.ids, 3)}" if side.id_column else f"{len(side.ids)} rows and no ids"
        for side in (table, labels)
    ]
    fix = "name the id column with --id"
    if any(_REWRITTEN.fullmatch(side.ids[0]) for side in (table, labels)):
        fix = f"a spreadsheet may have taken ids for dates or numbers, so save them as text, or {fix}"
    return f"{labels.source} ({sides[1]}) cannot be joined to {table.source} ({sides[0]}); {fix}"
