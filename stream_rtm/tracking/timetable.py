"""When a segment's next batches at end will run: weekly, monthly, or at a smoothed interval."""

import math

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


@inner
def revise(header: Record, segment: Record) -> None:
    """Work out the timetable after a new batch."""
    segment.weekly_slots = weekly.find_slots(segment)
    is_monthly, error_us, next_us, then_us = monthly.fit(segment.batch_us[: segment.batches])
    segment.is_monthly = is_monthly and not segment.weekly_slots
    if segment.weekly_slots:
        segment.cycle_s, segment.spread = WEEK_US / SECOND_US, 0.0
    elif is_monthly:
        segment.slot_us[0], segment.slot_us[1] = next_us, then_us
        segment.cycle_s, segment.spread = (then_us - next_us) / SECOND_US, error_us / (then_us - next_us)
    else:
        segment.cycle_s = _interval_s(segment, 0.0)
        segment.spread = _spread(segment)
    if not segment.weekly_slots:
        segment.slot_cutoff_s[0] = _cutoff_s(segment)
    grace_s = GRACE * segment.cycle_s + (DATES_GRACE_S if header.resolution_us >= DAY_US else 0.0)
    for slot in range(max(segment.weekly_slots, 1) if segment.batches > 1 else 0):
        segment.slot_cutoff_s[slot] -= grace_s


@inner
def slot_in_s(segment: Record, slot: int, now_us: int) -> float:
    """Time to the next batch of one slot of the cycle, or NaN if there is no such slot."""
    if slot < segment.weekly_slots:
        # A batch that ran early must not be expected again at its usual hour.
        after_us = max(now_us, segment.batch_us[0] + DAY_US // 2)
        return (after_us - now_us + (segment.slot_us[slot] - after_us) % WEEK_US) / SECOND_US
    if slot > 0 or segment.batches < 2:
        return math.nan
    is_under_way = segment.run.size >= max(runs.MIN_SIZE, UNDER_WAY * segment.batch_size[0])
    last_us = segment.run.first_us if is_under_way else segment.batch_us[0]
    since_s = (now_us - last_us) / SECOND_US
    if segment.is_monthly:
        has_run = is_under_way and (segment.slot_us[0] - last_us) / SECOND_US < segment.cycle_s / 4
        due_s = (segment.slot_us[1 if has_run else 0] - now_us) / SECOND_US
    else:
        due_s = _interval_s(segment, since_s) - since_s
        due_s = min(segment.cycle_s - since_s, 0.0) if math.isnan(due_s) else due_s
    return due_s if due_s > 0 else min(max(-due_s, segment.spread * segment.cycle_s), segment.cycle_s / 4)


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
