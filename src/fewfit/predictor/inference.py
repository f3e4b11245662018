"""Standard errors, tests and intervals for least squares, under independent normal errors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array, Mask
from fewfit.predictor.intervals import require_coverage

_OUTSIDE = 1e-7  # a vector further than this from the row space, for its length, is not in it
_MOST_NAMED = 6


class Uncertainty(NamedTuple):
    """What inference needs of a least-squares fit.

    Attributes
    ----------
    n_samples, rank : int
        The rank is that of the centred features, and leaves out the intercept.
    mean : ndarray of shape (n_features,)
        Of the training rows, or zeros for a model without an intercept.
    root : ndarray of shape (rank, n_features)
        root' root is the pseudo-inverse of X'X. It has no rows if the residuals have no degrees of freedom.
    residual_squares, total_squares : ndarray of shape (n_targets,)
    """

    n_samples: int
    rank: int
    mean: Array
    root: Array
    residual_squares: Array
    total_squares: Array


@dataclass(frozen=True)
class Summary:
    """A least-squares fit's table of coefficients; `str` prints it. NaN marks what cannot be estimated.

    Attributes
    ----------
    names : list of str
        The terms, with the intercept first if there is one.
    coef, std_err, t, p : ndarray of shape (n_terms,)
    conf_int : ndarray of shape (n_terms, 2)
    coverage : float
    n_samples, df_model, df_residual : int
    sigma : float
        The residual standard deviation.
    r2, adjusted_r2, f, f_p : float
        About the mean if there is an intercept, and about zero if not.
    notes : list of str
        What cannot be estimated, and why.
    """

    names: list[str]
    coef: Array
    std_err: Array
    t: Array
    p: Array
    conf_int: Array
    coverage: float
    n_samples: int
    df_model: int
    df_residual: int
    sigma: float
    r2: float
    adjusted_r2: float
    f: float
    f_p: float
    notes: list[str]

    def __str__(self) -> str:
        width = max(map(len, [*self.names, "term"]))
        level = f"{100 * self.coverage:g}%"
        headings = ["coef", "std err", "t", "p", f"{level} low", f"{level} high"]
        table = np.column_stack([self.coef, self.std_err, self.t, self.p, self.conf_int])
        lines = [f"{'term':<{width}}" + "".join(f"{heading:>12}" for heading in headings)]
        lines += [
            f"{name:<{width}}" + "".join(f"{_figure(value):>12}" for value in row)
            for name, row in zip(self.names, table, strict=True)
        ]
        lines += [
            "",
            f"{self.n_samples} samples; residual standard deviation {_figure(self.sigma)} "
            f"on {self.df_residual} degrees of freedom",
            f"R² {_figure(self.r2)}, adjusted {_figure(self.adjusted_r2)}; "
            f"F({self.df_model}, {self.df_residual}) = {_figure(self.f)}, p = {_figure(self.f_p)}",
        ]
        return "\n".join([*lines, *self.notes])


def residual_freedom(fit: Uncertainty, centred: bool) -> int:
    """The residuals' degrees of freedom."""
    return fit.n_samples - fit.rank - centred


def half_widths(fit: Uncertainty, centred: bool, variances: Array, coverage: float) -> Array:
    """Interval half-widths, of shape (n, n_targets), for n quantities with these multiples of the noise variance."""
    from scipy.special import stdtrit  # Loading any model imports this module, and few have need of SciPy.

    require_coverage(coverage)
    freedom = residual_freedom(fit, centred) or np.nan
    return np.asarray(
        stdtrit(freedom, 0.5 + coverage / 2) * np.sqrt(variances[:, None] * fit.residual_squares / freedom)
    )


def summarise(fit: Uncertainty, centred: bool, names: list[str], coef: Array, target: int, coverage: float) -> Summary:
    """The table for one target. `names` and `coef` start with the intercept if the model is centred."""
    from scipy.special import fdtrc, stdtr

    freedom = residual_freedom(fit, centred)
    variances, notes = np.full(len(coef), np.nan), []
    if freedom:
        variances = np.square(fit.root).sum(axis=0)
        if centred:
            variances = np.append(1 / fit.n_samples + np.square(fit.root @ fit.mean).sum(), variances)
        tangled = ~_estimable(fit)[1 - centred :]
        variances[tangled] = np.nan
        if tangled.any():
            culprits = [name for name, is_tangled in zip(names, tangled, strict=True) if is_tangled]
            listed = ", ".join(culprits[:_MOST_NAMED]) + ", ..." * (len(culprits) > _MOST_NAMED)
            notes.append(
                f"Cannot be estimated separately, being constant or a combination of other columns: {listed}. "
                "Their coefficients are the minimum-norm solution."
            )
    else:
        notes.append(
            "Standard errors, tests and intervals cannot be estimated: the model fits every sample exactly, which "
            "leaves no residual degrees of freedom."
        )

    residual, total = fit.residual_squares[target], fit.total_squares[target]
    half = half_widths(fit, centred, variances, coverage)[:, target]
    with np.errstate(divide="ignore", invalid="ignore"):
        noise = residual / (freedom or np.nan)
        std_err = np.sqrt(noise * variances)
        t = coef / std_err
        f = (total - residual) / (fit.rank or np.nan) / noise
        r2, adjusted_r2 = 1 - residual / total, 1 - noise / (total / (fit.n_samples - centred))
    return Summary(
        names=names,
        coef=coef,
        std_err=std_err,
        t=t,
        p=2 * stdtr(freedom, -np.abs(t)),
        conf_int=np.column_stack([coef - half, coef + half]),
        coverage=coverage,
        n_samples=fit.n_samples,
        df_model=fit.rank,
        df_residual=freedom,
        sigma=float(np.sqrt(noise)),
        r2=float(r2),
        adjusted_r2=float(adjusted_r2),
        f=float(f),
        f_p=float(fdtrc(fit.rank, freedom, f)),
        notes=notes,
    )


def _estimable(fit: Uncertainty) -> Mask:
    """Whether the data determines the intercept, and then each coefficient: whether it lies in the row space."""
    if fit.rank == len(fit.mean):
        return np.ones(fit.rank + 1, bool)
    basis = np.linalg.qr(fit.root.T)[0]
    mean_outside = np.linalg.norm(fit.mean - basis @ (fit.mean @ basis))
    return np.append(
        mean_outside <= _OUTSIDE * np.linalg.norm(fit.mean), 1 - np.square(basis).sum(axis=1) <= _OUTSIDE**2
    )


def _figure(value: float) -> str:
    return "-" if np.isnan(value) else f"{value:.4g}"
