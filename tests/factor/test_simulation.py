"""The simulation and the real estimators, each against Dicker and Foster's table and against the other."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ks_2samp

from fewfit import PCR, CorrectedPCR, FactorModel
from fewfit.factor.table import PUBLISHED_PARAMETERS

ESTIMATORS = {
    "pcr": PCR(1, fit_intercept=False),
    "smallest": CorrectedPCR(1, noise="smallest", fit_intercept=False),
    "bulk": CorrectedPCR(1, noise="bulk", fit_intercept=False),
}
# Risks have heavy tails, so the table is tested on the mean and deviation of log(risk - σ²), known from 200,000 sets.
LOG_EXCESS = {
    (500, 2): {"pcr": (2.3371, 1.142), "smallest": (-0.2876, 1.548)},
    (500, 4): {"pcr": (1.2921, 1.072), "smallest": (-1.0944, 0.908)},
    (500, 9): {"pcr": (-0.0692, 0.786), "smallest": (-1.5424, 0.474)},
    (500, 20): {"pcr": (-1.1876, 0.439), "smallest": (-1.8022, 0.231)},
    (5000, 2): {"pcr": (2.3134, 1.155), "smallest": (-2.1256, 1.737)},
    (5000, 4): {"pcr": (1.2359, 1.108), "smallest": (-3.0072, 1.079)},
    (5000, 9): {"pcr": (-0.2555, 0.890), "smallest": (-3.5674, 0.683)},
    (5000, 20): {"pcr": (-1.7683, 0.665), "smallest": (-3.9114, 0.427)},
}


def fitted_risks(model, n, n_sets, methods, rng):
    risks = {method: np.empty(n_sets) for method in methods}
    for index in range(n_sets):
        X, y = model.sample(n, rng)
        for method in methods:
            risks[method][index] = model.risk(ESTIMATORS[method].fit(X, y).coef_)
    return risks


@pytest.mark.parametrize(("d", "n"), LOG_EXCESS)
def test_the_published_table_is_reproduced(d, n, rng):
    model = FactorModel(d, **PUBLISHED_PARAMETERS)
    for risks in (model.simulate(n, 4000, rng), fitted_risks(model, n, 150, LOG_EXCESS[d, n], rng)):
        for method, (mean, deviation) in LOG_EXCESS[d, n].items():
            logs = np.log(risks[method] - model.sigma2)
            assert abs(logs.mean() - mean) < 4 * deviation / np.sqrt(len(logs))


@pytest.mark.parametrize(
    ("d", "n", "risk"),
    [(500, 2, 4.01), (500, 4, 0.655), (500, 9, 0.287), (500, 20, 0.249), (5000, 4, 0.211), (5000, 9, 0.132)],
)
def test_the_bulk_correction_has_its_known_risk(d, n, risk):
    risks = FactorModel(d, **PUBLISHED_PARAMETERS).simulate(n, 5000)["bulk"]
    assert abs(risks.mean() - risk) < 4 * risks.std() / np.sqrt(len(risks)) + 0.0005


@pytest.mark.parametrize(("d", "n"), [(200, 5), (3, 8)])
def test_the_simulation_draws_the_same_risks_as_real_fits(d, n, rng):
    model = FactorModel(d, theta=-2, sigma2=0.3, eta2=1.5, gamma2=0.4, tau2=2, u=rng.normal(size=d))
    simulated = model.simulate(n, 5000, rng)
    for method, risks in fitted_risks(model, n, 300, ESTIMATORS, rng).items():
        assert ks_2samp(risks, simulated[method]).pvalue > 0.001


def test_two_samples_give_the_closed_form(rng):
    X, y = FactorModel(500, **PUBLISHED_PARAMETERS).sample(2, rng)
    first, second, cross = X[0] @ X[0], X[1] @ X[1], X[0] @ X[1]
    gap = np.hypot(first - second, 2 * cross)
    largest = (first + second + gap) / 2
    axis = X[0] * (largest - second) / cross + X[1]
    plain = axis * (axis @ X.T @ y) / (axis @ axis) / largest
    assert_allclose(ESTIMATORS["pcr"].fit(X, y).coef_, plain, atol=1e-12)
    assert_allclose(ESTIMATORS["smallest"].fit(X, y).coef_, plain * largest / gap, atol=1e-12)
