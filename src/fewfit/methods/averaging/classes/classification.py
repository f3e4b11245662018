"""The default classifier on one set of labelled rows: an average that predicts each class's indicator."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from fewfit.arrays import Array, Indices, Matrix
from fewfit.linalg.blocks import take_rows
from fewfit.linalg.subset import select
from fewfit.methods.averaging.candidates import tempering
from fewfit.methods.averaging.classes.discriminant import HeldOut, fit_posterior
from fewfit.methods.averaging.classes.membership import FEWEST_MEMBERS, fit_membership
from fewfit.methods.averaging.compiling import Average, fit_average
from fewfit.methods.averaging.familiarity import with_familiarity
from fewfit.methods.averaging.samples import Training, number_samples
from fewfit.methods.averaging.summary import Kind, summarise_columns
from fewfit.methods.averaging.views import Bands, Views, class_views
from fewfit.predictor.classes import Posterior
from fewfit.predictor.predictor import Predictor
from fewfit.predictor.screen import NEGLIGIBLE

# A single class is checked on this many folds, or on as many of them as give this many held-out rows.
N_FOLDS, ENOUGH_HELD_OUT = 10, 1000
# Its views' likeliest penalty, as a power of ten of the mean eigenvalue. A smaller one chases the noise in few rows.
SINGLE_CLASS_PENALTY = 1


def fit_classification(
    training: Training, names: Array, codes: Indices, groups: Indices | None, weights: Array | None, false_alarms: float
) -> tuple[Predictor, int]:
    """The predictor of the classes `names[codes]`, and the number of samples that it learnt from.

    The classes' priors are their shares of the samples times their `weights` or, without any, are equal.
    """
    # Rows of two classes are never one sample, however rarely a group is mixed.
    (samples,) = number_samples(
        training.X, codes[:, None].astype(np.float64), None if groups is None else groups * len(names) + codes
    )
    if len(names) == 1:
        return _fit_single_class(training, names, samples, false_alarms), int(samples.max()) + 1
    firsts = np.unique(samples, return_index=True)[1]
    averaged, codes = training.averaged(samples), codes[firsts]
    counts = np.bincount(codes)
    shares = counts / len(codes)
    Y = np.eye(len(names))[codes] - shares
    predictor, average = _fit_indicators(averaged, _views(averaged, len(names)), Y)

    probed = average.probed
    scores, leverages = _held_out(predictor, average, Y)
    if len(codes) < len(samples):
        # New rows are single scans, which scatter about the mean scans that were held out.
        scans = _measured(predictor, take_rows(training.X, firsts[probed]))
        means = _measured(predictor, take_rows(averaged.X, probed))
        scores, leverages = scores + scans[0] - means[0], leverages + np.maximum(scans[1] - means[1], 0)

    # A held-out row still had a part in its columns' scales, which brings it nearer than a new one by about this much.
    leverages = leverages * (1 + 1 / len(Y))

    priors = np.ones(len(names)) if weights is None else shares * weights
    held_out = HeldOut(scores, leverages, codes[probed])
    predictor = replace(
        predictor, classes=fit_posterior(names, counts, priors / priors.sum(), average.errors, held_out)
    )
    if len(probed) < FEWEST_MEMBERS:
        return with_familiarity(predictor, average, averaged.rows[probed])[0], len(Y)
    # Held out, a class's only example is of no class. Where there is nothing else, it gives a limit that is too wide.
    members = counts[held_out.codes] > 1
    members |= members.sum() < FEWEST_MEMBERS
    screen = fit_membership(scores, leverages, shares, averaged.rows[probed], members, int(members.sum()), false_alarms)
    return replace(predictor, screen=screen), len(Y)


def _views(training: Training, n_classes: int) -> list[Views]:
    return class_views(training.X, training.summary, training.kind, n_classes, training.breaks)


def _fit_indicators(training: Training, views: list[Views], Y: Array) -> tuple[Predictor, Average]:
    average = fit_average(
        views, training.X, training.summary, Y, np.ones((1, Y.shape[1])), classes=True, decompose=training.decomposer
    )
    offsets = np.zeros(Y.shape[1])
    return Predictor(average.terms, offsets, gaps=training.gaps, by_row=True, explainer=average.explainer), average


def _measured(predictor: Predictor, X: Matrix) -> tuple[Array, Array]:
    """The rows' scores and leverages."""
    both = predictor.apply(lambda rows: np.column_stack([rows.scores, rows.leverages]), X, (predictor.n_targets + 1,))
    return np.asarray(both[:, :-1]), np.asarray(both[:, -1])


def _held_out(predictor: Predictor, average: Average, Y: Array) -> tuple[Array, Array]:
    """The probed samples' scores and leverages, each with the weights that the views would have without it.

    Otherwise the views that were lucky with a sample would vouch for themselves.
    """
    (n, n_classes), variances = Y.shape, average.variances.mean(axis=1)
    errors = np.square(average.means - Y[average.probed].T).mean(axis=1)
    log_misfits = np.log(np.maximum(1 - errors / variances / (n - 1), 1e-3))
    surprises = (n_classes - 1) / 2 * (np.log(variances) - (n - 2) * log_misfits)
    weights = softmax(np.log(predictor.weights[:, :1]) + tempering(n) * surprises, axis=0)
    by_row = softmax(np.log(weights + 1e-300) - (np.log(variances) + log_misfits) / 2, axis=0)
    return np.einsum("vr,vcr->rc", by_row, average.means), predictor.leverages(variances)


def _fit_single_class(training: Training, names: Array, samples: Indices, false_alarms: float) -> Predictor:
    """With nothing to predict, the views keep their prior weights, and their leverages measure a row's distance.

    The limit comes from real refits, since the false alarms are all that this model promises, and a view's scales
    flatter the rows that they were learnt from.
    """
    if samples.max() + 1 < FEWEST_MEMBERS:
        raise ValueError(
            f"y has only one class, {names[0]}, and that needs at least {FEWEST_MEMBERS} samples that differ"
        )
    predictor, typical = _distance_model(training)
    held, found, typicals = zip(*_refitted_leverages(training, samples), strict=True)
    # The folds have fewer rows to learn from, which raises all their leverages.
    rows, leverages = np.concatenate(held), np.concatenate(found) * min(typical / np.mean(typicals), 1)
    scores, members, n_held = np.zeros((len(rows), 1)), np.ones(len(rows), bool), len(np.unique(samples[rows]))
    screen = fit_membership(scores, leverages, np.ones(1), training.rows[rows], members, n_held, false_alarms)
    certain = Posterior(names, np.zeros((1, 1)), np.zeros(1), np.ones(1), np.ones(1))
    return replace(predictor, classes=certain, screen=screen)


def _refitted_leverages(training: Training, samples: Indices) -> Iterator[tuple[Indices, Array, float]]:
    folds = samples % max(N_FOLDS, len(samples) // ENOUGH_HELD_OUT)
    for fold in range(min(folds.max() + 1, -(-N_FOLDS * ENOUGH_HELD_OUT // len(samples)))):
        rest, rows = select(training.X, np.flatnonzero(folds != fold)), np.flatnonzero(folds == fold)
        model, typical = _distance_model(training._replace(X=rest, summary=summarise_columns(rest)))
        yield rows, _measured(model, select(training.X, rows))[1], typical


def _distance_model(training: Training) -> tuple[Predictor, float]:
    """The predictor, and the typical leverage of its own rows, each as if it were left out."""
    if training.kind is not Kind.SPECTRA:
        # What no genuine sample has is just what may betray another, so the columns that never vary count too.
        live, spreads = training.summary.live, training.summary.spreads
        spreads = np.where(live, spreads, np.median(spreads[live]) if live.any() else 1)
        training = training._replace(summary=training.summary._replace(spreads=spreads))
    views = [
        replace(view, penalty=SINGLE_CLASS_PENALTY, curved=False)
        for view in _views(training, 1)
        if not (view.curved and isinstance(view, Bands))
    ]
    predictor, average = _fit_indicators(training, views, np.zeros((training.X.shape[0], 1)))
    return predictor, float(np.exp(np.log(predictor.leverages(average.variances[:, 0]) + NEGLIGIBLE).mean()))
