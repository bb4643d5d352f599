"""Office hours and payment runs. Times are microseconds since 1970 in UTC."""

import numpy as np
from numpy.typing import NDArray

from stream_rtm.events import DAY_US, SECOND_US, WEEK_US
from stream_rtm.logs.claims.truth import PAYMENT_TIME_S, PAYMENT_WEEKDAYS

Times = NDArray[np.int64]

MINUTE_US = 60 * SECOND_US
HOUR_US = 60 * MINUTE_US
A_MONDAY_US = 4 * DAY_US
OPENING_US = 9 * HOUR_US
WORKDAY_US = 8 * HOUR_US
WORKDAYS = 5
RUNS_US = [A_MONDAY_US + day * DAY_US + PAYMENT_TIME_S * SECOND_US for day in PAYMENT_WEEKDAYS]


def to_office_clock(time_us: Times) -> Times:
    """Read a clock that runs only from 9 to 17, Monday to Friday."""
    week, in_week = np.divmod(time_us - A_MONDAY_US, WEEK_US)
    day, in_day = np.divmod(in_week, DAY_US)
    worked = day * WORKDAY_US + np.minimum(np.maximum(in_day - OPENING_US, 0), WORKDAY_US)
    return week * WORKDAYS * WORKDAY_US + np.minimum(worked, WORKDAYS * WORKDAY_US)


def from_office_clock(worked_us: Times) -> Times:
    days, in_day = np.divmod(worked_us, WORKDAY_US)
    week, day = np.divmod(days, WORKDAYS)
    return A_MONDAY_US + week * WEEK_US + day * DAY_US + OPENING_US + in_day


def next_payment_run(time_us: Times, drift_us: int | None) -> Times:
    """The first run after each time. From `drift_us` on, only every second Thursday has one."""
    usual = np.minimum.reduce([_next_beat(time_us, run_us, WEEK_US) for run_us in RUNS_US])
    if drift_us is None:
        return usual
    first_thursday = int(_next_beat(np.array([drift_us - 1]), RUNS_US[-1], WEEK_US)[0])
    return np.where(usual < drift_us, usual, _next_beat(time_us, first_thursday, 2 * WEEK_US))


def _next_beat(time_us: Times, beat_us: int, period_us: int) -> Times:
    return time_us + period_us - (time_us - beat_us) % period_us
