"""Forecast a series from its own past, and validate forward in time."""

import numpy as np

import fewfit

rng = np.random.default_rng(0)
hours = np.arange(400)
series = {
    "daily cycle": np.sin(2 * np.pi * hours / 24) + rng.normal(0, 0.2, 400),
    "random walk": rng.normal(size=400).cumsum(),
}

for name, readings in series.items():
    X, y, cv, latest = fewfit.sliding_windows(readings, width=24, horizon=3, forecast="change")
    check = fewfit.cross_validate(fewfit.Ridge(), X, y, cv=cv)
    change = fewfit.Ridge().fit(X, y).predict(latest)[0]
    print(f"{name}: R² {check.r2:.2f} on later data; forecast for 3 hours on {readings[-1] + change:.2f}")
