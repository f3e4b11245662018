"""The one-factor model: its samples, its best predictor, and the exact risk of any linear rule."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from fewfit.arrays import Array
from fewfit.factor import simulation, theory


@dataclass(frozen=True, eq=False)
class FactorModel:
    """Dicker and Foster's model of many noisy features that all reflect one hidden factor h.

        y = h θ + ξ,   x = h γ √d u + ε,   h ~ N(0, η²),   ξ ~ N(0, σ²),   ε ~ N(0, τ² I)

    Risk is the mean squared error on a new sample. Methods are "pcr", which is `PCR(1)`, and "smallest" and "bulk",
    which are `CorrectedPCR(1, noise=...)`, all without an intercept. Only `sample` and `coef` take memory in
    proportion to d.

    Parameters
    ----------
    d : int
        The number of features.
    theta : float
        The factor's effect on y.
    sigma2, eta2, gamma2, tau2 : float
        σ², η², γ² and τ².
    u : array-like of shape (d,), optional
        The factor's direction, which is scaled to unit length. By default the first axis.
    """

    d: int
    theta: float
    sigma2: float
    eta2: float
    gamma2: float
    tau2: float
    u: Array | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not 1 <= self.d <= 1e15 or self.d != int(self.d):
            raise ValueError(f"d must be a whole number from 1 to 1e15, not {self.d}")
        object.__setattr__(self, "d", int(self.d))
        if not np.isfinite(self.theta):
            raise ValueError(f"theta must be finite, not {self.theta}")
        if not 0 <= self.sigma2 < np.inf:
            raise ValueError(f"sigma2 must be finite and not negative, but it is {self.sigma2}")
        for name in ("eta2", "gamma2", "tau2"):
            if not 0 < getattr(self, name) < np.inf:
                raise ValueError(f"{name} must be finite and positive, but it is {getattr(self, name)}")
        if self.u is not None:
            u = self._vector(self.u, "u")
            if not 0 < (length := np.linalg.norm(u)) < np.inf:
                raise ValueError("u must be finite and not all zero")
            object.__setattr__(self, "u", u / length)

    @property
    def signal_to_noise(self) -> float:
        """η² γ² / τ²: the factor's variance in an average feature, over that feature's noise."""
        return self.eta2 * self.gamma2 / self.tau2

    @property
    def loading(self) -> float:
        """γ √d: how far x moves along u for one unit of h."""
        return float(np.sqrt(self.gamma2 * self.d))

    @property
    def bayes_risk(self) -> float:
        """The risk of `coef`, which no predictor can beat."""
        return self.sigma2 + self.theta**2 * self.eta2 / (1 + self.signal_to_noise * self.d)

    @property
    def coef(self) -> Array:
        """The best coefficients, shape (d,)."""
        size = self.theta * self.eta2 * self.loading / (self.tau2 + self.eta2 * self.loading**2)
        return size * (np.eye(1, self.d)[0] if self.u is None else self.u)

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> tuple[Array, Array]:
        """Draw X of shape (n, d) and y of shape (n,), from a generator or a seed."""
        rng = np.random.default_rng(rng)
        h = rng.normal(0, np.sqrt(self.eta2), n)
        X = rng.normal(0, np.sqrt(self.tau2), (n, self.d))
        if self.u is None:
            X[:, 0] += self.loading * h
        else:
            X += np.outer(self.loading * h, self.u)
        return X, self.theta * h + rng.normal(0, np.sqrt(self.sigma2), n)

    def risk(self, coef: ArrayLike, intercept: float = 0) -> float:
        """The exact risk of predicting `x @ coef + intercept`, with `coef` of shape (d,)."""
        coef = self._vector(coef, "coef")
        along = coef[0] if self.u is None else self.u @ coef
        return float(self.risk_from_parts(along, coef @ coef) + intercept**2)

    def risk_from_parts(self, along: Array, squared_length: Array) -> Array:
        """The risk of coefficients b from u'b and |b|², which are all that it depends on."""
        return self.sigma2 + self.eta2 * (self.loading * along - self.theta) ** 2 + self.tau2 * squared_length

    def simulate(self, n: int, n_sets: int = 10_000, rng: np.random.Generator | int | None = 0) -> dict[str, Array]:
        """For each method, its exact risk after each of `n_sets` training sets of n samples, at a cost free of d."""
        return {method: fits.risks for method, fits in simulation.simulate(self, n, n_sets, rng).items()}

    def approximate_risk(self, n: int, method: str = "smallest") -> theory.Approximation:
        """The theorem's expected risk after n samples, as published and mended, with a note where it does not hold."""
        return theory.approximate_risk(self, n, method, simulation.simulate(self, n, simulation.enough_sets(n), 0))

    def one_shot_limit(self, n: int, method: str = "smallest") -> float:
        """The expected risk after n samples as d grows without bound and σ² vanishes. It may be infinite."""
        return theory.one_shot_limit(self, n, method)

    def samples_needed(self, risk: float, method: str = "bulk") -> int:
        """The fewest samples whose expected risk is at most `risk`, by simulation."""
        return theory.samples_needed(self, risk, method)

    def _vector(self, values: ArrayLike, name: str) -> Array:
        vector = np.asarray(values, dtype=np.float64)
        if vector.shape != (self.d,):
            raise ValueError(f"{name} must have shape ({self.d},), not {vector.shape}")
        return vector
