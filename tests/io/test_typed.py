import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from table_files import FAT, IDS, LABELS, X, as_text, assert_is_the_set, rows, save

from fewfit import read_table

SPECTRA = [[row[0], *row[2:]] for row in rows()]
ASSAYS = [row[:2] for row in rows()]


def test_other_sheets_are_joined_by_id(tmp_path):
    sheets = {"Notes": [["Made in May"]], "Y": [ASSAYS[0], *ASSAYS[:0:-1]], "X": SPECTRA, "Empty": []}
    assert_is_the_set(read_table(save(tmp_path / "a.xlsx", sheets)))


def test_two_sheets_of_spectra_need_a_choice(tmp_path):
    path = save(tmp_path / "a.xlsx", {"Cal": SPECTRA, "Val": SPECTRA[:3], "Y": ASSAYS})
    with pytest.raises(ValueError, match=r"'Cal', 'Val'.*--sheet"):
        read_table(path)
    table = read_table(path, sheet="val")
    assert (table["fat"].tolist(), list(table.columns)) == (FAT[:2], ["fat"])


def test_cells_of_mixed_types(tmp_path):
    cells = [["id", "day", 400, 410], [7, date(2024, 5, 1), 1.234, "0,5"], ["008", date(2024, 5, 2), "0,25", "#N/A"]]
    table = read_table(save(tmp_path / "a.xlsx", cells))
    assert (list(table.ids), table["day"][0]) == (["7", "008"], "2024-05-01")
    np.testing.assert_array_equal(table.X, [[1.234, 0.5], [0.25, np.nan]])


def test_an_id_merged_over_replicates_counts_for_each(tmp_path):
    workbook = openpyxl.load_workbook(save(tmp_path / "a.xlsx", rows()))
    workbook.active.merge_cells("A2:A4")
    workbook.save(tmp_path / "a.xlsx")
    assert list(read_table(tmp_path / "a.xlsx").ids) == ["007"] * 3 + IDS[3:]


def test_text_named_as_a_workbook(tmp_path):
    assert_is_the_set(read_table(save(tmp_path / "a.xls", as_text(rows(), "\t"))))


def test_a_sheet_with_one_far_cell_is_refused(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = 1
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="limit"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize("name", ["a.xlsx", "a.npz"])
def test_an_archive_that_expands_without_bound_is_refused(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("X.npy", bytes(65_000_000))
    with pytest.raises(ValueError, match="expands past the limit"):
        read_table(tmp_path / name)


@pytest.mark.parametrize("index", [None, "id"])
def test_parquet_with_ids_in_its_index(tmp_path, index):
    pd.DataFrame(X, columns=LABELS, index=pd.Index(IDS, name=index)).assign(fat=FAT).to_parquet(tmp_path / "a.parquet")
    assert_is_the_set(read_table(tmp_path / "a.parquet"))


def test_parquet_with_long_ids_and_vectors(tmp_path):
    ids = [2**60 + row for row in range(6)]
    pd.DataFrame({"id": ids, "embedding": list(X.astype("f4"))}).to_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert (list(table.ids), table.X.tolist()) == (list(map(str, ids)), X.astype("f4").tolist())
