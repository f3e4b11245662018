"""A cell that shows 0.4% holds 0.004, in every kind of workbook. No guess from the values could tell."""

import struct
import zipfile

import pytest
import xlwt

from fewfit import read_table

HEADER = ["id", "fat", "400", "410"]
# Only the floats under "fat" are formatted as percents.
ROWS = [["a", 0.004, 0.1, 0.2], ["b", 0.12, 0.3, 0.4], ["c", 0.12, 0.5, 0.6], ["d", "0.3%", 0.7, 0.8]]
CELLS = list(enumerate([HEADER, *ROWS]))


def xls(path):
    book, percent = xlwt.Workbook(), xlwt.easyxf(num_format_str="0.0%")
    sheet = book.add_sheet("data")
    for row, cells in CELLS:
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell, *[percent] * (column == 1))
    book.save(path)


def ods(path, merged=""):
    """The id `merged` also covers the one in the next row."""

    def cell(column, value):
        if merged and value == chr(ord(merged) + 1):
            return "<table:covered-table-cell/>"
        if isinstance(value, str):
            span = f'table:number-rows-spanned="{1 + (value == merged)}"'
            return f'<table:table-cell {span} office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        kind = "percentage" if column == 1 else "float"
        return f'<table:table-cell office:value-type="{kind}" office:value="{value}"/>'

    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    rows = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>' + "".join(
        f"<table:table-row>{''.join(cell(*pair) for pair in enumerate(cells))}</table:table-row>" for _, cells in CELLS
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="data">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def xlsb(path):
    def record(kind, data=b""):
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(data)]) + data

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def style(key):
        return record(47, struct.pack("<HH12x", 0, key))

    sheet = record(129) + record(148, struct.pack("<4I", 0, len(ROWS), 0, 3)) + record(145)
    for row, cells in CELLS:
        sheet += record(0, struct.pack("<I13x", row))
        for column, cell in enumerate(cells):
            place = struct.pack("<II", column, column == 1)
            sheet += (
                record(6, place + text(cell)) if isinstance(cell, str) else record(5, place + struct.pack("<d", cell))
            )
    formats = record(615, struct.pack("<I", 1)) + record(44, struct.pack("<H", 164) + text("0.0%")) + record(616)
    named, own = record(626, struct.pack("<I", 1)) + style(0) + record(627), record(617, struct.pack("<I", 2))
    listing = record(156, struct.pack("<II", 0, 1) + text("rId1") + text("data"))
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {
        "_rels/.rels": f'<Relationships><Relationship Id="rId1" Type="{kind}/officeDocument" Target="xl/workbook.bin"/>'
        "</Relationships>",
        "xl/_rels/workbook.bin.rels": f'<Relationships><Relationship Id="rId1" Type="{kind}/worksheet" '
        'Target="worksheets/sheet1.bin"/></Relationships>',
        "xl/workbook.bin": record(131) + record(143) + listing + record(144) + record(157, bytes(26)) + record(132),
        "xl/styles.bin": formats + named + own + style(0) + style(164) + record(618),
        "xl/worksheets/sheet1.bin": sheet + record(146) + record(130),
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)


@pytest.mark.parametrize("write", [xls, ods, xlsb])
def test_a_percent_cell_is_read_as_it_is_shown(tmp_path, write):
    write(path := tmp_path / f"a.{write.__name__}")
    table = read_table(path)
    assert (table["fat"].tolist(), table.X.tolist()) == ([0.4, 12, 12, 0.3], [row[2:] for row in ROWS])


def test_an_id_that_is_merged_over_rows_of_an_ods_file_counts_for_each(tmp_path):
    ods(path := tmp_path / "a.ods", merged="b")
    assert list(read_table(path).ids) == list("abbd")
