"""Slow, obvious implementations of the linear methods, and data of every awkward kind to compare them on."""

import numpy as np

from fewfit import PCR, PLS, CorrectedPCR, LeastSquares, Ridge


def pcr(X, Y, k, expansion=None):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    factors = np.ones(k) if expansion is None else expansion(s**2)
    return Vt[:k].T @ np.diag(factors / s[:k]) @ U[:, :k].T @ Y


def corrected_pcr(X, Y, k, noise, m, d):
    def expansion(values):
        values = np.append(values, np.zeros(m))[:m]
        if noise == "smallest":
            return values[:k] / (values[:k] - values[-1])
        floor = 2 * np.sqrt(2 * m / ((m - k) * d))
        return np.array([np.mean([lj / max(lj - li, floor * li) for li in values[k:]]) for lj in values[:k]])

    return pcr(X, Y, k, expansion)


def pls(X, Y, k):
    """NIPALS, deflating both X and Y."""
    W, P, Q = np.zeros((X.shape[1], k)), np.zeros((X.shape[1], k)), np.zeros((k, Y.shape[1]))
    for a in range(k):
        W[:, a] = np.linalg.svd(X.T @ Y, full_matrices=False)[0][:, 0]
        t = X @ W[:, a]
        P[:, a], Q[a] = X.T @ t / (t @ t), Y.T @ t / (t @ t)
        X, Y = X - np.outer(t, P[:, a]), Y - np.outer(t, Q[a])
    return W @ np.linalg.solve(np.triu(P.T @ W), Q)


def ridge(X, Y, alpha):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    return Vt.T @ np.diag(s / (s**2 + alpha)) @ U.T @ Y


def fit(estimator, X, y):
    """The predicting function that an estimator with fixed settings should learn."""
    X, Y = np.asarray(X, float), np.reshape(y, (len(y), -1))
    varies = np.ptp(X, axis=0) > 0
    centred = estimator.fit_intercept
    x_mean, y_mean = X.mean(axis=0) * centred, Y.mean(axis=0) * centred
    spread = np.where(varies, X.std(axis=0), 1) if getattr(estimator, "scale", False) else np.ones(X.shape[1])
    A, B = (X - x_mean) / spread, Y - y_mean
    match estimator:
        case CorrectedPCR():
            coef = corrected_pcr(A, B, estimator.n_components, estimator.noise, len(X) - centred, varies.sum())
        case PCR():
            coef = pcr(A, B, estimator.n_components)
        case PLS():
            coef = pls(A, B, estimator.n_components)
        case Ridge():
            coef = ridge(A, B, estimator.alpha)
        case LeastSquares():
            coef = np.linalg.lstsq(A, B, rcond=1e-12)[0]
    return lambda new: ((new - x_mean) / spread @ coef + y_mean).reshape(len(new), *np.shape(y)[1:])


def held_out(estimator, X, y, splits):
    """Each row's prediction by the oracle that was fitted without it."""
    predictions = np.full(np.shape(y), np.nan)
    for train, test in splits:
        predictions[test] = fit(estimator, X[train], y[train])(X[test])
    return predictions


def interleaved(labels, count=None):
    """(train, test) pairs that deal the labels, in order of first appearance, into `count` folds."""
    order = list(dict.fromkeys(labels))
    folds = np.array([order.index(label) for label in labels]) % (count or len(order))
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


def factor_data(rng, n, d, n_targets=None, rank=6, noise=0.3):
    """X and y driven by a few shared factors, with an offset."""
    factors = rng.normal(size=(n, rank)) * np.linspace(3, 1, rank)
    X = factors @ rng.normal(size=(rank, d)) + noise * rng.normal(size=(n, d)) + 5
    Y = factors @ rng.normal(size=(rank, n_targets or 1)) + noise * rng.normal(size=(n, n_targets or 1)) + 2
    return X, Y if n_targets else Y[:, 0]


def graded_data(rng, n, d, rank, smallest):
    """X whose centred singular values fall from 1 to `smallest`, and a y that needs every one of them."""
    U = np.linalg.qr(np.column_stack([np.ones(n), rng.normal(size=(n, rank))]))[0][:, 1:]
    V = np.linalg.qr(rng.normal(size=(d, rank)))[0]
    return U * np.geomspace(1, smallest, rank) @ V.T, U @ rng.uniform(0.5, 1, rank)


def fixed_estimators(k=4, **options):
    """One of each linear estimator, with nothing left to tune."""
    estimators = [
        PCR(k, **options),
        CorrectedPCR(k, **options),
        CorrectedPCR(k, noise="smallest", **options),
        PLS(k, **options),
        Ridge(0.7, **options),
    ]
    return estimators if "scale" in options else [*estimators, LeastSquares(**options)]


def assert_close(actual, expected, tolerance=1e-8):
    """Agreement relative to the size of the whole array."""
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.nanmax(np.abs(expected)))
