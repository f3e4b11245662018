"""Fitting each target to its own rows: those that have its label, less those that the others contradict."""

from collections.abc import Callable

import numpy as np

from fewfit.arrays import Array, Indices, Mask, Matrix, equal_rows
from fewfit.methods.averaging.contradictions import (
    FEWEST_SAMPLES,
    MOST_DOUBTED,
    ONE_IN,
    Part,
    contradicted,
    doubtful_labels,
    far_labels,
    open_to_doubt,
    remote_scans,
)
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

    def fit_all(rows: Indices, targets: Indices) -> list[Part]:
        training = prepare(rows, np.flatnonzero(~labelled[:, targets[0]]))
        found = fit_regressions(training, Y[np.ix_(rows, targets)], None if groups is None else groups[rows])
        return [Part(targets[columns], rows, training, regression) for columns, regression in found]

    def fit(rows: Indices, target: Indices) -> Part:
        return fit_all(rows, target)[0]

    def sift(whole: Part, column: int, remote: Mask) -> tuple[Part, list[SetAside]]:
        """The part for one target once what is contradicted is set aside, and those rows."""
        target, rest = whole.targets[[column]], whole
        found: list[SetAside] = []
        by_all = np.full(len(Y), np.nan)
        by_sample = np.full(len(whole.rows), np.nan)
        by_sample[whole.regression.probed] = whole.regression.held_out[column]
        by_all[whole.rows] = by_sample[whole.regression.samples]

        def without(rows: Indices, known: Part) -> Part:
            kept = np.setdiff1d(whole.rows, [*rows, *(each.row for each in found)])
            return known if np.array_equal(kept, known.rows) else fit(kept, target)

        # A true extreme can hide a wrong label too, so the search goes on without either.
        while rest.regression.n_samples >= FEWEST_SAMPLES:
            y, remote = Y[:, target[0]], remote if rest is whole else remote_scans(rest.training)
            doubts = remote | doubtful_labels(rest.regression, y[rest.rows], column if rest is whole else 0)
            doubts = open_to_doubt(doubts, rest, remote, y[rest.rows])
            if not doubts.any() or len(whole.rows) - np.sum(~doubts) > min(len(whole.rows) // ONE_IN, MOST_DOUBTED):
                break
            doubted, rest = rest.rows[doubts], fit(rest.rows[~doubts], target)
            found += contradicted(without(doubted, rest), X, y, doubted, remote[doubts], by_all[doubted])
            if not found and not (remote.any() or far_labels(y[whole.rows]).any()):
                break
        return without(whole.rows[:0], rest) if found else whole, found

    parts, set_aside = [], []
    for targets in equal_rows(labelled.T):
        for whole in fit_all(np.flatnonzero(labelled[:, targets[0]]), targets):
            if not robust or whole.regression.n_samples < FEWEST_SAMPLES:
                parts.append(whole)
                continue
            remote = remote_scans(whole.training)
            sifted = [sift(whole, column, remote) for column in range(len(whole.targets))]
            parts += [part for part, found in sifted if found]
            set_aside += [each for _, found in sifted for each in found]
            if (sound := np.array([not found for _, found in sifted])).any():
                parts += [whole] if sound.all() else fit_all(whole.rows, whole.targets[sound])
    return parts, sorted(set_aside)
