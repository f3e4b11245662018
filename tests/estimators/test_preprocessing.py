import dask.array as da
import numpy as np
import pandas as pd
import pytest
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.signal import savgol_filter
from sklearn.base import clone

from fewfit import MSC, SNV, SavitzkyGolay
from fewfit.features.spectral import msc, snv
from fewfit.io.bundled import tecator

TRAIN, NEW = np.split(tecator().X, [20])
each_treatment = pytest.mark.parametrize("treatment", [SNV(), MSC(), SavitzkyGolay(derivative=2)], ids=repr)


def test_new_rows_are_treated_by_what_the_training_rows_taught():
    assert_allclose(SNV().fit(TRAIN).transform(NEW), snv(NEW))
    assert_allclose(MSC().fit(TRAIN).transform(NEW), msc(NEW, TRAIN.mean(axis=0)))
    assert_allclose(SavitzkyGolay(9, 3, 1).fit(TRAIN).transform(NEW), savgol_filter(NEW, 9, 3, 1), atol=1e-12)


@each_treatment
def test_dead_and_constant_channels_change_nothing(treatment):
    def damaged(X):
        return np.insert(X, [40, 100], [0, 7.1], axis=1)

    treated = clone(treatment).fit(damaged(TRAIN)).transform(damaged(NEW))
    assert_allclose(np.delete(treated, [40, 101], axis=1), clone(treatment).fit(TRAIN).transform(NEW), atol=1e-12)
    assert not treated[:, [40, 101]].any()


@each_treatment
@pytest.mark.parametrize("store", [sparse.csc_array, zarr.array, lambda X: da.from_array(X, (90, 30))])
def test_storage_does_not_matter(treatment, store):
    treated = clone(treatment).fit(store(TRAIN)).transform(store(NEW))
    assert isinstance(treated, da.Array) == isinstance(store(NEW), da.Array)
    assert_allclose(treated, clone(treatment).fit(TRAIN).transform(NEW), atol=1e-12)


def test_a_reversed_axis_is_matched_by_label():
    frame = pd.DataFrame(TRAIN, columns=np.arange(850, 1050, 2))
    fitted = SavitzkyGolay(derivative=1).fit(frame)
    assert_array_equal(fitted.transform(frame.iloc[:, ::-1]), fitted.transform(frame))


def test_the_window_is_narrowed_to_short_spectra():
    assert_allclose(SavitzkyGolay(11).fit_transform(TRAIN[:, :8]), savgol_filter(TRAIN[:, :8], 7, 2))
    with pytest.raises(ValueError, match="too few for a derivative"):
        SavitzkyGolay(derivative=1).fit(TRAIN[:, :2])


@pytest.mark.parametrize("window", [10, 200, 5.0])
def test_a_bad_window_is_refused_by_fit(window):
    with pytest.raises(ValueError, match="odd window"):
        SavitzkyGolay(window).fit(TRAIN)
