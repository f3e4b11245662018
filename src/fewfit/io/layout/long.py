"""Long tables, which have a row for each feature of each scan: telling them, and pivoting them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Indices
from fewfit.io.channels import channel_rank, choose_channel, split_channel
from fewfit.io.choices import excluded
from fewfit.io.layout.body import Layout
from fewfit.io.layout.grid import EDGE, Cells, Findings
from fewfit.io.layout.names import id_rank, is_axis_title, is_counter, is_label_title, is_monotonic
from fewfit.io.layout.orientation import HEADING
from fewfit.io.layout.quantities import scan_columns
from fewfit.io.limits import check_cells
from fewfit.io.options import Options
from fewfit.io.table import listed, plain, scan_ids

# With no title to go by, fewer features than this could be the levels of a factor, such as the dose.
_FEWEST_UNTITLED, _FEWEST_TITLED = 20, 3


class Keys(NamedTuple):
    """The column that names the features, and the one that names the samples, unless only their order does."""

    feature: int
    sample: int | None


def long_keys(layout: Layout, cells: Cells, options: Options) -> Keys | None:
    """The keys of a long table, from its first block; None for any other table."""
    width = layout.body.width
    names = layout.names or [""] * width
    if width > EDGE or options.transpose is not None or excluded(names, options.features or ()).any():
        return None
    codes = [_codes(cells, column) for column in range(width)]
    sizes = np.array([code.max() + 1 for code in codes])
    repeats, is_text = 3 * sizes <= 2 * len(cells.rows), 2 * cells.words.sum(axis=0) > len(cells.rows)
    is_target = excluded(names, [*options.targets, *options.ignore])
    is_titled = list(map(is_label_title, names))
    ranks = [-1 if plain(name) == plain(options.id_column or "\0") else id_rank(name) for name in names]
    numeric = np.flatnonzero(cells.numeric).tolist()
    # The last column of numbers is left to hold the values.
    free = [c for c in range(width) if not is_target[c] and (is_text[c] or c in numeric[:-1] or is_titled[c])]

    surest = min((c for c in free if repeats[c] and ranks[c] is not None), key=lambda c: ranks[c] or 0, default=None)
    has_quantity = any(channel_rank(names[c]) is not None or plain(names[c]) == "value" for c in numeric[-1:])
    fewest = _FEWEST_TITLED if has_quantity and surest is not None else _FEWEST_UNTITLED
    untitled = [c for c in free if repeats[c] and sizes[c] >= fewest and c != surest]
    # Instruments write one scan after another, so of several columns of numbers the axis changes most often.
    untitled.sort(key=lambda c: (is_text[c], -sizes[c] if is_text[c] else -np.count_nonzero(np.diff(codes[c]))))
    for feature in [*(c for c in free if is_titled[c] and sizes[c] >= _FEWEST_TITLED), *untitled][:3]:
        values = [c for c in numeric if c != feature and not repeats[c] and not is_counter(cells.numbers[:, c])]
        is_plain = len(values) <= 1 or all(channel_rank(names[c]) is not None for c in values)
        if is_target[values].any() or not (is_plain or (is_titled[feature] and sizes[feature] >= _FEWEST_UNTITLED)):
            continue
        samples = [c for c in free if repeats[c] and c != feature and not _follows(codes[feature], codes[c])]
        samples = [c for c in samples if ranks[c] is not None or not _follows(codes[c], codes[feature])]
        sample = min(samples, key=lambda c: (ranks[c] is None, ranks[c], not is_text[c], -sizes[c]), default=None)
        if sample is None:
            is_long = _starts_again(cells.numbers[:, feature], is_titled[feature])
        elif not repeats[feature]:  # One sample, or the start of one; or each has an axis of its own.
            n_runs = 1 + np.count_nonzero(np.diff(codes[sample]))
            is_id = ranks[sample] is not None and n_runs == sizes[sample] <= len(cells.rows) / _FEWEST_TITLED
            is_long = is_id and (sizes[sample] <= 2 or not is_text[feature])
        else:
            is_named = is_titled[feature] and (is_text[sample] or ranks[sample] is not None)
            is_long = is_named or _are_crossed(codes[sample], codes[feature])
        if is_long:
            return Keys(feature, sample)
    return None


def _starts_again(column: Array, is_titled: bool) -> bool:
    """Whether a column is one axis several times over. An untitled count could be that of the replicates."""
    axis = column[~np.isnan(column)]
    once = pd.unique(axis)
    is_cycle = 0 < 2 * len(once) <= len(axis) and np.array_equal(axis, np.resize(once, len(axis)))
    return is_cycle and is_monotonic(once) and (is_titled or not is_counter(once))


def _are_crossed(samples: Indices, features: Indices) -> bool:
    """Whether nearly every sample has every feature, and equally often, as measurements would not by chance."""
    few, many = np.quantile(np.bincount(features), [0.1, 0.95])
    n_pairs = _pairs(samples, features).max() + 1
    return bool(many - few <= 1 and n_pairs >= 0.9 * max(samples.max(), 1) * (features.max() + 1))


def pivoted(
    layout: Layout, cells: Cells, keys: Keys, titles: dict[int, str], stem: str, channel: str | None, said: Findings
) -> tuple[list[str], int, Cells]:
    """The same table with a row for each scan: its names, how many come before the features (ids first), its cells.

    `titles` has the text of the lines that are no data, by row: the one above a scan may name its quantity.
    """
    names = layout.names or [""] * layout.body.width
    if (on_axis := cells.points(keys.feature)) is not None:
        titles = titles | cells.take(~on_axis).remarks()
        cells = cells.take(on_axis)
    feature = _codes(cells, keys.feature)
    columns = [c for c in range(len(names)) if c not in keys]
    codes = {c: _codes(cells, c) for c in columns}
    numeric = [c for c in np.flatnonzero(cells.numeric).tolist() if c in columns]

    # Where a sample has a feature twice, a further column may tell its scans apart. Failing that, their order does.
    scan = np.zeros_like(feature) if keys.sample is None else _codes(cells, keys.sample)
    for column in sorted(set(columns) - set(numeric[-1:]), key=lambda c: codes[c].max()):
        finer = _pairs(scan, codes[column])
        n_cells = _pairs(finer, feature).max() + 1
        if n_cells > _pairs(scan, feature).max() + 1 and 2 * n_cells > (finer.max() + 1) * (feature.max() + 1):
            scan = finer
    repeat = _occurrences(_pairs(scan, feature))
    if repeat.any() and 2 * np.count_nonzero(repeat == 1) < len(np.unique(scan[repeat == 1])) * (feature.max() + 1):
        row = int(np.argmax(repeat))
        raise ValueError(
            f"{said.source}, row {cells.rows[row]}: its sample has {cells.cell(row, keys.feature)!r} twice"
        )
    scan = _pairs(scan, repeat)
    n_scans, n_features = scan.max() + 1, feature.max() + 1
    if on_axis is not None and 2 * len(scan) <= n_scans * n_features:
        raise ValueError(f"{said.source}: its spectra are not all on one axis; export the ones that belong together")
    check_cells(int(n_scans) * int(n_features), said.source)
    if n_absent := n_scans * n_features - len(scan):
        said.warn(f"{n_absent:,} of its {n_scans * n_features:,} values have no row, and are taken as missing")

    # What is said of a sample may be on each of its rows, or only on one.
    filled = cells.filled.T
    described = [c for c in columns if filled[c].any() and _follows(codes[c][filled[c]], scan[filled[c]])]
    values = [c for c in numeric if c not in described and not is_counter(cells.numbers[:, c])]
    values = [c for c in values if n_scans == 1 or not _follows(codes[c], feature)] or values
    value = _value_column(values, names, channel, said)
    if unused := [names[c] for c in columns if names[c] and c not in (value, *described)]:
        said.notes.append(f"not read: {listed(unused)}")
    cells.check_numbers(np.array([value]), names, said.source)

    first = np.unique(scan, return_index=True)[1]
    X = np.full((n_scans, n_features), np.nan)
    X[scan, feature] = cells.numbers[:, value]
    named_at = np.unique(feature, return_index=True)[1]
    if on_axis is not None and not is_monotonic(axis := cells.numbers[named_at, keys.feature]):
        X, named_at = X[:, np.argsort(axis)], named_at[np.argsort(axis)]
    ids, id_name = scan_ids(stem, n_scans), HEADING
    if keys.sample is None:
        above = [_title_above(row, titles, cells.rows) for row in first]
        parts = [split_channel(title) for title in above]
        kept, _ = scan_columns(parts, above, X.T, channel if len(values) == 1 else None, said)
        X, first, ids = X[kept], first[kept], scan_ids(stem, len(kept))
    elif cells.words[:, keys.sample].any() or id_rank(names[keys.sample]) is not None:
        ids, id_name = cells.text(keys.sample)[first], names[keys.sample] or HEADING
    else:  # A time or a position, which several scans may share without being replicates.
        described.insert(0, keys.sample)
    said.notes.append(f"a long table, with features in {names[keys.feature] or f'#{keys.feature + 1}'!r}")

    headings = [id_name, *(names[c] or f"#{c + 1}" for c in described), *cells.take(named_at).text(keys.feature)]
    numbers = np.hstack([np.full((len(X), 1 + len(described)), np.nan), X])
    words, texts = np.zeros(numbers.shape, dtype=bool), {0: ids}
    for place, column in enumerate(described, 1):
        rows = np.flatnonzero(filled[column])[::-1]
        first_filled = np.unique(scan, return_index=True)[1]
        first_filled[scan[rows]] = rows
        part = cells.take(first_filled[scan[first]])
        numbers[:, place], words[:, place] = part.numbers[:, column], part.words[:, column]
        texts[place] = part.text(column)
    return headings, 1 + len(described), Cells(numbers, words, texts, cells.rows[first], np.full(len(X), len(headings)))


def _value_column(values: list[int], names: list[str], channel: str | None, said: Findings) -> int:
    if not values:
        raise ValueError(f"{said.source}: it has a row for each feature of each sample, but no column of values")
    if len(values) == 1:
        return values[0]
    offered = [names[c] or f"column {c + 1}" for c in values]
    name, note = choose_channel(offered, channel, said.source)
    said.notes.append(note)
    return values[offered.index(name)]


def _title_above(row: int, titles: dict[int, str], rows: Indices) -> str:
    """Of the lines between a row of data and the one before it, the nearest that is only a quantity's name."""
    lines = [titles[line] for line in range(rows[row] - 1, rows[row - 1] if row else 0, -1) if line in titles]
    parts = map(split_channel, lines[:3])
    return next((quantity for quantity, rest in parts if quantity and (not rest or is_axis_title(rest))), "")


def _codes(cells: Cells, column: int) -> Indices:
    """Each cell's number among the column's different values, in order of appearance."""
    values = cells.texts[column] if column in cells.texts else cells.numbers[:, column]
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])


def _pairs(one: Indices, other: Indices) -> Indices:
    return np.asarray(pd.factorize(one * (other.max() + 1) + other)[0])


def _follows(codes: Indices, key: Indices) -> bool:
    """Whether a column has one value for each value of `key`."""
    return bool(_pairs(key, codes).max() + 1 == np.count_nonzero(np.bincount(key)))


def _occurrences(codes: Indices) -> Indices:
    """How often each row's value has come before."""
    return np.asarray(pd.Series(codes).groupby(codes).cumcount())
