"""When a segment's next batches at end will run: weekly, monthly, or at a smoothed interval."""

import math
from enum import IntEnum

from stream_rtm.compiled import inner
from stream_rtm.events import DAY_US, SECOND_US, WEEK_US
from stream_rtm.tracking import monthly, runs, weekly
from stream_rtm.tracking.records import REMEMBERED_BATCHES, Record

SMOOTHING = 0.7
"""The weight of each interval, or cut-off, relative to the one after it."""
PRIOR_SPREAD = 0.6
DOUBT = 10
"""Once three intervals are known, the prior spread is at most this many times the one seen."""
REGULAR = 0.05
"""The most spread that a timetable can have without being irregular."""
CUTOFFS_COMPARED = 5
GRACE = 1e-5
"""Cut-offs lose this part of the cycle, or rounding could fail a case that arrives right on one."""
DATES_GRACE_S = 7200.0
"""And this in a log of dates, where daylight saving would otherwise fail a whole day's cases."""
UNDER_WAY = 0.25
"""A run that is not over yet is taken for the next batch once it has this part of the last one's size."""


class Repeats(IntEnum):
    BY_INTERVAL = 0
    WEEKLY = 1
    MONTHLY = 2


@inner
def revise(header: Record, segment: Record) -> None:
    """Work out the timetable after a new batch."""
    weekly_slots, calendar = weekly.find_slots(segment), monthly.fit(segment.batch_us[: segment.batches])
    if weekly_slots:
        segment.repeats, segment.slots = Repeats.WEEKLY.value, weekly_slots
        segment.cycle_s, segment.spread = WEEK_US / SECOND_US, 0.0
    elif calendar.days:
        segment.repeats, segment.slots = Repeats.MONTHLY.value, calendar.days
        segment.slot_us[0], segment.slot_us[1] = calendar.next_us, calendar.then_us
        segment.cycle_s, segment.spread = calendar.cycle_us / SECOND_US, calendar.error_us / calendar.cycle_us
    else:
        segment.repeats, segment.slots = Repeats.BY_INTERVAL.value, 1
        segment.cycle_s = _interval_s(segment, 0.0)
        segment.spread = _spread(segment)
    if not weekly_slots:
        segment.slot_cutoff_s[0] = segment.slot_cutoff_s[1] = _cutoff_s(segment)
    grace_s = GRACE * segment.cycle_s + (DATES_GRACE_S if header.resolution_us >= DAY_US else 0.0)
    for slot in range(segment.slots if segment.batches > 1 else 0):
        segment.slot_cutoff_s[slot] -= grace_s


@inner
def slot_in_s(segment: Record, slot: int, now_us: int) -> float:
    """Time to the next batch of one slot of the cycle, or NaN if there have been too few to tell."""
    if segment.repeats == Repeats.WEEKLY.value:
        # A batch that ran early must not be expected again at its usual hour.
        after_us = max(now_us, segment.batch_us[0] + DAY_US // 2)
        return (after_us - now_us + (segment.slot_us[slot] - after_us) % WEEK_US) / SECOND_US
    if segment.batches < 2:
        return math.nan
    is_under_way = segment.run.size >= max(runs.MIN_SIZE, UNDER_WAY * segment.batch_size[0])
    last_us = segment.run.first_us if is_under_way else segment.batch_us[0]
    since_s = (now_us - last_us) / SECOND_US
    quarter_s = segment.cycle_s / segment.slots / 4
    if segment.repeats == Repeats.MONTHLY.value:
        has_run = slot == 0 and is_under_way and (segment.slot_us[0] - last_us) / SECOND_US < quarter_s
        due_s = (segment.slot_us[slot] - now_us) / SECOND_US + has_run * segment.cycle_s
    else:
        due_s = _interval_s(segment, since_s) - since_s
        due_s = min(segment.cycle_s - since_s, 0.0) if math.isnan(due_s) else due_s
    return due_s if due_s > 0 else min(max(-due_s, segment.spread * segment.cycle_s), quarter_s)


@inner
def batch_in_s(segment: Record, now_us: int, is_arriving: bool) -> float:
    """Time to the first forecast batch, or to the first whose cut-off a case that `is_arriving` meets."""
    soonest = math.nan
    for slot in range(segment.slots):
        due, not_before_s = slot_in_s(segment, slot, now_us), is_arriving * segment.slot_cutoff_s[slot]
        if due < not_before_s:
            due += math.ceil((not_before_s - due) / segment.cycle_s) * segment.cycle_s
        if not due >= soonest:
            soonest = due
    return soonest


@inner
def _spread(segment: Record) -> float:
    """The intervals' coefficient of variation, with one interval's worth of doubt added."""
    count, squares = min(segment.batches, REMEMBERED_BATCHES), 0.0
    for i in range(1, count):
        squares += ((segment.batch_us[i - 1] - segment.batch_us[i]) / SECOND_US / segment.cycle_s - 1) ** 2
    prior = min(PRIOR_SPREAD**2, DOUBT**2 * squares / (count - 1)) if count > 3 else PRIOR_SPREAD**2
    return math.sqrt((squares + prior) / count)


@inner
def _cutoff_s(segment: Record) -> float:
    """A regular timetable's is the least seen lately, as a weekly one's is."""
    least_s = math.inf
    for i in range(min(segment.batches, CUTOFFS_COMPARED)):
        least_s = min(least_s, segment.batch_cutoff_s[i])
    return least_s if segment.spread <= REGULAR else segment.cutoff_s


@inner
def _interval_s(segment: Record, longer_than_s: float) -> float:
    total, weights, weight = 0.0, 0.0, 1.0
    for i in range(1, min(segment.batches, REMEMBERED_BATCHES)):
        interval_s = (segment.batch_us[i - 1] - segment.batch_us[i]) / SECOND_US
        if interval_s > longer_than_s:
            total, weights = total + weight * interval_s, weights + weight
        weight *= SMOOTHING
    return total / weights
