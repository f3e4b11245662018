"""Measure the default models and their peers against the number of labels.

Every file in FOLDER is a data set that `fewfit.read_table` reads, and each of its other columns is a target: numbers
for regression, text for classes. Without a folder, the bundled Tecator spectra are used.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss, recall_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fewfit
from fewfit.io.bundled import tecator
from fewfit.report.figures import BLUE, GREY, INK, ORANGE, render

MOST_ROWS = 200
MOST_COMPONENTS = 10
CHOSEN = "fewfit, chosen labels"
LINES = {
    "PLS": (INK, "-"),
    "ridge": (GREY, "-"),
    "PLS, tuned treatment": (ORANGE, "-"),
    "PLS, Kennard-Stone": (INK, "--"),
    "fewfit": (BLUE, "-"),
    CHOSEN: (BLUE, "--"),
}
CLASSIFIERS = {
    "fewfit": fewfit.FewShotClassifier,
    "logistic regression": lambda: make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    "linear SVM": partial(SVC, kernel="linear", C=1e6),
}


def tasks(folder, ignored):
    """(data set, target, X, y), with one row for each sample that has the label."""
    tables = (
        {path.stem: fewfit.read_table(path) for path in sorted(folder.iterdir())} if folder else {"Tecator": tecator()}
    )
    for name, table in tables.items():
        firsts = np.unique(table.ids, return_index=True)[1]
        for target in table.columns.columns.difference(ignored):
            rows = np.random.default_rng(0).permutation(firsts[pd.notna(table[target][firsts])])[:MOST_ROWS]
            yield name, target, table.X[rows], table[target][rows]


def treatments(X):
    """Raw and SNV, each also as first and second derivatives. They treat each row alone, so nothing leaks."""
    window = max(5, X.shape[1] // 80 * 2 + 1)
    bases = [X, fewfit.SNV().fit_transform(X)]
    filters = [fewfit.SavitzkyGolay(window=window, derivative=order) for order in (1, 2)]
    return bases + [derive.fit_transform(base) for base in bases for derive in filters]


def best_pls(versions, y, train, test):
    """PLS with the version of X and the component count that have the least leave-one-out error."""
    most = min(MOST_COMPONENTS, len(train) - 2)
    errors = np.array([fewfit.cross_validate(fewfit.PLS(most), X[train], y[train]).rmse_path[1:] for X in versions])
    version, count = np.unravel_index(errors.argmin(), errors.shape)
    X = versions[version]
    return fewfit.PLS(int(count) + 1).fit(X[train], y[train]).predict(X[test])


def ridge(X, y, train, test):
    size = X[train].var(axis=0).sum()
    return RidgeCV(size * np.geomspace(1e-6, 100, 33)).fit(X[train], y[train]).predict(X[test])


def kennard_stone(X, n):
    """The two rows furthest apart, then each row that is furthest from those taken."""
    distances = cdist(X, X)
    taken = list(np.unravel_index(distances.argmax(), distances.shape))
    while len(taken) < n:
        taken.append(distances[taken].min(axis=0).argmax())
    return np.array(taken)


def regression(X, y, sizes, n_splits):
    """A record for each split, size and method. A quarter of the rows are held out, and the rest are the pool."""
    versions = treatments(X) if fewfit.FewShotRegressor().fit(X, y).spectra_ else [X, fewfit.SNV().fit_transform(X)]
    for seed in range(n_splits):
        test, pool = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])
        possible = [n for n in sizes if n <= len(pool)]
        chosen, spread = (pool[choose(X[pool], max(possible))] for choose in (fewfit.select_samples, kennard_stone))
        for n in possible:
            peers = {
                "PLS": best_pls([X], y, pool[:n], test),
                "ridge": ridge(X, y, pool[:n], test),
                "PLS, tuned treatment": best_pls(versions, y, pool[:n], test),
                "PLS, Kennard-Stone": best_pls([X], y, spread[:n], test),
            }
            for method, predictions in peers.items():
                yield {"labels": n, "method": method, "square": np.mean((predictions - y[test]) ** 2)}
            for method, train in {"fewfit": pool[:n], CHOSEN: chosen[:n]}.items():
                model = fewfit.FewShotRegressor().fit(X[train], y[train])
                low, high = model.predict_interval(X[test], coverage=0.9).T
                square = np.mean((model.predict(X[test]) - y[test]) ** 2)
                covered = np.mean((low <= y[test]) & (y[test] <= high))
                yield {"labels": n, "method": method, "square": square, "coverage": covered}


def classification(X, y, shots, n_splits):
    """A record for each draw, number of examples a class and method. All other rows are held out."""
    for seed in range(n_splits):
        order = np.random.default_rng(seed).permutation(len(y))
        for n in shots:
            train = np.concatenate([order[y[order] == label][:n] for label in np.unique(y)])
            test = np.setdiff1d(order, train)
            for method, make in CLASSIFIERS.items():
                model = make().fit(X[train], y[train])
                recall = recall_score(y[test], model.predict(X[test]), labels=np.unique(y[test]), average="macro")
                record = {"shots": n, "method": method, "balanced error": 1 - recall}
                if hasattr(model, "predict_proba"):
                    record["log loss"] = log_loss(y[test], model.predict_proba(X[test]), labels=model.classes_)
                yield record


def report_regression(records, plot):
    means = records.groupby(["set", "target", "labels", "method"]).mean()
    errors = np.sqrt(means["square"].unstack()[list(LINES)])
    logs = np.log(errors.div(errors["PLS"], axis=0))
    by_task = np.exp(logs.groupby(["set", "target"]).mean())
    coverage = means["coverage"].unstack()[["fewfit", CHOSEN]].groupby(["set", "target"]).mean()
    print("RMSE over that of PLS, and the coverage of 90% intervals")
    print(by_task.drop(columns="PLS").assign(coverage=coverage["fewfit"]).round(2).to_string())

    by_size = logs.groupby(["set", "labels"]).mean().groupby("labels").mean()
    summary = np.exp(by_size.T.assign(all=by_size.mean())).assign(worst=by_task.max(), coverage=coverage.mean())
    print("\nGeometric means by the number of labels, with each data set counted once")
    print(summary.round(3).to_string(na_rep=""))
    if plot:
        curves = np.exp(np.log(errors).groupby(["set", "labels"]).mean().groupby("labels").mean())
        title = "; ".join(f"{name}: {', '.join(part['target'].unique())}" for name, part in records.groupby("set"))
        title = title if records["set"].nunique() == 1 else f"{records['set'].nunique()} data sets"
        plot.write_bytes(render(partial(draw, curves, title), plot.suffix[1:], size=(7, 4.2)))


def draw(curves, title, ax):
    for method, (colour, style) in LINES.items():
        ax.plot(curves[method], style, color=colour, label=method, marker="o", ms=4, lw=2.4 if colour == BLUE else 1.3)
    ax.set(xscale="log", xlabel="Labelled samples", ylabel="RMSE on other samples (geometric mean)", ylim=(0, None))
    ax.set_xticks(curves.index, curves.index)
    ax.minorticks_off()
    ax.set_title(title, loc="left")
    ax.legend(ncols=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--labels", type=int, nargs="+", default=[5, 10, 20], help="training sizes for regression")
    parser.add_argument("--shots", type=int, nargs="+", default=[1, 3, 5], help="examples a class")
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--ignore", nargs="+", default=[], metavar="COLUMN", help="columns that are not targets")
    parser.add_argument("--plot", type=Path, help="a .png or .svg file for the error against the number of labels")
    options = parser.parse_args()

    numbers, classes = [], []
    for name, target, X, y in tasks(options.folder, options.ignore):
        if y.dtype.kind == "f":
            numbers += [
                {"set": name, "target": target, **one} for one in regression(X, y, options.labels, options.splits)
            ]
        else:
            classes += [{"set": name, **one} for one in classification(X, y, options.shots, options.splits)]
    if numbers:
        report_regression(pd.DataFrame(numbers), options.plot)
    if classes:
        means = pd.DataFrame(classes).groupby(["set", "method", "shots"]).mean()
        print(means.unstack().round(3).to_string(na_rep=""))
        print(means.groupby("method").mean().round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
