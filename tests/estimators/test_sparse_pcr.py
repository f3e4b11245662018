import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import norm

from fewfit import CorrectedPCR, FactorModel, SparsePCR


def weak_factor(n_loaded):
    return FactorModel(5000, theta=4, sigma2=0.1, eta2=4, gamma2=0.0025, tau2=1, u=np.arange(5000) < n_loaded)


def risk_ratio(model, rng):
    """SparsePCR's mean risk over CorrectedPCR's, with nine samples."""
    risks = []
    for _ in range(60):
        X, y = model.sample(9, rng)
        fits = [estimator.fit(X, y) for estimator in (SparsePCR(), CorrectedPCR(1))]
        risks.append([model.risk(fit.coef_, fit.intercept_) for fit in fits])
    return np.divide(*np.mean(risks, axis=0))


def test_it_gains_on_a_sparse_factor_and_loses_nothing_on_a_dense_one(rng):
    assert risk_ratio(weak_factor(10), rng) < 0.2
    assert risk_ratio(weak_factor(5000), rng) < 1.1


def test_it_reports_the_features_that_carry_the_factor(rng):
    assert_array_equal(np.flatnonzero(SparsePCR().fit(*weak_factor(10).sample(20, rng)).support_), np.arange(10))


def test_it_matches_a_direct_search_of_the_likelihood(rng):
    X, y = weak_factor(40).sample(12, rng)
    along = X.T @ y / np.linalg.norm(y)
    noise = (np.sum(X**2) - along @ along) / (11 * 5000)
    z = along / np.sqrt(noise)

    def densities(free):
        return expit(-free[0]) * norm.pdf(z), expit(free[0]) * norm.pdf(z, scale=np.sqrt(1 + np.exp(free[1])))

    best = minimize(lambda free: -np.log(sum(densities(free))).sum(), [-4, 2], method="Nelder-Mead").x
    null, slab = densities(best)
    loadings = slab / (null + slab) * expit(best[1]) * along / np.linalg.norm(y)
    expected = loadings / (loadings @ loadings + 12 * noise / (y @ y))
    coef = SparsePCR(fit_intercept=False).fit(X, y).coef_
    trust = coef.max() / expected.max()
    assert 0.9 < trust < 1.005
    assert_allclose(coef, trust * expected, atol=0.005 * expected.max())


def test_correlated_noise_is_not_taken_for_signal(rng):
    errors = []
    for _ in range(20):
        X, y = rng.normal(size=(70, 3)) @ rng.normal(size=(3, 300)) + rng.normal(size=(70, 300)), rng.normal(size=70)
        errors.append(
            [
                np.mean((guess - y[20:]) ** 2)
                for guess in (SparsePCR().fit(X[:20], y[:20]).predict(X[20:]), y[:20].mean())
            ]
        )
    assert np.divide(*np.mean(errors, axis=0)) < 1.2


def test_each_target_is_fitted_alone_and_a_constant_one_is_predicted(rng):
    X, y = weak_factor(10).sample(7, rng)
    both = SparsePCR().fit(X, np.column_stack([y, np.full(7, 0.1)]))
    assert_allclose(both.coef_[0], SparsePCR().fit(X, y).coef_)
    assert_array_equal(both.predict(X)[:, 1], 0.1)
    assert not both.support_[1].any()
