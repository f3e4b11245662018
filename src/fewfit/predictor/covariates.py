"""Covariates, such as age or batch, and the predictor that weighs them beside the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from fewfit.arrays import Array, Mask, Matrix
from fewfit.linalg.blocks import dense
from fewfit.linalg.matrix import is_frame
from fewfit.predictor.cautions import Caution
from fewfit.predictor.classes import likeliest, softmax
from fewfit.predictor.matching import LabelledTable
from fewfit.predictor.predictor import Answers, Predictor
from fewfit.spelling import spelling

NEW_LEVEL = -1
# A number is unfamiliar beyond the training range by this share of that range.
_MARGIN = 0.25
# No probability counts as smaller than this, so that one overconfident miss cannot outweigh all else.
LEAST_CHANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Covariate:
    """A number, or a category with its `levels`. Its code is the number, the level's position, or NaN for a blank.

    Attributes
    ----------
    levels : ndarray of text, empty for a number
    centres : ndarray of shape (width,)
        The mean, or each level's share.
    spread : float
    limits : ndarray of shape (2,)
        The least and greatest code that is familiar.
    """

    name: str
    levels: Array
    centres: Array
    spread: float
    limits: Array

    @classmethod
    def of(cls, name: str, cells: Array, is_category: bool) -> "Covariate":
        """From the training cells that are not blank."""
        if is_category:
            _, firsts, counts = np.unique([*map(spelling, cells)], return_index=True, return_counts=True)
            levels = [spelling(cell) if isinstance(cell, float) else str(cell) for cell in cells[firsts]]
            return cls(name, np.array(levels, object), counts / len(cells), 0.5**0.5, np.array([0.0, len(levels)]))
        limits = np.array([cells.min(), cells.max()]) + _MARGIN * np.ptp(cells) * np.array([-1, 1])
        return cls(name, np.zeros(0, object), np.array([cells.mean()]), float(cells.std()), limits)

    def codes(self, cells: Any) -> Array:
        """(n_samples,), from a column's cells."""
        import pandas as pd

        cells = pd.Series(np.asarray(cells, object))
        cells = cells.mask(cells.map(lambda cell: isinstance(cell, str) and not cell.strip()))
        if len(self.levels):
            places = {spelling(level): place for place, level in enumerate(self.levels)}
            return np.asarray(cells.map(lambda cell: places.get(spelling(cell), NEW_LEVEL), "ignore"), float)
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float)
        if len(odd := cells[cells.notna() & ~np.isfinite(numbers)]):
            raise ValueError(f"the covariate {self.name!r} is a number, but holds {str(odd.iloc[0])[:40]!r}")
        return np.asarray(numbers)

    def design(self, codes: Array) -> Array:
        """(n_samples, width): centred and scaled, so that a blank or a new level is a row of zeros."""
        values = codes[:, None] == np.arange(len(self.levels)) if len(self.levels) else codes[:, None]
        return np.asarray(np.where(self.unknown(codes)[:, None], 0, values - self.centres) / self.spread)

    def unknown(self, codes: Array) -> Mask:
        return np.asarray(np.isnan(codes) | ((codes == NEW_LEVEL) & bool(len(self.levels))))


def design_of(covariates: Sequence[Covariate], codes: Array) -> Array:
    """(n_samples, total width), from codes of shape (n_samples, n_covariates)."""
    return np.hstack([codes[:, :0], *(each.design(column) for each, column in zip(covariates, codes.T, strict=True))])


def columns_of(covariates: Sequence[Covariate], data: Any) -> dict[str, Array]:
    """Each covariate's cells in a data frame or in the result of `read_table`, where it may be among the features."""
    is_table = isinstance(data, LabelledTable) and not is_frame(data)
    names = list(getattr(data.columns if is_table else data, "columns", ()))
    found = {}
    for each in covariates:
        if (place := _place(each.name, names)) is not None:
            found[each.name] = np.asarray(data[names[place]])
        elif is_table and (place := _place(each.name, data.features.tolist())) is not None:
            found[each.name] = dense(data.X[:, place : place + 1])[:, 0]
    if absent := [repr(each.name) for each in covariates if each.name not in found]:
        raise ValueError(f"the model needs a column for each of its covariates, and the data lacks {', '.join(absent)}")
    return found


def _place(name: str, names: list[Any]) -> int | None:
    if name in names:
        return names.index(name)
    return next((place for place, other in enumerate(names) if spelling(other) == spelling(name)), None)


def with_codes(X: Matrix, covariates: Sequence[Covariate], data: Any) -> Matrix:
    """The features X and then, as `Adjusted` takes them, the codes of any covariates in `data`."""
    if not covariates:
        return X
    cells = columns_of(covariates, data)
    return np.column_stack([dense(X), *(each.codes(cells[each.name]) for each in covariates)])


def log_chances(probabilities: Array) -> Array:
    return np.asarray(np.log(np.maximum(probabilities, LEAST_CHANCE)))


@dataclass(frozen=True, eq=False)
class Adjusted:
    """It answers as a `Predictor` does, for X whose last columns are the covariates' codes.

    A number is the features' prediction plus design @ coefs + offsets. For classes that sum is of log odds, in which
    the features' part is multiplied by `weight`.

    Attributes
    ----------
    predictor : Predictor
    covariates : tuple of Covariate
    coefs : ndarray of shape (total width, n_outputs)
    offsets : ndarray of shape (n_outputs,)
    weight : float
    covariance : ndarray of shape (total width, total width)
        For a number, that of `coefs`, by which its intervals widen.
    floor : float
    """

    predictor: Predictor
    covariates: tuple[Covariate, ...]
    coefs: Array
    offsets: Array
    weight: float
    covariance: Array
    floor: float

    def answers(self, X: Matrix, coverage: float) -> Answers:
        X, count = dense(X), len(self.covariates)
        codes, found = X[:, -count:], self.predictor.answers(X[:, :-count], coverage)
        design, limits = design_of(self.covariates, codes), found.limits
        shifts = design @ self.coefs + self.offsets
        if self.classes is not None:
            values = softmax(self.weight * log_chances(found.values) + shifts, axis=1)
        else:
            extra = NormalDist().inv_cdf((1 + coverage) / 2) ** 2 * self.variances(codes, design)[:, None, None]
            reaches = np.sqrt(np.square(limits - found.values[..., None]) + extra) * [-1, 1]
            values = np.maximum(found.values + shifts, self.floor)
            limits = np.maximum((found.values + shifts)[..., None] + reaches, self.floor)
        lows, highs = np.array([each.limits for each in self.covariates]).T
        strange, blank = ((codes < lows) | (codes > highs)).any(axis=1), np.isnan(codes).any(axis=1)
        bits = found.caution_bits | Caution.UNFAMILIAR.value * strange | Caution.INCOMPLETE.value * blank
        return Answers(values, limits, found.distances, bits.astype(found.caution_bits.dtype))

    def predict(self, X: Matrix) -> Matrix:
        values = self.answers(X, 0.9).values
        return values if self.classes is None else likeliest(self.classes.names, values)

    def predict_proba(self, X: Matrix) -> Matrix:
        if self.classes is None:
            raise ValueError("probabilities need a target that is a class")
        return self.answers(X, 0.9).values

    def predict_interval(self, X: Matrix, coverage: float) -> Matrix:
        if self.classes is not None:
            raise ValueError("this model has no intervals: a class has probabilities")
        return self.answers(X, coverage).limits

    def caution_bits(self, X: Matrix) -> Matrix:
        return self.answers(X, 0.9).caution_bits

    def distances(self, X: Matrix) -> Matrix:
        """Those of the features."""
        return self.predictor.distances(dense(X)[:, : -len(self.covariates)])

    def flag_outliers(self, X: Matrix) -> Matrix:
        found = self.answers(X, 0.9)
        return (found.distances > 1) | (found.caution_bits & Caution.UNFAMILIAR.value > 0)

    cautions = Predictor.cautions
    is_complete, n_targets = True, 1

    @property
    def parts(self) -> list[Predictor]:
        return [self.predictor]

    @property
    def classes(self) -> Any:
        return self.predictor.classes

    @property
    def takes_gaps(self) -> bool:
        return self.predictor.takes_gaps

    def variances(self, codes: Array, design: Array) -> Array:
        """(n_rows,): that of the coefficients, and of the effect of each covariate that is not known."""
        variances = np.vecdot(design @ self.covariance, design)
        parts = np.split(self.coefs[:, 0], np.cumsum([len(each.centres) for each in self.covariates])[:-1])
        for each, column, coefs in zip(self.covariates, codes.T, parts, strict=True):
            effect = np.var(coefs / each.spread, ddof=1) * (1 + 1 / len(coefs)) if len(each.levels) else coefs[0] ** 2
            variances += each.unknown(column) * effect
        return np.asarray(variances)
