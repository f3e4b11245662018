"""Plots of how wrong a model is. Each draws on `ax`, or on a new figure, and returns the axes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from fewfit.arrays import Array
from fewfit.report.figures import BLUE, GREY, INK, ORANGE, axes, literal
from fewfit.report.text import number

_MOST_NUMBERED_CLASSES = 15


def plot_losses(
    training: float, held_out: float, baseline: float, *, classes: bool = False, ax: Axes | None = None
) -> Axes:
    """Training, held-out and guessing errors: error rates for `classes`, and otherwise root-mean-square errors."""
    ax = axes(ax)
    errors = [training, held_out, baseline]
    names = ["Training", "Held out", "Commonest class" if classes else "Predicting the mean"]
    bars = ax.barh(names, errors, height=0.6, color=[GREY, BLUE, GREY])
    ax.bar_label(bars, [f"{error:.1%}" if classes else number(error) for error in errors], padding=3)
    ax.margins(x=0.12)
    ax.invert_yaxis()
    ax.set_xlabel("Misclassified" if classes else "Root-mean-square error")
    if classes:
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


def plot_error_by_components(rmse_path: Array, chosen: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Cross-validated error at 0, 1, 2... components, with a ring round the count chosen."""
    ax = axes(ax)
    ax.plot(rmse_path, "o-", color=BLUE, markersize=4)
    if chosen is not None and chosen < len(rmse_path):
        ax.scatter([chosen], [rmse_path[chosen]], s=110, facecolors="none", edgecolors=ORANGE, zorder=4)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Components", ylabel="Cross-validated error", ylim=(0, None))
    return ax


def plot_confusion(confusion: Array, classes: Array, *, ax: Axes | None = None) -> Axes:
    """Counts of shape (k, k): a row for each labelled class and a column for each predicted one."""
    ax = axes(ax)
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1.15, aspect="auto", interpolation="none")
    if len(classes) <= _MOST_NUMBERED_CLASSES:
        names = [literal(name, 14) for name in classes]
        slant = 35 if sum(map(len, names)) > 36 else 0
        ax.set_xticks(range(len(names)), names, rotation=slant, ha="right" if slant else "center")
        ax.set_yticks(range(len(names)), names)
        for (row, column), count in np.ndenumerate(confusion):
            colour = "white" if shares[row, column] > 0.6 else INK if count else GREY
            ax.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    ax.set(xlabel="Predicted", ylabel="Labelled")
    return ax
