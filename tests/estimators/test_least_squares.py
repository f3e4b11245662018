import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from oracles import assert_close, factor_data

from fewfit import LeastSquares

# Correct digits in the worst coefficient by Householder QR with scaled columns.
QR_DIGITS = {
    "Norris": 12.2,
    "Pontius": 12.2,
    "NoInt1": 14.7,
    "NoInt2": 15,
    "Filip": 7.4,
    "Longley": 10.9,
    "Wampler1": 9.3,
    "Wampler2": 12.5,
    "Wampler3": 9.8,
    "Wampler4": 7.8,
    "Wampler5": 5.8,
}


def read_nist(path):
    """X, y, the certified coefficients and their standard errors, and the certified R²."""
    text = path.read_text()
    first, last = map(int, re.search(r"Data +\(lines (\d+) to (\d+)\)", text).groups())
    data = np.loadtxt(text.splitlines()[first - 1 : last])
    certified = np.array(re.findall(r"^ +B(\d+) +(\S+) +(\S+) *$", text, re.MULTILINE), float)
    X = data[:, 1:] if data.shape[1] > 2 else data[:, 1:] ** np.arange(1, certified[-1, 0] + 1)
    return X, data[:, 0], certified, float(re.search(r"R-Squared +(\S+)", text).group(1))


@pytest.mark.parametrize("name", QR_DIGITS)
def test_nist_certified_values(shared, name):
    X, y, certified, r2 = read_nist(shared / "data" / "nist" / f"{name}.dat")
    summary = LeastSquares(fit_intercept=certified[0, 0] == 0).fit(X, y).summary()
    digits = -np.log10(max(np.abs(summary.coef / certified[:, 1] - 1).max(), 1e-15))
    assert digits >= QR_DIGITS[name] - 0.5
    np.testing.assert_allclose(summary.std_err, certified[:, 2], rtol=1e-6, atol=1e-9)
    assert summary.r2 == pytest.approx(r2, abs=1e-9)


def test_prostate(shared):
    table = pd.read_csv(shared / "data" / "prostate_esl.tsv", sep="\t")
    X, y, train = table.iloc[:, :8], table["lpsa"], table["train"] == "T"
    model = LeastSquares().fit(X[train], y[train])
    assert np.mean((model.predict(X[~train]) - y[~train]) ** 2) == pytest.approx(0.521, abs=5e-4)
    # The Z scores of table 3.2 in The Elements of Statistical Learning.
    assert model.summary().t[1:].round(2).tolist() == [5.37, 2.75, -1.40, 2.06, 2.47, -1.87, -0.15, 1.74]


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("n", [20, 3000])
def test_inference_matches_statsmodels(rng, fit_intercept, n):
    X, Y = factor_data(rng, n, 5, n_targets=2)
    design = sm.add_constant(X) if fit_intercept else X
    model, reference = LeastSquares(fit_intercept).fit(X, Y), sm.OLS(Y[:, 1], design).fit()
    summary = model.summary(coverage=0.8, target=1)
    pairs = [
        (summary.coef, reference.params),
        (summary.std_err, reference.bse),
        (summary.t, reference.tvalues),
        (summary.p, reference.pvalues),
        (summary.conf_int, reference.conf_int(0.2)),
        ([summary.r2, summary.adjusted_r2], [reference.rsquared, reference.rsquared_adj]),
        ([summary.f, summary.f_p], [reference.fvalue, reference.f_pvalue]),
    ]
    for kind, observed in (("prediction", True), ("confidence", False)):
        expected = reference.get_prediction(design[:4]).conf_int(obs=observed, alpha=0.1)
        pairs.append((model.predict_interval(X[:4], kind=kind)[:, 1], expected))
    for ours, theirs in pairs:
        np.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-200)


def test_summary_without_residual_freedom(rng):
    X, y = factor_data(rng, 6, 40)
    model = LeastSquares().fit(X, y)
    assert np.isnan(model.summary().std_err).all()
    assert "no residual degrees of freedom" in str(model.summary())
    with pytest.raises(ValueError, match="no residual degrees of freedom"):
        model.predict_interval(X)


@pytest.mark.parametrize("n", [30, 4000])
def test_summary_names_duplicate_columns(rng, n):
    X, y = factor_data(rng, n, 3)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    plain, summary = LeastSquares().fit(frame, y).summary(), LeastSquares().fit(frame.assign(copy=X[:, 1]), y).summary()
    assert "other columns: b, copy." in str(summary)
    assert_close(summary.std_err, np.append(np.where([1, 1, 0, 1], plain.std_err, np.nan), np.nan))
    assert_close(summary.coef[[2, 4]], np.full(2, plain.coef[2] / 2))
