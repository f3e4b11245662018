"""Forecasting as regression: each row is the recent past of one or several time series."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from sklearn.model_selection import TimeSeriesSplit

from fewfit.arrays import Array

MAX_FOLDS = 5
# The fewest rows that the first fold trains on, and the fewest that a fold tests.
MIN_FOLD_ROWS = 3


class Windows(NamedTuple):
    """A forecasting problem, and the only folds that give its honest error.

    Attributes
    ----------
    X : ndarray of shape (n_windows, width * n_series)
        Oldest reading first, with the series side by side at each time. A read-only view: it takes no memory.
    y : ndarray of shape (n_windows,) or (n_windows, n_targets)
    cv : TimeSeriesSplit
        Pass it to `cross_validate`. Each fold trains on the past alone, and shares no reading with its test rows.
    latest : ndarray of shape (1, width * n_series)
        The last window, whose target is still to come: predict it to forecast.
    """

    X: Array
    y: Array
    cv: TimeSeriesSplit
    latest: Array


def sliding_windows(
    series: ArrayLike,
    width: int,
    horizon: int = 1,
    target: int | list[int] = 0,
    forecast: Literal["level", "change"] = "level",
) -> Windows:
    """Cut time series into overlapping windows, each labelled with a later reading.

    Parameters
    ----------
    series : array-like of shape (n_times,) or (n_times, n_series)
        Evenly spaced readings, oldest first.
    width : int
        Readings of each series in a window.
    horizon : int
        How many steps after a window's last reading its target lies.
    target : int or list of int
        The position of the series to forecast, or those of several.
    forecast : {"level", "change"}
        "change" labels a window with the move since its last reading. Use it on a series that wanders, whose level
        any model seems to predict well by repeating that reading.

    Returns
    -------
    Windows
        Unpacks as `X, y, cv, latest`.
    """
    readings = _as_columns(series)
    n_times, n_series = readings.shape
    if width < 1 or horizon < 1:
        raise ValueError(f"width and horizon must be at least 1, not {width} and {horizon}")
    if forecast not in ("level", "change"):
        raise ValueError(f"forecast must be 'level' or 'change', not {forecast!r}")
    if not np.isin(target, range(-n_series, n_series)).all():
        raise ValueError(f"target must be the position of one of the {n_series} series, not {target!r}")

    reach = width + horizon - 1
    needed = 2 * reach + 3 * MIN_FOLD_ROWS
    if n_times < needed:
        raise ValueError(
            f"validating a width of {width} and a horizon of {horizon} needs {needed} readings, one a row, "
            f"but there are {n_times}"
        )
    windows = sliding_window_view(readings.ravel(), width * n_series)[::n_series]
    y = readings[reach:, target].copy()
    if forecast == "change":
        y -= readings[width - 1 : -horizon, target]
    return Windows(windows[:-horizon], y, _forward_folds(len(y), gap=reach), windows[-1:])


def _as_columns(series: ArrayLike) -> Array:
    readings = np.array(series, dtype=np.float64, order="C")
    if readings.ndim not in (1, 2):
        raise ValueError(f"series must have shape (n_times,) or (n_times, n_series), not {readings.shape}")
    readings = readings[:, None] if readings.ndim == 1 else readings
    if not np.isfinite(readings).all():
        time, column = np.argwhere(~np.isfinite(readings))[0]
        raise ValueError(f"series {column} holds {readings[time, column]} at position {time}: fill the gap first")
    return readings


def _forward_folds(n_rows: int, gap: int) -> TimeSeriesSplit:
    """Folds of equal size, with as many rows again for the first to train on."""
    usable = n_rows - gap
    n_folds = min(MAX_FOLDS, usable // MIN_FOLD_ROWS - 1)
    return TimeSeriesSplit(n_folds, test_size=usable // (n_folds + 1), gap=gap)
