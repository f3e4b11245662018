import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.stats import norm
from sklearn.decomposition import PCA

from fewfit import CorrectedPCA, FactorModel, ProbitPCR


def test_nine_samples_classify_the_sign_of_a_weak_factor(rng):
    model = FactorModel(5000, theta=4, sigma2=0.1, eta2=4, gamma2=0.025, tau2=1)
    new_X, new_y = model.sample(300, rng)
    draws = (model.sample(9, rng) for _ in range(150))
    accuracies = [ProbitPCR().fit(X, y > 0).score(new_X, new_y > 0) for X, y in draws if y.min() < 0 < y.max()]
    assert 1 - np.mean(accuracies) <= 0.075


def test_it_matches_a_direct_search_on_corrected_scores(rng):
    X, new = rng.normal(size=(2, 14, 90)) + 3
    signs = np.sign(X[:, :20].sum(axis=1) - 60)
    scores = PCA(3, svd_solver="full").fit_transform(X)
    design = np.column_stack([np.ones(14), scores / scores.std(axis=0, ddof=1)])
    best = minimize(lambda w: [0.25, 0.3, 0.3, 0.3] @ w**2 / 2 - norm.logcdf(signs * (design @ w)).sum(), np.zeros(4)).x
    expected = norm.cdf(best[0] + CorrectedPCA(3).fit(X).transform(new) / scores.std(axis=0, ddof=1) @ best[1:])
    assert_allclose(ProbitPCR(3).fit(X, signs).predict_proba(new)[:, 1], expected, atol=1e-4)


def test_several_classes_get_the_components_that_they_need(rng):
    centres, codes = rng.normal(size=(4, 200)), np.arange(60) % 4
    X, y = centres[codes] + rng.normal(size=(60, 200)), np.array(["ash", "elm", "oak", "yew"])[codes]
    model = ProbitPCR().fit(X[:16], y[:16])
    assert model.n_components_ >= 3
    assert_array_equal(model.predict(X[16:]), y[16:])
    assert model.predict_proba(X[16:])[np.arange(44), codes[16:]].mean() > 0.7


def test_one_example_of_each_of_two_classes_is_enough():
    assert_array_equal(ProbitPCR().fit([[0, 0, 1], [1, 1, 0]], ["a", "b"]).predict([[1, 2, 0], [0, 0, 3]]), ["b", "a"])


def test_features_that_never_vary_give_the_commoner_class():
    assert_array_equal(ProbitPCR().fit(np.ones((6, 9)), [0, 1, 1, 1, 1, 0]).predict(np.zeros((1, 9))), [1])


def test_a_misspelt_count_is_refused(rng):
    with pytest.raises(ValueError, match="'auto' or a whole number"):
        ProbitPCR("best").fit(rng.normal(size=(6, 9)), [0, 1] * 3)


def test_one_example_a_class_is_given_enough_components(rng):
    centres = rng.normal(size=(12, 400))
    model = ProbitPCR().fit(centres, np.arange(12))
    assert model.score(centres + 0.3 * rng.normal(size=centres.shape), np.arange(12)) > 0.9
