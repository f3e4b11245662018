import numpy as np
import pytest
from numpy.testing import assert_allclose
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


def test_the_window_is_narrowed_to_short_spectra():
    assert_allclose(SavitzkyGolay(11).fit_transform(TRAIN[:, :8]), savgol_filter(TRAIN[:, :8], 7, 2))
    with pytest.raises(ValueError, match="too few for a derivative"):
        SavitzkyGolay(derivative=1).fit(TRAIN[:, :2])


@pytest.mark.parametrize("window", [10, 200, 5.0])
def test_a_bad_window_is_refused_by_fit(window):
    with pytest.raises(ValueError, match="odd window"):
        SavitzkyGolay(window).fit(TRAIN)
