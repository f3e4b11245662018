"""The default regressor on one set of labelled rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array, Indices, equal_rows
from fewfit.linalg.replicates import RowMeans
from fewfit.methods.averaging.compiling import fit_average
from fewfit.methods.averaging.familiarity import with_familiarity
from fewfit.methods.averaging.samples import Training, number_samples
from fewfit.methods.averaging.summary import Kind
from fewfit.predictor.averaging import Root
from fewfit.predictor.intervals import Student
from fewfit.predictor.predictor import Predictor

# The root is of y plus this share of its mean, so that a label of 0 has a finite slope.
CUSHION = 0.1
SURE_OF_SIGN = 12


class Regression(NamedTuple):
    """A fitted regressor.

    Attributes
    ----------
    samples : ndarray of shape (n_rows,)
        The sample that each row was learnt as.
    probed : ndarray of shape (n_probed,)
        Samples.
    held_out, deviations : ndarrays of shape (n_targets, n_probed)
        Their predictions and standard deviations, each as if it had been left out.
    """

    predictor: Predictor
    n_samples: int
    samples: Indices
    probed: Indices
    held_out: Array
    deviations: Array


def fit_regressions(training: Training, Y: Array, groups: Indices | None) -> Iterator[tuple[Indices, Regression]]:
    """Fit targets of shape (n_rows, n_targets): the columns that share each regressor, and that regressor.

    Replicates are averaged, unless they are too unlike for that. No target's model depends on the other targets.
    """
    numberings = number_samples(training.X, Y, groups)
    for columns in equal_rows(numberings):
        yield from _fit_replicates(training, Y, columns, numberings[columns[0]])


def _fit_replicates(
    training: Training, Y: Array, columns: Indices, samples: Indices
) -> Iterator[tuple[Indices, Regression]]:
    found = _fit_samples(training, Y[:, columns], samples)
    if (n_samples := found.n_samples) == len(Y):
        yield columns, found
        return
    predictions = np.asarray(found.predictor.predict(training.X))
    scatter = np.square(predictions - RowMeans(predictions, samples)[:][samples]).mean(axis=0)
    # One sample's scans may disagree by more than the model errs. Then averaging hid a difference that it must learn.
    unlike = scatter > np.square(found.deviations).mean(axis=1)
    if unlike.any():
        apart = _fit_samples(training, Y[:, columns[unlike]], np.arange(len(Y)))
        yield columns[unlike], _of_samples(apart, n_samples, 0 * scatter[unlike])
    if not unlike.all():
        found = _fit_samples(training, Y[:, columns[~unlike]], samples) if unlike.any() else found
        yield columns[~unlike], _of_samples(found, n_samples, scatter[~unlike])


def _of_samples(found: Regression, n_samples: int, scatter: Array) -> Regression:
    return found._replace(
        n_samples=n_samples, predictor=replace(found.predictor, intervals=Student(n_samples - 1, scatter))
    )


def _fit_samples(training: Training, Y: Array, samples: Indices) -> Regression:
    training, Y = training.averaged(samples), RowMeans(Y, samples)[:] if samples.max() + 1 < len(Y) else Y
    root, outputs, units = _scales(Y)
    # Taking one row off first leaves exact zeros in a constant target.
    offsets = outputs[0] + (outputs - outputs[0]).mean(axis=0)
    average = fit_average(
        training.views(), training.X, training.summary, outputs - offsets, units, decompose=training.decomposer
    )
    # Of a few labels all may be positive by chance, which is the likelier where X shows only factors and white noise.
    by_chance = len(Y) < SURE_OF_SIGN and average.shows_factors
    predictor = Predictor(
        average.terms,
        offsets,
        intervals=Student(len(Y) - 1, np.zeros(Y.shape[1])),
        gaps=training.gaps,
        explainer=average.explainer,
        root=root,
        by_row=True,
        floors=np.where((Y.min(axis=0) >= 0) & (not by_chance), 0, -np.inf),
        ranges=np.array([Y.min(axis=0), Y.max(axis=0)]),
    )
    predictor, held_out = with_familiarity(
        predictor, average, training.rows[average.probed], training.kind is Kind.SPECTRA
    )
    return Regression(predictor, len(Y), samples, average.probed, held_out.mean, held_out.deviation())


def _scales(Y: Array) -> tuple[Root | None, Array, Array]:
    """The root scale of the targets that are amounts, the targets on every scale, and those scales' `units`."""
    are_amounts = (Y.min(axis=0) >= 0) & (np.ptp(Y, axis=0) > 0)
    if not are_amounts.any():
        return None, Y, np.ones((1, Y.shape[1]))
    amounts = np.where(are_amounts, Y, 1)
    cushions = CUSHION * amounts.mean(axis=0)
    roots = np.sqrt(amounts + cushions)
    # The Jacobian: the geometric mean of the squared derivative.
    units = np.where(are_amounts, 4 * np.exp(2 * np.log(roots).mean(axis=0)), np.inf)
    root = Root(cushions[:, None], roots.min(axis=0)[:, None], roots.max(axis=0)[:, None])
    return root, np.hstack([Y, roots]), np.stack([np.ones(len(units)), units])
