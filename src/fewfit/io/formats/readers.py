"""The one table from files to their readers. A format's module is imported only when a file needs it."""

import gzip
import re
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Literal

from fewfit.io.formats.unread import BINARY, HDF5, UNREAD
from fewfit.io.options import Options
from fewfit.io.table import Table

_SIGNATURE_BYTES = 4096
_CLUTTER = r"(?is)(?:\.|~\$).*|__macosx|@eadir|thumbs\.db|desktop\.ini|readme.*|licen[cs]e(?:\..*)?"


@dataclass(frozen=True)
class Format:
    """A kind of file, and how to know and read it.

    Attributes
    ----------
    name : what users call it
    reader : "module.function" in this package, taking (path, options); or None to refuse the format by name
    suffixes : how its files' names end, in lower case, and before any ".gz"
    signature : a pattern for its first bytes, after any gzip, which tells it whatever its name
    requires : a pattern without which a file that has the suffix is of some other format
    members : for a store, patterns for the files of which its folder holds one
    holds : what the reader gives. For "cells" it yields Tables, having worked out their layout. Otherwise it returns
        one Table with every feature. "arrays" may also serve as reference values. A "part" is read through another
        file beside it, and is no scan of its own in a folder.
    advice : how to export a format that is refused
    unzipped : whether its reader needs a gzipped file to be unpacked first
    """

    name: str
    reader: str | None
    suffixes: tuple[str, ...] = ()
    signature: bytes | None = None
    requires: bytes = b""
    members: tuple[str, ...] = ()
    holds: Literal["samples", "arrays", "images", "cells", "part", "unread"] = "samples"
    advice: str = "export it as text"
    unzipped: bool = False

    def read(self, path: Path, options: Options) -> Iterator[Table]:
        if self.reader is None:
            raise ValueError(f"{path}: {self.name} files are not read; {self.advice}")
        if self.unzipped and path.suffix.lower() == ".gz":
            raise ValueError(f"{path}: gzipped {self.name} files are not read; unpack it first")
        module, _, function = self.reader.rpartition(".")
        found = getattr(import_module(f"{__package__}.{module}"), function)(path, options)
        return iter([found] if isinstance(found, Table) else found)


TEXT = Format("delimited text", "delimited.read_delimited", holds="cells")
FOLDER = Format("folder", "folders.read_folder")
# Pillow cannot decode HEIC photographs. They count as images, so that they are refused and not passed over.
_IMAGE_SUFFIXES = ".avif .bmp .gif .heic .heif .jfif .jpeg .jpg .pgm .png .ppm .tif .tiff .webp"
IMAGES = Format("image", "images.read_image_files", tuple(_IMAGE_SUFFIXES.split()), holds="images")

ENVI_DATA = (".img", ".dat", ".raw", ".bin", ".bil", ".bip", ".bsq", ".sli", ".hyspex", ".envi", ".cube", ".float")
_ENVI_DATA = Format("ENVI", "arrays.envi.read_envi", holds="part")
_unzipped = partial(Format, unzipped=True)

_MAXQUANT = rb'[",\t]*(?:Protein.IDs\W+(?:Majority.protein|Peptide.counts)|Sequence\W+N.term.cleavage)'
_FEATURE_COUNTS = rb'(?:"?# Program.*\s+)?"?Geneid\W+Chr\W+Start\W+End\W+Strand\W+Length\W'
_ABUNDANCES = (
    rb'(?i)"?(?:name|\w+_id)\W+(?:\w+_id(?:\(s\))?\W+)?length\W+eff\w*length\W+(?:\w+\W+)?tpm\W'
    rb"|(?:#.*\s+)?gene_id\tgene_name\tgene_type\tunstranded\t|miRNA_ID\tread_count\t"
)

FORMATS = (
    *(Format(name, None, holds="unread", **fields) for name, fields in UNREAD.items()),
    _unzipped("Bruker OPUS", "instruments.opus.read_opus", signature=rb"\n\n\xfe\xfe"),
    _unzipped("JCAMP-DX", "instruments.jcamp.read_jcamp", (".jdx", ".dx", ".jcm", ".jcamp"), rb"(?i)\s*## ?TITLE ?="),
    Format("Ocean Optics Jaz", "instruments.jaz.read_jaz", signature=rb"Jaz [\w ]*File", holds="cells"),
    Format("Spectra Vista", "instruments.svc.read_sig", signature=rb"/\*\*\* Spectra Vista|///GER SIGNATUR"),
    _unzipped("Galactic SPC", "instruments.spc.read_spc", (".spc",)),
    _unzipped("Thermo OMNIC", "instruments.omnic.read_omnic", (".spa", ".spg"), rb"Spectral Data File\s*\x00", BINARY),
    _unzipped("ASD", "instruments.asd.read_asd", (".asd",), rb"(?s)(?:ASD|as[2-8]).{0,480}\x00", BINARY),
    _unzipped("PerkinElmer", "instruments.perkin_elmer.read_sp", (".sp",), rb"PEPE2D ", BINARY),
    _unzipped("Renishaw", "instruments.renishaw.read_wdf", (".wdf",), rb"WDF1.\x00", BINARY),
    _unzipped("Foss WinISI", "instruments.foss.read_foss", (".nir", ".cal"), requires=rb"[\x01\x02]\x00"),
    _unzipped("ENVI", "arrays.envi.read_envi", (".hdr",), requires=rb"\s*ENVI"),
    _unzipped("NumPy array", "arrays.npy.read_npy", (".npy",), holds="arrays"),
    _unzipped("NumPy archive", "arrays.npy.read_npz", (".npz",), holds="arrays"),
    _unzipped("MATLAB", "arrays.matlab.read_mat", (".mat",), requires=b"(?!%b)" % HDF5, holds="arrays"),
    Format("R data", "arrays.r_data.read_r", (".rdata", ".rda", ".rds"), rb"RD[XAB][23]\r?\n[XAB]\r?\n"),
    Format("Zarr", "arrays.zarr_store.read_zarr", members=("zarr.json", ".zarray", ".zgroup")),
    _unzipped("h5ad", "omics.anndata.read_h5ad", (".h5ad",)),
    _unzipped("PLINK", "omics.plink.read_bed", (".bed",), requires=rb"l\x1b"),
    Format("GCT", "omics.gct.read_gct", signature=rb"#1\.[23]\s+\d+\s+\d+"),
    Format("MaxQuant", "omics.maxquant.read_maxquant", signature=_MAXQUANT),
    Format("featureCounts", "omics.counts.read_feature_counts", signature=_FEATURE_COUNTS),
    Format("salmon, kallisto, RSEM or GDC", "omics.counts.read_abundances", signature=_ABUNDANCES),
    Format("STAR gene counts", "omics.counts.read_star_counts", signature=rb"N_unmapped(?:\t\d+){3}\s+N_multi"),
    Format("VCF", "omics.vcf.read_vcf", (".vcf", ".vcf.bgz"), rb"##fileformat=VCF"),
    Format(
        "GEO series matrix", "omics.geo.read_series_matrix", signature=rb'(?s:.*[\r\n])?"?!(?:Series_|series_matrix_)'
    ),
    IMAGES,
    # Some ".xls" files are text.
    Format(
        "workbook",
        "workbooks.read_workbook",
        (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
        requires=rb"PK|\xd0\xcf",
        holds="cells",
    ),
    Format("Parquet", "parquet.read_parquet", (".parquet", ".pq"), holds="cells"),
    # Last, as several formats are kinds of it.
    Format("plain HDF5", None, ("",), requires=HDF5, holds="unread", advice="save the matrix as .h5ad, Zarr or .npz"),
)


def format_of(path: Path) -> Format:
    """The first format with the file's signature, or else with its suffix. Any other file is taken for text."""
    if path.is_dir():
        return next((kind for kind in FORMATS if any(any(path.glob(name)) for name in kind.members)), FOLDER)
    if header_beside(path):
        return _ENVI_DATA
    start, name = _first_bytes(path), path.name.lower().removesuffix(".gz")
    signed = (kind for kind in FORMATS if kind.signature and re.match(kind.signature, start))
    named = (kind for kind in FORMATS if name.endswith(kind.suffixes) and re.match(kind.requires, start))
    return next(signed, None) or next(named, TEXT)


def files_in(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The files at any depth, in order, but for hidden ones and notes. Links are followed, but not in circles."""
    if path.is_file():
        yield path
    elif path.is_dir() and (folder := path.resolve()) not in above:
        for entry in sorted(path.iterdir()):
            if not re.fullmatch(_CLUTTER, entry.name):
                yield from files_in(entry, (*above, folder))


def header_beside(path: Path) -> Path | None:
    """The ENVI header of a file of raw numbers, if it has one: "cube.hdr" or "cube.img.hdr" for "cube.img"."""
    if path.suffix.lower() not in ("", *ENVI_DATA):
        return None
    headers = (path.with_name(stem + suffix) for stem in (path.name, path.stem) for suffix in (".hdr", ".HDR"))
    return next((file for file in headers if file.is_file() and _first_bytes(file).lstrip().startswith(b"ENVI")), None)


def stem_of(path: Path) -> str:
    """A file's name without its format's suffix."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def _first_bytes(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            start = file.read(_SIGNATURE_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error):  # Its reader will say what is wrong.
        return b""
    if start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return start.decode("utf-16", "replace").encode()
    return start.removeprefix(BOM_UTF8)
