from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

import fewfit
from fewfit.io.bundled import tecator
from fewfit.io.table import numbered
from fewfit.report.wording import ranking_conclusion
from fewfit.validation.permutation import Chance
from fewfit.workflow.judging import comparison
from fewfit.workflow.judging.comparison import rank
from fewfit.workflow.judging.held_out import guessing, held_out, score
from fewfit.workflow.judging.verdict import Check, calibrate
from fewfit.workflow.samples import Samples


def linear_samples(rng, n=16):
    factors = rng.normal(size=(n, 2))
    X = factors @ rng.normal(size=(2, 40)) + 0.05 * rng.normal(size=(n, 40))
    return Samples(X, 10 + factors @ [2, 1] + 0.1 * rng.normal(size=n), numbered(n))


def test_beats_is_a_paired_t_test_on_the_sizes_of_errors(rng):
    samples = Samples(np.zeros((12, 1)), np.zeros(12), numbered(12))
    small, large = rng.normal(size=12), 2 * rng.normal(size=12)
    p = stats.ttest_rel(np.abs(large), np.abs(small), alternative="greater").pvalue
    assert score(small, samples).beats(score(large, samples), risk=1.01 * p)
    assert not score(small, samples).beats(score(large, samples), risk=0.99 * p)


def test_replicates_add_no_evidence(rng):
    errors = rng.normal(size=5)
    twice = Samples(np.zeros((10, 1)), np.zeros(10), np.repeat(numbered(5), 2), np.repeat(np.arange(5), 2))
    np.testing.assert_allclose(score(np.repeat(errors, 2), twice).unit_errors, np.abs(errors))


def test_random_labels_rarely_pass_for_skill(rng):
    noise = (replace(linear_samples(rng, 10), y=rng.normal(size=10)) for _ in range(40))
    assert sum(calibrate(fewfit.Ridge(), samples).check.skill == "better" for samples in noise) <= 4


def test_good_labels_show_skill_and_no_suspects(rng):
    check = calibrate(fewfit.Ridge(), linear_samples(rng)).check
    assert (check.skill, check.suspects) == ("better", [])


@pytest.mark.parametrize("n", [16, 220])
def test_two_wrong_labels_do_not_hide_each_other(rng, n):
    samples = linear_samples(rng, n)
    truth = samples.y[[2, 7]].copy()
    samples.y[[2, 7]] *= [10, 5]
    suspects = calibrate(fewfit.Ridge(), samples).check.suspects
    assert sorted(suspect.id for suspect in suspects) == ["3", "8"]
    assert sorted(suspect.expected for suspect in suspects) == pytest.approx(sorted(truth), abs=1.5)


def test_a_model_that_cannot_spare_a_suspect_still_gets_its_verdict(rng):
    samples = linear_samples(rng, 12)
    samples.y[3] *= 100
    assert calibrate(fewfit.PLS(10), samples).check.skill == "no better"


def test_classes_that_cycle_with_the_folds_are_still_shared_out():
    y = np.tile(list("abcdefghij"), 6).astype(object)
    samples = Samples(np.zeros((60, 1)), y, numbered(60))
    assert all(set(y[train]) == set(y) for train, _ in samples.folds)
    assert guessing(samples).error == pytest.approx(0.9)


def test_a_class_of_one_is_never_held_out_and_a_mislabelled_sample_is_named(rng):
    centres = np.repeat(rng.normal(size=(3, 30)), [8, 8, 1], axis=0)
    y = np.array(["b"] + ["a"] * 7 + ["b"] * 8 + ["c"], dtype=object)
    samples = Samples(centres + 0.2 * rng.normal(size=centres.shape), y, numbered(17))
    check = calibrate(fewfit.FewShotClassifier(), samples).check
    assert sorted(samples.folds.tested) == list(range(16))
    assert check.held_out.error == pytest.approx(1 / 16)
    assert [suspect[:3] for suspect in check.suspects] == [("1", "b", "a")]


def test_a_ranking_tells_real_differences_from_noise_and_says_who_could_not_run(rng):
    models = {"two": fewfit.PCR(2), "also two": fewfit.PLS(2), "none": fewfit.PCR(0), "many": fewfit.PCR(30)}
    standings, refusals = rank(models, linear_samples(rng))
    tied = {standing.method: standing.within_noise_of_best for standing in standings}
    assert tied == {"two": True, "also two": True, "none": False, "baseline": False}
    assert "too many" in refusals["many"]


def test_a_method_with_a_few_wild_errors_is_not_called_as_good_as_the_best(rng, monkeypatch):
    X = rng.normal(size=(12, 2))
    y = X[:, 0]
    samples, close = Samples(X, y, numbered(12)), y + 0.05 * rng.normal(size=12)
    monkeypatch.setattr(comparison, "held_out", score)
    standings = rank({"steady": close, "wild": close + np.eye(12)[0]}, samples)[0]
    best, wild, _ = standings
    assert wild.score.error > 3 * best.score.error
    assert not (wild.within_noise_of_best or wild.clearly_worse)
    assert ranking_conclusion(standings, samples).endswith("too few to prove it: wild.")


def test_treating_scans_once_gives_the_errors_of_treating_them_in_each_fold():
    meat = tecator().take(slice(12))
    for steps in ([fewfit.SNV()], [fewfit.SNV(), fewfit.SavitzkyGolay(derivative=1), fewfit.MSC()]):
        model = make_pipeline(*steps, fewfit.PLS(2))
        expected = cross_val_predict(model, meat.X, meat["fat"], cv=12)
        np.testing.assert_allclose(held_out(model, Samples(meat.X, meat["fat"], meat.ids)).predictions, expected)


def test_a_sure_but_trifling_lead_is_no_skill(rng):
    y = rng.normal(size=500)
    samples = Samples(y[:, None], y, numbered(500))
    model, guess = score(0.005 * y, samples), score(0 * y, samples)
    assert model.beats(guess, 0.05)
    assert Check(model, model, guess, [], Chance(0.001, 999, 0.001)).skill == "no better"


@pytest.mark.parametrize(("shape", "n_folds"), [((1000, 10**5), 3), ((1000, 10**4), 10), ((100, 10**6), 10)])
def test_only_many_large_samples_get_fewer_folds(shape, n_folds):
    y = np.arange(shape[0], dtype=float)
    assert len(Samples(np.broadcast_to(0.0, shape), y, numbered(len(y))).folds) == n_folds


def test_among_very_many_samples_a_wrong_label_is_named_and_an_unusual_scan_excused(rng):
    X = rng.normal(size=(1000, 3))
    X[500] *= 1000
    y = X[:, 0] + 0.1 * rng.normal(size=1000)
    y[[17, 500]] += 2
    suspects = calibrate(fewfit.LeastSquares(), Samples(X, y, numbered(1000, start=0))).check.suspects
    assert [suspect.id for suspect in suspects] == ["17"]
