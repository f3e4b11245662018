"""Refusing files that are too large or damaged, before they cost time or memory."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_CELLS = 250_000_000
MAX_COLUMNS = 2_000_000
MAX_LINE = 64_000_000
MAX_EXPANSION = 250
FREE_EXPANSION = 64_000_000


def check_cells(n_cells: int, source: str) -> None:
    if n_cells > MAX_CELLS:
        raise ValueError(
            f"{source}: its {n_cells:,} cells are past the limit of {MAX_CELLS:,} for a file read into memory; "
            "a .npy or Zarr file stays on disk, and has no limit"
        )


def most_bytes(n_compressed: int) -> int:
    return max(FREE_EXPANSION, MAX_EXPANSION * n_compressed)


def check_expansion(n_bytes: int, n_compressed: int, path: Path) -> None:
    if n_bytes > most_bytes(n_compressed):
        raise ValueError(f"{path}: it expands past the limit of {MAX_EXPANSION} times its compressed size")


def check_archive(path: Path, trusted: bool) -> None:
    """Check a zip file's stated sizes against the limit and, unless its reader is `trusted` to, its contents."""
    with damage_named(path, "zip archive"), zipfile.ZipFile(path) as archive:
        check_expansion(sum(member.file_size for member in archive.infolist()), path.stat().st_size, path)
        if not trusted and (member := archive.testzip()):
            raise ValueError(f"its part {member} fails its checksum")


@contextmanager
def damage_named(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a reader library raises on a bad file into one message that names the file."""
    try:
        yield
    except (ModuleNotFoundError, PermissionError):
        raise
    except Exception as error:
        if str(error).startswith((f"{path}:", f"{path},")):
            raise
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise ValueError(f"{path}: cannot be read as a {kind}; it may be damaged or cut short ({cause})") from error
