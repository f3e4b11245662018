"""What the library that reads a workbook's values does not say: its percents, and the merged cells of .ods."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TypeAlias
from xml.etree import ElementTree
from zipfile import ZipFile

_Places: TypeAlias = Iterator[tuple[str, int, int]]

_BUILT_IN = {9, 10}
# The kinds of record in an .xlsb file, from Microsoft's [MS-XLSB].
_ROW, _FORMAT, _STYLE, _SHEET, _CELL_STYLES = 0, 44, 47, 156, 617
_NUMBER_CELLS = (2, 5, 9)
_ODS_TABLE, _ODS_OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))


def percent_cells(path: Path, sheets: Sequence[str]) -> _Places:
    """Their sheets, among `sheets`, and their rows and columns, from 0."""
    with path.open("rb") as file:
        is_zipped = file.read(2) == b"PK"
    if not is_zipped:
        yield from _in_xls(path, sheets)
        return
    with ZipFile(path) as archive:
        for part, find in (("xl/styles.xml", _in_xlsx), ("xl/styles.bin", _in_xlsb), ("content.xml", _in_ods)):
            if part in archive.namelist():
                yield from find(archive, sheets)


def _percent_styles(codes: Mapping[int, str], styles: Iterable[int]) -> set[int]:
    """The positions of the percents among `styles`, which are the keys of built-in formats or of `codes`."""
    # A percent sign that is quoted or escaped is only shown, and scales nothing.
    percents = {key for key, code in codes.items() if "%" in re.sub(r'".*?"|[\\_*].', "", code)}
    percents |= _BUILT_IN - set(codes)
    return {position for position, key in enumerate(styles) if key in percents}


def _in_xlsx(archive: ZipFile, sheets: Sequence[str]) -> _Places:
    root = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {int(kind.get("numFmtId", 0)): kind.get("formatCode", "") for kind in root.iterfind("{*}numFmts/{*}numFmt")}
    styles = _percent_styles(codes, (int(style.get("numFmtId", 0)) for style in root.iterfind("{*}cellXfs/{*}xf")))
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
        if not styles or (name := sheet.get("name", "")) not in sheets:
            continue
        key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
        row = column = 0
        with archive.open(_part(archive, "workbook.xml", key)) as part:
            # A row or a cell that does not give its place follows the one before.
            for event, element in ElementTree.iterparse(part, ("start", "end")):
                tag, place = element.tag.rpartition("}")[2], element.get("r", "")
                if event == "end":
                    element.clear()
                elif tag == "row":
                    row, column = int(place or row + 1), 0
                elif tag == "c":
                    column = _column_number(place) or column + 1
                    if int(element.get("s", 0)) in styles:
                        yield name, row - 1, column - 1


def _in_xlsb(archive: ZipFile, sheets: Sequence[str]) -> _Places:
    codes: dict[int, str] = {}
    keys: list[int] = []
    for kind, data in _records(archive.read("xl/styles.bin")):
        if kind == _FORMAT:
            codes[int.from_bytes(data[:2], "little")] = next(_strings(data[2:]))
        elif kind == _CELL_STYLES:  # The named styles come before these.
            keys.clear()
        elif kind == _STYLE:
            keys.append(int.from_bytes(data[2:4], "little"))
    styles = _percent_styles(codes, keys)
    listing = (data[8:] for kind, data in _records(archive.read("xl/workbook.bin")) if kind == _SHEET and styles)
    for key, name in map(_strings, listing):
        row = 0
        for kind, data in _records(archive.read(_part(archive, "workbook.bin", key))) if name in sheets else ():
            if kind == _ROW:
                row = int.from_bytes(data[:4], "little")
            elif kind in _NUMBER_CELLS and int.from_bytes(data[4:7], "little") in styles:
                yield name, row, int.from_bytes(data[:4], "little")


def _in_xls(path: Path, sheets: Sequence[str]) -> _Places:
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "ignore_workbook_corruption": True}
    with xlrd.open_workbook(path, logfile=io.StringIO(), **options) as book:
        codes = {key: kind.format_str or "" for key, kind in book.format_map.items()}
        styles = _percent_styles(codes, (style.format_key for style in book.xf_list))
        for sheet in map(book.sheet_by_name, sheets if styles else ()):
            for row, column in product(range(sheet.nrows), range(sheet.ncols)):
                if sheet.cell_xf_index(row, column) in styles:
                    yield sheet.name, row, column


def _in_ods(archive: ZipFile, sheets: Sequence[str]) -> _Places:
    for name, rows, columns, cell in _ods_cells(archive, sheets):
        if cell.get(f"{_ODS_OFFICE}value-type") == "percentage":
            yield from product([name], rows, columns)


def ods_merges(path: Path, sheet: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The first and last row and column of each cell that is merged downwards."""
    with ZipFile(path) as archive:
        for _, rows, columns, cell in _ods_cells(archive, [sheet]):
            height, width = (int(cell.get(f"{_ODS_TABLE}number-{side}-spanned", 1)) for side in ("rows", "columns"))
            if height > 1:
                yield (rows.start, columns.start), (rows.start + height - 1, columns.start + width - 1)


def _ods_cells(archive: ZipFile, sheets: Sequence[str]) -> Iterator[tuple[str, range, range, ElementTree.Element]]:
    """Each cell, with its sheet, rows and columns: equal ones that follow each other are written once."""
    name, row = "", 0
    with archive.open("content.xml") as part:
        for event, element in ElementTree.iterparse(part, ("start", "end")):
            if event == "start" and element.tag == f"{_ODS_TABLE}table":
                name, row = element.get(f"{_ODS_TABLE}name", ""), 0
            elif event == "end" and element.tag == f"{_ODS_TABLE}table-row":
                rows = range(row, row + int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1)))
                row, columns = rows.stop, range(0)
                for cell in element if name in sheets else ():
                    n_repeats = int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1))
                    yield name, rows, (columns := range(columns.stop, columns.stop + n_repeats)), cell
                element.clear()


def _part(archive: ZipFile, workbook: str, key: str) -> str:
    """The member of the archive that the workbook knows by `key`."""
    relations = ElementTree.fromstring(archive.read(f"xl/_rels/{workbook}.rels"))
    target = next(relation.get("Target", "") for relation in relations if relation.get("Id") == key)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _column_number(place: str) -> int:
    """1 for "A7", and 27 for "AA7"."""
    letters = place.rstrip("0123456789")
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record's kind and contents. Its kind and length are written seven bits a byte, the lowest first."""
    at = 0
    while at < len(part):
        fields = [0, 0]
        for field in range(2):
            for shift in range(0, 28, 7):
                fields[field] |= (part[at] & 127) << shift
                if part[(at := at + 1) - 1] < 128:
                    break
        yield fields[0], part[at : (at := at + fields[1])]


def _strings(data: bytes) -> Iterator[str]:
    """Texts in UTF-16, each after its length."""
    while data:
        end = 4 + 2 * int.from_bytes(data[:4], "little")
        yield data[4:end].decode("utf-16-le")
        data = data[end:]
