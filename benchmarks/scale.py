"""Fit data from disk and on a cluster, beside the bare block products and Dask's own SVD.

Usage: python benchmarks/scale.py [disk|cluster]

The disk suite writes 6.6 GB of temporary files.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from timing import factor_data

from fewfit import PCR, PLS, CorrectedPCR, cross_validate

K = 10


def write_matrix(path, shape, dtype):
    """Factor data as a .npy file: genotypes coded 0, 1, 2 for int8. Returns its memory map, and y."""
    rng = np.random.default_rng(0)
    X = np.lib.format.open_memmap(path, "w+", dtype, shape)
    factors = rng.standard_normal((shape[0], 12), np.float32) * np.geomspace(0.3, 0.1, 12, dtype=np.float32)
    loadings = rng.standard_normal((12, shape[1]), np.float32)
    step = max(2**24 // shape[1], 1)
    for start in range(0, shape[0], step):
        values = factors[start : start + step] @ loadings
        values += rng.standard_normal(values.shape, np.float32)
        X[start : start + step] = np.add(values > 0, values > 1.5, dtype=dtype) if dtype == np.int8 else values + 10
    X.flush()
    return np.load(path, mmap_mode="r"), factors.sum(axis=1) + rng.normal(0, 0.1, shape[0])


def bare_products(X):
    """Read X in blocks, convert each to float64, and add up its product with itself."""
    wide = X if X.shape[1] > X.shape[0] else X.T
    total = np.zeros((len(wide), len(wide)))
    for start in range(0, wide.shape[1], 8192):
        block = wide[:, start : start + 8192].astype(np.float64)
        total += block @ block.T


def seconds(call, *arguments):
    start = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - start, result


def peak_megabytes(call, *arguments):
    tracemalloc.start()
    call(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def disk():
    print("| data | job | seconds | over bare products | over a tenth of the data | MB allocated |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    for dtype, shape, tenth in [
        (np.int8, (2000, 1_000_000), (2000, 100_000)),
        (np.float32, (5_000_000, 200), (500_000, 200)),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            data, small = (
                write_matrix(Path(folder, "X.npy"), shape, dtype),
                write_matrix(Path(folder, "x.npy"), tenth, dtype),
            )
            bare = seconds(bare_products, data[0])[0]
            for name, job in {
                "PLS fit": PLS(K).fit,
                "PLS 10-fold": lambda X, y: cross_validate(PLS(K), X, y, 10),
                "CorrectedPCR fit": CorrectedPCR(K).fit,
                "CorrectedPCR 10-fold": lambda X, y: cross_validate(CorrectedPCR(K), X, y, 10),
            }.items():
                full, part, peak = seconds(job, *data)[0], seconds(job, *small)[0], peak_megabytes(job, *data)
                label = f"{np.dtype(dtype)} {shape[0]:,} x {shape[1]:,}"
                print(
                    f"| {label} | {name} | {full:.1f} | {full / bare:.2f} | {full / part:.1f} | {peak:.0f} |",
                    flush=True,
                )


def dask_pcr(X, y):
    U, s, Vt = da.linalg.svd(X - X.mean(axis=0))
    return (Vt[:K].T @ (U[:, :K].T @ (y - y.mean()) / s[:K])).compute()


def cluster():
    print("| data | fewfit, s | Dask's SVD, s | speed-up | off the in-memory answer by |")
    print("| --- | ---: | ---: | ---: | ---: |")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as workers, Client(workers) as client:
        for shape, chunks in [((300, 200_000), (300, 20_000)), ((400_000, 150), (40_000, 150))]:
            X, y = factor_data(*shape)
            expected = PCR(K).fit(X, y).coef_
            with tempfile.TemporaryDirectory() as folder:
                da.from_array(X, chunks).to_zarr(folder, compute=False).compute(scheduler="threads")
                stored = client.persist(da.from_zarr(folder))
                PCR(K).fit(stored, y)  # so that the workers have read the data and imported fewfit
                ours, model = seconds(PCR(K).fit, stored, y)
                theirs, coef = seconds(dask_pcr, stored, y)
            np.testing.assert_allclose(coef, expected, atol=1e-8 * np.abs(expected).max())
            error = np.abs(model.coef_ - expected).max() / np.abs(expected).max()
            print(f"| {shape[0]:,} x {shape[1]:,} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x | {error:.0e} |")


if __name__ == "__main__":
    for suite in sys.argv[1:] or ["disk", "cluster"]:
        {"disk": disk, "cluster": cluster}[suite]()
        print()
