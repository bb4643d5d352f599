"""Timetables that repeat every week. A slot is a time of the week at which a batch runs.

A run with no cases to take leaves no trace, so a week counts against a slot only if cases waited through it.
"""

import math

from stream_rtm.compiled import inner
from stream_rtm.events import DAY_US, SECOND_US, WEEK_US
from stream_rtm.tracking.features import SLOTS
from stream_rtm.tracking.records import REMEMBERED_BATCHES, Record

NEAR_US = DAY_US // 2
"""A batch this close to a slot belongs to it."""
WEEKS_COMPARED = 5
ON_TIMETABLE = 0.75
"""A timetable is weekly if this part of the recent batches ran at its slots."""


@inner
def find_slots(segment: Record) -> int:
    """Note the slots that had a batch in most weeks, and return their number: 0 if that is no timetable."""
    moments, count = segment.batch_us, min(segment.batches, REMEMBERED_BATCHES)
    slots, still_runs, has_repeated = 0, False, False
    for batch in range(count):
        if slots < SLOTS and not _is_at_a_slot(segment, slots, moments[batch]):
            cutoff_s, is_once_a_week, repeats = _habits(segment, count, moments[batch])
            hits, misses, goes_on = _record(segment, count, moments[batch], cutoff_s)
            if is_once_a_week and hits >= 2 and hits > misses:
                segment.slot_us[slots], segment.slot_cutoff_s[slots] = moments[batch], cutoff_s
                slots, still_runs, has_repeated = slots + 1, still_runs or goes_on, has_repeated or repeats
    recent = on_timetable = 0
    for batch in range(count):
        if moments[0] - moments[batch] < WEEKS_COMPARED * WEEK_US - NEAR_US:
            recent, on_timetable = recent + 1, on_timetable + _is_at_a_slot(segment, slots, moments[batch])
    return slots if still_runs and has_repeated and on_timetable >= ON_TIMETABLE * recent else 0


@inner
def _record(segment: Record, count: int, slot_us: int, cutoff_s: float) -> tuple[int, int, bool]:
    """The slot's batches and misses in the latest weeks that can tell, and whether it goes on.

    It does if it had one of the last two batches, and no miss just before. So one holiday ends no timetable.
    """
    moments, hits, misses, is_unbroken, goes_on = segment.batch_us, 0, 0, False, False
    for batch in range(count):
        if hits + misses < WEEKS_COMPARED and _is_near(slot_us, moments[batch]):
            hits, goes_on, is_unbroken = hits + 1, goes_on or is_unbroken, batch < 2
        since_us = segment.batch_early_us[batch] + int(cutoff_s * SECOND_US)
        if batch + 1 < count:
            since_us = max(since_us, moments[batch + 1] + NEAR_US)
        passed = (moments[batch] - NEAR_US - slot_us) // WEEK_US - (since_us - slot_us) // WEEK_US
        if passed > 0:
            misses, is_unbroken = min(misses + passed, WEEKS_COMPARED - hits), False
    return hits, misses, goes_on


@inner
def _habits(segment: Record, count: int, slot_us: int) -> tuple[float, bool, bool]:
    """Of the slot's latest batches: the cut-off, whether one a week at most, and whether two weeks running.

    The cut-off is the least seen: a batch shows a longer one whenever no case arrived at the last moment.
    """
    least_s, seen, weeks_ago, repeats = math.inf, 0, 0, False
    for batch in range(count):
        if seen < WEEKS_COMPARED and _is_near(slot_us, segment.batch_us[batch]):
            later, weeks_ago = weeks_ago, (slot_us - segment.batch_us[batch] + NEAR_US) // WEEK_US
            least_s, seen = min(least_s, segment.batch_cutoff_s[batch]), seen + 1
            repeats = repeats or weeks_ago == later + 1
    return least_s, seen <= weeks_ago + 1, repeats


@inner
def _is_at_a_slot(segment: Record, slots: int, moment_us: int) -> bool:
    for slot in range(slots):  # noqa: SIM110 - Numba compiles no generators
        if _is_near(segment.slot_us[slot], moment_us):
            return True
    return False


@inner
def _is_near(slot_us: int, moment_us: int) -> bool:
    return (slot_us - moment_us + NEAR_US) % WEEK_US < 2 * NEAR_US
