import gc
import os
from pathlib import Path

import numpy as np
import pytest

# On small inputs, scikit-learn's OpenMP threads only wait for each other: for seconds, if the cores are busy.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# As in the command line: the imports' objects last, so searching them is time lost.
gc.set_threshold(200_000)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and reference figures that is kept beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public data sets are not beside the checkout")
    return folder
