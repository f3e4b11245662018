import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components

import fewfit
from fewfit.io.table import Table, numbered, text_array
from fewfit.workflow.pool import sample_pool
from fewfit.workflow.replicates import _linked
from fewfit.workflow.samples import Samples
from fewfit.workflow.training import training_samples

OIL, SCAN = np.repeat(np.arange(8), 3), np.tile([1, 2, 3], 8)
SERIAL = [f"scan{row}" for row in range(24)]


def table_of(X, ids=None, **columns):
    frame = pd.DataFrame(columns).apply(lambda cells: cells.astype(float) if cells.dtype.kind == "i" else cells)
    names = numbered(len(X)) if ids is None else text_array(ids)
    return Table(X, names, numbered(X.shape[1], prefix="g"), frame, id_column=None if ids is None else "id")


def samples_of(X, y, ids=None, groups=None, **columns):
    table = table_of(X, ids, y=y, **columns)
    return training_samples(table, ["y"], groups, classes=np.asarray(y).dtype.kind not in "fi")[0][0]


def scans(rng, noise=1.0):
    """Replicates that are alike, but by default too noisy to be found without a hint."""
    return rng.normal(size=(8, 60))[OIL] + noise * rng.normal(size=(24, 60))


def labels(rng, kind):
    amounts = rng.normal(10, 2, 8).round(2)[OIL]
    classes = np.array(["good", "bad"] * 4, dtype=object)[OIL]
    return {"equal": amounts, "one by one": amounts + rng.normal(0, 0.05, 24), "classes": classes}[kind]


def same(codes, expected):
    return pd.factorize(codes)[0].tolist() == pd.factorize(np.asarray(expected))[0].tolist()


@pytest.mark.parametrize("kind", ["equal", "one by one", "classes"])
@pytest.mark.parametrize(
    "pattern",
    [
        "S{oil}_{scan}.spc",
        "S{oil}.{scan}",
        "{oil}0{scan}",
        "S{oil}{letter}",
        "oil {oil} ({scan})",
        "rep{scan}_S{oil}",
        "20240501_S{oil}_{row:04}",
        "{row:03}_S{oil}_run{scan}.txt",
        "S{oil}/scan{row}",
        "{name}-{scan}",
        "file{row}_{scan}",
    ],
)
def test_ids_show_replicates_wherever_their_counter_stands(rng, kind, pattern):
    names = ["olive", "rape seed", "cod liver oil", "palm", "soy", "maize germ", "flax", "hemp"]
    ids = [
        pattern.format(oil=oil + 1, scan=scan, row=row, letter="abc"[scan - 1], name=names[oil])
        for row, (oil, scan) in enumerate(zip(OIL, SCAN, strict=True))
    ]
    samples = samples_of(scans(rng), labels(rng, kind), ids)
    assert same(samples.units, OIL) and same(samples.sample_numbers, OIL)


@pytest.mark.parametrize("kind", ["equal", "one by one", "classes"])
@pytest.mark.parametrize(
    ("columns", "order"),
    [
        ({"patient": [f"P{oil}" for oil in OIL]}, np.random.default_rng(1).permutation(24)),
        ({"Flasche": 100 + 7 * OIL}, np.arange(24)),
        ({"n": SCAN}, np.arange(24)),
        ({"n": np.array(list("abc"))[SCAN - 1]}, np.arange(24)),
        ({"n": SCAN}, np.argsort(SCAN, kind="stable")),
        ({"n": SCAN}, np.delete(np.arange(24), [5, 14])),
        (
            {"site": np.array(["north", "south"])[OIL // 4], "bottle": np.array([1, 2, 3, 4, 2, 1, 4, 3])[OIL]},
            np.arange(24),
        ),
    ],
    ids=["patient", "bottle", "counter", "letters", "rounds", "scans missing", "numbered by site"],
)
def test_a_column_shows_replicates_whatever_it_is_called(rng, kind, columns, order):
    columns = {name: np.asarray(cells)[order] for name, cells in columns.items()}
    samples = samples_of(scans(rng)[order], labels(rng, kind)[order], SERIAL[: len(order)], **columns)
    assert same(samples.units, OIL[order])


def test_mice_that_are_numbered_afresh_in_each_class_are_told_from_a_batch(rng):
    y, number = labels(rng, "classes"), OIL // 2
    assert same(samples_of(scans(rng), y, SERIAL, mouse=number).units, OIL)
    by_batch = rng.normal(size=(4, 60))[number] + rng.normal(size=(24, 60))
    assert samples_of(by_batch, y, SERIAL, batch=number).groups is None


@pytest.mark.parametrize("kind", ["equal", "one by one", "classes"])
@pytest.mark.parametrize("pattern", ["S{}", "S{}_{}"])
@pytest.mark.parametrize("typo", ["s4", "S04", "SS4", "A4", "S5"])
def test_one_mistyped_id_parts_no_replicates(rng, kind, pattern, typo):
    ids = [pattern.format(oil, scan) for oil, scan in zip(OIL, SCAN, strict=True)]
    ids[13] = ids[13].replace("S4", typo)
    samples = samples_of(scans(rng), labels(rng, kind), ids)
    assert all(len(set(samples.units[oil == OIL])) == 1 for oil in range(8))
    assert samples.units.max() + 1 >= 7
    assert samples.sample_numbers[13] not in samples.sample_numbers[OIL == 5]


@pytest.mark.parametrize("kind", ["equal", "one by one", "classes"])
def test_nearly_equal_scans_need_no_hint(rng, kind):
    assert same(samples_of(scans(rng, noise=0.05), labels(rng, kind)).sample_numbers, OIL)


def test_assays_of_neighbouring_rows_show_replicates_unless_they_are_merely_sorted(rng):
    assert same(samples_of(scans(rng), labels(rng, "one by one")).sample_numbers, OIL)
    for y in (np.sort(rng.normal(size=24)), np.cumsum(rng.normal(size=24))):
        assert samples_of(rng.normal(size=(24, 60)), y).groups is None


@pytest.mark.parametrize("kind", ["equal", "classes"])
def test_a_scan_under_the_id_of_another_sample_of_its_class_stays_with_both(rng, kind):
    samples = samples_of(scans(rng), labels(rng, kind), np.where(np.arange(24) == 13, 6, OIL))
    assert same(samples.units, np.where(OIL == 6, 4, OIL))


def test_one_sample_that_was_scanned_again_is_found(rng):
    y = rng.normal(size=16)[[*range(16), 3]]
    samples = samples_of(rng.normal(size=(17, 60)), y, [*(f"S{row}" for row in range(16)), "S3 repeat"])
    assert same(samples.units, [*range(16), 3])


def test_many_spectra_of_each_patient_are_held_out_together(rng):
    patient = np.repeat(np.arange(6), 30)
    X, y = rng.normal(size=(6, 40))[patient] + rng.normal(size=(180, 40)), np.array(["ill", "well"])[patient % 2]
    assert same(samples_of(X, y, patient=patient).units, patient)


def test_a_patients_biopsies_are_held_out_together_and_only_their_scans_are_averaged(rng):
    patient, biopsy = np.arange(32) // 4, np.arange(32) // 2
    X = rng.normal(size=(8, 60))[patient] + 0.5 * rng.normal(size=(16, 60))[biopsy] + 0.1 * rng.normal(size=(32, 60))
    samples = samples_of(X, np.array(["ill", "well"])[patient % 2], biopsy, patient=patient)
    assert same(samples.units, patient) and same(samples.sample_numbers, biopsy)


@pytest.mark.parametrize("levels", [[1, 2, 5, 10], [0, 10, 20, 30], [3.125, 6.25, 12.5, 25], [0, 0.1, 0.3, 1, 3, 10]])
@pytest.mark.parametrize("pattern", ["mouse{row}", "dose{level}_{mouse}"])
@pytest.mark.parametrize("response", [lambda dose: dose / dose.max(), lambda dose: dose / (dose + np.median(dose))])
def test_mice_at_one_dose_are_never_one_sample(rng, levels, pattern, response):
    doses = np.repeat(levels, 3).astype(float)
    X = rng.normal(size=(len(doses), 200)) + 4 * np.outer(response(doses), np.arange(200) < 40)
    ids = [pattern.format(row=row, level=row // 3, mouse=row % 3 + 1) for row in range(len(doses))]
    samples = samples_of(X, doses, ids, cage=np.arange(len(doses)) // 3, mouse=np.arange(len(doses)) % 3 + 1)
    assert samples.n_samples == len(doses)


def test_a_mouse_at_several_doses_is_held_out_whole_and_not_averaged(rng):
    samples = samples_of(scans(rng), np.array([1.0, 2, 5])[SCAN - 1], OIL)
    assert same(samples.units, OIL) and samples.n_samples == 24


def test_ids_that_name_the_classes_make_no_groups(rng):
    y = text_array(np.repeat(list("abcd"), 4))
    X = 5 * rng.normal(size=(4, 60)).repeat(4, axis=0) + rng.normal(size=(16, 60))
    assert samples_of(X, y, [f"{label}_{row % 4 + 1}" for row, label in enumerate(y)], kind=y).groups is None


@pytest.mark.parametrize("n", [12, 40, 200])
@pytest.mark.parametrize("draw", ["rating", "rounded", "mostly zero"])
def test_labels_and_columns_that_tie_by_chance_make_no_replicates(rng, n, draw):
    n_grouped = 0
    for _ in range(10):
        y = {
            "rating": rng.integers(1, 6, n) * 1.0,
            "rounded": rng.normal(12, 0.5, n).round(1),
            "mostly zero": np.maximum(rng.normal(-0.2, 1, n), 0),
        }[draw]
        columns = {"sex": rng.integers(1, 3, n), "age": rng.integers(20, 70, n), "day": np.arange(n) // 4}
        table = table_of(np.outer(y, rng.normal(size=30)) + rng.normal(size=(n, 30)), y=y, **columns)
        samples = training_samples(table, ["y"], classes=False, keep_labels=True)[0][0]
        assert samples.n_samples == n
        n_grouped += samples.groups is not None
    assert n_grouped <= 2


def test_groups_join_ids_and_a_column(rng):
    X, y, batch = rng.normal(size=(7, 2)), rng.normal(size=7), [0, 0, 1, 1, 2, np.nan, np.nan]
    assert same(samples_of(X, y, "ABBCDEF", "Batch", batch=batch).units, [0, 0, 0, 0, 1, 2, 3])
    assert same(samples_of(X, y, "ABBCDEF", "id", batch=batch).units, [0, 1, 1, 2, 3, 4, 5])


def test_replicates_are_found_inside_the_users_groups(rng):
    samples = samples_of(scans(rng), labels(rng, "equal"), SERIAL, "day", day=OIL // 2, n=SCAN)
    assert same(samples.units, OIL // 2) and same(samples.sample_numbers, OIL)


def test_a_batch_is_held_out_together_but_is_not_one_sample_to_any_estimator(rng):
    samples = Samples(scans(rng), labels(rng, "equal"), text_array(OIL), OIL // 2)
    for model in (fewfit.FewShotRegressor(), fewfit.FewShotClassifier(), fewfit.SparsePCR(), fewfit.ProbitPCR()):
        assert same(samples.groups_for(model), OIL)
    assert same(samples.groups_for(fewfit.PLS()), OIL // 2) and len(samples.folds) == 4
    assert same(samples.take(np.arange(6, 24)).sample_numbers, OIL[6:])


def test_a_pool_has_a_row_for_each_sample_and_a_place_for_each_id(rng):
    ids = [f"S{oil}_{scan}" for oil, scan in zip(OIL, SCAN, strict=True)]
    table = table_of(scans(rng, noise=0.1), ids)
    pool = sample_pool(table)
    np.testing.assert_allclose(pool.X, table.X.reshape(8, 3, -1).mean(axis=1))
    assert (list(pool.ids), pool.members.to_dict()) == (ids[::3], dict(zip(ids, OIL, strict=True)))
    assert (
        len(sample_pool(table, fewest=10).ids) == len(sample_pool(table_of(rng.normal(size=(24, 60)), ids)).ids) == 24
    )


@pytest.mark.parametrize("doses", [[0, 12.5, 25, 100], [0.3, 1.2, 4.7, 9.1]])
def test_mice_that_share_a_cage_and_an_uneven_dose_are_not_averaged(rng, doses):
    y = np.repeat(doses, 3)
    X = rng.normal(size=(12, 60)) + np.outer(y / y.std(), rng.normal(size=60))
    assert samples_of(X, y, SERIAL[:12], cage=np.repeat(list("ABCD"), 3)).n_samples == 12


@pytest.mark.parametrize("n_rows", [1, 7, 300])
def test_ties_chain_as_the_parts_of_a_graph_do(rng, n_rows):
    for n_codes in (n_rows // 4 + 1, n_rows // 2 + 1, n_rows):
        codes, others = rng.integers(n_codes, size=(2, n_rows))
        expected = connected_components((codes[:, None] == codes) | (others[:, None] == others))[1]
        assert list(_linked(codes, others)) == list(expected)
