"""CSV, TSV and other delimited text, plain or gzipped."""

import csv
import gzip
import io
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from fewfit.io.formats.readers import stem_of
from fewfit.io.formats.separator import find_separator
from fewfit.io.formats.text_rows import Dialect, parse_records, split_lines
from fewfit.io.layout.grid import Body, Cells, Grid, head_of
from fewfit.io.layout.notation import Notation
from fewfit.io.layout.tabulate import tabulate
from fewfit.io.limits import MAX_LINE, check_expansion, damage_named
from fewfit.io.options import SEPARATORS, Options
from fewfit.io.table import Table

Result = TypeVar("Result")

_CHUNK = 1 << 18
# More would only wait for the parts of parsing that hold the interpreter's lock.
_MOST_THREADS = 4
_KEPT_BYTES = 31 << 20


def read_delimited(path: Path, options: Options) -> Iterator[Table]:
    return tabulate(delimited_grid(path, options.separator), options, stem_of(path))


def stated_body(start: int, width: int, span: range, options: Options) -> Body:
    """The body of a format that programs write, with decimal points unless the user says otherwise."""
    return Body(start, width, span, Notation(options.decimal or ".", bool(options.decimal), options.missing))


def delimited_grid(path: Path, stated: str | None = None) -> Grid:
    with damage_named(path, "text table"):
        encoding, n_rows, n_bytes = _survey(path)
        dialect = Dialect(path, stated or find_separator(_lines(path, encoding)))
        head = head_of(list(map(str.strip, text.split("\n"))) for _, text in dialect.records(_lines(path, encoding)))

    def blocks(body: Body) -> Iterator[Cells]:
        run_bytes = min(n_bytes * body.block_rows // n_rows, MAX_LINE)
        with damage_named(path, "text table"):
            yield from _blocks(_runs(dialect, encoding, body, run_bytes), dialect, body)

    spoken = next(name for name, mark in SEPARATORS.items() if mark == dialect.separator)
    note = f"{encoding.replace('_', '-')} text, separated by {spoken}s"
    return Grid(str(path), head, n_rows, blocks, dialect.separator, (note,))


def _open(path: Path) -> gzip.GzipFile | io.BufferedReader:
    return gzip.GzipFile(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _survey(path: Path) -> tuple[str, int, int]:
    """The encoding and the numbers of lines and bytes, from one quick pass that also bounds a gzip file's growth."""
    sample, n_bytes, n_lines = b"", 0, 1
    with _open(path) as file:
        while chunk := file.read(_CHUNK):
            if not sample and not chunk.isascii():
                chunk += file.readline(_CHUNK)
                sample = chunk + b"\n" * (len(chunk) % 2)  # UTF-16 needs whole pairs of bytes.
            n_bytes += len(chunk)
            n_lines += _count("\n", chunk) or _count("\r", chunk)
            check_expansion(n_bytes, os.lseek(file.fileno(), 0, os.SEEK_CUR), path)  # Against the part read so far.
    return _encoding(sample, path) if sample else "utf_8", n_lines, n_bytes


def _count(mark: str, data: bytes) -> int:
    """Several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(mark)))


def _encoding(sample: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes  # Most tables are ASCII, and need not wait for it.

    # Any UTF-8 is also Windows text of a kind, but Windows text is as good as never UTF-8.
    matches = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10)
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise ValueError(f"{path}: it is not UTF-8, UTF-16 or Windows text, nor another format that fewfit reads")
    return match.encoding


def _lines(path: Path, encoding: str) -> Iterator[str]:
    n_done = 0
    with io.TextIOWrapper(_open(path), encoding) as file:
        while text := file.read(_CHUNK // 4) + file.readline(MAX_LINE):
            yield from (lines := split_lines(text, path, n_done + 1))
            n_done += len(lines)


def _runs(dialect: Dialect, encoding: str, body: Body, n_bytes: int) -> Iterator[bytes]:
    """The body in runs of whole lines of UTF-8: straight from the file's bytes, if its first lines are its rows."""
    with _open(dialect.path) as file:
        first = [file.readline(MAX_LINE) for _ in range(body.start + 1)]
        if encoding != "utf_16" and all(len(line.splitlines()) == 1 and line.count(b'"') % 2 == 0 for line in first):
            run = first[-1]
            while run := _whole_lines(file, run, n_bytes):
                run = run if run.endswith(b"\n") else run + b"\n"
                yield run if run.isascii() else run.decode(encoding).replace("\ufeff", "").encode()
                run = b""
            return
    lines = _lines(dialect.path, encoding)
    deque(islice(dialect.records(lines), body.start), maxlen=0)
    while some := list(islice(lines, body.block_rows)):
        yield "\n".join([*some, ""]).encode()


def _whole_lines(file: gzip.GzipFile | io.BufferedReader, read: bytes, n_bytes: int) -> bytes:
    """What was last `read`, the next `n_bytes`, and the rest of their last line."""
    if isinstance(file, gzip.GzipFile):
        return b"".join([read, file.read(n_bytes), file.readline(MAX_LINE)])
    start = file.tell() - len(read)  # Looking ahead for the line's end saves copying the run.
    file.seek(start + n_bytes)
    n_bytes += len(file.readline(MAX_LINE))
    file.seek(start)
    return file.read(n_bytes)


def _blocks(runs: Iterator[bytes], dialect: Dialect, body: Body) -> Iterator[Cells]:
    """The runs parsed side by side; but row by row from one that fails alone, as where a quoted cell runs on."""

    def parse(run: bytes) -> tuple[Cells | None, int] | None:
        with suppress(ValueError, csv.Error):
            return dialect.parse(run, body, body.start + 1)
        return None

    n_done, ahead = body.start, _worked_ahead(parse, runs)
    for run, parsed in ahead:
        if parsed is None:
            yield from _row_by_row(chain([run], (later for later, _ in ahead)), dialect, body, n_done + 1)
            return
        cells, n_rows = parsed
        if cells is not None:
            yield replace(cells, rows=cells.rows + (n_done - body.start))
        n_done += n_rows


def _row_by_row(runs: Iterator[bytes], dialect: Dialect, body: Body, start: int) -> Iterator[Cells]:
    def lines(number: int) -> Iterator[str]:
        for run in runs:
            yield from (some := split_lines(run.decode(), dialect.path, number))
            number += len(some)

    filled = (record for record in dialect.records(lines(start), start) if record[1].strip())
    while block := list(islice(filled, body.block_rows)):
        yield parse_records(block, body)


def _worked_ahead(work: Callable[[bytes], Result], runs: Iterator[bytes]) -> Iterator[tuple[bytes, Result]]:
    """Each run with its result, in order, while threads work on the next few."""
    first = list(islice(runs, 2))
    if len(first) < 2:
        yield from ((run, work(run)) for run in first)
        return
    # Once glibc has been given back this much, it keeps the runs' scratch memory, and does not map it afresh for each.
    np.empty(_KEPT_BYTES, np.uint8)
    n_cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with ThreadPoolExecutor(n_threads := min(n_cores, _MOST_THREADS)) as pool:
        started = ((run, pool.submit(work, run)) for run in chain(first, runs))
        waiting = deque(islice(started, n_threads))
        while waiting:
            waiting.extend(islice(started, 1))
            run, result = waiting.popleft()
            yield run, result.result()
