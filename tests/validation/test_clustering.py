import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity

from fewfit.validation.clustering import cluster_samples


def test_similarities_are_mean_cosines_over_pairs(rng):
    X = np.repeat(rng.normal(size=(3, 50)), [3, 6, 4], axis=0) + 0.4 * rng.normal(size=(13, 50))
    found = cluster_samples(X, 3)
    assert list(found.groups) == [2] * 3 + [0] * 6 + [1] * 4
    cosines = cosine_similarity(X - X.mean(axis=0))
    for group in range(3):
        inside = found.groups == group
        assert found.within[group] == pytest.approx(cosines[inside][:, inside][np.triu_indices(inside.sum(), 1)].mean())
        assert found.between[group] == pytest.approx(cosines[inside][:, ~inside].mean())


def test_identical_samples_cannot_be_split():
    with pytest.raises(ValueError, match="fewer than 2 different samples"):
        cluster_samples(np.ones((6, 4)), 2)


@pytest.mark.parametrize("shape", [(30, 400), (3000, 8), (40, 6)])
def test_scores_are_those_of_pca_and_groups_as_tight_as_scikit_learns(rng, shape):
    X = 100 + rng.normal(size=(shape[0], 4)) * [5, 4, 3, 2] @ rng.normal(size=(4, shape[1])) + rng.normal(size=shape)
    found, expected = cluster_samples(X, 4), PCA(4, svd_solver="full").fit_transform(X)
    np.testing.assert_allclose(found.scores * np.sign(found.scores[0] * expected[0]), expected, atol=1e-7)
    squares = sum(
        expected[found.groups == group].var(axis=0).sum() * np.sum(found.groups == group) for group in range(4)
    )
    assert squares < 1.03 * KMeans(4, n_init=10, random_state=0).fit(expected).inertia_


@pytest.mark.parametrize("shape", [(9, 300), (3000, 5)])
def test_copies_are_one_sample(rng, shape):
    X = rng.normal(size=(3, shape[1]))[np.arange(shape[0]) % 3]
    assert list(cluster_samples(X, 3).groups) == list(np.arange(shape[0]) % 3)
    with pytest.raises(ValueError, match="fewer than 4 different samples"):
        cluster_samples(X, 4)
