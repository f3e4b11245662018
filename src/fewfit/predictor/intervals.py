"""The two ways in which a predictor gets its intervals."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fewfit.arrays import Array

_MOST_QUANTILES = 1000


def require_coverage(coverage: float) -> None:
    """Raise unless `coverage` is a share that an interval can hold."""
    if not 0 < coverage < 1:
        raise ValueError(f"coverage must be between 0 and 1, such as 0.9, not {coverage}")


@lru_cache
def student_limit(freedom: int, coverage: float) -> float:
    """The t for which Student's distribution holds `coverage` between -t and t.

    SciPy's takes a quarter of a short command's time to import. With t = √freedom tan θ, the coverage is a finite
    series in cos θ. It is concave, so Newton's steps from 0 never overshoot.
    """
    odd, angle, step = freedom % 2, 0.0, 1.0
    powers = np.arange(odd, freedom, 2)
    factors = np.cumprod(np.append((2 / np.pi) ** odd, (powers + 1) / (powers + 2)))
    while step > 1e-12 * angle:
        held = odd * angle * 2 / np.pi + np.sin(angle) * (factors[:-1] @ np.cos(angle) ** powers)
        angle += (step := (coverage - held) / (freedom * factors[-1] * np.cos(angle) ** (freedom - 1)))
    return float(np.sqrt(freedom) * np.tan(angle))


@dataclass(frozen=True, eq=False)
class Student:
    """Student's t, on the terms' own scale widened by `extra_variances`, of shape (n_targets,)."""

    freedom: int
    extra_variances: Array

    def quantile(self, coverage: float) -> float:
        return student_limit(self.freedom, coverage)


@dataclass(frozen=True, eq=False)
class ErrorSpread:
    """Quantiles of the sizes of cross-validated errors, evenly spaced and ending at the largest."""

    quantiles: Array
    n_groups: int

    @classmethod
    def of(cls, errors: Array, n_groups: int) -> "ErrorSpread":
        count = min(len(errors), _MOST_QUANTILES)
        return cls(np.sort(np.abs(errors))[np.arange(1, count + 1) * len(errors) // count - 1], n_groups)

    def around(self, predictions: Array, coverage: float) -> Array:
        """Lower and upper limits, along a new last axis."""
        return np.asarray(predictions[..., None] + self.half_width(coverage) * np.array([-1, 1]))

    def half_width(self, coverage: float) -> float:
        """A new error falls below the k-th smallest of n with probability k / (n + 1), whatever their distribution."""
        level = coverage * (self.n_groups + 1) / self.n_groups
        if level <= 1:
            return float(np.quantile(self.quantiles, level, method="interpolated_inverted_cdf"))
        # Too few errors reach that far into the tail, so take it to be Student's.
        student = student_limit(self.n_groups - 1, coverage) * np.sqrt(np.mean(self.quantiles**2))
        return float(max(student, self.quantiles[-1]))
