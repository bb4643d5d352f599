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


def moments_us(first_month, months, days, roll, utc_hour=12):
    """Day 0 is the last of the month before, and a month that lacks a day has its last instead."""
    month = (first_month + months * np.arange(18)).astype("M8[M]")
    starts, ends = month.astype("M8[D]"), (month + 1).astype("M8[D]") - 1
    dates = np.sort(np.concatenate([np.minimum(starts + day - 1, ends) for day in days]))
    dates = np.busday_offset(dates, 0, roll) if roll else dates
    return dates.astype(np.int64) * DAY_US + utc_hour * DAY_US // 24


@given(st.integers(-20_000, 90_000))
def test_months_start_when_numpy_says(month):
    start_us = int(np.datetime64(month, "M").astype("M8[us]").astype(np.int64))
    assert (month_start_us(month), month_of(start_us), month_of(start_us - 1)) == (start_us, month, month - 1)


@pytest.mark.parametrize(
    ("months", "days"), [(1, [25]), (1, [1]), (1, [0]), (3, [-2]), (1, [0, 15]), (1, [5, 10]), (1, [30])]
)
def test_the_next_two_batches_are_forecast_exactly(months, days):
    for first_month in range(600, 640):
        times_us = moments_us(first_month, months, days, None)
        cycle_us = times_us[16 + len(days)] - times_us[16]
        assert fit(times_us[15::-1].copy()) == (len(days), 0, times_us[16], times_us[17], cycle_us)


@pytest.mark.parametrize("roll", ["forward", "backward"])
@pytest.mark.parametrize("day", [1, 25, 30, 31])
@pytest.mark.parametrize("utc_hour", [12, -1, 26], ids=["London noon", "Rome midnight", "New York evening"])
def test_a_batch_that_avoids_weekends_is_expected_to_go_on_doing_so(roll, day, utc_hour):
    series = [moments_us(first_month, 1, [day], roll, utc_hour) for first_month in range(600, 640)]
    assert np.mean([fit(times_us[15::-1].copy()).next_us == times_us[16] for times_us in series]) > 0.9


@pytest.mark.parametrize("days", [14, 28, 30, 35])
def test_a_fixed_interval_is_not_taken_for_a_calendar(days):
    assert not fit(np.arange(16, 0, -1) * days * DAY_US).days
