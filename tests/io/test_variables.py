import numpy as np
import pytest
import scipy.io
import zarr
from table_files import AXIS, FAT, IDS, LABELS, X, assert_is_the_set

from fewfit import read_table


def test_npy_and_zarr_stay_on_disk(tmp_path):
    np.save(tmp_path / "a.npy", X.astype("f4"))
    zarr.save_array(tmp_path / "a.zarr", X)
    assert isinstance(read_table(tmp_path / "a.npy", features="2-5").X, np.memmap)
    table = read_table(tmp_path / "a.zarr")
    assert isinstance(table.X, zarr.Array) and table.take([0, 2]).X.tolist() == X[[0, 2]].tolist()


def test_a_cube_has_a_row_for_each_pixel(tmp_path):
    np.save(tmp_path / "a.npy", X.reshape(2, 3, 12))
    assert read_table(tmp_path / "a.npy").X.tolist() == X.tolist()


def test_npz_with_named_targets(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, Y=np.c_[FAT, FAT], targets=["fat", "ash"], features=LABELS, ids=IDS, kind="NIR")
    assert_is_the_set(read_table(tmp_path / "a.npz"))


def test_a_zarr_group_holds_variables(tmp_path):
    zarr.save_group(tmp_path / "a.zarr", X=X, fat=np.array(FAT), wavelength=np.array(AXIS))
    table = read_table(tmp_path / "a.zarr")
    assert (table["fat"].tolist(), list(table.features)) == (FAT, LABELS)


def test_pickles_are_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, ids=np.array(IDS, dtype=object))
    assert "pickle" in read_table(tmp_path / "a.npz").warnings[0]
    np.save(tmp_path / "a.npy", np.array(IDS, dtype=object))
    with pytest.raises(ValueError, match=r"a\.npy"):
        read_table(tmp_path / "a.npy")


@pytest.mark.parametrize(
    "contents",
    [
        {"NIR": X, "v": AXIS, "fat": FAT, "names": IDS},
        {"A": X.T, "wavelengths": AXIS, "fat": FAT, "names": np.array(IDS, dtype=object)},
        {"set": {"data": X, "axisscale": np.array([[], AXIS], dtype=object), "id": IDS}, "fat": FAT},
    ],
    ids=["plain", "in columns", "struct"],
)
def test_matlab_variables_find_their_roles(tmp_path, contents):
    scipy.io.savemat(tmp_path / "a.mat", contents)
    assert_is_the_set(read_table(tmp_path / "a.mat"))


def test_two_sets_of_spectra_need_a_choice(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"cal": X, "val": X[:2], "Y": np.c_[FAT, FAT]})
    with pytest.raises(ValueError, match=r"'cal', 'val'.*--sheet"):
        read_table(tmp_path / "a.mat")
    assert read_table(tmp_path / "a.mat", sheet="cal")["Y[:,1]"].tolist() == FAT


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat"])
@pytest.mark.parametrize("kept", [0, 0.1, 0.9])
def test_a_cut_file_is_named(tmp_path, name, kept):
    np.save(tmp_path / "a.npy", X)
    np.savez(tmp_path / "a.npz", X=X)
    scipy.io.savemat(tmp_path / "a.mat", {"X": X})
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: int(kept * len(data))])
    with pytest.raises(ValueError, match=f"{name}.*cut short"):
        read_table(tmp_path / name)


@pytest.mark.parametrize(("place", "byte"), [(176, 200), (176, 14), (145, 8)], ids=["type", "nesting", "complex"])
def test_damage_that_would_crash_scipy_is_named(tmp_path, place, byte):
    scipy.io.savemat(tmp_path / "a.mat", {"X": X, "y": FAT})
    data = bytearray((tmp_path / "a.mat").read_bytes())
    data[place] = byte
    (tmp_path / "a.mat").write_bytes(data)
    with pytest.raises(ValueError, match=r"a\.mat.*damaged"):
        read_table(tmp_path / "a.mat")
