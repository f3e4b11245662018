import csv
import gzip

import numpy as np
import pytest
from table_files import as_text, assert_is_the_set, rows, save

from fewfit import read_table
from fewfit.io import limits
from fewfit.io.formats import delimited, text_rows
from fewfit.io.formats.regular_rows import parse_regular
from fewfit.io.layout.grid import Body
from fewfit.io.layout.notation import Notation


@pytest.mark.parametrize("seed", range(100))
def test_any_dialect_reads_back_the_same(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape, (title, in_columns, zipped) = rng.integers([1, 2], [9, 31]), (rng.random(3) < 0.5).tolist()
    ids = [rng.choice([*"azéµ0="]) + "".join(rng.choice([*'abz ,;"|°'], rng.integers(6))) for _ in range(8)]
    separator, decimal, ending = (str(rng.choice(marks)) for marks in ([*",;\t|"], [*".,"], ["\n", "\r\n", "\r"]))
    encoding, scale = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), rng.choice([1e-9, 1, -1e4])
    quoting = [csv.QUOTE_MINIMAL, csv.QUOTE_ALL][seed % 2]
    X = scale * rng.random(shape)
    X[1:][rng.random(X[1:].shape) < 0.05] = np.nan
    axis = (900 + 1.5 * np.arange(shape[1]))[:: rng.choice([1, -1])]
    ids = [f"{name}{row}" for row, name in enumerate(ids[: shape[0]])]
    in_columns &= len(ids) > 1
    cells = [
        ["nm" if in_columns else "id", *axis.tolist()],
        *([name, *x] for name, x in zip(ids, X.tolist(), strict=False)),
    ]
    cells = [["A title"], []] * title + list(zip(*cells, strict=True) if in_columns else cells)
    data = as_text(cells, separator, decimal, quoting=quoting, lineterminator=ending).encode(encoding)
    path = tmp_path / ("a.csv.gz" if zipped else "a.csv")
    path.write_bytes(gzip.compress(data) if zipped else data)

    table = read_table(path)
    assert (list(table.ids), table.axis.tolist()) == (ids, axis.tolist())
    np.testing.assert_allclose(table.X, X, rtol=1e-12)


PIECES = [
    *(bytes([byte]) for byte in b',;\t\n\r" .-e#!\0\xff'),
    b"",
    b"id",
    b"nm",
    b"1e999",
    b"NA",
    b"1,234",
    b"\n\n",
    b"7",
]


@pytest.mark.parametrize("seed", range(150))
def test_a_mangled_file_gives_a_table_or_a_message(tmp_path, seed):
    rng = np.random.default_rng(seed)
    data, end = as_text(zip(*rows(), strict=True) if seed % 2 else rows()).encode(), rng.integers(1400)
    for place, length, piece in rng.integers([700, 13, len(PIECES)], size=(rng.integers(1, 5), 3)):
        data = data[:place] + PIECES[piece] + data[place + length :]
    (path := tmp_path / "a.csv").write_bytes(data[:end])
    try:
        table = read_table(path)
    except ValueError as error:
        assert str(error).startswith(str(path))
    else:
        assert table.X.shape == (len(table.ids), len(table.features)) and len(table.columns) == len(table.ids)


@pytest.mark.parametrize(
    ("cells", "separator", "options", "expected"),
    [
        (["1,234.5", "2,000", "0.5"], ",", {}, [1234.5, 2000, 0.5]),
        (["1.234,5", "2.000", "0,5"], ";", {}, [1234.5, 2000, 0.5]),
        (["1\xa0234,5", "−2", "5 %"], ";", {}, [1234.5, -2, 5]),
        (["1,234", "2,000", "3,500"], ";", {}, [1.234, 2, 3.5]),
        (["1.234", "2.000", "3.500"], ";", {}, [1.234, 2, 3.5]),
        (["1,5", "2.25", "3,5E-1"], ";", {}, [1.5, 2.25, 0.35]),
        (["1,234", "987", "3,500"], "\t", {"decimal": "."}, [1234, 987, 3500]),
        (["1,234", "987", "3,500"], "\t", {"decimal": ","}, [1.234, 987, 3.5]),
        (["1.5", "n.d.", "#DIV/0!"], ",", {}, [1.5, np.nan, np.nan]),
        (["0", "<LOD", "-999.0"], ",", {"missing": ["<LOD", -999, 0]}, [0, np.nan, np.nan]),
    ],
)
def test_numbers_as_they_are_typed(tmp_path, cells, separator, options, expected):
    body = [[f"S{row}", cell, cell] for row, cell in enumerate(cells)]
    table = read_table(save(tmp_path / "a.csv", [["id", "400", "410"], *body], separator=separator), **options)
    np.testing.assert_array_equal(table.X[:, 0], expected)


@pytest.mark.parametrize(
    "text",
    ["id\t400\t410\nA\t1,234\t987\n", "id;400;410\nA;1.234;987\n", "id;400;410\nA;0,5;0,25\nB;0,5;1.234\nC;1;0,1\n"],
)
def test_a_mark_that_could_be_either_is_not_guessed(tmp_path, text):
    with pytest.raises(ValueError, match=r"'1[.,]234'.*--decimal"):
        read_table(save(tmp_path / "a.csv", text))


def test_a_cell_may_span_lines(tmp_path):
    notes = ["note", "one,\ntwo", *"abcde"]
    table = read_table(save(tmp_path / "a.csv", [[*row, note] for row, note in zip(rows(), notes, strict=True)]))
    assert_is_the_set(table)
    assert table["note"][0] == "one, two"


@pytest.mark.parametrize("closed", ["S6", 'S6"'])
def test_an_open_quote_does_not_swallow_rows(tmp_path, closed):
    with pytest.raises(ValueError, match="row 5: a quotation mark"):
        read_table(save(tmp_path / "a.csv", as_text(rows()).replace("S4", '"S4').replace("S6", closed)))


def test_a_windows_letter_far_down_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_CHUNK", 100)
    (path := tmp_path / "a.csv").write_text(as_text(rows()), encoding="cp1252")
    assert_is_the_set(read_table(path))


def test_a_cut_gzip_file_is_named_as_damaged(tmp_path):
    (path := tmp_path / "a.csv.gz").write_bytes(gzip.compress(as_text(rows()).encode())[:-20])
    with pytest.raises(ValueError, match=r"a\.csv\.gz.*cut short"):
        read_table(path)


def test_a_gzip_file_that_expands_without_bound_is_refused_early(tmp_path):
    # Its damaged end shows that the refusal comes before the whole is read.
    (path := tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0," * 2_000_000) * 50 + b"damaged")
    with pytest.raises(ValueError, match="expands past the limit"):
        read_table(path)


@pytest.mark.parametrize(
    ("module", "limit"), [(limits, "MAX_CELLS"), (text_rows, "MAX_LINE"), (text_rows, "MAX_COLUMNS")]
)
def test_limits_are_named(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(ValueError, match="past the limit of 10 "):
        read_table(save(tmp_path / "a.csv", rows()))


CELLS = [
    "1",
    "2.5",
    "2,5",
    "-1e3",
    " 4 ",
    "",
    " ",
    "NA",
    "n.d.",
    "True",
    "inf",
    "1_0",
    "007",
    "9" * 20,
    "x",
    "#",
    *['"3"', '"2,5"', '""', '"a;b c"', '"a""b"', '5" x', ' "a"', '"a\nb"', '"a', "a\rb", "é", "(g)", "\ufeff"],
]


@pytest.mark.parametrize("seed", range(60))
def test_the_fast_way_to_parse_means_the_same_as_the_careful_one(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    separator, decimal = rng.choice([";.", ";,", ",.", "\t,", " ."])
    ending = rng.choice(["\n", "\r\n", f"{separator}\n"])
    change = rng.choice(["", "", "", "short", "long", "both", "empty", "blank", "column"])
    numbers = [[f"{value:.4f}".replace(".", decimal) for value in row] for row in rng.random((60, 4))]
    cells = [[f"S{row}", *values, "kind"][: 5 + seed % 2] for row, values in enumerate(numbers)]
    for cell in rng.choice(CELLS, rng.integers(3)):
        column = rng.integers(len(cells[0]))
        for row in range(16, 32) if change == "column" else [rng.integers(16, 60)]:
            cells[row][column] = cell
    faults = {"short": cells[20][:-1], "both": cells[20][:3], "empty": [""] * len(cells[0]), "blank": []}
    cells[20] = faults.get(change, cells[20])
    cells[21] += ["1"] * 3 * (change in ("long", "both"))
    header = ["id", "400", "410", "420", "430", "note"][: len(cells[0])]
    (path := tmp_path / "a.csv").write_bytes("".join(separator.join(row) + ending for row in [header, *cells]).encode())

    def outcome():
        try:
            table = read_table(path, separator=separator)
        except ValueError as error:
            return str(error)
        return str(table.X.tolist()), list(table.ids), table.columns.to_csv(), table.warnings

    def refuse(*_):
        raise ValueError

    with monkeypatch.context() as patch:
        patch.setattr("fewfit.io.layout.grid.BLOCK_CELLS", 1)
        fast = outcome()
        patch.setattr(text_rows.Dialect, "parse", refuse)
        assert fast == outcome()


@pytest.mark.parametrize(
    ("line", "separator"),
    [("a,1,\n", ","), ('"a, b",1,NA\r\n', ","), ('"a";"1";"";\n', ";"), ("a 1 NA\n", " "), ("é\t1\t\r\n", "\t")],
)
def test_ordinary_lines_take_the_fast_way(line, separator):
    cells = parse_regular(7 * line.encode(), separator, Body(0, 3, range(1, 3), Notation()), 5)
    np.testing.assert_array_equal(cells.numbers, [[np.nan, 1, np.nan]] * 7)
    assert set(cells.texts[0]) <= {"a", "a, b", "é"} and cells.rows.tolist() == list(range(5, 12))


@pytest.mark.parametrize("name", ["Köln", "µ", "Müller 25 °C", "é", "样品", "Проба"])
@pytest.mark.parametrize("n_rows", [2, 12, 200])
def test_utf8_is_never_taken_for_windows_text(tmp_path, name, n_rows):
    text = "id,400,410,site\n" + "".join(f"A{row},−4.65,−0.{row}5,{name}\n" for row in range(n_rows))
    table = read_table(save(tmp_path / "a.csv", text))
    assert (table.X[0].tolist(), table["site"][0]) == ([-4.65, -0.05], name)


@pytest.mark.parametrize(
    ("row", "separator"),
    [
        ("sp|P{0}|A_MOUSE\t" + ";".join(map(str, range(400))) + "\t0.5\t{0}", "\t"),
        ("sp|P{0}|A_MOUSE,note,0.5,{0}", ","),
        ("k__A;p__B{0},note,0.5,{0}", ","),
        ("S {0};1 234,5;0,5;{0}", ";"),
        ("S{0};12,5%;0,5;{0}", ";"),
        ("S{0}|a, b|0.5|{0}", "|"),
        ("S{0}  0,25  0,5  {0}", " "),
    ],
    ids=range(7),
)
def test_marks_inside_cells_are_no_separators(tmp_path, row, separator):
    text = separator.join(["id", "note", "400", "410"]) + "\n" + "".join(row.format(n) + "\n" for n in range(50))
    assert read_table(save(tmp_path / "a.txt", text)).X.tolist() == [[0.5, n] for n in range(50)]


@pytest.mark.parametrize("separator", [";", "semicolon"])
def test_the_separator_can_be_stated(tmp_path, separator):
    path = save(tmp_path / "a.txt", "id|site;a;b\nS1|7;x;y\n")
    assert list(read_table(path, separator=separator).columns) == ["a", "b"]
    with pytest.raises(ValueError, match="--separator must be one of"):
        read_table(path, separator="::")
