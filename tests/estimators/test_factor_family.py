"""What the estimators built on the factor model, and the transformers, all owe their users."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewfit import MSC, SNV, CorrectedPCA, OutlierScreen, ProbitPCR, SavitzkyGolay, SparsePCR

MODELS = [SparsePCR(), ProbitPCR(), CorrectedPCA()]
EVERYONE = [*MODELS, OutlierScreen(), SNV(), MSC(), SavitzkyGolay()]
each_model = pytest.mark.parametrize("model", MODELS, ids=repr)


@parametrize_with_checks(EVERYONE)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def output(fitted, X):
    name = next(name for name in ("predict_proba", "predict", "transform", "distances") if hasattr(fitted, name))
    return np.asarray(getattr(fitted, name)(X))


def genotypes(rng, n=12, d=800):
    """Training rows, their two classes, and new rows."""
    y = np.arange(2 * n) % 2
    X = rng.binomial(2, np.where(np.arange(d) < d // 8, 0.1 + 0.8 * y[:, None], 0.4)).astype(np.int8)
    return X[:n], y[:n], X[n:]


@each_model
def test_more_constant_columns_than_varying_ones_change_nothing(model, rng):
    X, y, new = genotypes(rng)
    padded, new_padded = (np.pad(part * 1.0, [(0, 0), (0, 900)], constant_values=0.3) for part in (X, new))
    assert_allclose(output(clone(model).fit(padded, y), new_padded), output(clone(model).fit(X, y), new), atol=1e-9)


@each_model
@pytest.mark.parametrize("n", range(2, 10))
def test_a_few_samples_work_or_the_number_needed_is_named(model, n, rng):
    X, y, new = genotypes(rng, n)
    if isinstance(model, CorrectedPCA) and n < 4:
        with pytest.raises(ValueError, match="needs 4 samples"):
            clone(model).fit(X, y)
    else:
        assert abs(np.corrcoef(output(clone(model).fit(X, y), new).reshape(n, -1)[:, 0], y)[0, 1]) > 0.7


@pytest.mark.parametrize("kind", [ProbitPCR, CorrectedPCA])
def test_too_many_components_names_the_most(kind, rng):
    with pytest.raises(ValueError, match="the most is 3"):
        kind(20).fit(*genotypes(rng, 5)[:2])


@pytest.mark.parametrize("model", [SparsePCR(), ProbitPCR()], ids=repr)
def test_repeating_a_sample_adds_no_evidence(model, rng):
    X, y, new = genotypes(rng)
    rows = np.repeat(np.arange(12), 3)
    repeated = output(clone(model).fit(X[rows], y[rows], groups=rows), new)
    assert_allclose(repeated, output(clone(model).fit(X, y), new), atol=0.01)
