"""A folder of files, one sample each, as one table."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Matrix
from fewfit.io.formats.lookalikes import Template
from fewfit.io.formats.readers import IMAGES, TEXT, Format, files_in, format_of, stem_of
from fewfit.io.layout.orientation import HEADING
from fewfit.io.limits import check_cells
from fewfit.io.matching import matched
from fewfit.io.options import Options
from fewfit.io.table import QUANTITY, Table, listed, scan_ids, text_array
from fewfit.progress import track

# So many files of a kind are tried, since the first may be a sheet of labels or be damaged.
_TRIED = 3
_MOST_WARNINGS = 3
_FEWEST_FEATURES = 20


def read_folder(path: Path, options: Options) -> Table:
    """The kind of file that holds the most data, whatever its suffix. The others are named in a warning."""
    files = sorted(files_in(path), key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))
    kinds = {file: format_of(file) for file in files if not (options.labels and file.samefile(options.labels))}
    options = replace(options, features=None, id_column=None, stream=False)
    groups = defaultdict(list)
    for file, kind in kinds.items():
        if kind.holds not in ("images", "part"):
            groups[_suffix(file)].append(file)
    tried = {suffix: _tried(group, kinds, options) for suffix, group in groups.items()}
    data = _data_files(groups, tried, kinds)
    # A folder of images may hold a few tables too, such as their labels.
    is_native = any(kinds[file].holds != "cells" for file in data)
    if not is_native and 3 * len(data) <= len(kinds) + 1 and IMAGES in kinds.values():
        return next(IMAGES.read(path, options))
    if not (data := data or max(groups.values(), key=lambda files: _worth(files, kinds), default=[])):
        raise ValueError(f"{path}: it holds no files of a kind that fewfit reads")

    known = {file: table for tables in tried.values() for file, table in tables.items()}
    table = _stacked(path, dict(_tables(path, data, kinds, known, options)))
    others = [file.name for file in sorted(set(kinds) - set(data)) if kinds[file].holds != "part"]
    return table.noted(warnings=[f"{path}: skipped {listed(others)}, of another kind"] if others else [])


def _suffix(file: Path) -> str:
    """A file's suffix under any gzip. OPUS and others number theirs, and these are all one."""
    return re.sub(r"^\.\d+$", ".0", Path(file.name.lower().removesuffix(".gz")).suffix)


def _tried(files: list[Path], kinds: Mapping[Path, Format], options: Options) -> dict[Path, Table]:
    """The tables in a few of `files`, for those that have features."""
    tables = {}
    for file in files[:: math.ceil(len(files) / _TRIED)]:
        with suppress(ValueError):  # If they are the data, reading them again will say what is wrong.
            tables[file] = next(kinds[file].read(file, options))
    return {file: table for file, table in tables.items() if len(table.features)}


def _worth(files: list[Path], kinds: Mapping[Path, Format]) -> int:
    """An instrument's own files count double: text beside them is likely to be an export of the same scans."""
    return sum(1 if kinds[file].holds == "cells" else 2 for file in files)


def _data_files(
    groups: Mapping[str, list[Path]], tried: Mapping[str, Mapping[Path, Table]], kinds: Mapping[Path, Format]
) -> list[Path]:
    """The most numerous of the groups that read as scans or, without any, as features of some other kind."""
    widths = {
        suffix: max(len(table.features) for table in tables.values()) for suffix, tables in tried.items() if tables
    }
    if not widths:
        return []
    # Logs and settings can pass for tables, but for narrow ones.
    best = max(
        widths, key=lambda s: (widths[s] >= min(_FEWEST_FEATURES, max(widths.values())), _worth(groups[s], kinds))
    )
    # The same kind of scan may have been saved under several suffixes. A file that shares its stem is a copy.
    usual = max(tried[best].values(), key=lambda table: len(table.features))
    chosen = set(groups[best])
    for suffix in sorted(widths, key=lambda suffix: -len(groups[suffix])):
        if any(
            table.X.shape == usual.X.shape and (table.axis is None) == (usual.axis is None)
            for table in tried[suffix].values()
        ):
            stems = {file.with_name(stem_of(file)) for file in chosen}
            chosen |= {file for file in groups[suffix] if file.with_name(stem_of(file)) not in stems}
    return [file for file in kinds if file in chosen]


def _tables(
    folder: Path, files: list[Path], kinds: Mapping[Path, Format], known: Mapping[Path, Table], options: Options
) -> Iterator[tuple[Path, Table]]:
    n_cells = 0
    templates = (Template.of(file, known[file]) for file in files if file in known and kinds[file] is TEXT)
    template = next(filter(None, templates), None)
    for file in track(files, "Reading files"):
        table = known.get(file) or (template and template.read(file)) or next(kinds[file].read(file, options))
        check_cells(n_cells := n_cells + table.X.size, str(folder))
        yield file, table


def _stacked(folder: Path, tables: dict[Path, Table]) -> Table:
    """One table from those of files that share their features. A file of reference values among them is passed over."""
    widths = [len(table.features) for table in tables.values()]
    usual = Counter(filter(None, widths)).most_common(1)
    if not usual:
        raise ValueError(f"{folder}: none of its files holds features")
    first = next(table for table in tables.values() if len(table.features) == usual[0][0])
    has_axis = first.axis is not None
    skipped = []
    for file, table in list(tables.items()):
        if (n_features := len(table.features)) == len(first.features):
            continue
        is_sheet = table.axis is None and (has_axis or n_features < _FEWEST_FEATURES <= len(first.features))
        if n_features and not is_sheet:
            raise ValueError(
                f"{table.source}: it has {n_features} features, but {first.source} has {len(first.features)}"
            )
        skipped.append(file.name)
        del tables[file]
    X = np.concatenate([_lined_up(table, first) for table in tables.values()], dtype=float)

    files = [file.relative_to(folder) for file in tables]
    names = _sample_names(files, are_counts=not has_axis and first.id_column == HEADING)
    ids = text_array(chain.from_iterable(map(_ids, tables.values(), names)))
    places = [file for file, table in zip(files, tables.values(), strict=True) for _ in table.ids]
    columns = pd.concat([table.columns for table in tables.values()], ignore_index=True)
    columns["file"] = [file.as_posix() for file in places]
    if any(file.parent.name for file in files):
        columns["folder"] = [file.parent.as_posix() if file.parent.name else None for file in places]
    if QUANTITY in columns and columns[QUANTITY].nunique() > 1:
        kinds = columns.dropna(subset=QUANTITY).drop_duplicates(QUANTITY)
        (one, one_kind), (other, other_kind) = kinds[["file", QUANTITY]].to_numpy()[:2]
        raise ValueError(f"{folder}: {one} holds {one_kind}, but {other} holds {other_kind}; export them alike")
    warnings = [warning for table in tables.values() for warning in table.warnings]
    warnings[_MOST_WARNINGS:] = [f"{folder}: and {len(warnings) - _MOST_WARNINGS:,} more such warnings"] * (
        len(warnings) > _MOST_WARNINGS
    )
    warnings += [f"{folder}: skipped {listed(skipped)}, with no spectra"] if skipped else []
    notes = (f"a folder of {len(tables):,} files", *first.notes)
    return Table(X, ids, first.features, columns, str(folder), "file name", notes, tuple(warnings))


def _sample_names(files: Sequence[Path], are_counts: bool) -> list[str]:
    """The files' paths without their suffix. Counts lose what the program put after each, as in "s1/quant"."""
    names = [file.with_name(stem_of(file)).as_posix() for file in files]
    shared = os.path.commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071
    ending = (
        re.search(r"[/._-](?:[^\W\d]|[/.-])+$|ReadsPerGene.*", shared) if are_counts and len(set(names)) > 1 else None
    )
    return [name.removesuffix(ending[0]) or name for name in names] if ending else names


def _lined_up(table: Table, first: Table) -> Matrix:
    is_alike = np.array_equal(table.features, first.features)
    return table.X if is_alike else matched(table, first.features, first.source, interpolate=False).X


def _ids(table: Table, name: str) -> Array:
    """Ids that other files will not have by chance."""
    is_unnamed = table.id_column in (None, "file name") or (table.id_column == HEADING and len(table.ids) < 5)
    return scan_ids(name, len(table.ids)) if is_unnamed else table.ids
