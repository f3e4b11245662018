"""A table as a pool of samples, one row each, to choose from or to cluster."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Indices, Matrix
from fewfit.io.ids import unescaped
from fewfit.io.layout.names import is_bookkeeping
from fewfit.io.table import Table, listed, text_array
from fewfit.linalg.blocks import dense
from fewfit.linalg.subset import select
from fewfit.methods.averaging.filling import without_gaps
from fewfit.workflow.gaps import usable
from fewfit.workflow.replicates import find_ties
from fewfit.workflow.scan_codes import without_codes_in_scans
from fewfit.workflow.training import true_labels


class Pool(NamedTuple):
    """Each sample's mean scan and first id. `members` gives, for every id in the table, its sample's position."""

    X: Matrix
    ids: Array
    members: "pd.Series[int]"
    warnings: list[str]


def sample_pool(table: Table, fewest: int = 0, every_feature: bool = False) -> Pool:
    """The samples with their gaps filled, and without the empty scans.

    Where inferring replicates would leave no more than the `fewest` samples that are needed, only ids make them.
    `every_feature` keeps even the features that are mostly gaps, as a model that has them needs.
    """
    if not len(table.features):  # With no target named, a few columns of numbers are read as reference values.
        numbers = table.columns.select_dtypes("number")
        names = [name for name in numbers if not is_bookkeeping(name)]
        table = replace(table, X=numbers[names].to_numpy(), features=text_array(names))
    table, warnings = without_codes_in_scans(table)
    kept = usable(table, fills_gaps=True)
    rows = np.flatnonzero(kept.rows)
    X, ids = without_gaps(select(table.X, rows, None if every_feature else kept.features)), table.ids[rows]
    ties = find_ties(table, rows, X)
    if ties.replicates.max() < fewest:
        ties = find_ties(table, rows, X, infer=False)
    members = pd.Series(ties.replicates, index=ids)
    members = members[~members.index.duplicated()]
    if ties.replicates.max() + 1 < len(members):
        warnings.append(f"took scans for replicates of one sample where {' or '.join(ties.reasons)}")
    if ties.replicates.max() + 1 < len(rows):
        X = pd.DataFrame(dense(X)).groupby(ties.replicates).mean().to_numpy()
    return Pool(X, ids[np.unique(ties.replicates, return_index=True)[1]], members, warnings + kept.warnings)


def already_labelled(
    table: Table, pool: Pool, targets: Sequence[str], named: Sequence[str], not_detected: Sequence[str] = ()
) -> tuple[Indices, list[str]]:
    """The positions in the pool of the samples that have every target or are `named`, and any warnings."""
    everyone = set(table.ids) if named else set()
    known = {part.strip() for text in named for part in ([text] if text in everyone else text.split(","))} - {""}
    known = {name if name in everyone else unescaped(name) for name in known}
    if unknown := sorted(known - everyone):
        raise ValueError(f"{table.source}: no sample has the id {listed(unknown)}")
    labels = []
    if targets and all(pd.notna(table[name]).any() for name in targets):
        labels = [true_labels(table, name, not_detected=not_detected) for name in targets]
        known.update(table.ids[np.all([each.labelled for each in labels], axis=0)])
    warnings = [warning for each in labels for warning in each.warnings]
    return np.unique(pool.members[pool.members.index.isin(known)]), warnings
