"""Reading a column as a target: amounts as a lab writes them, or classes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Mask
from fewfit.io.layout.names import is_counter, is_whole, words
from fewfit.io.layout.notation import BLANKS, Notation, evident_decimal, spelt
from fewfit.io.table import Table, listed, plain, text_array
from fewfit.workflow.units import conversion, unit_key

_NUMBER = r"[-+−]?(?:\d+(?:[.,' ]\d{3})*(?:[.,]\d+)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_UNCERTAINTY = rf"(?:(?:±|\+/?-) ?{_NUMBER}|\((?:± ?|sd ?)?{_NUMBER}\))"
# A unit may hold digits, as "g/100g" and "cm-1" do, but does not start with one, as the rest of a range or a date does.
_UNIT = r"(?![-–/.,:+] ?\d|to |[\d ])[^±]{1,20}?"
_AMOUNT = re.compile(
    rf"(?:(?P<side>[<≤>≥])=?|[~≈]|ca\.?)? ?(?:(?:LO[DQ]|[MR]?DL) ?\(?)?(?P<currency>[$€£])? ?(?P<number>{_NUMBER})\)?"
    rf" ?(?P<unit>{_UNIT})?? ?(?:{_UNCERTAINTY} ?(?P<last_unit>{_UNIT})?)?"
)
_TIMES_TEN = re.compile(r"(?<=\d) ?[x×*·] ?10\^(?=[-+]?\d)")
_NOT_DETECTED = re.compile(r"(?:[<≤]|below ) ?[^\W\d][\D]*|b[dq]l|bl[odq]{1,2}|(?:not |non-?|un)detect\w*")
_NAMED = re.compile(r"(?P<name>(?i:pH)|[^\W\d_]+(?=[ :=]))[ :=]*(?P<rest>[<≤>≥~]? ?[-+−]?\d.*)")
_FLAGGED = re.compile(r"(?P<amount>[<≤>≥]? ?(?P<size>-?\d+(?:[.,]\d+)?).*?)(?: (?P<flag>[A-Z]|[BDEHJU]{2}|J[+-]))?")
# As the US EPA's: U for undetected at that limit, R for rejected, and the others for a value that is less sure.
_FLAG = re.compile(r"[BDEHJU]{0,2}[+-]?|R")
_FEWEST_WHOLE_AMOUNTS = 4
_LARGEST_LABEL = 1e150
_MOST_CODES = 10
_CLASS_NAME = re.compile(
    r"\b(?:y|target|class|label|group|type|kind|category|cluster|code|species|variety|cultivar|origin|diagnosis)(?:e?s)?\b"
)
_AMOUNT_NAME = re.compile(r"\b(?:rating|score|count|number|n|grade|level|stage|dose|age|day|week|severity|rank)s?\b")
# Names without a word may differ by case on purpose, as the genotypes AA, Aa and AaBb do.
_WORD = re.compile(r"([^\W\d])(?!\1)([^\W\d])(?!\2)[^\W\d]", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Target:
    """A column as labels.

    Attributes
    ----------
    y : array of shape (n_rows,), float64 or, for classes, text
    labelled : array of shape (n_rows,), False where there is no label
    warnings : how cells were taken that are no plain numbers
    guess : for numbers that could be codes, whether they were taken for classes
    """

    y: Array
    labelled: Mask
    warnings: tuple[str, ...] = ()
    guess: str = ""


class _Amount(NamedTuple):
    """A cell's number, NaN if it has none. `side` is -1 or 1 where the true value lies below or above it."""

    value: float
    side: int = 0
    unit: str = ""
    is_flagged: bool = False

    @property
    def is_plain(self) -> bool:
        return not (self.side or self.unit or self.is_flagged)


def read_target(table: Table, name: str, classes: bool | None = None, not_detected: Sequence[str] = ()) -> Target:
    """Column `name` as amounts or classes, as it shows itself or as `classes` says.

    Cells that are among `not_detected` are amounts below the smallest that was measured.
    """
    cells, place = table[name], table.place_of(name)
    labelled = ~pd.isna(cells)
    if not labelled.any():
        raise ValueError(f"{place}: it has no values")
    warnings: list[str] = []
    if cells.dtype.kind != "f":
        cells = np.where(labelled, cells.astype(object), np.array(None))
        amounts = _amounts(cells[labelled], not_detected, classes is False)
        are_plain = all(amount is not None and amount.is_plain for amount in amounts.values())
        if (are_plain and not (classes and _has_gaps(amounts))) or (not classes and _are_amounts(amounts, classes)):
            cells = _values(table, name, cells, amounts, warnings)
            labelled = ~np.isnan(cells)
        elif classes is False:
            raise ValueError(
                f"{place}: it holds text, such as {cells[labelled][0]!r}, "
                "so it can be predicted only as classes, by the default method or probit"
            )
        else:
            return Target(_spelt_alike(cells, name, warnings), labelled & (cells != "?"), tuple(warnings))

    values, guess = cells[labelled], ""
    if np.isinf(values).any():
        raise _unclear(table, name, np.isinf(cells))
    if np.abs(values).max() > _LARGEST_LABEL:
        raise ValueError(f"{place}: it holds values beyond {_LARGEST_LABEL:g}, which cannot be squared")
    if classes is None and (n_codes := _count_of_codes(values)):
        classes = _stand_for_classes(name, n_codes)
        taken, other, flag = ("classes", "amounts", "--numbers") if classes else ("amounts", "classes", "--classes")
        guess = f"took the {n_codes} values of {name!r} for {taken}; if they are {other}, add {flag}"
    if classes and not is_whole(values) and 2 * len(np.unique(values)) > len(values):
        raise ValueError(f"{place}: it holds amounts, which cannot be predicted as classes")
    return Target(text_array(map(spelt, cells)) if classes else cells, labelled, tuple(warnings), guess)


def unclear_amounts(table: Table) -> list[str]:
    """The columns of text that seem meant as numbers."""
    texts = table.columns.select_dtypes(exclude="number").items()
    return [str(name) for name, column in texts if _are_amounts(_amounts(column.dropna().to_numpy()[:1000]))]


def _amounts(cells: Array, not_detected: Sequence[str] = (), surely: bool = False) -> dict[str, _Amount | None]:
    """What each different cell says; None for a word. `surely` is for cells that are known to be amounts."""
    texts = {cell: _TIMES_TEN.sub("e", " ".join(str(cell).split())[:100]) for cell in pd.unique(cells)}
    texts, flags = _without_flags(_with_name_as_unit(texts, len(cells), surely))
    matches = {cell: _AMOUNT.fullmatch(text) for cell, text in texts.items()}
    numbers = [match["number"] for match in matches.values() if match]
    dressed = Notation(evident_decimal(numbers) or ".")
    # The reader may have respelt the bare numbers with a point, whatever mark the cells beside them have.
    bare = Notation(evident_decimal(number for number in numbers if number in matches) or ".")
    low = {words(word).replace(" ", "") or word for word in not_detected}

    def amount(cell: str, match: re.Match[str] | None) -> _Amount | None:
        if (words(cell).replace(" ", "") or cell) in low or (not match and _NOT_DETECTED.fullmatch(plain(cell))):
            return _Amount(np.nan, side=-1)
        number = match["number"] if match else cell
        value = (bare if number == cell else dressed).number(number)
        if value is None or match is None:
            return None if value is None else _Amount(value)
        if (flag := flags.get(cell, "")) == "R":
            return _Amount(np.nan)
        side = -("U" in flag) if not match["side"] else -1 if match["side"] in "<≤" else 1
        unit = match["currency"] or match["unit"] or match["last_unit"] or ""
        return _Amount(value, side, unit.strip("*† "), bool(flag))

    return {cell: amount(str(cell), match) for cell, match in matches.items()}


def _with_name_as_unit(texts: dict[str, str], n_cells: int, surely: bool) -> dict[str, str]:
    """The texts with "pH 6.5" as "6.5 pH". Whole or repeated numbers are classes, as "Plot 2" and "pH 4" are."""
    matches = {cell: match for cell, text in texts.items() if (match := _NAMED.fullmatch(text))}
    matches = {cell: match for cell, match in matches.items() if not _AMOUNT.fullmatch(match[0])}
    names = {match["name"].casefold() for match in matches.values()}
    are_many = len(matches) > min(n_cells / 2, _MOST_CODES)
    are_measured = are_many and any(re.search(r"[.,]\d", match["rest"]) for match in matches.values())
    if not (len(names) == 1 and 2 * len(matches) > len(texts) and (surely or are_measured)):
        return texts
    return texts | {cell: f"{match['rest']} {match['name']}" for cell, match in matches.items()}


def _without_flags(texts: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """The texts without a lab's qualifiers, and those. A letter that all amounts have, or an unknown one, is a unit."""
    numbers = {cell: match for cell, text in texts.items() if (match := _FLAGGED.fullmatch(text))}
    flags = {cell: match["flag"] or "" for cell, match in numbers.items()}
    if len(kinds := set(flags.values())) < 2 or not all(map(_FLAG.fullmatch, kinds)):
        return texts, {}
    if "" not in kinds and not set("".join(kinds)) & set("UJ"):  # "12 H" and "7 D".
        return texts, {}
    bare = {flags[cell] for cell, match in numbers.items() if match["amount"].endswith(match["size"])}
    if "" in kinds and bare and "" not in bare:  # "5 J" among "3 kJ".
        return texts, {}
    if kinds == {"U", ""}:  # The unit of enzymes too, where a limit of detection would lie below most amounts.
        sizes = pd.Series({cell: float(match["size"].replace(",", ".")) for cell, match in numbers.items()})
        if (medians := sizes.groupby(flags).median())["U"] > medians[""]:
            return texts, {}
    return texts | {cell: match["amount"] for cell, match in numbers.items()}, flags


def _has_gaps(amounts: dict[str, _Amount | None]) -> bool:
    return any(amount and np.isnan(amount.value) for amount in amounts.values())


def _are_amounts(amounts: dict[str, _Amount | None], classes: bool | None = None) -> bool:
    """Whether cells are measurements, which as classes would give a meaningless model. Stages such as "2a" are not."""
    numbers = [amount for amount in amounts.values() if amount and not np.isnan(amount.value)]
    exact = [amount for amount in numbers if not amount.side]
    n_words = sum(amount is None for amount in amounts.values())
    if not exact or len(numbers) <= n_words:
        return False
    units = {unit_key(amount.unit) for amount in numbers}
    if classes is False or len(exact) < len(numbers) or any(amount.value % 1 for amount in exact):
        return True
    if len(units - {""}) > 1 and all(len(unit) <= 1 for unit in units):
        return False
    return len({amount.value for amount in exact}) >= _FEWEST_WHOLE_AMOUNTS - (len(units) == 1 and not n_words)


def _values(table: Table, name: str, cells: Array, amounts: dict[str, _Amount | None], warnings: list[str]) -> Array:
    """The cells as numbers, with NaN where there is no label."""
    read = [_Amount(np.nan) if cell is None else amounts[cell] for cell in cells]
    if None in read:
        raise _unclear(table, name, np.array([amount is None for amount in read]))
    values, sides = np.array([amount[:2] for amount in read if amount], dtype=float).T
    if not (np.isfinite(values) & (sides == 0)).any():
        raise ValueError(f"{table.place_of(name)}: it has no values")
    values *= _conversions([amount for amount in read if amount], cells, table.place_of(name), warnings)
    dressed = ((str(cell), amount) for cell, amount in amounts.items() if amount and not amount.side)
    marked = (pair for pair in dressed if not pair[1].is_plain or re.search(r"[±(~≈*]|\+/?-", pair[0]))
    if example := next(marked, None):
        warnings.append(f"in {name!r}, took cells such as {example[0]!r} for amounts, such as {example[1].value:g}")
    gaps = np.isnan(values) & (sides == 0) & np.array([cell is not None and cell not in BLANKS for cell in cells])
    if gaps.any():
        spellings = pd.unique(cells[gaps])
        warnings.append(
            f"{name!r} is {listed(spellings)} for {listed(pd.unique(table.ids[gaps]))}, which are left unlabelled. "
            f"Say --missing {spellings[0]} if that means not determined, or --not-detected {spellings[0]} to use them "
            "as low values"
        )
    if sides.any():
        values = _beyond_limits(values, sides)
        used = {cell: value for cell, value, side in zip(cells, values, sides, strict=True) if side}
        warnings.append(
            f"in {name!r}, took {listed(used)} for {', '.join(f'{value:.3g}' for value in list(used.values())[:6])}: "
            f"what the other labels suggest beyond that limit ({np.count_nonzero(sides):,} of the rows)"
        )
    return np.asarray(values)


def _conversions(amounts: list[_Amount], cells: Array, place: str, warnings: list[str]) -> Array | float:
    """What brings each amount to the commonest unit. Among several units, a bare number could be in any."""
    units = Counter(amount.unit for amount in amounts if amount.unit)
    if len(set(map(unit_key, units))) < 2:
        return 1
    usual = max(sorted(units), key=units.__getitem__)
    factors = {unit: conversion(unit, usual) for unit in units}
    factors[""] = 1 if all(factor is not None and np.isclose(factor, 1) for factor in factors.values()) else None
    examples = {amount.unit: cell for amount, cell in zip(amounts, cells, strict=True) if not np.isnan(amount.value)}
    if odd := [cell for unit, cell in examples.items() if factors[unit] is None]:
        raise ValueError(
            f"{place}: it mixes units, as in {listed([examples[usual], *odd], 3)}; convert them to one, "
            "or add --classes if these are classes"
        )
    warnings.append(f"{place}: converted {listed(unit for unit in units if unit != usual)} to {usual!r}")
    return np.array([factors[amount.unit] or 1 for amount in amounts])


def _beyond_limits(values: Array, sides: Array) -> Array:
    """Replace each limit by the mean beyond it of the normal distribution that fits all the labels.

    A limit that is not given is the smallest positive amount. Amounts that are never negative get at least half of a
    lower limit, since a normal tail would run below zero.
    """
    from scipy.stats import CensoredData, norm

    exact = values[(sides == 0) & ~np.isnan(values)]
    positive = values[(sides <= 0) & (values > 0)]
    values = np.where((sides < 0) & np.isnan(values), positive.min() if len(positive) else exact.min(), values)
    known = ~np.isnan(values)
    z = (values - (centre := values[known].mean())) / (unit := values[known].std() or 1)
    mean, spread = norm.fit(
        CensoredData(z[known & (sides == 0)], left=z[sides < 0], right=z[sides > 0]), loc=0, scale=1
    )
    depth = sides * (z - mean) / spread
    tails = centre + unit * (mean + sides * spread * np.exp(norm.logpdf(depth) - norm.logsf(depth)))
    if values[known].min() >= 0:
        tails = np.where(sides < 0, np.maximum(tails, values / 2), tails)
    return np.where(sides == 0, values, tails)


def _unclear(table: Table, name: str, odd: Mask) -> ValueError:
    row = np.argmax(odd)
    return ValueError(
        f"{table.place_of(name)}, sample {str(table.ids[row])!r}: {str(table[name][row])[:40]!r} is not a clear "
        "number; correct it, or declare it with --missing to leave the sample unlabelled, or with --not-detected. "
        "If the labels are classes, add --classes"
    )


def _spelt_alike(y: Array, name: str, warnings: list[str]) -> Array:
    """Classes under their commonest spelling, where they differ only in case or spacing."""
    usual: dict[str, str] = {}
    spellings = (label for label, _ in Counter(y).most_common() if label and _WORD.search(label))
    respelt = {label: first for label in spellings if (first := usual.setdefault(plain(label), label)) != label}
    if respelt:
        warnings.append(f"in {name!r}, took {listed(respelt)} for {listed(respelt.values())}")
    return np.array([respelt.get(label, label) for label in y], dtype=object)


def _count_of_codes(y: Array) -> int:
    """How many values y has if they could be codes for classes, such as 0, 1 and 2; otherwise 0."""
    values, counts = np.unique(y, return_counts=True)
    counting = is_counter(values) or values.tolist() == [-1, 1]
    return len(values) if counting and 2 <= len(values) <= _MOST_CODES and counts.min() >= 2 else 0


def _stand_for_classes(name: str, n_codes: int) -> bool:
    """By the column's name. Failing that, few codes are classes, as which amounts too are predicted soundly."""
    if n_codes == 2 or _CLASS_NAME.search(words(name)):
        return True
    return n_codes == 3 and not _AMOUNT_NAME.search(words(name))
