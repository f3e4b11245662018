"""ASD FieldSpec and LabSpec files, which hold the detector's counts for the target and for a white reference."""

import logging
import struct
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from fewfit.arrays import Array
from fewfit.extras import require
from fewfit.io.channels import choose_channel
from fewfit.io.formats.instruments.scans import scans_table
from fewfit.io.limits import damage_named
from fewfit.io.options import Options
from fewfit.io.table import Table

_HEADER_BYTES, _REFERENCE_HEADER = 484, struct.Struct("<h16xH")
_NUMBER_TYPES = {0: "<f4", 1: "<i2", 2: "<f8"}
_QUANTITIES = {1: "reflectance", 2: "radiance", 4: "irradiance", 6: "transmittance", 8: "absorbance"}
_RAW = "raw counts"


def read_asd(path: Path, options: Options) -> Table:
    with damage_named(path, "ASD file"):
        header = library().ASDFile(str(path)).metadata
        data = path.read_bytes()
        if header is None and len(data) > _HEADER_BYTES:
            raise ValueError(
                f"{path}: the header of this ASD file is of an unknown kind; export it as text in ViewSpec"
            )
        if header is None:
            raise ValueError("its header is incomplete")
        channels = _channels(header, data)
        quantity = _QUANTITIES.get(header.dataType.value)
        # The quantity that was on the operator's screen is the processed one.
        usual = quantity if quantity in channels else "reflectance" if "reflectance" in channels else _RAW
        channel, note = choose_channel(list(channels), options.channel or usual, str(path))
        axis = header.channel1Wavelength + header.wavelengthStep * np.arange(header.channels)
        return scans_table(path, axis, [channels[channel]], "ASD", channel).noted(note)


def library() -> Any:
    # On import it would start a log file in the working folder, and send every logger's output there.
    no_log_file = ModuleType("pyASDReader.logger_setup")
    vars(no_log_file)["setup_logging"] = lambda *arguments: None
    sys.modules.setdefault(no_log_file.__name__, no_log_file)
    logging.getLogger("pyASDReader").setLevel(logging.CRITICAL)
    return require("pyASDReader", "instruments")


def _channels(header: Any, data: bytes) -> dict[str, Array]:
    """The library takes every file's numbers for doubles, so they are read here by the type in the header."""
    dtype, quantity = _NUMBER_TYPES[header.dataFormat.value], _QUANTITIES.get(header.dataType.value, _RAW)
    target = np.frombuffer(data, dtype, header.channels, _HEADER_BYTES)
    if header.asdFileVersion.value == 1:  # The first version holds the result alone.
        return {quantity: target}
    start = _HEADER_BYTES + target.nbytes
    has_reference, n_described = _REFERENCE_HEADER.unpack_from(data, start)
    white = np.frombuffer(data, dtype, header.channels, start + _REFERENCE_HEADER.size + n_described)
    if not (white.any() and (has_reference or quantity in ("reflectance", "transmittance", "absorbance"))):
        return {_RAW: target}
    ratio = target / np.where(white == 0, np.nan, white)
    return {
        "transmittance" if quantity == "transmittance" else "reflectance": ratio,
        "absorbance": -np.log10(np.where(ratio > 0, ratio, np.nan)),
        _RAW: target,
        "white reference": white,
    }
