"""What the estimators built on the factor model, and the transformers, all owe their users."""

import dask.array as da
import numpy as np
import pytest
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewfit import MSC, SNV, CorrectedPCA, OutlierScreen, ProbitPCR, SavitzkyGolay, SparsePCR, load, save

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
@pytest.mark.parametrize("shape", [(12, 800), (600, 24)])
def test_type_units_order_and_storage_do_not_matter(model, shape, rng):
    X, y, new = genotypes(rng, *shape)
    expected = output(clone(model).fit(X.astype(float), y), new)
    stores = [np.asarray, sparse.csr_array, zarr.array, lambda X: da.from_array(X, 300), lambda X: X + np.float32(1e6)]
    for store in stores:
        assert_allclose(output(clone(model).fit(store(X), y), store(new)), expected, atol=1e-7)
    unit = 1e-9 if isinstance(model, CorrectedPCA) else 1
    assert_allclose(output(clone(model).fit(X[::-1] * 1e-9, y[::-1]), new * 1e-9) / unit, expected, atol=1e-7)


@each_model
def test_constant_columns_change_nothing(model, rng):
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


@pytest.mark.parametrize("estimator", EVERYONE, ids=repr)
def test_a_missing_value_is_located(estimator, rng):
    X, y, _ = genotypes(rng)
    holed = np.where(np.arange(X.size).reshape(X.shape) == 4 * 800 + 70, np.inf, X)
    with pytest.raises(ValueError, match="row 4, column 70"):
        clone(estimator).fit(holed, y)
    with pytest.raises(ValueError, match="row 4, column 70"):
        output(clone(estimator).fit(X, y), holed)


@pytest.mark.parametrize("estimator", EVERYONE, ids=repr)
def test_a_saved_estimator_gives_the_same_output(estimator, rng, tmp_path):
    X, y, new = genotypes(rng)
    fitted = clone(estimator).fit(X, y)
    save(fitted, tmp_path / "model.fewfit")
    assert_array_equal(
        output(load(tmp_path / "model.fewfit"), np.vstack([X, new])), output(fitted, np.vstack([X, new]))
    )
