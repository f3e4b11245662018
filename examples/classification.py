"""Tell lean meat from fatty by its spectrum, after five examples of each."""

import numpy as np

import fewfit
from fewfit.io.bundled import tecator

meat = tecator()
kind = np.where(meat["fat"] > 20, "fatty", "lean")
rng = np.random.default_rng(0)
train = np.concatenate([rng.choice(np.flatnonzero(kind == name), 5, replace=False) for name in ("lean", "fatty")])
test = np.setdiff1d(np.arange(len(kind)), train)

for classifier in (fewfit.FewShotClassifier(), fewfit.ProbitPCR()):
    classifier.fit(meat.X[train], kind[train])
    accuracy = classifier.score(meat.X[test], kind[test])
    confidence = classifier.predict_proba(meat.X[test]).max(axis=1).mean()
    print(f"{type(classifier).__name__:18} {accuracy:.0%} right, and {confidence:.0%} sure on average")
