"""The plot of risk against the number of features in the factor model."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from fewfit.factor.model import FactorModel
from fewfit.factor.simulation import enough_sets
from fewfit.factor.theory import has_finite_risk
from fewfit.report.figures import GREY, axes

_LABELS = {"pcr": "PCR", "smallest": "corrected, smallest eigenvalue", "bulk": "corrected, bulk"}


def plot_risk_against_d(models: Sequence[FactorModel], n: int, ax: Axes | None = None) -> Axes:
    """Draw each method's expected risk after n samples, where finite, for models that differ only in d."""
    ax = axes(ax)
    sizes = [model.d for model in models]
    # One seed for all sizes makes the curves smooth.
    simulated = [model.simulate(n, min(enough_sets(n), 4000), rng=0) for model in models]
    for method, label in _LABELS.items():
        risks = [
            risks[method].mean() if has_finite_risk(model, n, method) else np.nan
            for model, risks in zip(models, simulated, strict=True)
        ]
        ax.plot(sizes, risks, marker="o", label=f"{label} (infinite)" if np.isnan(risks).all() else label)
    ax.plot(sizes, [model.bayes_risk for model in models], color=GREY, linestyle="--", label="best possible")
    ax.set(xscale="log", yscale="log", xlabel="features, d", ylabel="mean squared error", title=f"{n} training samples")
    ax.legend()
    return ax
