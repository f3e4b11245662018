"""Writing results without harming what is already on disk, or whoever opens them."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd

# Text that a spreadsheet would run, also after it splits the cell at a semicolon or tab. Signed numbers are harmless.
_FORMULA = re.compile(r"(^|[;\t\n])(?=[\s\"]*[=+\-@])(?![+-]\d+\.?\d*$)")
_NEEDS_QUOTES = re.compile(r'[,"\n]')
_SPECIAL = re.compile(r'[=+\-@,"\r\n]')


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` only once it is whole: a kill or a full disk leaves the old file."""
    if Path(path).exists() and not Path(path).is_file():  # A pipe or device is written to, never replaced.
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(path).resolve()
    draft = target.with_name(f".fewfit-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def refuse_overwrite(output: str | os.PathLike[str] | None, inputs: Iterable[str | os.PathLike[str] | None]) -> None:
    """Raise if `output` is one of `inputs` under any name, or a file that an input folder already holds."""
    if output is None or not Path(output).is_file():
        return
    for source in (Path(item) for item in inputs if item is not None):
        if source.exists() and (source.samefile(output) or Path(output).resolve().is_relative_to(source.resolve())):
            raise ValueError(f"{output}: writing here would overwrite the input {source}; choose another name")


def csv_text(frame: pd.DataFrame, header: bool = True) -> str:
    """`frame` as CSV, with a quote mark before any text that a spreadsheet would take for a formula.

    Numbers get 12 significant digits. Formatting a whole column at once is several times faster than pandas' writer.
    """
    rows = zip(*(_cells(column) for _, column in frame.items()), strict=True)
    lines = [",".join(_cells(frame.columns.to_series()))] if header else []
    return "\n".join([*lines, *map(",".join, rows), ""])


def _cells(column: pd.Series) -> list[str]:
    if column.dtype.kind == "f":
        return ("%.12g\n" * len(column) % tuple(column.tolist())).replace("nan", "").splitlines()
    cells = list(map(str, column.to_numpy(dtype=object, na_value="")))
    return list(map(_defused, cells)) if _SPECIAL.search("".join(cells)) else cells


def _defused(cell: str) -> str:
    cell = _FORMULA.sub(r"\1'", cell.replace("\r", "\n"))
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
