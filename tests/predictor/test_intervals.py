import pytest
from scipy import stats

from fewfit.predictor.intervals import student_limit


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 10, 57, 1000, 100_000])
def test_students_limit_is_scipys(freedom):
    for coverage in (0.001, 0.25, 0.9, 0.999):
        assert student_limit(freedom, coverage) == pytest.approx(stats.t.interval(coverage, freedom)[1], rel=1e-9)
