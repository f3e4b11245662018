import numpy as np
import pandas as pd
import pytest
from scipy import stats
from table_files import save

from fewfit import read_table
from fewfit.io.table import Table, numbered
from fewfit.workflow.missing_codes import suspected_missing_code
from fewfit.workflow.scan_codes import without_codes_in_scans
from fewfit.workflow.targets import read_target
from fewfit.workflow.training import true_labels

AMOUNTS = [12.5, 3.25, 40, 7.75, 21]


def table_of(y, X=None):
    X = np.zeros((len(y), 1)) if X is None else X
    return Table(X, numbered(len(y), 0, "S"), numbered(X.shape[1], prefix="g"), pd.DataFrame({"y": y}), id_column="id")


def column(cells, **options):
    return read_target(table_of(cells), "y", **options)


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(
    "pattern",
    [
        *("{} g/100g", "{}mg", "{} mg/kg DM", "{} % w/w", "{} °Brix", "{} µmol L-1", "{} (mg/L)", "${}", "{} €"),
        *("{} ± 0.3", "{}±0.3", "{} +/- 0.3", "{} +- 0.3", "{}(3)", "{} (0.31)", "{} ± 0.3 g", "{} g ± 0.3 g"),
        *("{}% ± 0.3%", "~{}", "ca. {}", "{}*", "{}\xa0g"),
    ],
)
def test_units_and_uncertainties_are_set_aside(pattern, mark):
    assert (
        column([pattern.format(amount).replace(".", mark).replace("ca,", "ca.") for amount in AMOUNTS]).y.tolist()
        == AMOUNTS
    )


@pytest.mark.parametrize(
    ("cells", "amounts"),
    [
        (["10 mg", "20 mg", "50 mg", "10 mg"], [10, 20, 50, 10]),
        (["1.2 x 10^5", "3.4*10^-2", "5 x 10^3 CFU/g"], [1.2e5, 0.034, 5000]),
        (["1.5 G", "2.5g", "3.5", "-4.5 g"], [1.5, 2.5, 3.5, -4.5]),
        (["1,250.5 ppm", "980.25 ppm", "1.2e3 ppm"], [1250.5, 980.25, 1200]),
        (["1.5 ± 0.1", "2.5 ± 0.25", "3.5"], [1.5, 2.5, 3.5]),
    ],
)
def test_amounts_as_they_are_typed(cells, amounts):
    target = column(cells)
    assert target.y.tolist() == amounts and "for amounts" in target.warnings[0]


@pytest.mark.parametrize(
    ("cells", "amounts"),
    [
        (["2.5 mg/kg", "0.35 g/kg", "4 mg/kg", "1500 µg/kg", "7 ppm"], [2.5, 350, 4, 1.5, 7]),
        (["1.5 g/100 g", "2.5 g/100 g", "30 g/kg", "0.5 %"], [1.5, 2.5, 3, 0.5]),
        (["90 mg/dL", "1.2 g/L", "85.5 mg/dL"], [90, 120, 85.5]),
        (["2.5 mM", "300 µM", "4 mM"], [2.5, 0.3, 4]),
        (["2.5 mg/kg DM", "3 mg/kg DM", "1.5 g/kg DM"], [2.5, 3, 1500]),
        (["2.5 mg per kg", "3 mg per kg", "1.5 mg per g"], [2.5, 3, 1500]),
        (["2.5 g/kg DM", "3 g/kg DM", "1.5 % DM"], [2.5, 3, 15]),
    ],
)
def test_mixed_units_are_converted_to_the_commonest(cells, amounts):
    target = column(cells)
    assert target.y == pytest.approx(amounts) and "converted" in target.warnings[0]


@pytest.mark.parametrize(
    "cells",
    [
        ["2.5 mg/kg", "3.5 mg/L"],
        ["2.5 mmol/L", "3.5 mg/L"],
        ["2.5 mg/kg", "3.5 g/kg DM"],
        ["2.5 mg/kg", "3.5 g/kg", "4.5"],
        ["6.5 %", "48.5 mmol/mol"],
        ["2.5 Mg/ha", "900 kg/ha"],
        ["2.5 ML", "900 kL"],
        ["2.5 mg kg -1", "3.5 mg g -1"],
        ["2.5 mg/dry kg", "3.5 mg/dry g"],
        ["2.5 g/m ²", "3.5 g/cm ²"],
        ["2.5 sq m", "3.5 sq cm"],
        ["1.5 H", "7 D"],
        ["2.5 J", "3.5 kJ"],
        ["2.5 °C", "3.5 °F"],
    ],
    ids=str,
)
def test_units_that_do_not_convert_are_refused(cells):
    with pytest.raises(ValueError, match=f"mixes units, as in .*{cells[-1]}"):
        column(cells)


def test_a_percent_among_other_units_keeps_its_own(tmp_path):
    path = save(tmp_path / "a.csv", "id,y,400,410\nA,1.5%,1,2\nB,2.5%,3,4\nC,500 mg/kg,5,6\n")
    assert read_target(read_table(path), "y").y == pytest.approx([1.5, 2.5, 0.05])


@pytest.mark.parametrize("unit", ["", " mg/L"])
def test_a_labs_qualifiers_are_no_units(unit):
    flagged = zip([5.6, 7.5, 9.25, 12, 4, 6], [" J", " B", "", "", " U", " R"], strict=True)
    target = column([f"{amount}{unit}{flag}" for amount, flag in flagged])
    assert target.y[:4].tolist() == [5.6, 7.5, 9.25, 12] and 2 <= target.y[4] < 4 and not target.labelled[5]


@pytest.mark.parametrize("last", ["2.5 U", "2.5"])
def test_u_is_the_unit_of_enzymes_unless_it_marks_the_low_amounts(last):
    assert column(["5.5 U", "7.5 U", "9 U", last]).y.tolist() == [5.5, 7.5, 9, 2.5]


@pytest.mark.parametrize("pattern", ["pH {}", "pH{}", "Brix: {}", "OD={}"])
def test_the_quantitys_name_may_come_before_its_amount(pattern):
    assert column([pattern.format(amount) for amount in AMOUNTS]).y.tolist() == AMOUNTS


def test_named_whole_numbers_are_amounts_when_that_is_said():
    assert column(["Day 3", "Day 10"], classes=False).y.tolist() == [3, 10]


@pytest.mark.parametrize(
    "classes",
    [
        ["None", "ND", "T2D"],
        ["+", "-", "+"],
        ["1", "2a", "2a", "1"],
        ["1a", "1b", "2a", "2b", "3", "4"],
        ["<30", "30-50", ">50"],
        ["<5", ">5"],
        ["0 h", "24 h"],
        ["pH 4", "pH 7"],
        ["pH 4.5", "pH 7.4", "control"] * 4,
        ["Site 1", "Site 2", "Site 3", "Site 4", "Site 5"],
        ["Plot 1.1", "Plot 1.2", "Plot 2.1", "Plot 2.2"] * 3,
        ["C50.1", "C50.4", "C50.8", "C50.9"],
        ["1 A", "1 B", "2 A", "2 B", "3", "4"],
        ["detected", "not detected"],
        ["10-20", "20-30", "30-40", "40-50"],
    ],
    ids=str,
)
def test_classes_keep_their_names(classes):
    target = column([*classes, None])
    assert target.y[target.labelled].tolist() == classes


@pytest.mark.parametrize(
    "cells",
    [["1", "2", "lost", "3", "7"], [*"1234123412", "x"], ["1.5", "2.25", *["pending"] * 5], ["1.5", "2.5", "3-4"]],
    ids=str,
)
def test_words_among_amounts_are_refused_by_their_place(cells):
    with pytest.raises(ValueError, match=r"column 'y', sample 'S.*not a clear number.*--missing"):
        column(cells)


def test_a_bad_label_is_blamed_on_the_file_that_holds_it(tmp_path):
    scans = save(tmp_path / "x.csv", "id,400,410\nA,1,2\nB,3,4\nC,5,6\n")
    with pytest.raises(ValueError, match=r"y\.csv, column 'fat', sample 'C': 'lost'"):
        read_target(read_table(scans, labels=save(tmp_path / "y.csv", "id,fat\nA,1.5\nB,2.5\nC,lost\n")), "fat")


def test_blanks_and_declared_codes_are_unlabelled(tmp_path):
    body = [[f"S{row}", cell, 1, 2] for row, cell in enumerate(["1,5", "", "n.d.", "0,00", "<0,1", "2"])]
    path = save(tmp_path / "a.csv", [["id", "y", 400, 410], *body], separator=";")
    target = read_target(read_table(path, missing=[0, "<0,1", "n.d."]), "y")
    assert (target.y[target.labelled].tolist(), target.warnings) == ([1.5, 2], ())


def test_a_label_beyond_a_limit_is_the_mean_of_that_tail():
    truth = stats.norm(50, 5).ppf(np.linspace(0, 1, 402)[1:-1])
    target = column(["<45" if value < 45 else "> 57" if value > 57 else str(value) for value in truth])
    assert target.y[[0, -1]] == pytest.approx([truth[truth < 45].mean(), truth[truth > 57].mean()], abs=0.2)
    assert "took '<45', '> 57' for 42.4, 59.3" in target.warnings[0]


@pytest.mark.parametrize(
    "cell", ["<3.25", "< 3,25", "≤3.25", "<=3.25", "<LOD", "< LOQ", "BDL", "not detected", "<LOD (3.25)"]
)
def test_an_amount_below_the_limit_is_low_but_never_negative(cell):
    target = column([cell, *map(str, AMOUNTS)])
    assert target.labelled.all() and 3.25 / 2 <= target.y[0] < 3.25 and repr(cell) in target.warnings[0]


@pytest.mark.parametrize("cell", ["n.d.", "ND", "n/d"])
def test_not_detected_or_not_determined_is_the_users_to_say(cell):
    cells = [cell, *map(str, AMOUNTS)]
    unsettled, low = column(cells), column(cells, not_detected=["n.d."])
    assert (
        not unsettled.labelled[0] and f"'S0', which are left unlabelled. Say --missing {cell}" in unsettled.warnings[0]
    )
    assert low.labelled.all() and 0 < low.y[0] < min(AMOUNTS)


@pytest.mark.parametrize(
    ("y", "code"),
    [
        ([6.7, 6.4, 0, 5.2, 5.9, 0, np.nan], 0),
        ([1.2, 5, -999, 3], -999),
        ([1.2, 5, 9999, 3], 9999),
        ([0, 10, 20, 30, 40], None),
        ([0, 0, 0.1, 0.5, 3], None),
        ([0, 1, 1, 0], None),
        ([6.7, 6.4, 42, 5.2], None),
    ],
)
def test_a_code_far_from_all_labels_is_suspected(y, code):
    assert suspected_missing_code(np.array(y, dtype=float)) == code


@pytest.mark.parametrize(
    ("n_blanks", "n_missing", "noise"), [(1, 0, 0.1), (0, 3, 0.1), (2, 2, 0.1), (4, 0, 4), (0, 4, 4)]
)
def test_a_zero_is_a_missing_assay_only_where_its_scan_contradicts_it(rng, n_blanks, n_missing, noise):
    truth = np.r_[np.zeros(n_blanks), rng.uniform(8, 12, 14 + n_missing)]
    X = np.outer(truth, rng.normal(size=50)) + noise * rng.normal(size=(len(truth), 50))
    is_missing = np.arange(len(truth)) >= n_blanks + 14
    target = true_labels(table_of(np.where(is_missing, 0, truth), X), "y")
    assert target.labelled.tolist() == (~is_missing).tolist() and len(target.warnings) == (n_missing > 0)


@pytest.mark.parametrize("code", [-999, -9999, 9999, -999.25])
def test_a_code_in_a_scan_is_named_and_becomes_a_gap(rng, code):
    X = rng.random((6, 5))
    X[2, 3] = code
    table, warnings = without_codes_in_scans(table_of(np.zeros(6), X))
    assert np.argwhere(np.isnan(table.X)).tolist() == [[2, 3]] and X[2, 3] == code
    assert f"took {code:g} for a missing value in the scans of 'S2', at 'g4'" in warnings[0]


def test_a_count_of_999_is_a_count(rng):
    X = rng.integers(0, 20, (6, 5)).astype(float)
    X[2, 3], X[:, 0] = 999, 4000 + X[:, 0]
    assert without_codes_in_scans(table_of(np.zeros(6), X))[1] == []
