import numpy as np
import pytest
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
