import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2

from fewfit import FactorModel
from fewfit.factor.table import PUBLISHED, PUBLISHED_PARAMETERS

TALK = FactorModel(500, **PUBLISHED_PARAMETERS)


@pytest.fixture(params=[None, [3, 0, -1, 2, 1]])
def small(request):
    return FactorModel(5, theta=-2, sigma2=0.3, eta2=1.5, gamma2=0.4, tau2=2, u=request.param)


def test_the_risk_is_the_error_on_new_samples(small, rng):
    X, y = small.sample(200_000, rng)
    coef = rng.normal(size=5)
    assert_allclose(small.risk(coef, 1.5), np.mean((X @ coef + 1.5 - y) ** 2), rtol=0.015)


def test_least_squares_on_many_samples_finds_the_best_coefficients(small, rng):
    assert_allclose(np.linalg.lstsq(*small.sample(200_000, rng))[0], small.coef, atol=0.01)
    assert_allclose(small.risk(small.coef), small.bayes_risk)


def test_a_billion_features_take_no_memory():
    tracemalloc.start()
    risks = replace(TALK, d=10**9, sigma2=0).simulate(9, 5000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert_allclose(risks["pcr"].mean(), TALK.one_shot_limit(9, "pcr"), rtol=0.06)
    assert risks["smallest"].mean() < 1e-6
    assert TALK.one_shot_limit(9) == 0


@pytest.mark.parametrize("n", [1, 2, 20, 500])
def test_the_limit_of_plain_pcr_matches_quadrature(n):
    model = replace(TALK, gamma2=2.5)
    expected = 64 * chi2(n).expect(lambda w: 1 / (10 * w + 1) ** 2, epsabs=0)
    assert_allclose(model.one_shot_limit(n, "pcr"), expected, rtol=1e-5)


@pytest.mark.parametrize("d", [500, 5000])
@pytest.mark.parametrize("n", [9, 20])
def test_the_mended_theory_matches_the_published_one_for_pcr_and_the_truth_when_corrected(d, n):
    model = replace(TALK, d=d)
    truth = {(500, 9): 0.3503, (500, 20): 0.2701, (5000, 9): 0.1387, (5000, 20): 0.1224}[d, n]
    assert_allclose(model.approximate_risk(n, "pcr").mended, PUBLISHED[d, n, "pcr"][1], rtol=0.003)
    corrected = model.approximate_risk(n)
    assert_allclose(corrected.mended, truth, rtol=0.05)
    assert model.sigma2 < corrected.leading < model.bayes_risk
    assert not corrected.note


def test_the_theory_says_where_it_fails():
    assert TALK.approximate_risk(2).mended == TALK.one_shot_limit(2) == np.inf
    assert np.isnan(TALK.approximate_risk(8, "pcr").mended)
    assert "d >= n" in replace(TALK, d=5).approximate_risk(9).note
    assert "does not hold" in replace(TALK, gamma2=0.002).approximate_risk(40, "pcr").note


def test_samples_needed_is_where_the_risk_crosses():
    # The true risks at n = 4 are 0.655 with the correction and 6.516 without.
    assert TALK.samples_needed(0.7) == 4
    assert TALK.samples_needed(6.9, "pcr") == 4
    assert TALK.samples_needed(6.1, "pcr") == 5
    assert TALK.samples_needed(1e6, "smallest") == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: replace(TALK, d=2.5), "whole number"),
        (lambda: replace(TALK, tau2=0), "tau2"),
        (lambda: replace(TALK, sigma2=np.nan), "sigma2"),
        (lambda: replace(TALK, u=np.zeros(500)), "all zero"),
        (lambda: TALK.risk([1, 2]), r"shape \(500,\)"),
        (lambda: TALK.simulate(1), "n must be"),
        (lambda: TALK.simulate(10**6), "n must be"),
        (lambda: TALK.one_shot_limit(9, "ridge"), "method must be"),
        (lambda: TALK.samples_needed(0.2), "Bayes risk is 0.2277"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
