"""The bytes of instruments' files, for scans on an axis from 1100 in steps of 2."""

import struct

import numpy as np

AXIS = np.array([1100.0, 1102, 1104, 1106])
X = np.array([[0.5, 0.25, 0.125, 1], [1, 2, 3, 4], [4, 3, 2, 1]])


def axis_for(row):
    return 1100.0 + 2 * np.arange(len(row))


def omnic(rows=X[:1], units=17):
    blocks = []
    for number, row in enumerate(rows):
        header = struct.pack("<4xIB3xB3xff", len(row), 3, units, *axis_for(row)[[0, -1]]).ljust(240, b"\0")
        blocks += [(107, f"oil {number}".encode().ljust(260, b"\0")), (2, header), (3, row.astype("<f4").tobytes())]
    starts = 320 + 16 * len(blocks) + np.cumsum([0] + [len(block) for _, block in blocks])
    entries = b"".join(struct.pack("<BxII6x", key, at, len(b)) for (key, b), at in zip(blocks, starts, strict=False))
    start = b"Spectral Data File".ljust(294, b"\0") + struct.pack("<H8x", len(blocks))
    return start + entries + bytes(16) + b"".join(block for _, block in blocks)


def asd(version=b"as7", kind=1, white=(8, 8, 8, 8), dtype="<f8", target=8 * X[0], site=b"S\xfcd"):
    header = bytearray(version.ljust(484, b"\0"))
    struct.pack_into("<6h", header, 160, 0, 0, 0, 1, 0, 120)
    struct.pack_into("<B4xffB4xH", header, 186, kind, AXIS[0], 2, 2 * (dtype == "<f8"), len(target))
    reference = struct.pack("<h16xH", -any(white), len(site)) + site + np.array(white, dtype).tobytes()
    return bytes(header) + np.array(target, dtype).tobytes() + reference * (version != b"ASD")


def perkin_elmer(units=b"A", row=X[0]):
    def block(key, contents):
        return struct.pack("<HI", key, len(contents)) + contents

    members = {
        35698: struct.pack("<Hdd", 29981, *axis_for(row)[[0, -1]]),
        35701: struct.pack("<HI", 29995, len(row)),
        35704: struct.pack("<HH", 29987, len(units)) + units,
        35708: struct.pack("<HI", 29974, row.nbytes) + row.tobytes(),
    }
    start = b"PEPE2D constant interval DataSet file".ljust(44, b"\0")
    return start + block(120, b"".join(block(*member) for member in members.items()))


def renishaw(rows=X[:1], n_collected=None):
    def block(name, contents):
        return struct.pack("<4sIQ", name, 1, 16 + len(contents)) + contents

    axis = axis_for(rows[0])
    counts = struct.pack("<44xIQQ4xII", len(axis), len(rows), n_collected or len(rows), 1, len(axis))
    depths = struct.pack("<III16s", 1, 5, 5, b"Z") + np.arange(len(rows), dtype="<f8").tobytes()
    return (
        block(b"WDF1", counts.ljust(496, b"\0"))
        + block(b"ORGN", depths)
        + block(b"DATA", rows.astype("<f4").tobytes())
        + block(b"XLST", struct.pack("<II", 1, 1) + axis.astype("<f4").tobytes())
    )


def foss(rows=X[:1], names=("leaf",), assays=((0, 0),), deleted=(), spacing=1):
    axis = axis_for(rows[0])
    half = len(axis) // 2
    general = struct.pack("<5H", 2, len(rows) - len(deleted), len(deleted), len(axis), 2).ljust(128, b"\0")
    waves = np.zeros((3, 7), "<f4")
    waves[:, :2] = [axis[[0, half]], [2, 2], axis[[half - 1, -1]]]
    instrument = struct.pack("<32xHHH36xH", 2, half, half, spacing) + waves.tobytes()
    data = general + instrument.ljust(256, b"\0") + (b"Fat".ljust(16, b"\0") + b"Ash").ljust(512, b"\0")
    for number, (row, name, values) in enumerate(zip(rows, names, assays, strict=True)):
        data += struct.pack("<13sH?", name.encode(), number, number in deleted).ljust(256, b"\0")
        data += b"".join(np.array(part, "<f4").tobytes().ljust(128, b"\0") for part in (row, values))
    return data
