"""The values of the columns that are no features: numbers where all are, and otherwise the text as written."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Mask
from fewfit.io.layout.grid import Cells, Findings
from fewfit.io.layout.notation import BLANKS, is_amount, spelt, undetected


def other_columns(
    cells: Cells, columns: list[int], names: list[str], missing: Sequence[str], said: Findings
) -> pd.DataFrame:
    """The `columns` of `cells`, under their names. A name that comes again gets a number."""
    seen: Counter[str] = Counter()
    found = {}
    for column in columns:
        seen[name := names[column]] += 1
        values = cells.numbers[:, column].copy()
        if column in cells.texts:
            text = cells.texts[column]
            if (fractions := _fractions_among_percents(text, values)).any():
                values[fractions] *= 100
                said.warn(f"in {name!r}, numbers such as {text[fractions][0]} were taken for fractions among percents")
            values = column_values(text, values, cells.words[:, column], missing)
            if values.dtype == object and (values == "NA").any():
                said.warn(f"'NA' in {name!r} is taken for a class; if it stands for a missing value, add --missing NA")
        found[name if seen[name] == 1 else f"{name} ({seen[name]})"] = values
    return pd.DataFrame(found)


def column_values(text: Array, numbers: Array, words: Mask, missing: Sequence[str]) -> Array:
    """A column as numbers or, if it has any word or "n.d.", as text with None for a blank."""
    declared = pd.Series(text, dtype=object).isin(missing).to_numpy() if missing else np.zeros(len(text), dtype=bool)
    words = words | (undetected(text, numbers) & ~declared)
    if not words.any():
        return numbers.copy()
    text = text.copy()
    # A few words among numbers are a fault or a code. The numbers are respelt, so that no reader needs the notation.
    n_amounts = np.count_nonzero(~np.isnan(numbers) | undetected(text, numbers)) + sum(map(is_amount, text[words][:99]))
    if n_amounts >= words.sum():
        has_units = any(re.search(r"\d ?[^\W\d_]", word) for word in text[words])  # Then a percent is one too.
        signs = ["%" * (has_units and cell.endswith("%")) for cell in text[~words]]
        text[~words] = [spelt(value) + sign for value, sign in zip(numbers[~words].tolist(), signs, strict=True)]
    blanks = BLANKS - {"NA"} if "NA" in text and _is_class(text) else BLANKS
    text[pd.Series(text, dtype=object).isin(blanks).to_numpy() | declared] = None
    return text


def _is_class(text: Array) -> bool:
    """Whether "NA" is a class in a column of text, as it is unless the other values say otherwise."""
    counts = Counter(text.tolist())
    others = {name: count for name, count in counts.items() if name not in BLANKS}
    if any(map(is_amount, others)):
        return False
    if all(re.fullmatch("[A-Z]{2}", name) for name in others):  # It is one code among others, such as EU and SA.
        return True
    are_notes = 2 * len(others) > sum(others.values()) > 2
    is_rarest = len(others) > 1 and counts["NA"] < min(others.values())
    in_lower_case = len(others) > 1 and all(name == name.lower() for name in others)
    return not (are_notes or is_rarest or in_lower_case)


def _fractions_among_percents(text: Array, numbers: Array) -> Mask:
    """The bare numbers in a column of percents, if they lie among those only as fractions: 0.12 beside "13%"."""
    known = ~np.isnan(numbers)
    marked = known.copy()
    marked[known] = [cell.endswith("%") for cell in text[known]]
    bare: Mask = known & ~marked
    if not (marked.any() and bare.any()):
        return np.zeros_like(bare)
    low, high, values = numbers[marked].min() / 5, numbers[marked].max() * 5, numbers[bare & (numbers != 0)]
    fits = (values <= 1) & (values < low) & (low <= 100 * values) & (100 * values <= high)
    return bare if len(fits) and fits.all() else np.zeros_like(bare)
