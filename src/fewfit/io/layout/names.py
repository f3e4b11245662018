"""What a column's name says about its role."""

import re
from collections.abc import Sequence

import numpy as np

from fewfit.arrays import Array
from fewfit.io.layout.notation import Notation, evident_decimal

_SERIAL = r"(?: ?(?:id|name|code|no|nr|num|number|nummer|#))"
# The first pattern that a table has names its id column.
_IDS = [
    re.compile(rf"(?:samples?|specimen|proben?|muestra|[eé]chantillon){_SERIAL}?"),
    re.compile(rf"ids?|iid|identifier|lab{_SERIAL}"),
    re.compile(rf"(?:file|spectrum|patient|subject){_SERIAL}?|names?|barcode|accession"),
    re.compile(r"(?!batch|run|plate|lot|group|class|instrument|operator).* id|code|index level \d+"),
]
_INDEX = re.compile(r"|unnamed(?: \d+)?|index|idx|level \d|row(?: ?names?)?|no|nr|#|obs")
_BOOKKEEPING = re.compile(
    r"(?:rep|replicate|repeat|scan|run|batch|lot|plate|well|row|order|fold|split|set|train|test|groups?|class|labels?"
    rf"|target|outcome|response|operator|instrument|time|timestamp|datetime|year|month|day){_SERIAL}?"
    r"|(?:.* )?(?:date|datum)(?: .*)?|.* id"
    # The reads that HTSeq and STAR could give to no gene.
    r"|(?:n )?(?:no ?feature|ambiguous|unmapped|multimapping)|too low aqual|not aligned|alignment not unique"
)
_SUMMARY = re.compile(
    r"(?:grand |sub)?(?:(?P<total>totals?|sum|summe)|(?P<mean>mean|average|avg|mittelwert)|(?P<median>median)"
    r"|(?P<min>min|minimum)|(?P<max>max|maximum)|(?P<count>count)|(?P<sd>sd|std|st(?:andar)?d? ?dev\w*))"
)
# A table of peaks gives the mass and the retention time of each.
_PEAK_PLACE = [rf"(?:{name})(?: ?m(?:ed|in|ax))?" for name in ("m ?z", "rt|retention time")]
# What may describe a feature, beside the samples' columns.
_ANNOTATION = re.compile(
    rf"entrez.*|chr|chrom\w*|start|end|stop|pos|position|(?:.* )?(?:length|width|id|mass|{'|'.join(_PEAK_PLACE)})"
    r"|pixels?|index|p ?val\w*|padj|fdr|log ?2? ?f\w+"
)
_AXIS_WORD = (
    r"wave ?lengths?|wave ?numbers?|wellenl\w+|wellenzahl|raman ?shift|lambda|λ|nm|cm ?[-−⁻]?[1¹]|ppm|m ?z|wl|wn"
)
_AXIS_TITLE = re.compile(rf"(?:x |1 )?(?:{_AXIS_WORD}|x ?axis|axis|axisscale|wav|wvl|wave|[µμu]m)(?: .*)?|1 cm")
_FEATURE_TITLE = re.compile(
    r"(?:genes?|features?|transcript|otu|asv|taxon|metabolite|analyte|variable)(?: ?(?:ids?|names?|symbol))?"
    r"|probe ?(?:set|set ?id)|id ref|target name"
)
_AFFIX = re.compile(rf"(?:(?:{_AXIS_WORD}|[xarw]|[nm]?ir|abs|spc|spectra|spectrum|band|wvl|wave|[µμu]m|1 cm) ?)*")
_AFFIXED = re.compile(r"(\D{0,20}?)(\d+(?:[.,]\d+)?)(\D.{0,12})?", re.ASCII)


def words(name: str) -> str:
    """A name in lower case, with single spaces for its punctuation."""
    return " ".join(re.findall(r"[^\W_]+|#$", name[:100].casefold()))


def id_rank(name: str) -> int | None:
    """How surely a name heads the sample ids, from 0 for the surest; None if it does not."""
    spoken = words(name)
    return next((rank for rank, pattern in enumerate(_IDS) if pattern.fullmatch(spoken)), None)


def surest_id(names: Sequence[str]) -> int | None:
    """The position of the name that most surely heads the ids, if any does."""
    ranks = {position: rank for position, name in enumerate(names) if (rank := id_rank(name)) is not None}
    return min(ranks, key=ranks.__getitem__, default=None)


def is_index(name: str) -> bool:
    return bool(_INDEX.fullmatch(words(name)))


def is_bookkeeping(name: str) -> bool:
    """Whether a column records who, when or which, and so is no measurement of the sample."""
    return id_rank(name) is not None or is_index(name) or bool(_BOOKKEEPING.fullmatch(words(name)))


def summary_kind(name: str) -> str | None:
    """The statistic that a name such as "Average" stands for, if any."""
    return match.lastgroup if (match := _SUMMARY.fullmatch(words(name))) else None


def is_annotation(name: str) -> bool:
    return is_feature_title(name) or bool(_ANNOTATION.fullmatch(words(name)))


def heads_peaks(names: Sequence[str]) -> bool:
    return all(any(re.fullmatch(rf"(?:.* )?{kind}", words(name)) for name in names) for kind in _PEAK_PLACE)


def is_axis_title(name: str) -> bool:
    return bool(_AXIS_TITLE.fullmatch(words(name)))


def is_feature_title(name: str) -> bool:
    return bool(_FEATURE_TITLE.fullmatch(words(name)))


def is_label_title(name: str) -> bool:
    """Whether a name heads the features' labels, of either kind."""
    return is_axis_title(name) or is_feature_title(name)


def is_title(cell: str) -> bool:
    """Whether a cell is the kind of word that starts a header row."""
    return id_rank(cell) is not None or is_label_title(cell)


def axis_values(names: Sequence[str], decimal: str = ".") -> Array:
    """The wavelength in each name ("1100,5", "X1100", "1100 nm"), or NaN; shape (len(names),)."""
    notation = Notation(evident_decimal(names[:200]) or decimal, thousands=True)
    values = notation.numbers(np.array(["" if name.endswith("%") else name for name in names], dtype=object))[0]
    values[np.isinf(values)] = np.nan
    affixed = np.full(len(names), np.nan)
    known: dict[str, bool] = {}
    for column in np.flatnonzero(np.isnan(values)).tolist():
        if match := _AFFIXED.fullmatch(names[column]):
            affix = f"{match[1]} {match[3] or ''}"
            if affix not in known:
                known[affix] = "%" not in affix and bool(_AFFIX.fullmatch(words(affix)))
            affixed[column] = notation.number(match[2]) if known[affix] else np.nan
    found = affixed[~np.isnan(affixed)]
    # x1, x2, x3 count columns, and a name that comes twice belongs to two blocks of them.
    counted = len(found) and (is_counter(found) or (len(found) < 10 and found.max() < 100))
    return values if counted or not is_monotonic(found) else np.where(np.isnan(values), affixed, values)


def axis_labels(values: Array) -> list[str]:
    return [f"{value:.12g}" for value in values.tolist()]


def is_counter(values: Array) -> bool:
    """Whether values run 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(values) > 0 and values[0] in (0, 1) and np.array_equal(values, values[0] + np.arange(len(values)))


def is_monotonic(values: Array) -> bool:
    """Whether values rise or fall throughout, but for the odd step back where two detectors overlap."""
    steps = np.diff(values)
    return 0 < len(steps) <= max(int(np.sum(steps > 0)), int(np.sum(steps < 0))) + len(steps) // 50


def is_even(values: Array) -> bool:
    """Whether values are evenly spaced, but for rounding."""
    return _is_regular(values, 0.02)


def is_roughly_even(values: Array) -> bool:
    """Whether values are spaced as an instrument's axis is, even after a change of units."""
    return _is_regular(values, 0.6)


def _is_regular(values: Array, tolerance: float) -> bool:
    """Whether values are monotonic, and nine steps in ten are within a fraction `tolerance` of the usual one."""
    if not np.isfinite(values).all() or not is_monotonic(values):
        return False
    steps = np.diff(values)
    return bool(np.mean(np.abs(steps - np.median(steps)) <= tolerance * np.abs(np.median(steps))) >= 0.9)


def is_whole(values: Array) -> bool:
    return bool(np.isfinite(values).all() and (values == np.round(values)).all())
