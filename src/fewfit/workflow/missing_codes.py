"""Numbers such as 0 and -999 that stand for "not measured" among labels."""

from typing import TYPE_CHECKING

import numpy as np

from fewfit.arrays import Array, Indices, Mask, spaced
from fewfit.linalg.subset import select
from fewfit.predictor.codes import CODES

if TYPE_CHECKING:
    from fewfit.workflow.samples import Samples

_IN_LABELS = (0, -1, -9, *CODES)
_FAR = 3
_FEWEST_OTHERS = 3
_MOST_TO_FIT = 200


def suspected_missing_code(y: Array) -> float | None:
    """A value such as 0 or -999 that is so far from all other labels that it may stand for "not measured"."""
    if y.dtype.kind != "f":
        return None
    distinct = np.unique(y[~np.isnan(y)])
    for code, others in ((distinct[:1], distinct[1:]), (distinct[-1:], distinct[:-1])):
        could_be_code = len(others) >= _FEWEST_OTHERS and code[0] in _IN_LABELS
        if could_be_code and np.abs(others - code).min() > _FAR * others.std(ddof=1):
            return float(code[0])
    return None


def contradicted(samples: "Samples", code: float) -> Mask:
    """The scans labelled `code` that look more like the other samples than like a true such value.

    A blank is predicted near 0, by the other samples or, where they are too alike to reach it, by the other blanks.
    """
    from fewfit.estimators.few_shot_regressor import FewShotRegressor  # Only a suspect label waits for scikit-learn.
    from fewfit.workflow.samples import means_by

    coded: Mask = samples.y == code
    others = np.flatnonzero(~coded)
    others = others[spaced(len(others), _MOST_TO_FIT)]
    if len(np.unique(samples.y[others])) < _FEWEST_OTHERS or code not in (0, -1):
        return coded
    halfway = np.abs(samples.y[others] - code).min() / 2
    side = np.sign(samples.y[others[0]] - code)

    def look_real(train: Indices, test: Indices) -> Mask:
        predicted = samples.take(train).fit(FewShotRegressor()).predict(select(samples.X, test))
        numbers = np.unique(samples.sample_numbers[test], return_inverse=True)[1]
        return np.asarray(side * (means_by(predicted, numbers)[numbers] - code) < halfway)

    rows, real = np.flatnonzero(coded), np.zeros(len(coded), dtype=bool)
    real[rows] = look_real(others, rows)
    # By groups, since a scan's own replicate would vouch for any label.
    halves = np.unique(samples.units[rows], return_inverse=True)[1] % 2 == 0
    if not real[rows].all() and not halves.all():
        vouched = np.zeros_like(real)
        for half in (halves, ~halves):
            teachers = rows[~half][spaced(int(np.sum(~half)), _MOST_TO_FIT)]
            vouched[rows[half]] = look_real(np.union1d(others, teachers), rows[half])
        real |= vouched & (vouched[rows].mean() > 0.5)
    return np.asarray(coded & ~real)
