import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fewfit import Ridge, cross_validate, sliding_windows


def test_several_series_match_a_loop(rng):
    series = rng.normal(size=(40, 3))
    X, y, _, latest = sliding_windows(pd.DataFrame(series), width=4, horizon=2, target=[2, 0], forecast="change")
    assert_array_equal(X, [series[start : start + 4].ravel() for start in range(35)])
    assert_array_equal(y, [(series[start + 5] - series[start + 3])[[2, 0]] for start in range(35)])
    assert_array_equal(latest, [series[-4:].ravel()])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 12), st.integers(1, 6), st.integers(0, 40))
def test_every_training_reading_precedes_every_test_reading(width, horizon, spare):
    times = np.arange(2 * (width + horizon - 1) + 9 + spare)
    X, y, cv, _ = sliding_windows(times, width, horizon)
    assert_array_equal(y, X[:, -1] + horizon)
    for train, test in cv.split(X):
        assert len(train) >= 3
        assert y[train].max() + 1 == X[test].min()
    assert test[-1] == len(X) - 1


def skill(X, y, cv):
    """The share of y's mean square that the held-out predictions remove."""
    return 1 - cross_validate(Ridge(), X, y, cv=cv).rmse ** 2 / np.mean(y**2)


def test_a_random_walk_shows_skill_only_when_the_folds_ignore_time(rng):
    walks = [rng.normal(size=(150, 5)).cumsum(axis=0) for _ in range(5)]
    problems = [sliding_windows(walk, width=10, horizon=10, forecast="change") for walk in walks]
    assert np.mean([skill(X, y, cv) for X, y, cv, _ in problems]) < 0
    assert np.mean([skill(X, y, 10) for X, y, _, _ in problems]) > 0.3


def test_the_steps_of_a_random_walk_yield_no_skill(rng):
    X, y, cv, _ = sliding_windows(rng.normal(size=1000).cumsum(), width=20, forecast="change")
    assert skill(X, y, cv) < 0.03


def test_a_cycle_is_forecast(rng):
    X, y, cv, _ = sliding_windows(np.sin(np.arange(300) / 3) + rng.normal(0, 0.1, 300), width=20, horizon=5)
    assert skill(X, y, cv) > 0.9


@pytest.mark.parametrize(
    ("series", "options", "message"),
    [
        (np.ones(18), {}, "needs 19 readings"),
        (np.ones((2, 100)), {}, "one a row"),
        (np.r_[np.ones(30), np.nan], {}, "nan at position 30"),
        (np.ones((30, 2, 2)), {}, "shape"),
        (np.ones(30), {"horizon": 0}, "at least 1"),
        (np.ones(30), {"target": 1}, "position"),
        (np.ones(30), {"target": "price"}, "position"),
        (np.ones(30), {"forecast": "step"}, "'level' or 'change'"),
    ],
)
def test_bad_input_is_named(series, options, message):
    with pytest.raises(ValueError, match=message):
        sliding_windows(series, 5, **options)
