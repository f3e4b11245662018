"""`read_table` beside pandas and the other formats' own libraries, on files that are written here."""

import csv
import logging
import sys
import tempfile
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from product_jobs import spectra
from timing import Job

import fewfit

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # For its writers of instruments' files.

WANTED = 0.8


def scans(n, d):
    ids = pd.Index([f"s{row}" for row in range(n)], name="id")
    return pd.DataFrame(spectra(n, d)[0].round(6), columns=(400 + 2 * np.arange(d)).astype(str), index=ids)


def with_text(table):
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=300).strftime("%Y-%m-%d")
    choices = {"site": ["north", "south, upper", "east"], "date": days, "operator": ["A", "B"]}
    return table.assign(**{name: rng.choice(values, len(table)) for name, values in choices.items()})


def with_gaps(table):
    return table.mask(np.random.default_rng(0).random(table.shape) < 0.05)


# For each kind of text: its shape, how the table is changed, how it is written, and what pandas must be told.
TEXTS = [
    ("plain", (40, 700), None, {}, {}),
    ("plain", (500, 3000), None, {}, {}),
    ("plain", (300, 16_000), None, {}, {}),
    ("plain", (5000, 1000), None, {}, {}),
    ("plain", (50_000, 100), None, {}, {}),
    ("plain", (200_000, 100), None, {}, {}),
    ("plain", (500_000, 10), None, {}, {}),
    ("text columns", (50_000, 100), with_text, {}, {}),
    ("gaps", (50_000, 100), with_gaps, {"na_rep": "NA"}, {}),
    ("quoted ids", (50_000, 100), None, {"quoting": csv.QUOTE_NONNUMERIC}, {}),
    ("decimal commas", (50_000, 100), None, {"lineterminator": "\r\n"}, {"sep": ";", "decimal": ","}),
    ("spaces", (50_000, 100), None, {}, {"sep": " "}),
]


def text_jobs(folder):
    for kind, (n, d), change, writing, dialect in TEXTS:
        table, path = scans(n, d), folder / f"{kind} {n} {d}.csv"
        (change(table) if change else table).to_csv(path, **writing, **dialect)

        def pandas(path=path, d=d, dialect=dialect, **options):
            return pd.read_csv(path, **dialect, **options).iloc[:, 1 : d + 1].to_numpy()

        types = dict.fromkeys(table.columns, np.float64)
        peers = {
            "pandas, types stated": lambda read=pandas, types=types: read(dtype=types),
            "pandas, low_memory off": lambda read=pandas: read(low_memory=False),
        }
        yield replace(job(f"CSV, {kind}", table, path, "pandas", pandas), peers=peers)


def table_jobs(folder, n, d):
    table = scans(n, d)
    table.reset_index().to_parquet(path := folder / "a.parquet")
    yield job("Parquet", table, path, "pandas", lambda: pd.read_parquet(path).iloc[:, 1:].to_numpy())
    warnings.filterwarnings("ignore", category=DeprecationWarning, module="pandas")  # Of its own use of calamine.
    (table := table[:200]).to_excel(path := folder / "a.xlsx")
    yield job("Excel", table, path, "pandas", lambda: pd.read_excel(path, index_col=0, engine="calamine").to_numpy())


def array_jobs(folder, n, d):
    import h5py
    import rdata
    import zarr
    from scipy.io import loadmat, savemat
    from spectral.io import envi

    table = scans(n, d)
    X = np.ascontiguousarray(table)
    variables = {"X": X, "wavelengths": table.columns.to_numpy(float), "y": X[:, 0]}
    np.save(path := folder / "a.npy", X)
    yield job("NumPy", X, path, "NumPy", lambda: np.load(path))
    np.savez(path := folder / "a.npz", **variables)
    yield job("NumPy archive", X, path, "NumPy", lambda: dict(np.load(path))["X"])
    savemat(path := folder / "a.mat", variables, do_compression=True)
    yield job("MATLAB", X, path, "SciPy", lambda: loadmat(path)["X"])
    rdata.write_rds(path := folder / "a.rds", table.reset_index(drop=True))
    yield job("R data", X, path, "rdata", lambda: rdata.read_rds(path).to_numpy())
    zarr.save_array(path := folder / f"{n}.zarr", X)
    yield job("Zarr", X, path, "Zarr", lambda: zarr.open(path, mode="r")[:])
    with h5py.File(path := folder / "a.h5ad", "w") as file:
        file["X"] = X
        for group, names in (("obs", table.index), ("var", table.columns)):
            file.create_dataset(f"{group}/_index", data=list(names), dtype=h5py.string_dtype())
            file[group].attrs.update({"_index": "_index", "column-order": []})

    def h5ad():
        with h5py.File(path) as file:
            return file["X"][:], file["obs/_index"].asstr()[:], file["var/_index"].asstr()[:]

    yield job("h5ad", X, path, "h5py", lambda: h5ad()[0])
    cube, header = X.astype(np.float32).reshape(10, -1, d), {"wavelength": list(table.columns)}
    envi.save_image(str(path := folder / "a.hdr"), cube, interleave="bil", metadata=header, force=True)
    yield job("ENVI", X, path, "spectral", lambda: np.asarray(envi.open(str(path)).load()).reshape(n, d))


def omics_jobs(folder, n, d):
    import bed_reader

    genes = pd.Index([f"ENSG{gene:011}" for gene in range(d)], name="Name")
    table = scans(n, d).set_axis(genes, axis=1).T
    path = folder / "a.txt"

    def text_job(name, frame, columns, above="", below="", **options):
        path.write_text(above + frame.to_csv(sep="\t") + below)
        return job(name, table.T, path, "pandas", lambda: pd.read_table(path, **options)[columns].to_numpy().T)

    described = table.assign(Description="a gene")[["Description", *table]]
    yield text_job("GCT", described, table.columns, f"#1.2\n{d}\t{n}\n", skiprows=2)
    ends = "!Series_title\tA\n!series_matrix_table_begin\n", "!series_matrix_table_end\n"
    yield text_job("GEO series matrix", table.rename_axis("ID_REF"), table.columns, *ends, comment="!")
    places = pd.DataFrame({"Chr": "chr1", "Start": 1, "End": 900, "Strand": "+", "Length": 900}, index=genes)
    yield text_job("featureCounts", places.join((1000 * table).astype(int)).rename_axis("Geneid"), table.columns)
    lfq = table.add_prefix("LFQ intensity ")
    proteins = pd.DataFrame({"Majority protein IDs": genes}, index=genes).join([table.add_prefix("Intensity "), lfq])
    yield text_job("MaxQuant", proteins.assign(Reverse="").rename_axis("Protein IDs"), lfq.columns)

    counts = np.random.default_rng(0).integers(3, size=(n, d)).astype(np.float32)
    fields = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    sites = pd.DataFrame([[1, site, f"rs{site}", "A", "G", ".", ".", ".", "GT"] for site in range(d)], columns=fields)
    calls = pd.DataFrame(np.array(["0/0", "0/1", "1/1"])[counts.T.astype(int)], columns=table.columns)
    path.write_text("##fileformat=VCFv4.2\n" + sites.join(calls).to_csv(sep="\t", index=False))

    def vcf():
        calls = pd.read_table(path, skiprows=1).iloc[:, len(fields) :]
        return np.array([column.map({"0/0": 0, "0/1": 1, "1/1": 2}) for _, column in calls.items()])

    yield job("VCF", counts, path, "pandas", vcf)
    bed_reader.to_bed(path := folder / "a.bed", counts)

    def bed():
        with bed_reader.open_bed(path) as file:
            return file.read(), file.iid, file.sid

    yield job("PLINK", counts, path, "bed-reader", lambda: bed()[0])


def instrument_jobs(folder, n, d):
    """Files of several scans, and folders of one a file."""
    import spc_io
    import vendor_files
    import wdf
    from spectrochempy_omnic import OMNICReader

    from fewfit.io.formats.instruments.asd import library

    logging.disable(logging.ERROR)  # The libraries remark on padding, and on parts that are left out.
    X, axis = spectra(n, d)[0].astype(np.float32), 1100.0 + 2 * np.arange(d)

    def spc_bytes(rows):
        file = spc_io.SPC(xarray=axis)
        for row in rows:
            file.add_subfile(yarray=row)
        return file.to_spc_raw().to_bytes()

    def spc(path):
        with path.open("rb") as file:
            return [scan.yarray for scan in spc_io.SPC.from_bytes_io(file)]

    def renishaw(path):
        with wdf.Wdf(str(path)) as file:
            return list(file)

    def asd(path):
        file = library().ASDFile(str(path))
        return file.spectrumData.spectra / file.referenceData.spectra

    def asd_bytes(rows):
        return vendor_files.asd(white=np.ones(d), target=rows[0], site=b"a")

    for name, suffix, write, peer, read in [
        ("OMNIC", "spg" if n > 1 else "spa", vendor_files.omnic, "its library", lambda path: OMNICReader(path).data),
        ("SPC", "spc", spc_bytes, "spc-io", spc),
        ("Renishaw", "wdf", vendor_files.renishaw, "renishaw-wdf", renishaw),
    ]:
        (path := folder / f"a.{suffix}").write_bytes(write(X))
        yield job(name, X, path, peer, partial(read, path))
    for name, suffix, write, peer, read in [
        ("OMNIC", "spa", vendor_files.omnic, "its library", lambda path: OMNICReader(path).data),
        ("SPC", "spc", spc_bytes, "spc-io", spc),
        ("ASD", "asd", asd_bytes, "pyASDReader", asd),
        (
            "two-column text",
            "csv",
            lambda rows: pd.Series(rows[0], axis).to_csv(header=False).encode(),
            "pandas",
            lambda path: pd.read_csv(path, header=None)[1],
        ),
    ] * (n > 1):
        (path := folder / f"{suffix} {n}").mkdir()
        for row in range(min(n, 300)):
            (path / f"{row:04}.{suffix}").write_bytes(write(X[row : row + 1]))
        files = sorted(path.iterdir())
        yield job(
            f"a folder of {name}", X[:300], path, peer, lambda read=read, files=files: np.vstack(list(map(read, files)))
        )


def job(name, X, path, peer, read):
    """Each side gives the matrix in memory."""

    def ours():
        X = fewfit.read_table(path).X
        return np.array(X) if isinstance(X, np.memmap) else np.asarray(X)

    return Job(
        f"{name}, {X.shape[0]:,} x {X.shape[1]:,}",
        ours,
        {peer: read},
        WANTED,
        lambda X: np.nan_to_num(np.asarray(X, float)),
    )


def reading():
    """Reading files, beside the library that a script would call, told all that it needs to know of the file."""
    with tempfile.TemporaryDirectory() as folder:
        yield from text_jobs(Path(folder))
        for jobs, shapes in SHAPES.items():
            for shape in shapes:
                yield from jobs(Path(folder), *shape)


SHAPES = {
    table_jobs: [(40, 700), (5000, 1000)],
    array_jobs: [(40, 700), (5000, 1000)],
    omics_jobs: [(12, 2000), (100, 20_000)],
    instrument_jobs: [(1, 2048), (1000, 2048)],
}
