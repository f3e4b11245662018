"""What every reader returns: samples by features, with their ids and other columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Matrix
from fewfit.spelling import plain as plain

# The column in which a reader says what a scan measures, so that a folder's files can be checked to agree.
QUANTITY = "quantity"
_EMPTY = pd.DataFrame()


@dataclass(frozen=True, eq=False)
class Table:
    """Samples by features, with everything else that the file says of each sample.

    Attributes
    ----------
    X : array of shape (n_samples, n_features)
        float64 with NaN for a missing value. A memory map or Zarr array is left as it is, unread.
    ids : array of shape (n_samples,)
        Text. Replicates share an id. Row numbers from 1 where the file has no ids.
    features : array of shape (n_features,)
        Text. Wavelengths are plain numbers ("1100.5"), however the file spells them.
    columns : DataFrame of shape (n_samples, n_other_columns)
        The columns that are not features: float64 where every cell is a number, otherwise text.
    source : str
        The file, for messages.
    id_column : str or None
        Where the ids came from. None when they are row numbers.
    notes : tuple of str
        How the file was read.
    warnings : tuple of str
        What the user should always be told, such as ids that found no label.
    missing : tuple of str
        Codes that `table[name]` turns into NaN.
    origins : dict
        The file or sheet that each joined column came from.
    """

    X: Matrix
    ids: Array
    features: Array
    columns: pd.DataFrame = field(default_factory=lambda: _no_columns(0))
    source: str = "the table"
    id_column: str | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    origins: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.columns.shape[1] == 0 and len(self.columns) != len(self.ids):
            object.__setattr__(self, "columns", _no_columns(len(self.ids)))

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a Table holds more than the features: pass `table.X`")

    @property
    def axis(self) -> Array | None:
        """The wavelengths, shape (n_features,), or None where the features are not all numbers."""
        try:
            return np.asarray(self.features, dtype=object).astype(float) if len(self.features) else None
        except ValueError:
            return None

    def column_name(self, name: str) -> str:
        """The file's own spelling of column `name`, whatever its case or spacing."""
        names = list(dict.fromkeys([*self.columns.columns, *filter(None, [self.id_column])]))
        if plain(name) not in map(plain, names) and plain(name) in map(plain, self.features):
            raise ValueError(f"{self.source}: {name!r} was read as a feature; name it in `exclude` to keep it out of X")
        sources = " with ".join(dict.fromkeys([self.source, *self.origins.values()]))
        return str(names[find(name, names, sources)])

    def place_of(self, name: str) -> str:
        """Where column `name` was read, for a message."""
        spelling = self.column_name(name)
        return f"{self.origins.get(spelling, self.source)}, column {spelling!r}"

    def __getitem__(self, name: str) -> Array:
        """One of the other columns, shape (n_samples,), with NaN for blanks and declared missing codes."""
        if (spelling := self.column_name(name)) not in self.columns:
            return self.ids
        column = self.columns[spelling]
        return np.asarray(column.mask(column.isin(numbers_in(self.missing))))

    def take(self, rows: Any) -> "Table":
        """The samples at `rows` (indices, a mask or a slice), in memory."""
        columns = self.columns.iloc[rows].reset_index(drop=True)
        return replace(self, X=np.asarray(self.X[rows]), ids=self.ids[rows], columns=columns)

    def noted(self, *notes: str, warnings: Sequence[str] = ()) -> "Table":
        return replace(self, notes=(*self.notes, *notes), warnings=(*self.warnings, *warnings))


def _no_columns(n_rows: int) -> pd.DataFrame:
    """Many times quicker than the constructor."""
    frame = _EMPTY.copy(deep=False)
    frame.index = pd.RangeIndex(n_rows)
    return frame


def text_array(values: Iterable[object]) -> Array:
    return np.array(list(map(str, values)), dtype=object)


def numbered(count: int, start: int = 1, prefix: str = "") -> Array:
    """Labels for rows or columns that have none."""
    numbers = np.arange(start, start + count).astype(f"U{len(str(start + count))}")
    return np.strings.add(prefix, numbers) if prefix else numbers


def are_counted(names: Array | None, start: int = 1) -> bool:
    """Whether names are absent, or only the numbers that a program gives to unnamed rows."""
    return names is None or np.array_equal(names, numbered(len(names), start))


def scan_ids(stem: str, count: int) -> Array:
    """Ids for the unnamed scans of one file."""
    return text_array([stem] if count == 1 else (f"{stem}:{number + 1}" for number in range(count)))


def are_unlabelled(features: Iterable[str]) -> bool:
    """Whether these are the labels "#1", "#2" and so on, which stand for positions."""
    labels = list(features)
    return bool(labels) and all(label[:1] == "#" and label[1:].isdigit() for label in labels)


def numbers_in(codes: Sequence[str]) -> list[float]:
    """The missing codes that are numbers, typed with either decimal mark."""
    values = (pd.to_numeric(code.replace(",", "."), errors="coerce") for code in codes)
    return [float(value) for value in values if not np.isnan(value)]


def find(name: str, names: Sequence[str], source: str, kind: str = "column") -> int:
    """The position of `name` among `names`, whatever its case or spacing."""
    if names.count(name) == 1:
        return names.index(name)
    keys, wanted = list(map(plain, names)), plain(name)
    found = [i for i, other in enumerate(names) if other == name] or [i for i, k in enumerate(keys) if k == wanted]
    if len(found) > 1:
        raise ValueError(f"{source}: {len(found)} {kind}s are named {name!r}; rename all but one")
    if found:
        return found[0]
    nearest = [names[keys.index(key)] for key in get_close_matches(wanted, keys, n=1)]
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"there are {listed(names)}" if names else "there are none"
    raise ValueError(f"{source}: no {kind} is named {name!r}; {hint}")


def listed(names: Iterable[object], most: int = 6) -> str:
    """A few of `names`, for a message."""
    items = list(names)
    shown = ", ".join(repr(str(item)[:40]) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
