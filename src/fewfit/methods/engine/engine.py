"""The fold engine: chooses how to sketch X, and hands the folds to a method in batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import Enum, auto
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np

from fewfit.arrays import Array, Indices, Matrix, is_sparse
from fewfit.linalg.blocks import BLOCK_SIZE, BROADEST_SHARED
from fewfit.linalg.checks import require_memory
from fewfit.linalg.sketch import Sketch, copy_whole, leave_in_place, shift_of
from fewfit.linalg.tall import compress_rows
from fewfit.linalg.threads import one_blas_thread
from fewfit.linalg.wide import compress_columns
from fewfit.methods.engine.costs import Work, batch_size, compressing_cost, product_cost
from fewfit.methods.engine.folds import EVERYTHING, Fold
from fewfit.methods.engine.problem import LAST, FoldModels, Path, Problem, UnresolvedError, training_masks
from fewfit.progress import track

Result = TypeVar("Result")

_SMALL = 2**13  # elements of X below which compressing its rows saves nothing
_WORKING_COPIES = 6  # square matrices that an eigendecomposition of the small problem holds at once


class Route(Enum):
    """Ways to the small problem, from the cheapest to the most accurate."""

    IN_PLACE = auto()
    GRAM = auto()
    QR = auto()


class Model(NamedTuple):
    """A linear model: `coef` of shape (n_targets, n_features) and `intercept` of shape (n_targets,)."""

    coef: Array
    intercept: Array


class Engine:
    """Runs functions of a `Problem` over folds of one data set, passing over X as seldom as it can.

    Parameters
    ----------
    X : matrix of shape (n_samples, n_features)
    Y : ndarray of shape (n_samples, n_targets)
    centred, scaled : bool
        Whether each fold's columns are centred, and scaled to unit variance.
    work : Work, optional
        What the method will do, if it needs only products of X with vectors.
    """

    def __init__(
        self, X: Matrix, Y: Array, centred: bool = True, scaled: bool = False, work: Work | None = None
    ) -> None:
        self.X, self.centred, self.scaled, self.work = X, centred, scaled, work
        self.target_shift = shift_of(Y, centred)
        self.Y = Y - self.target_shift
        self._wide = X.shape[1] > X.shape[0]
        self._width = X.shape[1] + 1 + Y.shape[1]
        self._shared: Sketch | None = None
        self._break_even = compressing_cost(X, scaled, work) / product_cost(X, work) if work else 0.0
        self._route = Route.IN_PLACE if work and work.n_products < self._break_even else Route.GRAM

    def run(self, folds: Sequence[Fold], solve: Callable[[Problem], Result]) -> list[Result]:
        """`solve` each batch of the folds, in order. A batch that its sketch cannot resolve gets a better sketch."""
        return list(self._solved(folds, solve))

    def solve(self, solve: Callable[[Problem], Result], fold: Fold = EVERYTHING) -> Result:
        """`solve` one fold: by default, all the rows."""
        return self.run([fold], solve)[0]

    def model(self, problem: Problem, path: Path, step: int = -1) -> Model:
        """The model, on X's own features, of a batch's last fold."""
        _, (weights,), (intercept,) = problem.models(path, step, LAST)
        with self._threads():
            coef = problem.sketch.to_features(weights)
            removed = problem.sketch.removed(coef)
        return Model(coef, intercept + self.target_shift - removed)

    def run_and_predict(
        self, folds: Sequence[Fold], solve: Callable[[Problem], tuple[Result, FoldModels]]
    ) -> tuple[list[Result], Array]:
        """`run`, with the `predictions` of the models that `solve` also gives."""
        results: list[Result] = []
        predictions = []
        # Predicting from a tall sketch takes a pass over X, so all of a sketch's batches share one.
        solved = self._solved(folds, lambda problem: (problem.sketch, *solve(problem)))
        for _, batches in groupby(solved, key=lambda batch: id(batch[0]) if not batch[0].keeps_samples else object()):
            sketches, found, models = zip(*batches, strict=True)
            results += found
            predictions.append(self.predictions(sketches[0], models))
        return results, np.concatenate(predictions)

    def predictions(self, sketch: Sketch, models: Sequence[FoldModels]) -> Array:
        """The models' predictions for their test rows, one fold after another, of shape (n_tested, n_targets)."""
        tests = [test for part in models for test in part.tests]
        intercepts = np.concatenate([part.intercepts for part in models]) + self.target_shift
        with self._threads():
            products = sketch.predict(tests, np.concatenate([part.weights for part in models]))
        return np.asarray(products + intercepts.repeat([*map(len, tests)], axis=0))

    def _solved(self, folds: Sequence[Fold], solve: Callable[[Problem], Result]) -> Iterator[Result]:
        problems, n_solved = self._problems(folds), 0
        for position in track(range(len(folds)), "Fitting"):
            while n_solved <= position:
                try:
                    with self._threads():
                        problem = next(problems)
                        result = solve(problem)
                except UnresolvedError:
                    self._route, self._shared = Route(self._route.value + 1), None
                    problems = self._problems(folds[n_solved:])
                else:
                    n_solved += len(problem.folds)
                    yield result

    def _threads(self) -> AbstractContextManager[object]:
        """A small problem gains nothing from BLAS's threads, and the passes run threads of their own."""
        short, long = sorted(self.X.shape)
        held = short <= BROADEST_SHARED and short * long > BLOCK_SIZE and self._route is not Route.IN_PLACE
        return one_blas_thread() if held else nullcontext()

    def _problems(self, folds: Sequence[Fold]) -> Iterator[Problem]:
        while folds:
            sketch, n_served = self._sketch(folds)
            yield from self._batches(sketch, folds[:n_served])
            folds = folds[n_served:]

    def _batches(self, sketch: Sketch, folds: Sequence[Fold]) -> Iterator[Problem]:
        size = batch_size(sketch.rows.shape, self.work)
        options = self.centred, self.scaled and sketch.keeps_features, self._route is Route.QR
        # Counted on demand, and then for every batch in the same pass.
        n_varying = cache(lambda: sketch.count_varying(training_masks(sketch, folds)))

        def count_varying(batch: slice) -> Array:
            return n_varying()[batch]

        for start in range(0, len(folds), size):
            batch = slice(start, start + size)
            yield Problem(sketch, folds[batch], *options, partial(count_varying, batch))

    def _sketch(self, folds: Sequence[Fold]) -> tuple[Sketch, int]:
        """A sketch for the first of the folds, and how many of them it serves."""
        X, Y, precise = self.X, self.Y, self._route is Route.QR
        n_samples, n_features = X.shape
        if self._shared is not None:
            return self._shared, len(folds)
        if self._route is Route.IN_PLACE:
            self._shared = leave_in_place(X, Y, self.centred, self._break_even)
            return self._shared, len(folds)

        require_memory(X, _WORKING_COPIES * min(X.shape) ** 2)
        if self._wide and self.scaled and n_samples * n_features > _SMALL:
            mask = np.ones((1, n_samples))
            mask[0, folds[0].omitted] = 0
            return compress_columns(X, Y, self.centred, precise, mask), 1
        if self._wide and not self.scaled:
            self._shared = compress_columns(X, Y, self.centred, precise)
        elif n_samples * n_features <= _SMALL or (n_samples <= self._width and not is_sparse(X)):
            self._shared = copy_whole(X, Y, self.centred)
        else:
            cells, n_served = _cells(folds, n_samples, self._width)
            require_memory(X, (_WORKING_COPIES + 4 * min(n_served, n_samples / self._width)) * self._width**2)
            return compress_rows(X, Y, self.centred, precise, cells), n_served
        return self._shared, len(folds)


def _cells(folds: Sequence[Fold], n_samples: int, width: int) -> tuple[Indices, int]:
    """Cut the rows into cells that none of the first few folds separates. Returns each row's cell, and how many folds.

    More folds to a sketch mean fewer passes over X, but a larger sketch for every one of them to work on.
    """
    cells, sizes, tested = np.zeros(n_samples, np.intp), np.array([n_samples]), np.zeros(n_samples, bool)
    most_folds = max(2 * int(np.sqrt(n_samples)), 32)
    for n_served, fold in enumerate(folds):
        if n_served == most_folds or tested[fold.test].any() or np.minimum(sizes, width).sum() > 16 * width + n_served:
            return cells, n_served
        tested[fold.test] = True
        for rows in [fold.test] if fold.omitted is fold.test else fold:
            taken = np.bincount(cells[rows], minlength=len(sizes))
            cut = np.flatnonzero((taken > 0) & (taken < sizes))
            renamed = np.arange(len(sizes))
            renamed[cut] = len(sizes) + np.arange(len(cut))
            cells[rows] = renamed[cells[rows]]
            sizes = np.concatenate([sizes, taken[cut]])
            sizes[cut] -= taken[cut]
    return cells, len(folds)
