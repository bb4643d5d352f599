"""Monthly timetables agree with NumPy's calendar."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_rtm.events import DAY_US
from stream_rtm.tracking import monthly
from stream_rtm.tracking.calendar import month_of, month_start_us

fit = numba.njit(lambda moments_us: monthly.fit(moments_us))


def moments_us(first_month, months, days, roll):
    starts = (first_month + months * np.arange(18)).astype("M8[M]").astype("M8[D]")
    dates = np.sort(np.concatenate([starts + day - 1 for day in days]))
    return (np.busday_offset(dates, 0, roll) if roll else dates).astype(np.int64) * DAY_US + DAY_US // 2


@given(st.integers(-20_000, 90_000))
def test_months_start_when_numpy_says(month):
    start_us = int(np.datetime64(month, "M").astype("M8[us]").astype(np.int64))
    assert (month_start_us(month), month_of(start_us), month_of(start_us - 1)) == (start_us, month, month - 1)


@pytest.mark.parametrize(("months", "days"), [(1, [25]), (1, [1]), (1, [0]), (3, [-2]), (1, [0, 15])])
def test_the_next_two_batches_are_forecast_exactly(months, days):
    for first_month in range(600, 640):
        times_us = moments_us(first_month, months, days, None)
        assert fit(times_us[15::-1].copy()) == (True, 0, times_us[16], times_us[17])


@pytest.mark.parametrize("roll", ["forward", "backward"])
def test_a_batch_that_avoids_weekends_is_expected_to_go_on_doing_so(roll):
    series = [moments_us(first_month, 1, [25], roll) for first_month in range(600, 640)]
    assert np.mean([fit(times_us[15::-1].copy())[2] == times_us[16] for times_us in series]) > 0.9


@pytest.mark.parametrize("days", [14, 28, 30, 35])
def test_a_fixed_interval_is_not_taken_for_a_calendar(days):
    assert not fit(np.arange(16, 0, -1) * days * DAY_US)[0]
