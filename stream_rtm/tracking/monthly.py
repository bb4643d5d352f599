"""Batches that keep to the calendar: twice a month, once, or every few months, perhaps moved off weekends."""

from typing import NamedTuple

from numpy.typing import NDArray

from stream_rtm.compiled import inner
from stream_rtm.events import DAY_US
from stream_rtm.tracking.calendar import MONTH_US, month_of, month_start_us

FEWEST, MOST = 3, 8
"""How many of the latest batches are compared, for each day of the month."""
LOOSEST_US = 2 * DAY_US
"""The most that they may lie from the calendar, on average."""
STAY, BACK, ON = 0, -1, 1
"""Where a batch goes that falls on a weekend."""


class Calendar(NamedTuple):
    days: int
    """The batches in one cycle; 0 if no calendar fits as well as a fixed interval does."""
    error_us: float
    """How far past batches lie from it, on average."""
    next_us: int
    then_us: int
    cycle_us: int
    """From the next batch to the one after it on the same day of the month."""


NONE = Calendar(0, 0.0, 0, 0, 0)


@inner
def fit(moments_us: NDArray) -> Calendar:
    count = min(len(moments_us), MOST)
    if count < FEWEST:
        return NONE
    interval_us, uneven_us = (moments_us[0] - moments_us[count - 1]) / (count - 1), 0.0
    for i in range(1, count):
        uneven_us += abs(moments_us[i - 1] - moments_us[i] - interval_us) / (count - 1)
    if round(2 * interval_us / MONTH_US) == 1 and count >= 2 * FEWEST:
        error_us, next_us, again_us = _fit_day(moments_us, 1, 2, 1)
        other_error_us, then_us, _ = _fit_day(moments_us, 0, 2, 1)
        found = Calendar(2, (error_us + other_error_us) / 2, next_us, then_us, again_us - next_us)
    elif round(interval_us / MONTH_US):
        error_us, next_us, then_us = _fit_day(moments_us, 0, 1, round(interval_us / MONTH_US))
        found = Calendar(1, error_us, next_us, then_us, then_us - next_us)
    else:
        return NONE
    return found if found.error_us <= min(uneven_us, LOOSEST_US) and found.next_us < found.then_us else NONE


@inner
def _fit_day(moments_us: NDArray, first: int, stride: int, months: int) -> tuple[float, int, int]:
    """A day is counted from the start of its month or of the next, and each past batch proposes its own.

    The latest may have moved into the month after its own. The zone is not known either: a batch's local date
    is that in UTC, or the one on the other side of the nearer midnight.
    """
    count, best = min((len(moments_us) - first + stride - 1) // stride, MOST), (1e300, 0, 0)
    for zone_us in (0, DAY_US // 2 if moments_us[first] % DAY_US >= DAY_US // 2 else -DAY_US // 2):
        latest = month_of(moments_us[first] + zone_us)
        for month in (latest, latest + 1, latest - 1):
            for shift in (STAY, BACK, ON):
                for model in range(count):
                    local_us, error_us = moments_us[first + model * stride] + zone_us, 0.0
                    rule = local_us - month_start_us(month - model * months), shift, zone_us
                    for i in range(count):
                        error_us += abs(moments_us[first + i * stride] - _due_us(month - i * months, *rule))
                    if error_us / count < best[0]:
                        next_us = _due_us(month + months, *rule)
                        best = error_us / count, next_us, _due_us(month + 2 * months, *rule)
    return best


@inner
def _due_us(month: int, place_us: int, shift: int, zone_us: int) -> int:
    """A month that is too short for the day has the batch on its last."""
    due_us = min(month_start_us(month) + place_us, month_start_us(month + 1) - DAY_US + place_us % DAY_US)
    while shift != STAY and (due_us // DAY_US + 3) % 7 >= 5:
        due_us += shift * DAY_US
    return due_us - zone_us
