"""The array steps from a row to a term's features. Saved models depend on their arithmetic, so it never changes.

A step maps one stack to another, and leaves its input as it was. A stack has shape (n_views, n_features, n_rows); a
block of X is a stack of one view. `pull_back` turns derivatives with respect to the result into derivatives with
respect to the input.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from fewfit.arrays import Array, Indices

_POINTS_A_PIECE = 13


class Step(Protocol):
    def __call__(self, stack: Array) -> Array: ...

    def pull_back(self, stack: Array, slopes: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Scale:
    """Multiply each feature by its factor. They have shape (n_features,) or (n_views, n_features)."""

    factors: Array

    def __call__(self, stack: Array) -> Array:
        return np.asarray(stack * self.factors[..., None])

    def pull_back(self, stack: Array, slopes: Array) -> Array:
        return self(slopes)


@dataclass(frozen=True, eq=False)
class Logarithm:
    """log(max(x - floor, 0) + cushion)"""

    floor: float
    cushion: float

    def __call__(self, stack: Array) -> Array:
        lifted = np.subtract(stack, self.floor - self.cushion, dtype=np.float64)
        return np.asarray(np.log(np.maximum(lifted, self.cushion, out=lifted), out=lifted))

    def pull_back(self, stack: Array, slopes: Array) -> Array:
        return np.asarray(slopes / (np.maximum(stack - self.floor, 0) + self.cushion))


@dataclass(frozen=True, eq=False)
class Centre:
    """In the first `n_views` views, centre each row's live features, which `live` marks with 1 and not 0."""

    live: Array
    n_views: int

    def __call__(self, stack: Array) -> Array:
        centred = stack.copy(order="K")
        centred[: self.n_views] -= self.live[:, None] * (self.live / self.live.sum() @ stack[: self.n_views])[:, None]
        return centred

    def pull_back(self, stack: Array, slopes: Array) -> Array:
        return self(slopes)


@dataclass(frozen=True, eq=False)
class UnitLength:
    """Divide each row by √(its sum of squares + floor²)."""

    floor: float

    def __call__(self, stack: Array) -> Array:
        return np.asarray(stack * self._inverse_lengths(stack))

    def pull_back(self, stack: Array, slopes: Array) -> Array:
        unit = self(stack)
        return np.asarray((slopes - unit * (unit * slopes).sum(axis=1, keepdims=True)) * self._inverse_lengths(stack))

    def _inverse_lengths(self, stack: Array) -> Array:
        return np.asarray(1 / np.sqrt(np.einsum("vfr,vfr->vr", stack, stack) + self.floor**2))[:, None]


@dataclass(frozen=True, eq=False)
class Stitch:
    """Close the jumps between ranges of a curve: from each of the `afters` on, move it to meet the feature before."""

    befores: Indices
    afters: Indices

    def __call__(self, stack: Array) -> Array:
        stitched = stack.copy(order="K")
        for before, after in zip(self.befores, self.afters, strict=True):
            stitched[:, after:] -= (stack[:, after] - stack[:, before])[:, None]
        return stitched

    def pull_back(self, stack: Array, slopes: Array) -> Array:
        pulled = slopes.copy()
        for before, after in zip(self.befores, self.afters, strict=True):
            pulled[:, before] += (beyond := slopes[:, after:].sum(axis=1))
            pulled[:, after] -= beyond
        return pulled


@dataclass(frozen=True, eq=False)
class Smooth:
    """A banded matrix: each point is a weighted sum of a few features. Both arrays are (n_points, reach)."""

    columns: Indices
    weights: Array

    def __call__(self, stack: Array) -> Array:
        return np.concatenate([matrix @ stack[0, span] for _, span, matrix in self._pieces])[None]

    def pull_back(self, stack: Array, slopes: Array) -> Array:
        pulled = np.zeros(stack.shape)
        for points, span, matrix in self._pieces:
            pulled[0, span] += matrix.T @ slopes[0, points]
        return pulled

    @cached_property
    def _pieces(self) -> list[tuple[slice, slice, Array]]:
        """Dense blocks along the band, which multiply several times as fast as the features can be gathered."""
        pieces = []
        for start in range(0, len(self.columns), _POINTS_A_PIECE):
            points = slice(start, start + _POINTS_A_PIECE)
            columns, first = self.columns[points], self.columns[points].min()
            matrix = np.zeros((len(columns), columns.max() + 1 - first))
            np.add.at(matrix, (np.arange(len(columns))[:, None], columns - first), self.weights[points])
            pieces.append((points, slice(first, columns.max() + 1), matrix))
        return pieces


@dataclass(frozen=True, eq=False)
class Derivatives:
    """From a curve of k + 2 points, three views of k: its inner points, and its first and second differences there."""

    def __call__(self, stack: Array) -> Array:
        (points,) = stack
        curves = np.empty((3, len(points) - 2, points.shape[1]))
        curves[0] = points[1:-1]
        np.subtract(points[1:-1], points[:-2], out=curves[1])
        np.subtract(points[2:], points[1:-1], out=curves[2])
        curves[2] -= curves[1]
        return curves

    def pull_back(self, stack: Array, slopes: Array) -> Array:
        level, first, second = slopes
        pulled = np.zeros(stack.shape)
        pulled[0, :-2] += second - first
        pulled[0, 1:-1] += level + first - 2 * second
        pulled[0, 2:] += second
        return pulled


@dataclass(frozen=True, eq=False)
class Cut:
    """Bands of `width` features. Their `starts` count through the views, laid end to end."""

    width: int
    starts: Indices

    def __call__(self, stack: Array) -> Array:
        features = stack.reshape(-1, stack.shape[2])
        if len(self.starts) == 1:
            return features[None, self.starts[0] : self.starts[0] + self.width]
        return features.take(self.starts[:, None] + np.arange(self.width), axis=0)

    def pull_back(self, stack: Array, slopes: Array) -> Array:
        pulled = np.zeros(stack.shape)
        np.add.at(pulled.reshape(-1, stack.shape[2]), self.starts[:, None] + np.arange(self.width), slopes)
        return pulled


@dataclass(frozen=True, eq=False)
class RootShares:
    """The cube root of each value's share of its row's total over the `live` features. Negative values count as 0."""

    live: Array

    def __call__(self, stack: Array) -> Array:
        amounts = np.maximum(stack, 0) * self.live[:, None]
        return root_shares(amounts, amounts.sum(axis=1, keepdims=True))

    def pull_back(self, stack: Array, slopes: Array) -> Array:
        amounts, thirds = np.maximum(stack, 0) * self.live[:, None], slopes * self(stack) / 3
        own = np.divide(thirds, amounts, out=np.zeros(stack.shape), where=amounts > 0)
        return np.asarray(own - self.live[:, None] * (thirds.sum(axis=1) / amounts.sum(axis=1))[:, None])


def root_shares(amounts: Array, totals: Array) -> Array:
    return np.asarray(np.cbrt(amounts / np.maximum(totals, 1e-300)))


@dataclass(frozen=True, eq=False)
class Stretch:
    """Add to each row its own parts along `directions`, of shape (k, n_features), times their squared lengths."""

    directions: Array

    def __call__(self, stack: Array) -> Array:
        return np.asarray(stack + self.directions.T @ (self.directions @ stack))

    def pull_back(self, stack: Array, slopes: Array) -> Array:
        return self(slopes)


def run_chains(chains: Iterable[Sequence[Step]], block: Array) -> Iterator[Array]:
    """The stack that each chain of steps makes of a block of rows. What it shares with the last one is not redone."""
    done: list[Step] = []
    stacks = [np.asarray(block, np.float64).T[None]]
    for chain in chains:
        n_shared = 0
        while n_shared < min(len(done), len(chain)) and done[n_shared] is chain[n_shared]:
            n_shared += 1
        del done[n_shared:], stacks[n_shared + 1 :]
        for step in chain[n_shared:]:
            done.append(step)
            stacks.append(step(stacks[-1]))
        yield stacks[-1]
