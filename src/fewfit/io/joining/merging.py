"""Bringing the labels' columns to the scans along a link."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Indices
from fewfit.io.joining.links import Link
from fewfit.io.layout.notation import spelt
from fewfit.io.table import Table, listed, numbers_in, plain, text_array

_FEWEST_FOR_A_SPREAD = 4


def merged(table: Table, labels: Table, link: Link, warnings: list[str]) -> Table:
    found, used = link.found, link.used
    if not link.other.name:
        warnings.append(f"{labels.source}: joined to {table.source} row by row, as there are no ids to join by")
    elif not link.own.name and not found.all():  # For a file without ids, `fewfit select` lists row numbers.
        warnings.append(f"{labels.source}: its ids were taken for row numbers of {table.source}, counted from 1")
    elif not (link.is_declared or link.other.is_id):
        warnings.append(f"{labels.source}: joined by its column {link.title} to {link.own.name!r}")
    if link.stems is not None:
        first = found.argmax()
        warnings.append(f"{table.source}: ids such as {link.own.cells[first]!r} are scans of {link.stems[first]!r}")

    values = labels.columns
    if labels.id_column and table.id_column and link.other.name and not link.other.is_id:
        values = values.assign(**{labels.id_column: labels.ids})
    # The label file may be a copy of the data with the assays added.
    had = {*table.features, *(name for name in values if plain(name) in {plain(link.own.name), *map(plain, link.also)})}
    values = values[[name for name in values if name not in had and plain(name) != plain(table.id_column or "")]]
    if not (np.array_equal(link.codes, link.label_codes) and found.all()):
        values = values.mask(values.isin(numbers_in(labels.missing)))[used]
        values = _one_row_each(values, link.label_codes[used], link.other.cells[used], labels.source, warnings)
        values = values.reindex(link.codes)
    names = link.own.cells if link.own.name and not table.id_column else table.ids
    notes = [f"{listed(values.columns)} joined from {labels.source} by {link.title}"]
    if not found.all():  # Few scans have labels as a rule. Only beside a label with no scan may one be misspelt.
        unlabelled = f"no row in {labels.source} for {listed(pd.unique(names[~found]))}"
        if used.all():
            notes.append(unlabelled)
        else:
            warnings.append(f"{table.source}: {unlabelled}")
    if not used.all():
        unknown = listed(pd.unique(link.other.cells[~used]))
        warnings.append(f"{labels.source}: no sample in {table.source} for {unknown}")

    incoming = set(map(plain, values.columns))
    kept = table.columns[[name for name in table.columns if plain(name) not in incoming]]
    origins = table.origins | dict.fromkeys(values.columns, labels.source)
    table = replace(table, columns=pd.concat([kept, values.reset_index(drop=True)], axis=1), origins=origins)
    if link.stems is not None and link.own.is_id:
        table = replace(table, ids=np.where(found, link.stems, table.ids))
    elif not table.id_column and link.own.name and not link.also:
        ids = np.where(names == "", text_array(f"row {row}" for row in table.ids), names)
        table = replace(table, ids=ids, id_column=link.own.name, columns=table.columns.drop(columns=link.own.name))
    elif not table.id_column and labels.id_column and not link.own.name:
        table = replace(table, ids=table.ids if link.other.name else labels.ids, id_column=labels.id_column)
    return table.noted(*notes, warnings=warnings)


def _one_row_each(values: pd.DataFrame, codes: Indices, ids: Array, source: str, warnings: list[str]) -> pd.DataFrame:
    """One row for each code. Repeated assays are averaged, unless they differ as much as two samples do."""
    groups = values.groupby(codes, sort=False)
    differ, rows = groups.nunique() > 1, groups.first()
    for name in differ.columns[differ.any()]:
        numbers = pd.to_numeric(values[name], errors="coerce")
        by_code = numbers.groupby(codes, sort=False)
        means = by_code.mean()
        conflict = differ[name] & (by_code.count() < groups[name].count())
        if means.count() >= _FEWEST_FOR_A_SPREAD:
            conflict |= by_code.max() - by_code.min() > means.std()
        rows[name] = rows[name].mask(differ[name], means if values[name].dtype.kind == "f" else means.map(spelt))
        rows[name] = rows[name].mask(conflict)
        for these, what in ((differ[name] & ~conflict, "averaged"), (conflict, "left blank, as they conflict")):
            if these.any():
                repeated = listed(pd.unique(ids[np.isin(codes, these.index[these])]))
                warnings.append(f"{source}: the repeated values of {name!r} for {repeated} were {what}")
    return rows
