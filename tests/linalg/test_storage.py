import os
import tracemalloc
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import zarr
from distributed import Client, LocalCluster
from oracles import assert_close, factor_data, graded_data
from scipy import sparse
from sklearn.base import clone
from threadpoolctl import threadpool_info, threadpool_limits

from fewfit import PCR, PLS, CorrectedPCR, LeastSquares, Ridge, cross_validate
from fewfit.linalg import blocks, subset

ESTIMATORS = [CorrectedPCR(3), PLS(), PLS(3, scale=True), Ridge(), LeastSquares()]
wide_and_tall = pytest.mark.parametrize("shape", [(18, 1500), (1500, 14)], ids=["wide", "tall"])


@pytest.fixture
def small_blocks(monkeypatch):
    """So that small data is cut up as large data is."""
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 512)
    monkeypatch.setattr(blocks, "SLAB_SIZE", 2**17)
    monkeypatch.setattr(subset, "SLAB_SIZE", 0)


def stored_as(kind, X, folder):
    match kind:
        case "read-only, Fortran order":
            stored = np.asfortranarray(X)
            stored.flags.writeable = False
            return stored
        case "strided":
            return np.repeat(X, 2, axis=1)[:, ::2]
        case "memory map":
            np.save(folder / "X.npy", X)
            return np.load(folder / "X.npy", mmap_mode="r")
        case "subset":
            return subset.select(np.pad(X[::-1], 1), np.arange(len(X), 0, -1), np.arange(X.shape[1]) + 1)
        case "zarr":
            return zarr.create_array(zarr.storage.MemoryStore(), data=X, chunks=(X.shape[0] // 2 + 1, X.shape[1] // 2))
        case "dask":
            return da.from_array(X, chunks=(X.shape[0] // 2 + 1, X.shape[1] // 2))
        case "sparse":
            return sparse.coo_array(X)


@wide_and_tall
@pytest.mark.parametrize(
    "kind", ["read-only, Fortran order", "strided", "memory map", "subset", "zarr", "dask", "sparse"]
)
def test_storage_does_not_change_the_answer(rng, tmp_path, request, shape, kind):
    X, y = factor_data(rng, *shape)
    expected = [(clone(e).fit(X, y).predict(X), cross_validate(e, X, y, 2).predictions) for e in ESTIMATORS]
    request.getfixturevalue("small_blocks")
    stored = stored_as(kind, X, tmp_path)
    for estimator, (fitted, held_out) in zip(ESTIMATORS, expected, strict=True):
        assert_close(np.asarray(clone(estimator).fit(stored, y).predict(stored)), fitted, 1e-9)
        assert_close(cross_validate(estimator, stored, y, 2).predictions, held_out, 1e-9)


@pytest.mark.parametrize("shape", [(40, 3000), (3000, 40), (500, 600)])
def test_very_sparse_matrices(rng, shape):
    X = sparse.random(*shape, density=0.02, format="csr", random_state=0)
    y = X @ rng.normal(size=shape[1]) + rng.normal(size=shape[0])
    for estimator in [PCR(3), CorrectedPCR(3), PLS(3), PLS(3, scale=True), Ridge(1.0)]:
        assert_close(clone(estimator).fit(X, y).predict(X), clone(estimator).fit(X.toarray(), y).predict(X.toarray()))
        assert_close(*(cross_validate(estimator, data, y, 2).predictions for data in (X, X.toarray())))


@pytest.mark.usefixtures("small_blocks")
@wide_and_tall
def test_the_accurate_route_runs_on_dask(rng, shape):
    X, y = graded_data(rng, *shape, 12, 1e-9)
    assert_close(PCR(12).fit(da.from_array(X, chunks=200), y).predict(X), y, 1e-5)


def test_dask_predictions_are_lazy_and_name_a_bad_row(rng):
    X, y = factor_data(rng, 30, 5)
    model = PLS(2).fit(X, y)
    X[17, 3] = np.nan
    predictions = model.predict(da.from_array(X, chunks=(7, 2)))
    assert_close(predictions[:7].compute(), model.predict(X[:7]))
    with pytest.raises(ValueError, match="row 17"):
        predictions.compute()


def test_a_cluster_survives_a_lost_worker(rng, tmp_path):
    X, y = factor_data(rng, 40, 6000)
    marker, client_process = str(tmp_path / "killed"), os.getpid()

    def read(chunk, block_id=None):
        assert os.getpid() != client_process
        if block_id == (0, 3) and not Path(marker).exists():
            Path(marker).touch()
            os._exit(1)
        return chunk

    lazy = da.from_array(X, chunks=(40, 1000)).map_blocks(read, meta=X[:0, :0])
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options, silence_logs=50) as cluster, Client(cluster):
        model = CorrectedPCR(4).fit(lazy, y)
    assert Path(marker).exists()
    assert_close(model.coef_, CorrectedPCR(4).fit(X, y).coef_, 1e-9)


@pytest.mark.parametrize("estimator", [PCR(10), CorrectedPCR(10), PLS(10), PLS(), Ridge(), LeastSquares()], ids=repr)
def test_a_wide_fit_allocates_under_a_quarter_of_x(rng, estimator):
    X, y = rng.random((30, 100_000)), rng.random(30)
    tracemalloc.start()
    estimator.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


@pytest.mark.parametrize("estimator", [PLS(2), PCR(), Ridge(), LeastSquares()], ids=repr)
def test_data_that_is_huge_both_ways_is_refused(estimator):
    with pytest.raises(MemoryError, match=r"needs about [\d,.]+ GB"):
        estimator.fit(np.broadcast_to(np.int8(1), (10**6, 2 * 10**6)), np.zeros(10**6))


@pytest.mark.usefixtures("small_blocks")
def test_threads_give_the_same_sum_and_leave_blas_as_it_was(rng):
    X = rng.normal(size=(5000, 8))
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        assert_close(blocks.map_blocks(lambda block: block.sum(axis=1), X, blocks.ROWS), X.sum(axis=1))
        assert threadpool_info() == before


@pytest.mark.parametrize(("shape", "fitting", "validating"), [((120, 3000), 2, 1), ((3000, 120), 1, 2)])
@pytest.mark.parametrize("estimator", [PCR(3), PLS(3)], ids=repr)
def test_the_number_of_passes(rng, monkeypatch, estimator, shape, fitting, validating):
    X, y = factor_data(rng, *shape)
    stored, sizes, read = subset.Subset(X, np.arange(shape[0]), np.arange(shape[1])), [], subset.Subset.__getitem__
    monkeypatch.setattr(subset.Subset, "__getitem__", lambda *key: sizes.append(read(*key).size) or read(*key))
    estimator.fit(stored, y)
    assert round(sum(sizes) / X.size) == fitting
    cross_validate(estimator, stored, y, 10)
    assert round(sum(sizes) / X.size) == fitting + validating
