"""The model file: an uncompressed zip of `model.json` and NumPy arrays."""

import hashlib
import json
import math
import os
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

import fewfit
from fewfit.arrays import Array
from fewfit.io.output import atomic_write
from fewfit.modelfile import MANIFEST, ZIP_HEADER_BYTES, ZIP_SIGNATURE, format1
from fewfit.modelfile.schema import from_records, to_records
from fewfit.modelfile.tree import PLAIN_KINDS, from_tree, to_tree

FORMAT_VERSION = 2
_MIGRATIONS = {1: format1.migrate}
_PIECE = 2**18  # bytes that are read at once, so that an array is never held twice


class _NewerFile(ValueError):
    """The file is sound, but needs a later release."""


def save(model: object, path: str | os.PathLike[str]) -> None:
    """Write a fewfit estimator, or a scikit-learn pipeline of them, to one file.

    The write is atomic, and the same model always gives the same bytes.
    """
    tree, arrays = to_tree(to_records(model))
    manifest = {
        "format": "fewfit",
        "version": FORMAT_VERSION,
        "written_by": fewfit.__version__,
        "checksum": _checksum(tree, arrays),
        "n_arrays": len(arrays),
        "model": tree,
    }
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest))
        for position, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{position}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model written by `save` or by `fewfit fit`. Nothing in the file is run.

    Raises
    ------
    ValueError
        If the file is not a model file, is truncated or damaged, or needs a newer fewfit.
    """
    with Path(path).open("rb") as file:
        _check_whole(file, path)
        try:
            return _read(file)
        except _NewerFile as error:
            raise ValueError(f"{path}: {error}") from None
        except Exception as error:  # Damage can surface as any error of zipfile's, json's or NumPy's.
            raise ValueError(f"{path}: the model file is damaged: {str(error)[:200] or repr(error)}") from error


def origin(path: str | os.PathLike[str]) -> tuple[int, str]:
    """The format of a model file that `load` has accepted, and the release that wrote it."""
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read(MANIFEST))
    return manifest["version"], str(manifest.get("written_by"))


def _check_whole(file: BinaryIO, path: str | os.PathLike[str]) -> None:
    start = file.read(ZIP_HEADER_BYTES + len(MANIFEST))
    if not start:
        raise ValueError(f"{path}: the file is empty; a model file that was truncated in copying?")
    if not (ZIP_SIGNATURE.startswith(start[:4]) and MANIFEST.encode().startswith(start[ZIP_HEADER_BYTES:])):
        raise ValueError(f"{path}: this is not a fewfit model file, such as `fewfit fit -o` writes")
    try:
        whole = zipfile.is_zipfile(file)
    except zipfile.BadZipFile:
        whole = False
    if not whole:
        raise ValueError(f"{path}: the model file is truncated; copy it again, or refit")


def _read(file: BinaryIO) -> Any:
    with zipfile.ZipFile(file) as archive:
        # Stored members that do not overlap cannot expand beyond the file's own size.
        members = archive.infolist()
        stored = all(member.compress_type == zipfile.ZIP_STORED for member in members)
        if not stored or sum(member.file_size for member in members) > os.fstat(file.fileno()).st_size:
            raise ValueError("its members are compressed or overlap, as no model file's are")
        manifest = json.loads(archive.read(MANIFEST))
        if manifest["version"] > FORMAT_VERSION:
            raise _NewerFile(
                f"the model file comes from a newer fewfit (format {manifest['version']}, where this one reads up to "
                f"{FORMAT_VERSION}); upgrade fewfit"
            )
        arrays = [_read_array(archive, f"{position}.npy") for position in range(manifest["n_arrays"])]
    if _checksum(manifest["model"], arrays) != manifest["checksum"]:
        raise ValueError("it was changed after it was saved")
    return from_records(from_tree(manifest["model"], arrays, _MIGRATIONS.get(manifest["version"])))


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    """The member's array, read only if its header claims no more than the member holds."""
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(member)
        size = math.prod(shape) * max(dtype.itemsize, 1)
        if dtype.kind not in PLAIN_KINDS or size != archive.getinfo(name).file_size - member.tell():
            raise ValueError(f"{name} is not a whole array of numbers or text")
        values = np.empty(size, np.uint8)
        for start in range(0, size, _PIECE):
            values[start : start + _PIECE] = np.frombuffer(member.read(_PIECE), np.uint8)
        return values.view(dtype).reshape(shape, order="F" if by_columns else "C")


def _checksum(tree: Any, arrays: list[Array]) -> str:
    digest = hashlib.sha256(json.dumps(tree).encode())
    for array in arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
