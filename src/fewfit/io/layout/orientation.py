"""Telling a table whose samples are in columns."""

import re
from collections.abc import Sequence

import numpy as np

from fewfit.arrays import Array
from fewfit.io.channels import channel_rank
from fewfit.io.choices import excluded
from fewfit.io.layout.body import Layout
from fewfit.io.layout.names import (
    axis_values,
    heads_peaks,
    id_rank,
    is_axis_title,
    is_bookkeeping,
    is_counter,
    is_feature_title,
    is_index,
    is_label_title,
    is_monotonic,
    is_roughly_even,
    is_whole,
    words,
)
from fewfit.io.table import plain

HEADING = "column heading"
_FEWEST_POINTS = 20
_LEADING = 6
_SAMPLE = re.compile(
    r"(?:s|spl|sample|specimen|spectrum|scan|patient|subject|gsm|srr)[\W_]?\d+\w{0,2}|tcga.*", re.IGNORECASE
)
_SYMBOL = re.compile(r"[A-Z][A-Z\d]{2,9}(?:-\w+)?")
_VARIABLE = re.compile(r"(?:[a-z]|pc|dim|var|feat\w*?|emb\w*?)[\W_]?\d+|\D+", re.IGNORECASE)
_PROBE = re.compile(r"ENS[A-Z]*[GT]\d{6}.*|.+_at|ILMN_\d+|cg\d{8}|A_\d+_P\d+|(?:hsa|mmu)-.+|(?i:gene)[\W_]?\d+")


def label_column(layout: Layout) -> int:
    """The column that would name the features, if the samples are in columns."""
    width = layout.body.width
    is_untitled = list(map(plain, layout.names[1:4])) in ([], ["x", "y"])
    if is_untitled and 2 < width <= _LEADING and len(layout.sample) >= _FEWEST_POINTS:
        pixels, axis = layout.body.notation.numbers(layout.sample[:, :2])[0].T
        if is_counter(pixels) and is_roughly_even(axis) and not is_counter(axis):
            return 1
    sides = [c for c in [*range(width)[:_LEADING], width - 1] if _names_features(layout, c)]
    # Where an axis comes in several units, a Raman shift does not depend on the laser.
    shifts = [c for c in sides if any(words(title).startswith("raman") for title in layout.titles(c))]
    return next(iter(shifts or sides), layout.first_column)


def _names_features(layout: Layout, column: int) -> bool:
    """Whether a column has a title such as "nm" or "gene", and values that differ as classes or doses would not."""
    labels = layout.sample[:, column]
    return any(map(is_label_title, layout.titles(column))) and 2 * len(set(labels)) > len(labels)


def samples_in_columns(layout: Layout, targets: Sequence[str]) -> bool:
    """Decided by where the targets are named, then by where the wavelengths run, then by what the names look like."""
    column = label_column(layout)
    title = next(filter(is_label_title, layout.titles(column)), "".join(layout.names[column : column + 1]))
    headings = [layout.names[other] for other in beside(column, layout.body.width) if layout.names]
    labels = layout.sample[:, column].tolist()
    if excluded(layout.names, targets).any():
        return False
    if layout.body.width == 1:
        return _is_one_scan(layout.body.notation.numbers(layout.sample)[0], title)
    if excluded(labels + [row[0] for row in layout.headers], targets).any():
        return True

    if heads_peaks(layout.names[:_LEADING]) and len(labels) >= _FEWEST_POINTS:
        return True

    down, across = (_numbers(axis_values(names, layout.body.notation.decimal)) for names in (labels, headings[:200]))
    headed_by_axis = 2 * len(across) > len(headings[:200]) and is_monotonic(across) and not is_counter(across)
    if 2 * len(down) > len(labels) and is_monotonic(down):
        pairs = layout.body.width == 2 and is_roughly_even(down) and not (title and is_bookkeeping(title))
        if is_axis_title(title) or pairs:
            return not (headed_by_axis and is_counter(down))
        if _is_axis(down, across if headed_by_axis else None, title, headings, layout):
            return True
    if not layout.names and layout.body.width == 2 and 2 * len(down) <= len(labels):
        return len(set(labels)) == len(labels) >= _FEWEST_POINTS  # One sample's counts, as HTSeq writes them.
    is_titled = is_feature_title(title) and _names_features(layout, column)
    if headed_by_axis:  # Or by the samples' numbers.
        return is_titled and (_mostly(_PROBE, labels) or _are_gene_symbols(labels))
    return is_titled or _named_like_features(labels, headings, title)


def _is_one_scan(values: Array, title: str) -> bool:
    """Whether a lone column, shape (n, 1), is one scan, and neither an axis nor one feature of many samples."""
    if len(known := _numbers(values)) < _FEWEST_POINTS or is_roughly_even(known):
        return False
    is_long_channel = channel_rank(title) is not None and len(known) >= 5 * _FEWEST_POINTS
    return not title or is_long_channel or (_is_smooth(values) and not is_monotonic(known))


def _named_like_features(labels: list[str], headings: list[str], title: str) -> bool:
    """Whether the first column reads like genes or probes, or the header like samples."""
    if _mostly(_PROBE, labels):
        return not _mostly(_PROBE, headings)
    if len(labels) <= min(len(headings), 300) or _mostly(_SAMPLE, labels):
        return False
    genes = len(labels) > 30 and _are_gene_symbols(labels) and not _are_gene_symbols(headings)
    if _mostly(_SAMPLE, headings):
        # Under a column of row numbers, S1 to S8 could as well be sensors.
        return genes or (not title and (labels[0] not in ("0", "1") or len(headings) > 16))
    return genes and not _mostly(_VARIABLE, headings)


def beside(column: int, width: int) -> range:
    return range(column + 1, width) or range(column)


def _numbers(values: Array) -> Array:
    return np.asarray(values[~np.isnan(values)])


def _mostly(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(name)) for name in names[:100]) > len(names[:100])


def _are_gene_symbols(names: Sequence[str]) -> bool:
    """Whether names are short capitals with many stems, where a lab's ids would share a few."""
    return _mostly(_SYMBOL, names) and 3 * len({re.sub(r"\d.*", "", name) for name in names}) > len(names)


def _is_axis(down: Array, across: Array | None, title: str, headings: list[str], layout: Layout) -> bool:
    """Whether a monotonic first column is wavelengths, and not serial numbers, times or a sorted target."""
    # A table turned by a program keeps the old corner cell, so "ID" says nothing.
    untitled = is_index(title) or id_rank(title) is not None or plain(title) == "x"
    if is_counter(down) or not is_roughly_even(down) or (is_bookkeeping(title) and not untitled):
        return False
    serial = is_whole(down) and abs(np.median(np.diff(down))) == 1
    if across is not None:
        return not serial and len(down) > len(across) and bool((np.diff(across) == 1).all())
    if _mostly(_SAMPLE, headings):
        return True
    smooth = len(down) >= _FEWEST_POINTS and _is_smooth(layout.body.notation.numbers(layout.sample[:, 1:21])[0])
    is_like_wavelengths = (untitled or not is_whole(down)) and not serial and down.min() > 100
    return len(down) > min(layout.body.width, 100) and (smooth or is_like_wavelengths)


def _is_smooth(values: Array) -> bool:
    """Whether neighbouring rows are much more alike than distant ones, as the points of a spectrum are."""
    near, far = (_numbers(np.abs(values[lag:] - values[:-lag])) for lag in (1, len(values) // 2))
    return bool(len(near) and len(far) and np.median(near) < 0.3 * np.median(far))
