"""Simulated risks beside the theory, laid out as in Dicker and Foster's table."""

from typing import NamedTuple

import numpy as np

from fewfit.factor.model import FactorModel
from fewfit.factor.simulation import METHODS, simulate
from fewfit.factor.theory import approximate_risk

PUBLISHED_PARAMETERS = {"theta": 4.0, "sigma2": 0.1, "eta2": 4.0, "gamma2": 0.25, "tau2": 1.0}
# Dicker and Foster, "One-shot learning and big data with n = 2" (DIMACS, 2013): (d, n, method) to their empirical and
# theoretical errors.
PUBLISHED = {
    (500, 2, "pcr"): (17.9710, np.nan),
    (500, 2, "smallest"): (4.6898, np.inf),
    (500, 4, "pcr"): (7.0684, np.nan),
    (500, 4, "smallest"): (1.0616, np.nan),
    (500, 9, "pcr"): (1.4555, 1.3959),
    (500, 9, "smallest"): (0.3565, 0.2175),
    (500, 20, "pcr"): (0.4485, 0.4330),
    (500, 20, "smallest"): (0.2737, 0.1399),
    (5000, 2, "pcr"): (18.1134, np.nan),
    (5000, 2, "smallest"): (1.7101, np.inf),
    (5000, 4, "pcr"): (6.0708, np.nan),
    (5000, 4, "smallest"): (0.2378, np.nan),
    (5000, 9, "pcr"): (1.3257, 1.2737),
    (5000, 9, "smallest"): (0.1395, 0.1306),
    (5000, 20, "pcr"): (0.3229, 0.3127),
    (5000, 20, "smallest"): (0.1237, 0.1115),
}


class Cell(NamedTuple):
    """One method's risk at one n and d. NaN marks a figure that does not exist."""

    d: int
    n: int
    method: str
    empirical: float
    standard_error: float
    leading_terms: float
    theory: float
    relative_error: float
    published: float
    published_theory: float
    bayes_risk: float
    note: str


def risk_cells(model: FactorModel, n: int, n_sets: int, seed: int) -> list[Cell]:
    """A cell for each method, all from the same `n_sets` training sets."""
    simulated = simulate(model, n, n_sets, np.random.default_rng([seed, model.d, abs(n)]))
    as_published = all(getattr(model, name) == value for name, value in PUBLISHED_PARAMETERS.items())
    cells = []
    for method in METHODS:
        risks = simulated[method].risks
        mean = float(risks.mean())
        leading, mended, note = approximate_risk(model, n, method, simulated)
        published, published_theory = (PUBLISHED if as_published else {}).get((model.d, n, method), (np.nan, np.nan))
        cells.append(
            Cell(
                d=model.d,
                n=n,
                method=method,
                empirical=mean,
                standard_error=np.inf if np.isinf(mended) else float(risks.std(ddof=1) / np.sqrt(n_sets)),
                leading_terms=leading,
                theory=mended,
                relative_error=abs(mean - mended) / mean if np.isfinite(mended) and mean else np.nan,
                published=published,
                published_theory=published_theory,
                bayes_risk=model.bayes_risk,
                note=note,
            )
        )
    return cells
