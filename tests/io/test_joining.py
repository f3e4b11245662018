import numpy as np
import pytest
from table_files import FAT, IDS, LABELS, X, assert_is_the_set, rows, save

from fewfit import read_table

SPECTRA = [[row[0], *row[2:]] for row in rows()]
ASSAYS = [row[:2] for row in rows()]


def labelled(tmp_path, assays, spectra=SPECTRA, **options):
    return read_table(save(tmp_path / "x.csv", spectra), labels=save(tmp_path / "y.csv", assays), **options)


@pytest.mark.parametrize(
    "ids", [IDS, ["7", "8", "s  3", "s4", "Ka\u0308se", "S6"], [f"scans/{name}.spc" for name in IDS]], ids=range(3)
)
def test_labels_are_joined_by_id(tmp_path, ids):
    table = labelled(tmp_path, [["Fat ", "Probe"], *list(zip(FAT, ids, strict=True))[::-1]])
    assert_is_the_set(table)
    assert table.warnings == ()


def test_ids_that_differ_only_in_zeros_stay_apart(tmp_path):
    spectra = [["id", 400, 410], ["7", 1, 2], ["007", 3, 4], ["8", 5, 6]]
    np.testing.assert_array_equal(
        labelled(tmp_path, [["id", "y"], ["07", 1], ["8", 2]], spectra)["y"], [np.nan, np.nan, 2]
    )


def test_unmatched_ids_are_reported_on_both_sides(tmp_path):
    table = labelled(tmp_path, [*ASSAYS[:-1], ["S99", 4.0]])
    assert np.isfinite(table["fat"]).tolist() == [True] * 5 + [False]
    assert "'S6'" in table.warnings[0] and "'S99'" in table.warnings[1]


def test_scans_without_labels_are_no_cause_for_a_warning(tmp_path):
    table = labelled(tmp_path, ASSAYS[:3])
    assert table.warnings == () and "'S6'" in table.notes[-1]


def test_ids_with_nothing_in_common_are_never_joined_by_position(tmp_path):
    with pytest.raises(ValueError, match=r"'T0'.*'007'.*--id"):
        labelled(tmp_path, [["id", "fat"], *([f"T{row}", fat] for row, fat in enumerate(FAT))])


def test_rows_without_ids_are_joined_in_order_with_a_warning(tmp_path):
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", FAT)
    for labels, name in ((save(tmp_path / "y.csv", [row[1:] for row in ASSAYS]), "fat"), (tmp_path / "y.npy", "y")):
        table = read_table(tmp_path / "x.npy", labels=labels)
        assert table[name].tolist() == FAT and "row by row" in table.warnings[0]
    with pytest.raises(ValueError, match="6 rows and no ids"):
        read_table(tmp_path / "x.npy", labels=save(tmp_path / "y.csv", ASSAYS[:4]))


def test_replicates_share_a_label(tmp_path):
    assert labelled(tmp_path, ASSAYS, [*SPECTRA, SPECTRA[2]])["fat"].tolist() == [*FAT, FAT[1]]


def test_repeated_assays_are_averaged_without_the_missing_code(tmp_path):
    table = labelled(tmp_path, [*ASSAYS, ["007", 2.5], ["008", 0.0]], missing=0)
    assert table["fat"].tolist() == [2.0, *FAT[1:]] and "averaged" in table.warnings[0]


def test_an_assay_in_both_files_is_no_feature(tmp_path):
    table = labelled(tmp_path, "id,fat,ash\nA,1,2\nB,3,4\n", "id,ash,g1,g2\nA,2,5,6\nB,4,7,8\n", targets="fat")
    assert list(table.features) == ["g1", "g2"]


def test_a_label_file_may_repeat_the_spectra(tmp_path):
    table = labelled(tmp_path, [["id", "fat", *LABELS], *rows()[1:]], [["id", *LABELS], *SPECTRA[1:]])
    assert_is_the_set(table)
    assert list(table.columns) == ["fat"]


def test_labels_are_joined_by_another_column_where_their_own_ids_match_nothing(tmp_path):
    assays = [["id", "fat", "tube"], *([f"L{row}", FAT[row], IDS[row]] for row in reversed(range(6)))]
    table = labelled(tmp_path, assays)
    assert_is_the_set(table)
    assert "by its column 'tube'" in table.warnings[0]


@pytest.mark.parametrize("mark", ["_{}", " rep{}", " ({})", "-0{}"])
def test_scans_with_replicate_marks_find_their_samples_labels(tmp_path, mark):
    scans = [[name + mark.format(scan), *x] for name, *x in SPECTRA[1:] for scan in (1, 2)]
    table = labelled(tmp_path, ASSAYS, [SPECTRA[0], *scans])
    assert (table["fat"].tolist(), list(table.ids)) == (np.repeat(FAT, 2).tolist(), np.repeat(IDS, 2).tolist())


def test_labels_may_have_their_samples_in_columns(tmp_path):
    assert_is_the_set(labelled(tmp_path, list(zip(*ASSAYS, strict=True)), targets="fat"))


def test_a_workbook_of_labels_is_read_from_the_sheet_with_the_target(tmp_path):
    book = save(tmp_path / "y.xlsx", {"NIR": list(zip(*SPECTRA, strict=True)), "Assays": ASSAYS})
    assert_is_the_set(read_table(save(tmp_path / "x.csv", SPECTRA), labels=book, targets="fat"))


N = 12
AMOUNTS = [round(3.1 + 1.7 * row, 2) for row in range(N)]
SHUFFLED = [7, 2, 9, 0, 11, 4, 1, 10, 5, 8, 3, 6]
COUNTER = list(range(1, N + 1))
NAMES = [f"M-{row + 1}" for row in range(N)]
WELLS = [f"{row}{column}" for row in "ABC" for column in range(1, 5)]
TUBES = [5012 + 7 * row for row in SHUFFLED]
DATES = [f"2024-03-{day + 10}" for day in range(N)]


def paired(tmp_path, scans, assays, order=SHUFFLED, counter=None, features=None, **options):
    """Scans with the columns `scans`, and assays with the columns `assays`, in `order` and perhaps newly numbered."""
    features = features or [400 + 10 * step for step in range(12)]
    values = np.random.default_rng(0).random((N, len(features))).round(3).tolist()
    spectra = [[*scans, *features], *([*(cells[row] for cells in scans.values()), *values[row]] for row in range(N))]
    sheet = [[*assays, "fat"], *([*(cells[row] for cells in assays.values()), AMOUNTS[row]] for row in order)]
    if counter is not None:
        sheet = [[number or counter, *row] for number, row in enumerate(sheet)]
    return labelled(tmp_path, sheet, spectra, targets="fat", **options)


@pytest.mark.parametrize("counter", ["Sample No", "", "No", "id", "#"])
@pytest.mark.parametrize("key", [{"Sample Name": NAMES}, {"Vial": NAMES}, {"Tube": TUBES}, {"Date": DATES}], ids=list)
@pytest.mark.parametrize("order", [SHUFFLED, [row for row in range(N) if row != 5]], ids=["sorted anew", "row deleted"])
def test_a_row_counter_gives_way_to_any_other_key(tmp_path, counter, key, order):
    table = paired(tmp_path, {counter: COUNTER} | key, key, order, counter)
    np.testing.assert_array_equal(table["fat"], np.where(np.isin(range(N), order), AMOUNTS, np.nan))


@pytest.mark.parametrize(
    ("scans", "assays"),
    [
        ({"Well": WELLS}, {"Well": WELLS}),
        ({"Well": WELLS}, {"Position": [f"{well[0].lower()}0{well[1]}" for well in WELLS]}),
        ({"Tube": TUBES}, {"tube": TUBES}),
        ({"Date": DATES}, {"Date": [f"{date} 00:00:00" for date in DATES]}),
        ({"Date": DATES}, {"id": NAMES, "Date": DATES}),
        ({"id": NAMES, "Well": WELLS}, {"Well": WELLS}),
        ({"id": COUNTER, "Tube": TUBES}, {"Sample": TUBES}),
        ({"id": NAMES}, {"id": [name.replace("-", " ").lower() for name in NAMES]}),
        ({"id": [f"{name}.spc" for name in NAMES]}, {"id": NAMES}),
        ({"id": [f"-20C-{row}" for row in COUNTER]}, {"id": [f"'-20C-{row}" for row in COUNTER]}),
        ({"id": [f"={row}" for row in COUNTER]}, {"id": [f"'={row}" for row in COUNTER]}),
        ({"id": [f"{row}.10" for row in COUNTER]}, {"id": [f"{row}.1" for row in COUNTER]}),
        ({"id": [f"{row}E3" for row in COUNTER]}, {"id": [1000 * row for row in COUNTER]}),
        ({"Plate": [1] * 6 + [2] * 6, "Well": WELLS[:6] * 2},) * 2,
        ({"id": NAMES[:4] * 3, "visit": ["May"] * 4 + ["June"] * 4 + ["July"] * 4},) * 2,
        ({"Farm": list("abc") * 4, "Plot": [plot for plot in (3, 5, 6, 9) for _ in range(3)]},) * 2,
        ({"id": NAMES, "Date": DATES}, {"id": NAMES, "Date": DATES[1:] + DATES[:1]}),
        ({"Tube": TUBES}, {"Vial": TUBES}),
        ({"Date": DATES}, {"Date": [f"{day + 10}.03.2024" for day in range(N)]}),
        ({"Date": [f"3/{day + 10}/2024" for day in range(N)]}, {"Date": [f"{day + 10}-Mar-24" for day in range(N)]}),
        ({"Time": [f"{date}T08:15:00" for date in DATES]}, {"Time": [f"{day + 10}/03/2024 8:15" for day in range(N)]}),
        ({"id": [f"X{tube}.a" for tube in TUBES]}, {"id": [f"{tube}-a" for tube in TUBES]}),
        ({"depth": [0.25 + row for row in COUNTER]},) * 2,
        ({"core": NAMES[:4] * 3, "depth": [0.5] * 4 + [1.5] * 4 + [2.5] * 4},) * 2,
        ({"id": NAMES, "ash": AMOUNTS}, {"id": NAMES, "ash": AMOUNTS[::-1]}),
        ({"id": NAMES}, {"id": NAMES, "sibling": NAMES[::-1]}),
    ],
    ids=str,
)
def test_labels_find_their_scans_by_whatever_the_files_share(tmp_path, scans, assays):
    assert paired(tmp_path, scans, assays)["fat"].tolist() == AMOUNTS


@pytest.mark.parametrize("pattern", ["S{:03}", "Sample {}", "wheat_{}.spc"])
@pytest.mark.parametrize("numbers", [COUNTER, TUBES], ids=["from 1", "tubes"])
def test_ids_are_joined_to_their_bare_numbers(tmp_path, pattern, numbers):
    worded, bare = {"id": [pattern.format(number) for number in numbers]}, {"Sample": numbers}
    for scans, assays in ((worded, bare), (bare, worded)):
        table = paired(tmp_path, scans, assays, SHUFFLED[:7])
        np.testing.assert_array_equal(table["fat"], np.where(np.isin(range(N), SHUFFLED[:7]), AMOUNTS, np.nan))
        assert "took ids such as" in table.warnings[0]


def test_a_control_among_the_scans_is_not_given_the_label_of_its_number(tmp_path):
    table = paired(tmp_path, {"id": [*NAMES[:-1], "QC-1"]}, {"Sample": COUNTER}, range(N - 1))
    np.testing.assert_array_equal(table["fat"], [*AMOUNTS[:-1], np.nan])


@pytest.mark.parametrize(
    ("scans", "assays"),
    [
        ({"id": NAMES}, {"No": COUNTER}),
        ({"id": NAMES}, {"id": range(N)}),
        ({"id": NAMES}, {"id": range(5, 5 + N)}),
        ({"id": WELLS}, {"id": COUNTER}),
        ({"id": [f"Spectrum{number:05}" for number in range(N)]}, {"Sample": [*COUNTER[:-1], 1]}),
    ],
    ids=["an index", "counted from 0", "only some", "several prefixes", "scans counted from 0"],
)
def test_bare_numbers_that_may_be_others_are_not_joined(tmp_path, scans, assays):
    with pytest.raises(ValueError, match="cannot be joined"):
        paired(tmp_path, scans, assays, range(N))


def test_tube_numbers_among_named_features_are_a_key_and_no_feature(tmp_path):
    table = paired(tmp_path, {"Tube": TUBES}, {"Tube": TUBES}, features=[f"g{gene}" for gene in range(6)])
    assert (table["fat"].tolist(), len(table.features)) == (AMOUNTS, 6)


def test_one_visits_assays_do_not_go_to_the_other_visits(tmp_path):
    columns = {"id": NAMES[:6] * 2, "visit": ["May"] * 6 + ["June"] * 6}
    np.testing.assert_array_equal(paired(tmp_path, columns, columns, range(6))["fat"], AMOUNTS[:6] + [np.nan] * 6)


def test_two_sound_keys_that_disagree_stop_the_join_until_one_is_named(tmp_path):
    scans, assays = {"id": NAMES, "Well": WELLS}, {"id": [NAMES[1], NAMES[0], *NAMES[2:]], "Well": WELLS}
    with pytest.raises(ValueError, match=r"'id' and 'Well' pair its rows differently.*'M-1', 'M-2'.*--id"):
        paired(tmp_path, scans, assays)
    assert paired(tmp_path, scans, assays, id_column="Well")["fat"].tolist() == AMOUNTS


@pytest.mark.parametrize("counter", [None, "No"])
@pytest.mark.parametrize(
    ("scans", "assays"),
    [
        ({"Well": WELLS}, {"Well": [f"Z{row}" for row in COUNTER]}),
        ({"batch": ["May", "June"] * 6}, {"batch": ["May", "June"] * 6}),
    ],
    ids=["names that differ", "a batch out of step"],
)
def test_the_order_of_rows_is_not_trusted_against_other_evidence(tmp_path, counter, scans, assays):
    with pytest.raises(ValueError, match=next(iter(scans))):
        paired(tmp_path, ({counter: COUNTER} if counter else {}) | scans, assays, counter=counter)


@pytest.mark.parametrize("counter", ["Sample No", "id"])
def test_wells_do_not_overrule_the_samples_numbers_as_they_may_be_of_two_plates(tmp_path, counter):
    scans, assays = {counter: COUNTER, "Well": WELLS}, {counter: COUNTER, "Well": WELLS[::-1]}
    with pytest.raises(ValueError, match=f"'Well' and '{counter}' pair its rows differently.*--id"):
        paired(tmp_path, scans, assays, range(N))
    assert paired(tmp_path, scans, assays, range(N), id_column=counter)["fat"].tolist() == AMOUNTS
    assert paired(tmp_path, scans, assays, range(N), id_column="Well")["fat"].tolist() == AMOUNTS[::-1]


@pytest.mark.parametrize("counter", ["", "No", "#"])
def test_wells_overrule_a_mere_index(tmp_path, counter):
    assert (
        paired(tmp_path, {counter: COUNTER, "Well": WELLS}, {"Well": WELLS}, counter=counter)["fat"].tolist() == AMOUNTS
    )


def test_dates_that_can_be_read_two_ways_are_not_joined(tmp_path):
    with pytest.raises(ValueError, match="'Date'"):
        paired(
            tmp_path,
            {"Date": [f"2024-03-{day:02}" for day in COUNTER]},
            {"Date": [f"{day}/03/2024" for day in COUNTER]},
        )


def test_a_shared_column_that_is_in_step_does_not_hinder_joining_row_by_row(tmp_path):
    batch = {"batch": ["May", "June"] * 6}
    assert paired(tmp_path, batch, batch, range(N))["fat"].tolist() == AMOUNTS


@pytest.mark.parametrize(
    ("whole", "merged"),
    [
        ([f"1.{row}" for row in COUNTER], [f"{float(f'1.{row}'):g}" for row in COUNTER]),
        (["007", "7", *TUBES[2:]], ["7", "7", *TUBES[2:]]),
        (["1000000000000010", "1000000000000011", *TUBES[2:]], ["1000000000000010"] * 2 + TUBES[2:]),
    ],
)
def test_ids_that_a_spreadsheet_merged_stop_the_join_unless_another_key_is_sound(tmp_path, whole, merged):
    for scans, assays in ((whole, merged), (merged, whole)):
        with pytest.raises(ValueError, match="as if a spreadsheet"):
            paired(tmp_path, {"id": scans}, {"id": assays})
        assert paired(tmp_path, {"id": scans, "Well": WELLS}, {"id": assays, "Well": WELLS})["fat"].tolist() == AMOUNTS


def test_assays_of_one_id_that_differ_like_two_samples_are_not_averaged(tmp_path):
    table = paired(tmp_path, {"id": NAMES}, {"id": [*NAMES[:-1], NAMES[0]]})
    np.testing.assert_array_equal(table["fat"], [np.nan, *AMOUNTS[1:-1], np.nan])
    assert "'M-1' were left blank" in table.warnings[0]


def test_ids_that_differ_in_a_sign_or_in_where_a_hyphen_falls_are_not_confused(tmp_path):
    scans, assays = ["CD4+", "1-11", "-20C", "2.01", *NAMES[4:]], ["CD4-", "11-1", "20C", "2.1", *NAMES[4:]]
    np.testing.assert_array_equal(paired(tmp_path, {"id": scans}, {"id": assays})["fat"], [np.nan] * 4 + AMOUNTS[4:])


def test_a_workbooks_sheets_are_joined_by_a_column_that_both_have(tmp_path):
    scans = [["No", "Well", *LABELS], *([row + 1, WELLS[row], *X[row % 6]] for row in range(N))]
    assays = [["No", "Well", "fat"], *([new + 1, WELLS[row], AMOUNTS[row]] for new, row in enumerate(SHUFFLED))]
    book = save(tmp_path / "a.xlsx", {"NIR": scans, "Lab": assays})
    assert read_table(book, targets="fat")["fat"].tolist() == AMOUNTS


def test_a_run_order_is_not_taken_for_the_samples_numbers(tmp_path):
    order = {"run order": [row + 1 for row in SHUFFLED]}
    for scans, assays in (({}, order), (order, {}), (order, {"rank": order["run order"][::-1]})):
        table = paired(tmp_path, {"id": COUNTER} | scans, {"id": COUNTER} | assays, range(N))
        assert (table["fat"].tolist(), table.warnings) == (AMOUNTS, ())


def test_a_lone_column_of_distinct_classes_is_joined_row_by_row(tmp_path):
    table = labelled(tmp_path, [["kind"], *([name] for name in "abcdef")], targets="kind")
    assert table["kind"].tolist() == list("abcdef")


@pytest.mark.parametrize("rewritten", [["1.23457E+11"] * N, [f"{day}-Jan" for day in COUNTER]])
def test_ids_that_a_spreadsheet_rewrote_are_named_as_the_cause(tmp_path, rewritten):
    with pytest.raises(ValueError, match="a spreadsheet may have taken ids"):
        paired(tmp_path, {"id": [123456789012 + row for row in COUNTER]}, {"id": rewritten})
