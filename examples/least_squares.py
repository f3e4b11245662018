"""Explain the fat in meat by its water and protein, with standard errors and a prediction interval."""

import pandas as pd

import fewfit
from fewfit.io.bundled import tecator

assays = tecator().columns
model = fewfit.LeastSquares().fit(assays[["water", "protein"]], assays["fat"])
print(model.summary())

lower, upper = model.predict_interval(pd.DataFrame({"water": [60], "protein": [17]}), coverage=0.95)[0]
print(f"\nWith 60% water and 17% protein, expect {lower:.1f}% to {upper:.1f}% fat.")
