"""Fitting each target to its own rows: those that have its label, less those that the others contradict."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from fewfit.arrays import Array, Indices, Mask, Matrix, equal_rows
from fewfit.methods.averaging.contradictions import (
    FEWEST_SAMPLES,
    MOST_DOUBTED,
    ONE_IN,
    Part,
    allowing_for,
    contradicted,
    doubtful_labels,
    far_labels,
    open_to_doubt,
    remote_scans,
)
from fewfit.methods.averaging.decomposition import Keeping
from fewfit.methods.averaging.regression import fit_regressions
from fewfit.methods.averaging.samples import Training
from fewfit.predictor.cautions import SetAside


def fit_parts(
    X: Matrix, Y: Array, groups: Indices | None, prepare: Callable[[Indices, Indices], Training], robust: bool
) -> tuple[list[Part], list[SetAside]]:
    """Fit each target to its own rows. Y, of shape (n_rows, n_targets), has NaN where there is no label.

    `prepare` is given the labelled rows and the unlabelled ones.
    """
    labelled = ~np.isnan(Y)

    @lru_cache(maxsize=2)
    def training_of(rows: bytes, unlabelled: bytes) -> Training:
        """Targets often doubt the same row, so they take turns in the order of their doubts, and share its axes."""
        training = prepare(*(np.frombuffer(each, np.intp).copy() for each in (rows, unlabelled)))
        return training._replace(shared=Keeping(training.shared)) if Y.shape[1] > 1 else training

    def fit_all(rows: Indices, targets: Indices) -> list[Part]:
        training = training_of(rows.tobytes(), np.flatnonzero(~labelled[:, targets[0]]).tobytes())
        found = fit_regressions(training, Y[np.ix_(rows, targets)], None if groups is None else groups[rows])
        return [Part(targets[columns], rows, training, regression) for columns, regression in found]

    parts: list[Part] = []
    set_aside: list[SetAside] = []
    for targets in equal_rows(labelled.T):
        for whole in fit_all(np.flatnonzero(labelled[:, targets[0]]), targets):
            sound = np.ones(len(whole.targets), bool)
            for column in _doubted(whole, Y) if robust else ():
                part, found = _sifted(whole, column, X, Y, fit_all)
                if found:
                    parts.append(part)
                    set_aside += found
                    sound[column] = False
            if sound.any():
                parts += [whole] if sound.all() else fit_all(whole.rows, whole.targets[sound])
    set_aside.sort()
    return [allowing_for(set_aside, part, X, Y) for part in parts], set_aside


def _doubted(part: Part, Y: Array) -> list[int]:
    """The part's columns that have a row in doubt, in the order of those rows."""
    if part.regression.n_samples < FEWEST_SAMPLES:
        return []
    remote = remote_scans(part.training)
    doubts = [_doubts(part, column, Y, remote) for column in range(len(part.targets))]
    return sorted(
        (column for column, rows in enumerate(doubts) if rows.any()), key=lambda column: doubts[column].tobytes()
    )


def _doubts(part: Part, column: int, Y: Array, remote: Mask) -> Mask:
    y = Y[part.rows, part.targets[column]]
    return open_to_doubt(remote | doubtful_labels(part.regression, y, column), part, remote, y)


def _sifted(
    whole: Part, column: int, X: Matrix, Y: Array, fit: Callable[[Indices, Indices], list[Part]]
) -> tuple[Part, list[SetAside]]:
    """The part for one target once what is contradicted is set aside, and those rows."""
    target, y, rest = whole.targets[[column]], Y[:, whole.targets[column]], whole
    found: list[SetAside] = []
    by_all, by_sample = np.full(len(Y), np.nan), np.full(len(whole.rows), np.nan)
    by_sample[whole.regression.probed] = whole.regression.held_out[column]
    by_all[whole.rows] = by_sample[whole.regression.samples]

    def without(rows: Indices, known: Part) -> Part:
        kept = np.setdiff1d(whole.rows, [*rows, *(each.row for each in found)])
        return known if np.array_equal(kept, known.rows) else fit(kept, target)[0]

    # A true extreme can hide a wrong label too, so the search goes on without either.
    while rest.regression.n_samples >= FEWEST_SAMPLES:
        remote = remote_scans(rest.training)
        doubts = _doubts(rest, column if rest is whole else 0, Y, remote)
        if not doubts.any() or len(whole.rows) - np.sum(~doubts) > min(len(whole.rows) // ONE_IN, MOST_DOUBTED):
            break
        doubted, (rest,) = rest.rows[doubts], fit(rest.rows[~doubts], target)
        found += contradicted(without(doubted, rest), X, y, doubted, remote[doubts], by_all[doubted])
        if not found and not (remote.any() or far_labels(y[whole.rows]).any()):
            break
    return without(whole.rows[:0], rest) if found else whole, found
