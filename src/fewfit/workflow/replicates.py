"""Which rows are scans of one sample, and which others must never be tested against each other.

Ids, columns and labels only suggest keys. A key ties its rows where their labels agree, and the labels or the scans
show that this is no chance. Holding rows out together cannot flatter a model, so that takes little evidence. Averaging
them can harm it, so that takes more.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Indices, Matrix
from fewfit.io.ids import parts, without_replicate_mark
from fewfit.io.layout.names import is_whole
from fewfit.io.table import Table, plain, text_array
from fewfit.linalg.replicates import fingerprints
from fewfit.validation.likeness import Distances, Likeness

# Among more scans than this, a twin has little pull on the model.
_MOST_SCANS = 10_000
# With fewer features, equal rows may be chance.
_FEWEST_FEATURES_FOR_COPIES = 20
# From "many" groups on, holding each out whole costs the verdict little.
_FEWEST_GROUPS, _MANY_GROUPS, _MOST_REPLICATES = 4, 8, 12
_MOST = 0.75
# How seldom chance may make labels agree so well: for part of the ids, for a column that ties most rows, and for one of
# the many keys that are mere guesses.
_RISK_OF_IDS, _RISK, _RISK_OF_GUESSES = 0.1, 0.02, 0.002
_IN_IDS = "their ids differ only in part"
# In standard deviations of the labels: how near the assays of one sample lie, and how far apart those of two.
_CLOSE, _APART = 0.15, 0.5
_MOST_ID_PARTS, _MOST_COLUMNS, _MOST_CROSSED = 8, 100, 8


class Ties(NamedTuple):
    """A code for each row, from 0, that its `replicates` share, and one for its group, which includes them.

    `reasons` says in words what tied rows, apart from their ids and the user's column.
    """

    replicates: Indices
    groups: Indices
    reasons: tuple[str, ...] = ()


class _Key(NamedTuple):
    """A guess at the samples. One made by crossing columns carries them as `factors`.

    Where it `may_be_layout`, such as the same order of treatments in each batch, equal labels are no evidence for it.
    """

    reason: str
    codes: Indices
    is_named: bool = True
    may_be_layout: bool = False
    factors: tuple[Indices, ...] = ()


def find_ties(
    table: Table,
    rows: Indices,
    X: Matrix,
    y: Array | None = None,
    target: str = "",
    column: str | None = None,
    infer: bool = True,
) -> Ties:
    """The replicates and groups among the table's `rows`, whose scans are X and whose labels, if any, are y.

    Rows with one id, or one value in `column`, are always a group, and so are identical scans that have labels.
    Naming the ids as the `column` says that nothing more is to be inferred.
    """
    if column is not None and table.column_name(column) not in table.columns:
        column, infer = None, False
    ids = _codes(table.ids[rows]) if table.id_column else np.arange(len(rows))
    labels = _Labels(y, len(rows))
    groups = ids if column is None else _linked(ids, _codes(table.columns[table.column_name(column)].iloc[rows]))
    ties = Ties(labels.parted(ids), groups)
    if not 1 < len(rows) <= _MOST_SCANS:
        return ties
    if y is not None and X.shape[1] >= _FEWEST_FEATURES_FOR_COPIES:
        with_copies = _linked(groups, _codes(fingerprints(X)))
        if _count(with_copies) < _count(groups):
            ties = Ties(ties.replicates, with_copies, ("they are identical scans",))
    if not infer:
        return ties
    distances = Distances(X, labels.design)
    for key in sorted(_named_keys(table, rows, labels, target), key=lambda key: -_count(key.codes)):
        ties = _weighed(key, ties, labels, distances)
    if y is None:
        return ties
    for key in () if _covers(ties.replicates) else _unnamed_keys(labels, distances):
        ties = _weighed(key, ties, labels, distances)
    return _with(ties, _misnamed_placed(ties, labels), "an id may be mistyped", labels)


@dataclass(frozen=True, eq=False)
class _Labels:
    """What the labels say of a key. Without any, they contradict none."""

    y: Array | None
    n_rows: int

    @property
    def are_amounts(self) -> bool:
        return self.y is not None and self.y.dtype.kind == "f"

    @cached_property
    def levels(self) -> Indices:
        return np.zeros(self.n_rows, dtype=np.intp) if self.y is None else _codes(self.y)

    @cached_property
    def design(self) -> Array:
        """Shape (n_rows, k): the amounts in standard deviations, or the classes' indicators."""
        if self.y is None:
            return np.zeros((self.n_rows, 0))
        return (self.y / (self.y.std() or 1))[:, None] if self.are_amounts else _indicators(self.levels)

    @cached_property
    def are_set(self) -> bool:
        """Whether the amounts were chosen, as doses are, and not measured: they are round, or evenly spaced."""
        if self.y is None or not self.are_amounts:
            return False
        values = np.unique(np.abs(self.y[self.y != 0]))
        quarters = 4 * values / 10 ** np.floor(np.log10(values))
        steps = (np.diff(values), np.diff(np.log(values)))
        is_round = np.isclose(quarters, quarters.round()) | (values == values.round())
        return bool(is_round.all() or any(np.allclose(step, step[:1], rtol=0.02, atol=0) for step in steps))

    @property
    def are_measured(self) -> bool:
        return self.are_amounts and not self.are_set

    def disagreement(self, codes: Indices, known: Indices) -> tuple[float, float]:
        """The share of variance that the `known` samples have within `codes`, and the chance of so little."""
        first = np.unique(known, return_index=True)[1]
        design, codes, levels = self.design[first], _codes(codes[first]), self.levels[first]
        if self.y is None or (n_links := len(first) - _count(codes)) == 0 or _count(levels) == 1:
            return (0.0 if self.y is None else 1.0), 1.0
        from scipy.special import chdtr  # Slow to import, and not needed without labels.

        away = np.square(_from_centre(design, codes, "median")).sum(axis=1)
        within = np.square(_from_centre(design, codes, "mean")).sum()
        if n_links >= _MANY_GROUPS and away.max() > 0.9 * away.sum():  # One mistyped id or label.
            within, n_links = away.sum() - away.max(), n_links - 1
        share = within / n_links / design.var(axis=0, ddof=1).sum()
        tie = np.square(np.bincount(levels) / len(levels)).sum()
        return float(share), float(max(chdtr(n_links, n_links * share), tie**n_links))

    def are_close(self, codes: Indices) -> bool:
        """Whether most tied rows have their group's label, but for the noise of an assay."""
        away = np.abs(_from_centre(self.design, codes, "median"))
        return bool(np.mean(away.sum(axis=1)[_sizes(codes) > 1] <= _CLOSE) >= _MOST)

    def parted(self, codes: Indices) -> Indices:
        """`codes`, split where their labels differ: a mouse at two doses is not one sample to be averaged."""
        if self.y is None or _count(codes) == self.n_rows:
            return codes
        if not self.are_amounts or self.disagreement(codes, np.arange(self.n_rows))[0] > 1 - _MOST:
            return _crossed(codes, self.levels)
        order = np.lexsort((self.y, codes))
        starts = (np.diff(codes[order]) != 0) | (np.diff(self.design[order, 0]) > _APART)
        return _codes(np.r_[0, np.cumsum(starts)][np.argsort(order)])

    def can_spare(self, groups: Indices) -> bool:
        """Whether cross-validation has enough to work on. A key that only names the classes leaves it nothing."""
        if self.y is None or self.are_amounts:
            return _count(groups) >= _FEWEST_GROUPS - self.are_measured
        spread = pd.Series(groups).groupby(self.levels).nunique() > 1
        return bool(_count(groups) >= _FEWEST_GROUPS and spread.sum() >= max(2, len(spread) / 2))


def _weighed(key: _Key, ties: Ties, labels: _Labels, distances: Distances) -> Ties:
    """`ties`, with the key's rows as replicates, as groups or not at all, as the evidence allows."""
    known, codes = ties.replicates, _linked(ties.replicates, key.codes)
    if _count(codes) == _count(known) or not labels.can_spare(codes):
        return ties
    is_small = np.median(_sizes(codes)) <= _MOST_REPLICATES
    are_many = is_small and _count(codes) >= _MANY_GROUPS
    share, chance = labels.disagreement(codes, known)
    if share > (0.5 if are_many else 1 - _MOST) or (not are_many and (labels.y is None or key.factors)):
        return ties
    if key.factors and key.may_be_layout:  # Scans of one batch and one class are alike because of the batch.
        distances = distances.beyond(np.column_stack([_indicators(factor) for factor in key.factors]))
    likeness, are_close = distances.likeness(codes, known), labels.are_close(codes)
    risk = _RISK_OF_IDS if key.reason == _IN_IDS else _RISK if _covers(codes) and not key.factors else _RISK_OF_GUESSES
    labels_show_it = chance <= risk and is_small and (are_many or are_close)
    labels_show_it &= labels.are_measured or not key.may_be_layout
    scans_show_it = likeness >= Likeness.ALIKE and key.is_named and _count(codes) >= _FEWEST_GROUPS
    if not (labels_show_it or scans_show_it):
        return ties

    if labels.y is None or not _covers(codes) or (labels.are_set and not (key.is_named and are_many)):
        needed = Likeness.TWINS
    elif (
        labels.are_measured and labels_show_it and are_many and not key.factors and (key.is_named or _is_regular(codes))
    ):
        needed = Likeness.NONE
    else:
        needed = Likeness.ALIKE
    # Once the scans have their samples, a coarser key is a patient or a plot that has several.
    are_replicates = are_close and likeness >= needed and not _covers(known)
    return _with(ties, codes, key.reason, labels, are_replicates)


def _with(ties: Ties, codes: Indices, reason: str, labels: _Labels, are_replicates: bool = False) -> Ties:
    """`ties` with those of `codes`, unless they would chain nearly all rows together."""
    groups = _linked(ties.groups, codes)
    is_coarser = _count(groups) < _count(ties.groups)
    if not (labels.can_spare(groups) if is_coarser else are_replicates):
        return ties
    replicates = labels.parted(codes) if are_replicates else ties.replicates
    return Ties(replicates, groups, tuple(dict.fromkeys([*ties.reasons, reason])))


def _named_keys(table: Table, rows: Indices, labels: _Labels, target: str) -> list[_Key]:
    """The different keys that the ids and the columns suggest."""
    keys, counters = [], {}
    if table.id_column:
        ids = table.ids[rows]
        keys.append(_Key(_IN_IDS, _codes(text_array(plain(without_replicate_mark(name)) for name in ids))))
        split = [parts(name) for name in ids]
        for start, stop in combinations(range(min(max(map(len, split)), _MOST_ID_PARTS) + 1), 2):
            keys.append(_Key(_IN_IDS, _codes(text_array(" ".join(name[start:stop]) for name in split))))
        if len(rows) > _MOST_REPLICATES and all(name[-1:] in tuple("123456") for name in ids):  # 101, 102, 201, 202
            keys.append(_Key(_IN_IDS, _codes(text_array(name[:-1] for name in ids))))
        counters["the end of their ids"] = pd.Series([name[-1] if name else "" for name in split])
    columns = {}
    for name, column in table.columns.iloc[rows, :_MOST_COLUMNS].items():
        if name != target and (column.dtype.kind != "f" or is_whole((cells := column.to_numpy())[~np.isnan(cells)])):
            counters[repr(name)] = column
            if 1 < _count(codes := _codes(column.map(lambda cell: plain(str(cell)), na_action="ignore"))) < len(rows):
                columns[repr(name)] = codes
    keys += [_Key(f"they share {name}", codes) for name, codes in columns.items()]
    keys += [key for name, cells in counters.items() for key in _counted(cells, f"{name} counts them")]
    # Bottles may be numbered afresh at each site, and mice in each class.
    factors = list(columns.items())[:_MOST_CROSSED]
    factors += [(repr(target), labels.levels)] if labels.y is not None and not labels.are_amounts else []
    for (one, codes), (other, more) in combinations(factors, 2):
        names_label = any(_count(_crossed(each, labels.levels)) == _count(each) for each in (codes, more))
        keys.append(_Key(f"they share {one} and {other}", _crossed(codes, more), True, names_label, (codes, more)))
    return list({key.codes.tobytes(): key for key in reversed(keys) if 1 < _count(key.codes) < len(rows)}.values())


def _counted(cells: pd.Series, reason: str) -> Iterator[_Key]:
    """The samples that a counter implies: 1, 2, 3, 1, 2, 3 for one after another, or 1, 1, 2, 2 for rounds of all."""
    counts = pd.factorize(cells, sort=True)[0]
    if not 0 < counts.max() < _MOST_REPLICATES or counts.min() < 0:
        return
    steps = np.diff(counts, prepend=counts[0] + 1)
    if np.mean((steps == 1) | ((counts == 0) & (steps < 0))) >= 0.9:
        yield _Key(reason, np.cumsum(steps <= 0) - 1)
    elif (steps[1:] >= 0).all() and np.ptp(np.bincount(counts)) == 0:
        yield _Key(reason, np.arange(len(counts)) % np.count_nonzero(counts == 0), may_be_layout=True)


def _unnamed_keys(labels: _Labels, distances: Distances) -> Iterator[_Key]:
    if labels.y is not None and labels.are_amounts and _tied_beyond_chance(labels.y):
        yield _Key("their labels are equal", labels.levels, is_named=False)
    rows = np.arange(labels.n_rows)
    for size in range(_MOST_REPLICATES, 1, -1) if labels.are_measured else ():
        # Sorted or drifting labels agree between neighbours wherever the runs are cut.
        if len(rows) % size == 0 and labels.are_close(rows // size) and _has_steps(labels.design[:, 0], size):
            yield _Key("they follow each other with nearly equal labels", rows // size, is_named=False)
    for codes in filter(_covers, distances.tight_clusters()):
        yield _Key("their scans are nearly the same", codes, is_named=False)


def _has_steps(y: Array, size: int) -> bool:
    """Whether y jumps between runs of `size` far more than it ever does within them."""
    steps = np.abs(np.diff(y))
    between = np.arange(1, len(y)) % size == 0
    return bool(between.any() and np.median(steps[between]) > 4 * steps[~between].max())


def _tied_beyond_chance(y: Array) -> bool:
    """Whether many values come a few times each. Rounding gives evenly spaced ones."""
    values, counts = np.unique(y, return_counts=True)
    if len(values) < _FEWEST_GROUPS or not 2 <= np.median(counts) < len(values) or counts.max() > _MOST_REPLICATES:
        return False
    gaps = np.diff(values)
    return bool(np.median(gaps) > 1.5 * gaps.min())


def _misnamed_placed(ties: Ties, labels: _Labels) -> Indices:
    """Where samples have replicates, tie a lone or surplus scan to the nearest sample of its label that lacks one."""
    codes = ties.replicates if _covers(ties.replicates) else labels.parted(ties.groups)
    sizes, placed = _sizes(codes), codes
    is_short, is_surplus = sizes < np.median(sizes), sizes > np.median(sizes)
    is_odd = (sizes == 1) | (is_surplus & (_count(codes[is_surplus]) == 1 == _count(codes[is_short])))
    for row in np.flatnonzero(is_odd) if _covers(codes) else ():
        fits = is_short & (np.abs(labels.design - labels.design[row]).sum(axis=1) <= _CLOSE) & (codes != codes[row])
        if len(homes := np.flatnonzero(fits)):
            placed = np.where(placed == placed[row], placed[homes[np.abs(homes - row).argmin()]], placed)
    return placed


def _codes(values: Array | pd.Series) -> Indices:
    """Equal values numbered alike, from 0 in order of appearance. Each blank stands alone."""
    codes = pd.factorize(values)[0]
    return np.asarray(pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0])


def _linked(codes: Indices, others: Indices) -> Indices:
    """Rows that either ties, directly or through other rows."""
    # A union-find, since importing SciPy's would be a quarter of a short command. Each row joins its two codes.
    roots = np.arange(2 * len(codes))
    while ((one := roots[codes]) != (other := roots[len(codes) + others])).any():
        np.minimum.at(roots, np.maximum(one, other), np.minimum(one, other))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return _codes(one)


def _crossed(codes: Indices, others: Indices) -> Indices:
    """Rows that both tie."""
    return _codes(codes * len(codes) + others)


def _from_centre(values: Array, codes: Indices, centre: str) -> Array:
    return np.asarray(values - pd.DataFrame(values).groupby(codes).transform(centre).to_numpy())


def _indicators(codes: Indices) -> Array:
    return np.asarray(codes[:, None] == np.arange(codes.max() + 1), dtype=float)


def _count(codes: Indices) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def _sizes(codes: Indices) -> Indices:
    return np.bincount(codes)[codes]


def _is_regular(codes: Indices) -> bool:
    """Whether most rows come in sets of one size, as a protocol makes them and chance does not."""
    return bool(np.bincount(_sizes(codes)).max() >= _MOST * len(codes))


def _covers(codes: Indices) -> bool:
    """Whether most rows are tied to another."""
    return bool(np.mean(_sizes(codes) > 1) >= _MOST)
