"""The sheets of Excel and OpenDocument workbooks, as grids."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from fewfit.io.formats.excel_formatting import ods_merges, percent_cells
from fewfit.io.layout.grid import Body, Cells, Grid, head_of, typed_cells
from fewfit.io.layout.notation import spelt
from fewfit.io.limits import check_archive, damage_named


def sheet_grids(path: Path, wanted: str | None) -> dict[str, Grid]:
    """The sheets that hold anything. A hidden one is left out unless it is `wanted`."""
    if zipfile.is_zipfile(path):
        check_archive(path, trusted=False)
    with damage_named(path, "workbook"), CalamineWorkbook.from_path(path) as workbook:
        sheets = {
            sheet.name: _rows(workbook, sheet.name, path)
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
            and (sheet.visible == SheetVisibleEnum.Visible or sheet.name == wanted)
        }
        # A cell that shows 12% holds 0.12. It is read as shown, as it would be from the same sheet saved as text.
        for name, row, column in percent_cells(path, list(sheets)):
            rows = sheets[name]
            if row < len(rows) and column < len(rows[row]) and type(rows[row][column]) in (float, int):
                rows[row][column] = float(f"{100 * rows[row][column]:.15g}")
    return {name: _sheet_grid(f"{path}, sheet {name!r}", rows) for name, rows in sheets.items() if rows}


def _rows(workbook: CalamineWorkbook, name: str, path: Path) -> list[list[Any]]:
    """A sheet's cells. One that is merged downwards, as an id is over its replicates, counts for each of its rows."""
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        merged = list(ods_merges(path, name)) if path.suffix.lower() == ".ods" else []
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, right) in merged:
        if rows and column == right < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
    return rows


def _sheet_grid(source: str, rows: list[list[Any]]) -> Grid:
    def blocks(body: Body) -> Iterator[Cells]:
        filled = [row for row in range(body.start, len(rows)) if any(map(spelt, rows[row]))]
        for start in range(0, len(filled), body.block_rows):
            block = filled[start : start + body.block_rows]
            cells = np.array([rows[row][: body.width] for row in block], dtype=object)
            yield typed_cells(list(cells.T), body, [row + 1 for row in block])

    return Grid(source, head_of(list(map(spelt, row)) for row in rows), len(rows), blocks)
