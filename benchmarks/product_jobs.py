"""The other estimators and the commands, beside the nearest thing in scikit-learn, SciPy and pandas."""

import compileall
import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LassoCV, LogisticRegression, LogisticRegressionCV
from sklearn.metrics import pairwise_distances, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from timing import Job, factor_data

import fewfit
from fewfit.io.bundled import tecator

_TABLES = [(40, 700), (500, 3000)]


def spectra(n, d, seed=None):
    """Smooth rows made of a dozen peaks, and the height of one of them. A `seed` gives other rows of the same peaks."""
    rng = np.random.default_rng(0)
    peaks = np.exp(-(((np.linspace(0, 1, d) - rng.random((12, 1))) / 0.05) ** 2))
    rng = rng if seed is None else np.random.default_rng(seed)
    heights = rng.normal(1, 0.2, (n, 12))
    return heights @ peaks + rng.normal(0, 0.002, (n, d)), heights[:, 0] + rng.normal(0, 0.01, n)


def grid_search(n_samples):
    counts = {"n_components": range(1, 11)}
    cv = LeaveOneOut() if n_samples <= 50 else 10
    return GridSearchCV(PLSRegression(scale=False), counts, cv=cv, scoring="neg_mean_squared_error")


def kennard_stone(X, n):
    """The usual choice of samples: the two furthest apart, then always the furthest from those chosen."""
    distances = pairwise_distances(X)
    chosen = list(np.unravel_index(distances.argmax(), distances.shape))
    while len(chosen) < n:
        chosen.append(distances[chosen].min(axis=0).argmax())
    return chosen


def numpy_snv(X):
    return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, ddof=1, keepdims=True)


def numpy_msc(X):
    slope, level = np.polyfit(X.mean(axis=0), X.T, 1)
    return (X - level[:, None]) / slope[:, None]


def unlike(name, X, ours, peer, theirs, target=1.0):
    """A job whose peer serves the same end by another method, so that the answers cannot be compared."""
    return Job(f"{name}, {X.shape[0]:,} x {X.shape[1]:,}", ours, {peer: theirs}, target, tolerance=None)


def regressor_job(kind, X, y, target):
    ours, theirs = lambda: fewfit.FewShotRegressor().fit(X, y), lambda: grid_search(len(y)).fit(X, y)
    return unlike(f"FewShotRegressor fit, {kind}", X, ours, "grid search over PLS", theirs, target)


def refits_job(kind, X, y):
    model, name = fewfit.FewShotRegressor(), f"FewShotRegressor leave-one-out, {kind}, {len(y)} x {X.shape[1]:,}"
    refits = {"plain refits": lambda: cross_val_predict(model, X, y, cv=LeaveOneOut())}
    return Job(name, lambda: fewfit.cross_validate(model, X, y).predictions, refits, 4)


def other_fits(X, y):
    classes = y > np.median(y)
    pca_logistic = make_pipeline(PCA(5), LogisticRegression())
    logistic = LogisticRegressionCV(l1_ratios=(0,), scoring="neg_log_loss", use_legacy_attributes=False)
    for ours, labels, peer, theirs in [
        (fewfit.FewShotClassifier(), classes, "LogisticRegressionCV", logistic),
        (fewfit.ProbitPCR(5), classes, "PCA + LogisticRegression", pca_logistic),
        (fewfit.SparsePCR(), y, "LassoCV", LassoCV(tol=1e-2)),
        (fewfit.CorrectedPCA(5), None, "PCA", PCA(5)),
        (fewfit.OutlierScreen(), None, "IsolationForest", IsolationForest()),
    ]:
        calls = [lambda model=model, labels=labels: model.fit(X, labels) for model in (ours, theirs)]
        yield unlike(f"{type(ours).__name__} fit", X, calls[0], peer, calls[1])


def treatments(X):
    for ours, peer, theirs in [
        (fewfit.SNV(), "NumPy", numpy_snv),
        (fewfit.MSC(), "NumPy", numpy_msc),
        (fewfit.SavitzkyGolay(derivative=1), "SciPy", lambda X: savgol_filter(X, 11, 2, deriv=1)),
    ]:
        name = f"{type(ours).__name__}, {X.shape[0]:,} x {X.shape[1]:,}"
        yield Job(name, lambda ours=ours: ours.fit_transform(X), {peer: lambda theirs=theirs: theirs(X)})


def models():
    """The default models, the rest of the factor family, sample selection and the spectral treatments."""
    for shape, target in {(20, 700): 20, (20, 20_000): 20, (400, 1500): 1, (20_000, 120): 1}.items():
        yield regressor_job("spectra", *spectra(*shape), target)
        yield regressor_job("other data", *factor_data(*shape), target)
    X, y = spectra(20, 700)
    yield unlike(
        "FewShotRegressor leave-one-out",
        X,
        lambda: fewfit.cross_validate(fewfit.FewShotRegressor(), X, y),
        "grid search over PLS",
        lambda: fewfit.cross_validate(grid_search(20), X, y),
        2,
    )
    for shape in [(20, 700), (45, 1500)]:
        yield refits_job("spectra", *spectra(*shape))
    for shape in [(30, 1000), (20, 20_000)]:
        yield refits_job("other data", *factor_data(*shape))
    for shape in [(30, 8000), (30_000, 70)]:
        yield from other_fits(*factor_data(*shape))
    for shape in [(60, 700), (8000, 1000)]:
        X = spectra(*shape)[0]
        yield from treatments(X)
        yield unlike(
            "select 10", X, lambda X=X: fewfit.select_samples(X, 10), "Kennard-Stone", lambda X=X: kennard_stone(X, 10)
        )

    meat = tecator()
    X, y = np.resize(meat.X, (1_000_000, 100)), meat["fat"][:20]
    ours, theirs = fewfit.FewShotRegressor().fit(X[:20], y), PLSRegression(5).fit(X[:20], y)
    for rows in (X[:1], X):
        calls = [
            lambda rows=rows: ours.predictor_.answers(rows, 0.9),
            lambda rows=rows: pls_with_distances(theirs, rows),
        ]
        yield unlike("FewShotRegressor predict with cautions", rows, calls[0], "PLS with T² and Q", calls[1])


def upkeep():
    """Validating and updating a default model, beside the same ends by a tuned PLS, which has no tests or intervals."""
    for n, d in _TABLES:
        (X, y), (others, truth) = spectra(n, d), spectra(n, d, seed=1)
        ours, theirs = fewfit.FewShotRegressor().fit(X, y), PLSRegression(10).fit(X, y)
        calls = partial(fewfit.validate, ours, others, truth), partial(figures_of_merit, theirs, others, truth)
        yield unlike("validate", others, calls[0], "PLS's RMSE, bias, SEP and slope", calls[1])
        new, labels = second_instrument(n // 4, d)
        refit = partial(grid_search(n + len(new)).fit, np.vstack([X, new]), np.append(y, labels))
        yield unlike(f"update by {len(new)} rows", X, partial(ours.update, new, labels), "grid search over PLS", refit)


def figures_of_merit(model, X, y):
    predicted = model.predict(X)
    errors = predicted - y
    return root_mean_squared_error(y, predicted), errors.mean(), errors.std(ddof=1), np.polyfit(predicted, y, 1)


def second_instrument(n, d):
    X, y = spectra(n, d, seed=2)
    return 1.05 * X + 0.1 * np.linspace(-1, 1, d) ** 2, y


def pls_with_distances(model, X):
    scores = model.transform(X)
    return model.predict(X), np.square(scores).sum(axis=1), np.square(X - model.inverse_transform(scores)).sum(axis=1)


# What a user would write instead of each command. They leave out the checks, intervals and outlier flags.
_READ = (
    "import pandas as pd; table = pd.read_csv('{data}', index_col=0); y = table.pop('y').values; table = table.values; "
)
_SEARCH = (
    "from sklearn.cross_decomposition import PLSRegression as P; "
    "from sklearn.model_selection import GridSearchCV, cross_val_predict; "
    "search = GridSearchCV(P(scale=False), dict(n_components=range(1, 11)), cv=10, scoring='neg_mean_squared_error'); "
)
_SCRIPTS = {
    "inspect data.csv": "print(table.shape)",
    "select data.csv --exclude y": "from sklearn.cluster import KMeans; "
    "print(KMeans(10).fit_transform(table).argmin(0))",
    "fit data.csv --target y -o model.fewfit": _SEARCH + "import pickle; folds = len(y) if len(y) <= 50 else 10; "
    "cross_val_predict(search, table, y, cv=folds); "
    "pickle.dump(search.fit(table, y), open('model.pkl', 'wb'))",
    "predict model.fewfit data.csv -o out.csv": "import pickle; "
    "pd.Series(pickle.load(open('model.pkl', 'rb')).predict(table)).to_csv('theirs.csv')",
    "validate model.fewfit others.csv": "import pickle, numpy as np; "
    "found = pickle.load(open('model.pkl', 'rb')).predict(table); errors = found - y; "
    "print(np.mean(errors**2) ** 0.5, errors.mean(), errors.std(ddof=1), np.polyfit(found, y, 1))",
    "update model.fewfit second.csv -o new.fewfit": _SEARCH + "import pickle, numpy as np; "
    "old = pd.read_csv('data.csv', index_col=0); y = np.append(old.pop('y'), y); "
    "pickle.dump(search.fit(np.vstack([old, table]), y), open('new.pkl', 'wb'))",
    "compare data.csv --target y": _SEARCH + "from sklearn.linear_model import *; "
    "[cross_val_predict(model, table, y, cv=10) for model in (search, RidgeCV(), LinearRegression())]",
    "cluster data.csv --exclude y": "from sklearn.cluster import KMeans; from sklearn.decomposition import PCA; "
    "print(KMeans(2, n_init=10).fit_predict(PCA(2).fit_transform(table)))",
}
_WANTED = {"predict": 2, "select": 1.5, "cluster": 1.5, "fit": 2.5}


def write_table(path, X, y):
    ids = pd.Index([f"{path.stem}{row}" for row in range(len(X))], name="id")
    table = pd.DataFrame(X, columns=400 + 2 * np.arange(X.shape[1]), index=ids)
    table.assign(y=y).to_csv(path, float_format="%.6f")


def commands():
    """Whole commands from start to exit beside a short script on pandas and scikit-learn."""
    compileall.compile_dir(Path(fewfit.__file__).parent, quiet=1)  # as an install does, and did for the peers
    with tempfile.TemporaryDirectory() as folder:

        def python(*arguments):
            return lambda: subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)

        for n, d in _TABLES:
            tables = {"data": spectra(n, d), "others": spectra(n, d, seed=1), "second": second_instrument(n // 4, d)}
            for name, table in tables.items():
                write_table(Path(folder, f"{name}.csv"), *table)
            python("-m", "fewfit", "fit", "data.csv", "-t", "y", "-o", "model.fewfit")()
            Path(folder, "model.pkl").write_bytes(pickle.dumps(PLSRegression(10).fit(*spectra(n, d))))
            for command, script in _SCRIPTS.items():
                data = next(word for word in command.split() if word.endswith(".csv"))
                ours, theirs = python("-m", "fewfit", *command.split()), python("-c", _READ.format(data=data) + script)
                yield Job(
                    f"fewfit {command.split()[0]}, {n} x {d:,}",
                    ours,
                    {"a script": theirs},
                    _WANTED.get(command.split()[0], 1),
                    tolerance=None,
                )
        write_table(path := Path(folder, "data.csv"), *spectra(40, 700))
        table, names = pd.read_csv(path), [f"assay{number}" for number in range(50)]
        table.drop(columns="y").join(table.iloc[:, 10:700:14].set_axis(names, axis=1).add(table["y"], axis=0)).to_csv(
            path, index=False
        )
        one, many = (python("-m", "fewfit", "fit", "data.csv", "-t", ",".join(some)) for some in (names[:1], names))
        yield Job("fewfit fit on 50 targets, 40 x 700", many, {"one target": one}, 0.33, tolerance=None)
        peers = {"importing NumPy": python("-c", "import numpy")}
        yield Job("fewfit --help", python("-m", "fewfit", "--help"), peers, 0.5, tolerance=None)
        peers = {"importing SciPy's statistics": python("-c", "import scipy.stats")}
        yield Job("fewfit simulate", python("-m", "fewfit", "simulate"), peers, 0.2, tolerance=None)
