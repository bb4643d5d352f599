"""When the whole process was quiet: on the same days each year, or in a standstill of its own."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from stream_rtm.events import DAY_US
from stream_rtm.tracking.tracked import Tracked

YEAR_DAYS = 365
NEARBY_WEEKS = 5
"""A day is compared with the same weekday this many weeks either way."""
QUIET = 0.3
"""A week is in a lull if it has less than this part of the usual number of events."""
BUSY = 0.85
"""No day counts for more than this quantile of them, or the weeks between two batches would look quiet."""
MIN_WEEKLY_EVENTS = 40
MIN_DAYS = 5
MISSED_EVENTS = 100
"""A standstill is a gap between events that is longer than this many took just before it."""
ALONE = 5
"""It is this many times as long as any other gap nearby."""
NEARBY = 10
"""That is, within this many times its length."""
MOST_HELD = 0.5
"""A gap that more than this part of all cases wait through is how the process works."""


def running_time_us(seen: Tracked, now_us: int, shortest_us: int) -> NDArray[np.int64]:
    """The times of a lesson's events and then `now_us`, on a clock that stops in a standstill.

    A standstill holds up every open case, and says nothing about the cases after it. Nights, weekends and the
    gaps between batches have their like nearby, and a yearly lull will come again, so those all count.
    """
    times_us, is_first = np.append(seen.time_us, now_us), seen.basics["seq"] == 1
    running_us = times_us.copy()
    for start_us, gap_us, usual_us in _lone_gaps(np.sort(times_us), shortest_us):
        is_after = times_us > start_us
        held = np.count_nonzero(is_after[1:-1] & ~is_after[:-2] & ~is_first[1:])
        is_yearly = _year_day((start_us + gap_us // 2) // DAY_US) in quiet_days(seen.time_us, ~is_first)
        if held <= MOST_HELD * np.count_nonzero(is_first) and not is_yearly:
            running_us[is_after] -= gap_us - usual_us
    return running_us


def _lone_gaps(moments_us: NDArray[np.int64], shortest_us: int) -> Iterator[tuple[int, int, int]]:
    """The start and length of each, and the length of the longest other gap nearby."""
    gaps_us, starts_us = np.diff(moments_us), moments_us[:-1]
    busy_us = starts_us[MISSED_EVENTS:] - starts_us[:-MISSED_EVENTS]
    for gap in np.flatnonzero(gaps_us[MISSED_EVENTS:] > np.maximum(busy_us, shortest_us)) + MISSED_EVENTS:
        start_us, gap_us = int(starts_us[gap]), int(gaps_us[gap])
        first, last = np.searchsorted(
            starts_us, [start_us - NEARBY * gap_us, start_us + (NEARBY + 1) * gap_us]
        )
        usual_us = int(np.delete(gaps_us[first:last], gap - first).max())
        if gap_us > ALONE * usual_us:
            yield start_us, gap_us, usual_us


def quiet_days(time_us: NDArray[np.int64], is_work: NDArray[np.bool_]) -> list[int]:
    """The days of the year that were quiet in most of the years that can tell."""
    day = time_us // DAY_US
    first, span = int(np.quantile(day, 0.001)), 14 * NEARBY_WEEKS + 1
    counts = np.bincount(day[is_work & (day >= first)] - first)
    if len(counts) < YEAR_DAYS // 2:
        return []
    counts = np.minimum(counts, np.quantile(counts, BUSY))
    weekly = sliding_window_view(counts, 7).sum(axis=1)
    usual = np.median(sliding_window_view(weekly, span)[:, ::7], axis=1)
    can_tell = usual >= MIN_WEEKLY_EVENTS
    is_quiet = can_tell & (weekly[span // 2 : -(span // 2)] < QUIET * usual)
    # Weeks are known by their first day, and a day belongs to seven of them.
    is_quiet, can_tell = (np.convolve(weeks, np.ones(7)) > 0 for weeks in (is_quiet, can_tell))
    # A working day at the edge of a quiet week is not part of the lull, nor is a weekend beyond it.
    is_quiet &= counts[span // 2 :][: len(is_quiet)] < QUIET * np.pad(usual, 3, "edge") / 5
    run = np.ones(MIN_DAYS)
    is_quiet = np.convolve(np.convolve(is_quiet, run, "valid") == MIN_DAYS, run) > 0
    year_day = _year_day(first + span // 2 + np.arange(len(is_quiet)))
    quiet, told = (np.bincount(year_day, flags, YEAR_DAYS) for flags in (is_quiet, can_tell))
    return np.flatnonzero(2 * quiet > told).tolist()


def _year_day(day: NDArray[np.int64] | int) -> NDArray[np.int64]:
    dates = np.asarray(day).astype("datetime64[D]")
    return np.minimum((dates - dates.astype("datetime64[Y]")).astype(np.int64), YEAR_DAYS - 1)
