import h5py
import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from click.testing import CliRunner
from scipy import sparse

from fewfit.cli import app
from fewfit.linalg import subset

X = np.random.default_rng(0).integers(0, 3, (24, 30)).astype("f4")


def plink(folder):
    to_bed(folder / "a.bed", X, properties={"iid": list(map(str, range(1, 25)))})
    return folder / "a.bed"


def envi(folder):
    X.reshape(4, 6, 30).transpose(0, 2, 1).tofile(folder / "a.img")
    (folder / "a.hdr").write_text("ENVI\nsamples=6\nlines=4\nbands=30\ndata type=4\ninterleave=bil\n")
    return folder / "a.hdr"


def sparse_h5ad(folder):
    matrix = sparse.csr_array(X)
    with h5py.File(folder / "a.h5ad", "w") as file:
        file.update({f"X/{name}": getattr(matrix, name) for name in ("data", "indices", "indptr")})
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": X.shape})
        for name, length in zip(("obs", "var"), X.shape, strict=True):
            file[name] = np.array([(str(number),) for number in range(length)], [("index", "S2")])
    return folder / "a.h5ad"


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def answers(data, folder):
    folder.mkdir()
    pd.DataFrame({"id": range(1, 21), "y": X[:20, :9].sum(axis=1)}).to_csv(folder / "y.csv", index=False)
    run("fit", data, "--labels", folder / "y.csv", "-t", "y", "--method", "ridge", "-o", folder / "m.fewfit")
    run("predict", folder / "m.fewfit", data, "-o", folder / "out.csv")
    run("select", data, "-n", 3, "-o", folder / "next.csv")
    return pd.read_csv(folder / "out.csv")["prediction"], pd.read_csv(folder / "next.csv")["id"].tolist()


@pytest.mark.parametrize("save", [plink, envi, sparse_h5ad])
def test_commands_answer_as_they_do_for_an_array(tmp_path, monkeypatch, save):
    np.save(tmp_path / "a.npy", X)
    predictions, chosen = answers(tmp_path / "a.npy", tmp_path / "array")
    monkeypatch.setattr(subset, "SLAB_SIZE", 64)  # So that even this little is left on disk.
    found, found_chosen = answers(save(tmp_path), tmp_path / "stored")
    np.testing.assert_allclose(found, predictions, rtol=1e-5)
    assert found_chosen == chosen
