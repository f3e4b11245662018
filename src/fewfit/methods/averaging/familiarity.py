"""Learning how uncertain a model is about rows like its own, so that it can tell those that are not."""

from dataclasses import replace

import numpy as np

from fewfit.arrays import Array, Indices, Matrix
from fewfit.linalg.blocks import take_rows
from fewfit.linalg.rows import spread_sample
from fewfit.linalg.subset import select
from fewfit.methods.averaging.compiling import Average, fit_average
from fewfit.methods.averaging.summary import summarise_columns
from fewfit.methods.averaging.views import SPECTRA_PENALTY, Columns, soft_scale
from fewfit.predictor.averaging import Forecast
from fewfit.predictor.predictor import Predictor
from fewfit.predictor.screen import Familiarity

# One odd training row must not blind the screen, so the limit is at most this many times the second oddest's.
MOST_STRETCH = 3
# Ordinary spectra have a long tail of doubts, which the interval allows for: their limit is at least this many medians.
# A table's rows are all about equally doubtful, so there a small rise already shows another batch.
LEAST_STRETCH = 2.5
_MOST_JUDGE_ROWS = 128


def with_familiarity(
    predictor: Predictor, average: Average, rows: Indices, spectra: bool = False
) -> tuple[Predictor, Forecast]:
    """The predictor with its screen, and its held-out forecast. `rows` are the training rows that were probed."""
    held_out = predictor.forecast(average.means, average.variances)
    deviations = held_out.deviation()
    # A new row exceeds the largest of n once in n + 1, so the fewer they are, the more margin they need.
    second, largest = np.sort(deviations)[:, -2:].T
    limits = np.minimum(largest * (1 + 2 / len(rows)), MOST_STRETCH * second)
    if spectra:
        limits = np.maximum(limits, LEAST_STRETCH * np.median(deviations, axis=1))
    screen = Familiarity(limits, rows, (deviations.T / limits).max(axis=1, keepdims=True))
    return replace(predictor, screen=screen), held_out


def fit_judge(predictor: Predictor, X: Matrix, Y: Array, scaled: bool) -> Predictor:
    """A screen for a linear method: Bayesian ridge on what that method sees, whose variance says what is unfamiliar."""
    rows = spread_sample(X, _MOST_JUDGE_ROWS)
    seen, Y = predictor.treated(take_rows(X, rows)) if predictor.treatments else select(X, rows), Y[rows]
    summary = summarise_columns(seen)
    scale = soft_scale(summary.spreads) if scaled and summary.live.any() else summary.live.astype(np.float64)
    view = Columns("raw", (), 1, SPECTRA_PENALTY, False, seen, scale)
    average = fit_average([view], seen, summary, Y - Y.mean(axis=0), np.ones((1, Y.shape[1])))
    return with_familiarity(Predictor(average.terms, Y.mean(axis=0)), average, rows)[0]
