"""NumPy's .npy and .npz files."""

from pathlib import Path

import numpy as np

from fewfit.io.formats.arrays.variables import variables_table
from fewfit.io.limits import check_archive, damage_named
from fewfit.io.options import Options
from fewfit.io.table import Table, listed


def read_npy(path: Path, options: Options) -> Table:
    with damage_named(path, "NumPy array"):
        array = np.lib.format.open_memmap(path, mode="r")
    return variables_table({"X": array}, path, options)


def read_npz(path: Path, options: Options) -> Table:
    check_archive(path, trusted=True)
    variables, pickled = {}, []
    with damage_named(path, "NumPy archive"), np.load(path, allow_pickle=False) as archive:
        for name in archive:
            try:
                variables[name] = np.asarray(archive[name])
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                pickled.append(name)
    warnings = [f"{path}: skipped {listed(pickled)}, saved as pickles; save text with astype(str)"] if pickled else []
    return variables_table(variables, path, options).noted(warnings=warnings)
