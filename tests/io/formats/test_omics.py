import gzip
from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pytest
import zarr
from scipy import sparse

from fewfit import read_table
from fewfit.io.read import stream_tables

X = np.array([[0, 1, 2, 0], [2, 0, 0, 0], [0, 0, 1, 3.0]])
CELLS, GENES = ["c1", "c2", "Zelle ä"], ["ACTB", "TP53", "MYC", "EGFR"]


def test_geo_keeps_second_channels_and_repeated_keys(tmp_path):
    described = [("ch1", "age: 31", "age: 42"), ("ch1", "dose: a", "dose: b"), ("ch1", "dose: 24h", "sex: f")]
    lines = [f"!Sample_characteristics_{channel}\t{one}\t{two}" for channel, one, two in described]
    lines += ["!Sample_characteristics_ch2\tage: 50\tage: 50", "!series_matrix_table_begin", "ID_REF\tGSM1\tGSM2"]
    lines += ["a_at\t1\t2", "b_at\t3\t4", "!series_matrix_table_end\n"]
    (tmp_path / "a.txt").write_text("\n".join(["!Series_title\tt", *lines]))
    assert read_table(tmp_path / "a.txt").columns.astype(object).fillna("").to_dict("list") == {
        "age": [31, 42],
        "dose": ["a", "b"],
        "dose (2)": ["24h", ""],
        "sex": ["", "f"],
        "age (ch2)": [50, 50],
    }


def plink(folder, people=("f1 1 0 0 1 2", "f2 1 0 0 2 1", "f2 2 0 0 0 -9")):
    # Two bits a call, from the lowest: 00 is two of A1, 10 one, 11 none, and 01 is missing.
    (folder / "a.bed").write_bytes(bytes([0x6C, 0x1B, 1, 0b11_10_00, 0b00_01_11]))
    (folder / "a.bim").write_text("1 rs1 0 100 A G\nX\t.\t0\t200\tT\tC\n")
    (folder / "a.fam").write_text("\n".join(people))
    return folder / "a.bed"


def test_plink_counts_the_first_allele(tmp_path):
    table = read_table(plink(tmp_path))
    assert not isinstance(table.X, np.ndarray)
    np.testing.assert_array_equal(table.X, [[2, 0], [1, np.nan], [0, 2]])
    assert (list(table.ids), list(table.features)) == (["f1_1", "f2_1", "f2_2"], ["rs1_A", "X:200_T"])
    assert table.columns.astype(object).fillna("")[["sex", "phenotype"]].T.to_numpy().tolist() == [
        ["male", "female", ""],
        ["case", "control", ""],
    ]


def test_a_measured_plink_phenotype(tmp_path):
    table = read_table(plink(tmp_path, ["0 a 0 0 0 0", "0 b 0 0 0 -9", "0 c 0 0 0 1.5"]))
    assert list(table.ids) == ["a", "b", "c"]
    np.testing.assert_array_equal(table["phenotype"], [0, np.nan, 1.5])


def test_plink_files_that_do_not_belong_together(tmp_path):
    with pytest.raises(ValueError, match="cut short"):
        read_table(plink(tmp_path, ["0 a 0 0 0 0"] * 5))
    (tmp_path / "a.bim").unlink()
    with pytest.raises(ValueError, match=r"needs a\.bim"):
        read_table(tmp_path / "a.bed")


def vcf(*records):
    head = '##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    head += '##FORMAT=<ID=DS,Number=A,Type=Float,Description="">\n'
    lines = ["#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c", *records]
    return (head + "".join(line.replace(" ", "\t") + "\n" for line in lines)).encode()


@pytest.mark.parametrize(("name", "pack"), [("a.vcf", bytes), ("a.vcf.gz", gzip.compress), ("a.txt", bytes)])
def test_vcf_counts_the_other_alleles(tmp_path, capfd, name, pack):
    calls = {
        "0/0 0|1 1|1": [0, 1, 2],
        "0/2 1/2 2|0": [1, 2, 1],
        "1 0 0/1": [1, 0, 1],
        "./. ./1 .": [np.nan] * 3,
        "0/1/1/1 0/0/0/0 1/1": [3, 0, 2],
    }
    records = [f"1 {place} {'rs1' if place == 1 else '.'} A G,T . . . GT {line}" for place, line in enumerate(calls, 1)]
    (tmp_path / name).write_bytes(pack(vcf(*records, "", "")))
    table = read_table(tmp_path / name)
    np.testing.assert_array_equal(table.X.T, list(calls.values()))
    assert (list(table.ids), list(table.features[:2])) == (["a", "b", "c"], ["rs1_G/T", "1:2_G/T"])
    assert capfd.readouterr() == ("", "")


def test_vcf_dosages(tmp_path):
    (tmp_path / "a.vcf").write_bytes(vcf("1 1 . A G . . . GT:DS 0/0:0.25 0/1:. 1/1:1.5", "1 2 . A G . . . DS 0 1 2"))
    np.testing.assert_array_equal(read_table(tmp_path / "a.vcf").X.T, [[0, 1, 2], [np.nan] * 3])
    np.testing.assert_array_equal(read_table(tmp_path / "a.vcf", channel="ds").X.T, [[0.25, np.nan, 1.5], [0, 1, 2]])


def test_a_cut_vcf_is_an_error(tmp_path):
    whole = vcf(*(f"1 {place} . A G . . . GT 0/0 0/1 1/1" for place in range(1, 300)))
    packed = gzip.compress(whole)
    cuts = [("a.vcf", whole[:-end]) for end in range(5, 28)] + [("a.vcf.gz", packed[:end]) for end in (-400, -90, -9)]
    for name, data in cuts:
        (tmp_path / name).write_bytes(data)
        with pytest.raises(ValueError, match="cut short"):
            read_table(tmp_path / name)


def put(group, name, values, **attributes):
    """Write arrays and dicts of them to an HDF5 or a Zarr group."""
    if sparse.issparse(values):
        attributes = {"encoding-type": f"{values.format}_matrix", "shape": values.shape}
        values = {"data": values.data, "indices": values.indices, "indptr": values.indptr}
    if isinstance(values, dict):
        node = group.create_group(name)
        for key, inner in values.items():
            put(node, key, inner)
        node.attrs.update(attributes)
    elif isinstance(group, h5py.Group):
        group[name] = np.array(values, h5py.string_dtype()) if isinstance(values[0], str) else values
    else:
        group.create_array(name, data=np.array(values, "T" if isinstance(values[0], str) else None))


def anndata(root, matrix):
    obs = {
        "kind": {"codes": [1, -1, 0], "categories": ["B", "T"]},
        "age": {"values": [30, 0, 50], "mask": [False, True, False]},
    }
    put(root, "X", matrix)
    put(root, "obs", {"cell": CELLS, **obs}, **{"_index": "cell", "column-order": list(obs)})
    put(root, "var", {"_index": GENES}, **{"_index": "_index", "column-order": []})
    put(root, "layers", {"counts": 2 * X})
    put(root, "obsm", {"X_pca": X[:, :2]})


def assert_is_the_anndata(source):
    table = read_table(source)
    assert (np.asarray(table.X).tolist(), list(table.ids), list(table.features)) == (X.tolist(), CELLS, GENES)
    assert table.columns.astype(object).fillna("").to_dict("list") == {"kind": ["T", "", "B"], "age": [30, "", 50]}
    assert table.X[[2, 0], 1:3].tolist() == X[[2, 0], 1:3].tolist()
    assert next(stream_tables(source, channel="counts")).X.tolist() == (2 * X).tolist()
    assert list(read_table(source, channel="X_pca").features) == ["#1", "#2"]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.csc_array])
def test_anndata_in_a_file_a_store_or_memory(tmp_path, form):
    with h5py.File(tmp_path / "a.h5ad", "w") as file:
        anndata(file, form(X))
    anndata(zarr.open_group(tmp_path / "a.zarr", mode="w"), form(X))
    obs = pd.DataFrame({"kind": pd.Categorical(["T", None, "B"]), "age": pd.array([30, None, 50])}, CELLS)
    matrices = {"X": form(X), "raw": None, "layers": {"counts": 2 * X}, "obsm": {"X_pca": X[:, :2]}}
    in_memory = SimpleNamespace(obs=obs, obs_names=obs.index, var_names=pd.Index(GENES), **matrices)
    for source in (tmp_path / "a.h5ad", tmp_path / "a.zarr", in_memory):
        assert_is_the_anndata(source)
    assert not isinstance(read_table(tmp_path / "a.h5ad").X, np.ndarray)


def test_the_first_layout_of_h5ad(tmp_path):
    with h5py.File(tmp_path / "a.h5ad", "w") as file:
        put(file, "X", sparse.csr_array(X))
        file["X"].attrs.clear()
        file["X"].attrs.update(h5sparse_format="csr", h5sparse_shape=X.shape)
        file["obs"] = np.array([("a", 1), ("b", -1), ("c", 0)], [("index", "S1"), ("kind", "i1")])
        file["var"] = np.array([(gene,) for gene in GENES], [("index", "S4")])
        file["uns/kind_categories"] = np.array([b"B", b"T"])
    table = read_table(tmp_path / "a.h5ad")
    assert (table.X[:].tolist(), list(table.features)) == (X.tolist(), GENES)
    assert table.columns["kind"].fillna("").tolist() == ["T", "", "B"]


def test_damage_to_a_sparse_matrix_is_named_when_it_is_read(tmp_path):
    with h5py.File(tmp_path / "a.h5ad", "w") as file:
        anndata(file, sparse.csr_array(X))
        file["X/indices"][0] = 10**6
    with pytest.raises(ValueError, match=r"a\.h5ad.*damaged"):
        read_table(tmp_path / "a.h5ad").take([0])
