"""When a segment's next batches at end will run: on a weekly timetable, or at a smoothed interval."""

import math

from stream_rtm.compiled import inner
from stream_rtm.events import DAY_US, SECOND_US
from stream_rtm.tracking.features import SLOTS
from stream_rtm.tracking.records import REMEMBERED_BATCHES, Record

SMOOTHING = 0.7
"""The weight of each interval, or cut-off, relative to the one after it."""
PRIOR_SPREAD = 0.6
WEEK_US = 7 * DAY_US
WEEKS_COMPARED = 5
ON_TIMETABLE = 0.75
"""A timetable is weekly if this part of the batches ran on its days."""


@inner
def revise(segment: Record) -> None:
    """Work out the timetable after a new batch."""
    segment.weekly_slots = _find_weekly_slots(segment)
    segment.cycle_s = WEEK_US / SECOND_US if segment.weekly_slots else _interval_s(segment, 0.0)
    if not segment.weekly_slots:
        segment.slot_cutoff_s[0] = segment.cutoff_s


@inner
def slot_in_s(segment: Record, slot: int, now_us: int) -> float:
    """Time to the next batch of one slot of the cycle, or NaN if there is no such slot."""
    if slot < segment.weekly_slots:
        # A batch that ran early must not be expected again at its usual hour.
        after_us = max(now_us, segment.batch_us[0] + DAY_US // 2)
        return (after_us - now_us + (segment.slot_us[slot] - after_us) % WEEK_US) / SECOND_US
    if slot > 0 or segment.batches < 2:
        return math.nan
    since_s = (now_us - segment.batch_us[0]) / SECOND_US
    interval_s = _interval_s(segment, since_s)
    return segment.cycle_s / 4 if math.isnan(interval_s) else interval_s - since_s


@inner
def batch_in_s(segment: Record, now_us: int, is_arriving: bool) -> float:
    """Time to the first forecast batch, or to the first whose cut-off a case that `is_arriving` meets."""
    soonest = math.nan
    for slot in range(max(segment.weekly_slots, 1)):
        due, not_before_s = slot_in_s(segment, slot, now_us), is_arriving * segment.slot_cutoff_s[slot]
        if due < not_before_s:
            due += math.ceil((not_before_s - due) / segment.cycle_s) * segment.cycle_s
        if not due >= soonest:
            soonest = due
    return soonest


@inner
def spread(segment: Record) -> float:
    """The intervals' coefficient of variation, with one interval's worth of doubt added. 0 if weekly."""
    if segment.weekly_slots:
        return 0.0
    count, squares = min(segment.batches, REMEMBERED_BATCHES), PRIOR_SPREAD**2
    for i in range(1, count):
        squares += ((segment.batch_us[i - 1] - segment.batch_us[i]) / SECOND_US / segment.cycle_s - 1) ** 2
    return math.sqrt(squares / count)


@inner
def _interval_s(segment: Record, longer_than_s: float) -> float:
    total, weights, weight = 0.0, 0.0, 1.0
    for i in range(1, min(segment.batches, REMEMBERED_BATCHES)):
        interval_s = (segment.batch_us[i - 1] - segment.batch_us[i]) / SECOND_US
        if interval_s > longer_than_s:
            total, weights = total + weight * interval_s, weights + weight
        weight *= SMOOTHING
    return total / weights


@inner
def _find_weekly_slots(segment: Record) -> int:
    """Note the times of the week at which batches ran in most weeks, the last week among them.

    Each has its own cut-off, as a weekend comes before only one. That is the least seen: a batch shows a
    longer one than it had whenever no case arrived at the last moment.
    """
    moments, count = segment.batch_us, 0
    while count < min(segment.batches, REMEMBERED_BATCHES) and (
        moments[0] - moments[count] < WEEKS_COMPARED * WEEK_US - DAY_US // 2
    ):
        count += 1
    weeks = (moments[0] - moments[count - 1] + DAY_US // 2) // WEEK_US + 1
    slots = on_timetable = repeats = 0
    for i in range(count):
        hits, is_latest, cutoff_s = 0, True, math.inf
        for j in range(count):
            if (moments[i] - moments[j] + DAY_US // 2) % WEEK_US < DAY_US:
                hits, cutoff_s = hits + 1, min(cutoff_s, segment.batch_cutoff_s[j])
                is_latest = is_latest and j >= i
                repeats += j > i and abs(moments[i] - moments[j] - WEEK_US) < DAY_US and i < 2
        if is_latest and 2 <= hits <= weeks and 2 * hits > weeks and slots < SLOTS:
            segment.slot_us[slots], segment.slot_cutoff_s[slots] = moments[i], cutoff_s
            slots, on_timetable = slots + 1, on_timetable + hits
    return slots if repeats and on_timetable >= ON_TIMETABLE * count else 0
