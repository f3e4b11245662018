"""The look that all plots share, and turning a plot into a file's bytes."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fewfit.arrays import Array, Mask
from fewfit.report.text import inert

BLUE, ORANGE, GREY, INK = "#1f6398", "#c8551b", "#a3adb8", "#26313c"
MOST_POINTS = 2000
_MOST_NAMES = 5
_STYLE: Any = {
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "fewfit",
    "text.color": INK,
    "xtick.color": INK,
    "ytick.color": INK,
}


def render(draw: Callable[[Axes], object], format: str = "svg", size: tuple[float, float] = (6.4, 4.4)) -> bytes:
    """Call `draw(ax)` on a new figure of `size` inches, and give the figure as a file of `format`."""
    file = io.BytesIO()
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # An SVG's text is drawn with the viewer's fonts.
        figure = Figure(figsize=size, dpi=150, layout="constrained")
        draw(figure.add_subplot())
        figure.savefig(file, format=format, metadata={"Date": None, "Creator": None} if format == "svg" else None)
    return file.getvalue()


def axes(ax: Axes | None) -> Axes:
    """`ax`, or the axes of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot()


def literal(text: object, width: int = 28) -> str:
    """A user's text, cut to `width`, that Matplotlib will not take for a formula."""
    shown = inert(str(text))
    return (shown if len(shown) <= width else shown[: width - 1] + "…").replace("$", r"\$")


def mark(ax: Axes, x: Array, y: Array, marked: Mask, names: Sequence[str] | Array | None) -> None:
    """Ring the marked points, and name the first few."""
    rows = np.flatnonzero(marked)[:MOST_POINTS]
    ax.scatter(x[rows], y[rows], s=80, facecolors="none", edgecolors=ORANGE, zorder=4)
    if names is not None:
        for name, row in list({names[row]: row for row in rows}.items())[:_MOST_NAMES]:
            ax.annotate(literal(name, 18), (x[row], y[row]), (7, 4), textcoords="offset points", color=ORANGE, size=8)
