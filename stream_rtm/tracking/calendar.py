"""Local time."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import inner
from stream_rtm.events import DAY_US, SECOND_US
from stream_rtm.tracking.records import Record

MONTH_US = 146_097 * DAY_US // 4800
"""On average."""
_QUARTER_HOUR_US = 900 * SECOND_US
_QUARTERS = DAY_US // _QUARTER_HOUR_US
_HOUR_US = 3600 * SECOND_US
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LIMITS_US = (-62_000_000_000 * SECOND_US, 253_000_000_000 * SECOND_US)  # within the years that datetime has


def utc_offsets_s(time_us: NDArray[np.int64], timezone: str) -> NDArray[np.int32]:
    """The zone's offset at each moment."""
    time_us = np.minimum(np.maximum(time_us, _LIMITS_US[0]), _LIMITS_US[1])
    days = time_us // DAY_US
    distinct = sorted({*days[:1].tolist(), *days[1:][days[1:] != days[:-1]].tolist()})
    from_us, offsets_s = (
        np.array([pair for day in distinct for pair in _offsets_in(day, timezone)]).reshape(-1, 2).T
    )
    return offsets_s.astype(np.int32)[from_us.searchsorted(time_us, "right") - 1]


@lru_cache(maxsize=16_384)
def _offsets_in(day: int, timezone: str) -> list[tuple[int, int]]:
    """Moments of a day in UTC, and the offset from each on. Clocks change only on the quarter hour."""
    quarters = range(day * _QUARTERS, (day + 1) * _QUARTERS)
    if _offset_s(quarters[0], timezone) == _offset_s(quarters[-1], timezone):
        quarters = quarters[:1]
    return [(quarter * _QUARTER_HOUR_US, _offset_s(quarter, timezone)) for quarter in quarters]


def _offset_s(quarter: int, timezone: str) -> int:
    local = (_EPOCH + timedelta(minutes=15 * quarter)).astimezone(ZoneInfo(timezone))
    return int((local.utcoffset() or timedelta()).total_seconds())


@inner
def describe_moment(local_us: int, view: Record) -> None:
    day = local_us // DAY_US
    view.hour = hour = (local_us - day * DAY_US) / _HOUR_US
    view.week_hour = (day + 3) % 7 * 24 + hour
    year = 1970 + day * 400 // 146_097 + 1
    while _new_year(year) > day:
        year -= 1
    year_day = day - _new_year(year)
    view.year_day = year_day + 1
    march = _days_before_march(year)
    if year_day < march:
        view.month_day = year_day % 31 + 1
    else:  # from March on, every five months have 153 days
        view.month_day = (5 * (year_day - march) + 2) % 153 // 5 + 1


@inner
def month_start_us(month: int) -> int:
    """Months are counted from January 1970, in UTC."""
    year, month = 1970 + month // 12, month % 12
    days = 31 * month if month < 2 else _days_before_march(year) + (153 * (month - 2) + 2) // 5
    return (_new_year(year) + days) * DAY_US


@inner
def month_of(time_us: int) -> int:
    month = time_us // MONTH_US + 1
    while month_start_us(month) > time_us:
        month -= 1
    return month


@inner
def _days_before_march(year: int) -> int:
    return 59 + (_new_year(year + 1) - _new_year(year) - 365)


@inner
def _new_year(year: int) -> int:
    """Days from 1970 to the year's first day."""
    return (year - 1970) * 365 + (year - 1969) // 4 - (year - 1901) // 100 + (year - 1601) // 400
