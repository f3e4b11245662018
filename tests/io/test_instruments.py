import struct

import numpy as np
import pytest
from table_files import AXIS, FAT, IDS, LABELS, X, save

from fewfit import read_table

VALUES = [1.0, 2.0, 3.0, 3.0, 2.0, 1.0]


def jcamp(data="100 10 20 30\n130 30 20 10", units="ABSORBANCE"):
    head = f"##TITLE=leaf\n##YUNITS={units}\n##YFACTOR=0.1\n##FIRSTX=100\n##LASTX=150 $$ nm\n##NPOINTS=6\n"
    return f"{head}##XYDATA=(X++(Y..Y))\n{data}\n##END=\n".encode()


def spc():
    """One spectrum of integers, scaled by the main header's exponent alone."""
    header = struct.pack("<BBBbIddI", 0, 0x4B, 0, 8, 6, 100, 150, 1).ljust(512, b"\0")
    return header + bytes(32) + (np.array(VALUES) * 2**24).astype("<i4").tobytes()


def opus():
    """A single-channel block and an absorbance block, each after its parameters."""
    numbers = {"FXV": 100, "LXV": 150, "CSF": 1, "MNY": 1, "MXY": 3}
    status = b"NPT\0" + struct.pack("<hhi", 0, 2, 6)
    status += (
        b"".join(key.encode() + struct.pack("<xhhd", 1, 4, value) for key, value in numbers.items()) + b"END" + bytes(5)
    )
    data = np.array(VALUES, "<f4")
    blocks = [(0x417, status), (0x407, (9 * data).tobytes()), (0x101F, status), (0x100F, data.tobytes())]
    starts = 24 + 12 * len(blocks) + np.cumsum([0] + [len(block) for _, block in blocks])
    directory = b"".join(
        struct.pack("<3i", kind, len(b) // 4, at) for (kind, b), at in zip(blocks, starts, strict=False)
    )
    return b"\n\n\xfe\xfe" + struct.pack("<d3i", 920622, 24, 4, 4) + directory + b"".join(block for _, block in blocks)


FILES = {"leaf.jdx": jcamp(), "leaf.dx": jcamp("100A0J0T\n120C0%j0T\n150A0"), "leaf.spc": spc(), "leaf.0": opus()}


@pytest.mark.parametrize("name", FILES)
def test_an_instrument_file_is_one_sample(tmp_path, capfd, name):
    (tmp_path / name).write_bytes(FILES[name])
    table = read_table(tmp_path / name)
    assert (list(table.ids), table.axis.tolist()) == (["leaf"], [100, 110, 120, 130, 140, 150])
    np.testing.assert_allclose(table.X, [VALUES])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", FILES)
def test_a_cut_file_is_never_a_shorter_spectrum(tmp_path, name):
    for end in range(0, len(FILES[name]) - 1, 3):
        (tmp_path / name).write_bytes(FILES[name][:end])
        with pytest.raises(ValueError, match=name):
            read_table(tmp_path / name)


@pytest.mark.parametrize("data", ["100 10 20 30", "100A0J1T\n120C0%j0T\n150A0"], ids=["lost line", "changed digit"])
def test_jcamp_checks_are_errors(tmp_path, data):
    (tmp_path / "a.jdx").write_bytes(jcamp(data))
    with pytest.raises(ValueError, match="damaged"):
        read_table(tmp_path / "a.jdx")


@pytest.mark.parametrize(
    "around", [(b"", b""), (b"##TITLE=all\n##DATA TYPE=LINK\n", b"##END=\n")], ids=["plain", "linked"]
)
def test_jcamp_with_several_spectra(tmp_path, around):
    (tmp_path / "a.jdx").write_bytes((2 * jcamp()).join(around))
    assert list(read_table(tmp_path / "a.jdx").ids) == ["a:1", "a:2"]


def test_an_opus_block_can_be_chosen(tmp_path):
    (tmp_path / "a.0").write_bytes(opus())
    assert read_table(tmp_path / "a.0", sheet="sm").X[0, 0] == 9


def test_numbered_opus_files_are_replicates(tmp_path):
    for name in ("s10.0", "s2.0", "s2.1"):
        (tmp_path / name).write_bytes(opus())
    save(tmp_path / ".DS_Store", "clutter")
    for labels in ("id,fat\ns2,1\ns10,5\n", "id,fat\ns2.0,1\ns2.1,1\ns10.0,5\n"):
        table = read_table(tmp_path, labels=save(tmp_path / "labels.csv", labels))
        assert (list(table.ids), table["fat"].tolist(), table.warnings) == (["s2", "s2", "s10"], [1, 1, 5], ())
    (tmp_path / "s3.0").write_bytes(b"")
    with pytest.raises(ValueError, match=r"s3\.0"):
        read_table(tmp_path)


def test_absorbance_and_transmittance_do_not_mix(tmp_path):
    (tmp_path / "a.jdx").write_bytes(jcamp())
    (tmp_path / "b.jdx").write_bytes(jcamp(units="TRANSMITTANCE"))
    with pytest.raises(ValueError, match=r"b\.jdx holds transmittance"):
        read_table(tmp_path)


def test_linked_subfolders_are_read_and_only_notes_are_passed_over(tmp_path):
    for name in ("scans/license_7.csv", "scans/README.md", "elsewhere/b.csv"):
        save(tmp_path / name, "".join(f"{1100 + 2 * point},{point % 7}.5\n" for point in range(30)))
    (tmp_path / "scans/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "scans")
    assert list(read_table(tmp_path / "scans").ids) == ["license_7", "more/b"]


def test_a_folder_of_two_column_files(tmp_path):
    for row, x in enumerate(X.tolist()):
        points = list(zip(AXIS, x, strict=True))[:: (-1) ** row]
        save(tmp_path / "ab"[row // 3] / f"{IDS[row]}.csv", [["nm", "Abs"], *points])
    labels = save(tmp_path / "fat.csv", [["id", "fat"], *zip(IDS, FAT, strict=True)])
    assert "skipped 'fat.csv'" in read_table(tmp_path).warnings[0]
    table = read_table(tmp_path, labels=labels)
    assert (list(table.features), table["fat"].tolist(), table.X.tolist()) == (
        LABELS,
        [FAT[i] for i in (0, 1, 2, 4, 3, 5)],
        X[[0, 1, 2, 4, 3, 5]].tolist(),
    )
    assert list(table["folder"]) == list("aaabbb")

    save(tmp_path / "a" / "0.csv", points[:-1])
    with pytest.raises(ValueError, match=r"0\.csv: it has 11 features"):
        read_table(tmp_path, labels=labels)


def test_jcamp_repeats_of_values_and_in_tens(tmp_path):
    (tmp_path / "a.jdx").write_bytes(jcamp("100A0T-5JS0\n150 5+1.5E+1").replace(b"NPOINTS=6", b"NPOINTS=14"))
    np.testing.assert_allclose(read_table(tmp_path / "a.jdx").X[0] * 10, [10, 10, *range(-5, 6), 15])
