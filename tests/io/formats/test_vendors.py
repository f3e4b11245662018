import subprocess
import sys

import numpy as np
import pytest
from vendor_files import AXIS, X, asd, foss, omnic, perkin_elmer, renishaw

from fewfit import read_table

FILES = {
    "leaf.SPA": omnic(),
    "leaf.asd": asd(),
    "leaf.001": asd(b"ASD", dtype="<f4", target=X[0]),
    "leaf.sp": perkin_elmer(),
    "leaf.wdf": renishaw(),
    "leaf.cal": foss(),
}


def read(folder, name, data, **options):
    (folder / name).write_bytes(data)
    return read_table(folder / name, **options)


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_one_scan(tmp_path, capfd, name):
    table = read(tmp_path, name, FILES[name])
    assert (list(table.ids), table.axis.tolist(), table.X.tolist()) == (["leaf"], AXIS.tolist(), X[:1].tolist())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", [name for name in FILES if name != "leaf.cal"])
def test_a_folder_has_a_row_for_each_file(tmp_path, name):
    for stem in ("s10", "s2"):
        (tmp_path / name.replace("leaf", stem)).write_bytes(FILES[name])
    table = read_table(tmp_path)
    assert (list(table.ids), table.X.tolist(), table.warnings) == (["s2", "s10"], X[[0, 0]].tolist(), ())


@pytest.mark.parametrize("name", FILES)
def test_a_cut_file_is_an_error(tmp_path, name):
    for end in range(len(FILES[name]) - 1, 8, -13):
        with pytest.raises(ValueError, match=name):
            read(tmp_path, name, FILES[name][:end])


@pytest.mark.parametrize(
    "files", [{"a.spa": omnic(), "b.spa": omnic(units=16)}, {"a.sp": perkin_elmer(), "b.sp": perkin_elmer(b"%T")}]
)
def test_absorbance_and_transmittance_do_not_mix(tmp_path, files):
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(ValueError, match="holds transmittance"):
        read_table(tmp_path)


def test_an_omnic_group_names_its_spectra(tmp_path):
    table = read(tmp_path, "a.spg", omnic(X))
    assert (list(table.ids), table.X.tolist()) == (["oil 0", "oil 1", "oil 2"], X.tolist())


@pytest.mark.parametrize(
    ("file", "channel", "quantity", "values"),
    [
        (asd(), "raw", "raw counts", 8 * X[0]),
        (asd(), "white", "white reference", [8] * 4),
        (asd(kind=0), None, "reflectance", X[0]),
        (asd(kind=8), None, "absorbance", -np.log10(X[0])),
        (asd(kind=2, white=[0] * 4), None, "raw counts", 8 * X[0]),
        (asd(white=[8, 0, 8, 8]), None, "reflectance", [0.5, np.nan, 0.125, 1]),
    ],
    ids=["raw", "white", "saved raw", "absorbance", "no reference", "dead channel"],
)
def test_asd_channels(tmp_path, file, channel, quantity, values):
    table = read(tmp_path, "a.asd", file, channel=channel)
    assert table["quantity"][0] == quantity and quantity in table.notes[-1]
    np.testing.assert_allclose(table.X[0], values)


def test_reading_asd_leaves_no_log_file(tmp_path):
    (tmp_path / "a.asd").write_bytes(asd())
    program = "import fewfit, logging; fewfit.read_table('a.asd'); assert not logging.root.handlers"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert [file.name for file in tmp_path.iterdir()] == ["a.asd"]


def test_a_renishaw_series_that_was_stopped(tmp_path):
    table = read(tmp_path, "a.wdf", renishaw(X, n_collected=2))
    assert (table.X.tolist(), table["position Z"].tolist()) == (X[:2].tolist(), [0, 1])
    assert "after 2 of its 3" in table.warnings[0]


def test_a_renishaw_block_of_no_size_is_an_error(tmp_path):
    with pytest.raises(ValueError, match="damaged"):
        read(tmp_path, "a.wdf", renishaw()[:512] + bytes(64))


def test_foss_keeps_the_assays_after_a_missing_one(tmp_path):
    table = read(tmp_path, "a.cal", foss(X, ["a", "b", ""], [(0, 12.3), (9, 9), (2.5, 1)], deleted=[1]))
    assert (list(table.ids), table.X.tolist(), table["ash"].tolist()) == (["a", "a:2"], X[::2].tolist(), [12.3, 1])
    np.testing.assert_array_equal(table["fat"], [np.nan, 2.5])
    assert "0 in 'Fat'" in table.warnings[0]


def test_foss_filters_are_not_given_wavelengths(tmp_path):
    assert read(tmp_path, "a.nir", foss(spacing=2)).axis is None
