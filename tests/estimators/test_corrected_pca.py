import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from fewfit import CorrectedPCA, CorrectedPCR, FactorModel


@pytest.mark.parametrize("shape", [(12, 300), (400, 30)])
def test_the_training_rows_get_plain_scores_however_they_come(rng, shape):
    X = rng.normal(size=shape) + 1e4
    plain, corrected = PCA(4, svd_solver="full"), CorrectedPCA(4)
    scores = plain.fit_transform(X)
    assert_allclose(corrected.fit_transform(X), scores, atol=1e-8)
    assert_allclose(corrected.explained_variance_ratio_, plain.explained_variance_ratio_)
    assert_allclose(corrected.transform(X[5:6]), scores[5:6], atol=1e-8)
    assert_allclose(corrected.transform(da.from_array(X, 100)).compute(), scores, atol=1e-8)


def test_new_rows_land_on_the_training_rows_scale(rng):
    X = FactorModel(5000, 1, 0, 1, 0.05, 1).sample(120, rng)[0]
    train, new = X[:12], X[12:]

    def slope_ratio(pca):
        """How much a score moves with the factor in new rows, over how much in training rows."""
        return (
            np.polyfit(new[:, 0], pca.transform(new)[:, 0], 1)[0] / np.polyfit(train[:, 0], pca.transform(train), 1)[0]
        )

    assert slope_ratio(PCA(1).fit(train)) < 0.6
    assert_allclose(slope_ratio(CorrectedPCA(1).fit(train)), 1, atol=0.1)


def test_regression_on_its_scores_is_corrected_pcr(rng):
    (X, new), y = rng.normal(size=(2, 10, 80)), rng.normal(size=10)
    pipeline = make_pipeline(CorrectedPCA(3), LinearRegression()).fit(X, y)
    assert_allclose(pipeline.predict(new), CorrectedPCR(3).fit(X, y).predict(new))


def test_tiny_singular_values_match_an_svd(rng):
    left, right = np.linalg.qr(rng.normal(size=(12, 10)))[0], np.linalg.qr(rng.normal(size=(200, 10)))[0]
    X = left * np.logspace(0, -9, 10) @ right.T
    expected = PCA(10, svd_solver="full").fit(X).explained_variance_
    assert_allclose(CorrectedPCA(10).fit(X).explained_variance_, expected, rtol=1e-5)


def test_components_past_the_rank_are_zero(rng):
    X = np.repeat(rng.normal(size=(3, 40)), 3, axis=0)
    scores = CorrectedPCA(4).fit(X).transform(rng.normal(size=(5, 40)))
    assert scores[:, :2].all()
    assert not scores[:, 2:].any()


def test_replicates_do_not_weaken_the_correction(rng):
    X, rows = rng.normal(size=(8, 300)), np.repeat(np.arange(8), 3)
    assert_allclose(CorrectedPCA().fit(X[rows], groups=rows).expansion_, CorrectedPCA().fit(X).expansion_, rtol=1e-9)
