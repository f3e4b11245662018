"""Telling samples from the other rows in a table's body: comments, repeats of the header, totals and footers."""

import re
from collections.abc import Iterator

import numpy as np

from fewfit.arrays import Mask
from fewfit.io.layout.body import Layout
from fewfit.io.layout.evidence import is_summary_of
from fewfit.io.layout.grid import Cells, Findings, Grid, stacked
from fewfit.io.layout.names import summary_kind

_NAMES_COMPARED = 50


def data_blocks(grid: Grid, layout: Layout, skipped: dict[int, str], said: Findings) -> Iterator[Cells]:
    """The body's blocks with only their data. Each row left out is entered in `skipped`, by its number."""
    blocks, n_usual = grid.blocks(layout.body), layout.body.block_rows
    following = next(blocks, None)
    while following is not None:
        cells, following = following, next(blocks, None)
        # A small block may be all footer.
        while following is not None and 2 * len(following.rows) < n_usual and len(cells.rows) < 2 * n_usual:
            cells, following = stacked([cells, following]), next(blocks, None)
        drop = _asides(cells, layout)
        if following is None:
            drop[_footer_start(cells, layout, drop, said) :] = True
        skipped |= cells.take(drop).remarks()
        if not drop.all():
            yield cells.take(~drop)


def _asides(cells: Cells, layout: Layout) -> Mask:
    """Comments, and the header where it comes again because files were pasted together."""
    column = layout.first_column
    aside = np.zeros(len(cells.rows), dtype=bool)
    # The last column that should hold numbers clears nearly every row at once.
    probe = cells.numbers[:, layout.body.span[-1] if layout.body.span else column]
    for row in np.flatnonzero(cells.words[:, column] & np.isnan(probe)):
        aside[row] = bool(re.match(r"[#!*](?!\d+$)", cells.texts[column][row]) and np.isnan(cells.numbers[row]).all())
    if layout.names:
        numbers, words = layout.body.notation.numbers(np.array(layout.names[column:][:_NAMES_COMPARED], dtype=object))
        compared = slice(column, column + len(numbers))
        rows = np.arange(len(cells.rows))
        for place in (slice(-1, None), slice(None)):  # Again one column first.
            found = cells.numbers[:, compared][:, place][rows]
            rows = rows[np.isclose(found, numbers[place], rtol=1e-12, atol=0, equal_nan=True).all(axis=1)]
        for row in rows[(cells.words[rows, compared] == words).all(axis=1)]:
            aside[row] |= not words[0] or cells.texts[column][row] == layout.names[column]
    return aside


def _footer_start(cells: Cells, layout: Layout, aside: Mask, said: Findings) -> int:
    """The first of the last rows that are totals, or remarks with next to no numbers that look unlike ids."""
    column = layout.first_column
    longest_id = max(len(label.split()) for label in layout.sample[: (len(layout.sample) + 1) // 2, column])
    labels = [text for _, text in sorted(cells.texts.items())[:3]]
    start = len(cells.rows)
    summaries = {}
    for row in range(len(cells.rows) - 1, 0, -1):
        label = next((text[row] for text in labels if text[row]), "")
        after_gap = cells.rows[row] > cells.rows[row - 1] + 1
        unlike_an_id = after_gap or len(label.split()) > longest_id or re.fullmatch(r"(?i)\W*+(?:end)?\W*", label)
        bare = np.count_nonzero(~np.isnan(cells.numbers[row])) <= layout.body.width // 20
        if not (aside[row] or (bare and unlike_an_id)):
            if not summary_kind(label):
                break
            summaries[row] = "" if after_gap else label
        start = row
    # A dog may be called Max, and so is a gene: the numbers must bear the name out.
    for row, label in sorted(summaries.items()):
        if not label or is_summary_of(label, cells.numbers[row], cells.numbers[:start][~aside[:start]]):
            break
        said.warn(f"row {cells.rows[row]}, {label!r}, was kept, as its values are no summary of the others")
        start = row + 1
    return start
