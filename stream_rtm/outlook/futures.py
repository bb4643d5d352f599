"""The futures that a silent case may still have: each a remaining time and a chance, in order of time.

There are three kinds: its state's paths that waited at least as long, those that wait for a batch, and a
stall unlike any that has been seen. Their chances add up to that of so long a silence in a case that goes on.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import inner

FUTURE = np.dtype([("time_s", "f8"), ("chance", "f8")])
PASSED_OVER = 0.15
"""The chance that a batch leaves behind a case that was in time for it, and that a later one will take."""
STALL = 0.03
"""The chance of a stall, until the silence is longer than the usual waits. Then it fades."""
STALLS = tuple(1.5 * (math.sqrt(8 / (7.5 - number)) - 1) for number in range(8))
"""Equally likely further waits of a stalled case, as multiples of its silence."""


class Timetable(NamedTuple):
    """A segment's batches, as they turn out for each path."""

    is_followed: NDArray
    """The other paths keep the times that they had."""
    slots_s: NDArray
    """A row of times to the batches of the coming cycle."""
    cycle_s: NDArray
    cutoffs_s: NDArray
    """One for each slot, for all paths."""
    since_s: float


@inner
def add_paths(
    futures: NDArray, paths: NDArray, chance: float, timetable: Timetable, silence_s: float, pace: float
) -> int:
    """Start with the paths that have not outwaited the silence, and count them. `pace` scales their times."""
    count = 0
    for number in range(len(paths)):
        path = paths[number]
        is_timed = timetable.is_followed[number] and not math.isnan(path.lead_s)
        if path.wait_s >= silence_s and not (is_timed and path.lead_s == 0):
            time_s = (path.total_s - silence_s) * pace
            if is_timed:
                time_s = _batch_in_s(timetable, number, (path.lead_s - silence_s) * pace) + path.tail_s
            count = _insert(futures, count, time_s, chance / len(paths))
    return count


@inner
def add_held(futures: NDArray, count: int, paths: NDArray, timetable: Timetable, silence_s: float) -> int:
    """Add the paths that wait for a batch. Only batches that passed the case over count against those."""
    cutoff_s = 0.0
    for slot_cutoff_s in timetable.cutoffs_s:
        cutoff_s = max(cutoff_s, slot_cutoff_s)
    for number in range(len(paths)):
        if timetable.is_followed[number] and paths[number].lead_s == 0:
            cycles = (silence_s - timetable.since_s - cutoff_s) / timetable.cycle_s[number]
            missed = math.ceil(cycles * timetable.slots_s.shape[1])
            chance = PASSED_OVER / missed**2 if missed > 0 else 1.0
            time_s = _batch_in_s(timetable, number, -silence_s) + paths[number].tail_s
            count = _insert(futures, count, time_s, chance / len(paths))
    return count


@inner
def add_stalls(futures: NDArray, count: int, paths: NDArray, silence_s: float) -> int:
    """Add further waits in proportion to the silence, each followed by the rest of a usual path."""
    longest_s, stride = 1.0, len(paths) // len(STALLS)
    for path in paths:
        longest_s = max(longest_s, path.wait_s)
    chance = STALL * (longest_s / max(silence_s, longest_s)) ** 2 / len(STALLS)
    for number in range(len(STALLS)):
        path = paths[number * 3 % len(STALLS) * stride + stride // 2]
        count = _insert(futures, count, STALLS[number] * silence_s + path.total_s - path.wait_s, chance)
    return count


@inner
def _batch_in_s(timetable: Timetable, path: int, arrival_s: float) -> float:
    soonest_s, cycle_s = math.inf, timetable.cycle_s[path]
    for slot in range(timetable.slots_s.shape[1]):
        slot_s = timetable.slots_s[path, slot]
        cycles = max(np.ceil((arrival_s + timetable.cutoffs_s[slot] - slot_s) / cycle_s), 0.0)
        soonest_s = min(soonest_s, slot_s + cycles * cycle_s)
    return soonest_s


@inner
def _insert(futures: NDArray, count: int, time_s: float, chance: float) -> int:
    place, time_s = count, max(time_s, 0.0)
    while place and futures[place - 1].time_s > time_s:
        futures[place].time_s, futures[place].chance = futures[place - 1].time_s, futures[place - 1].chance
        place -= 1
    futures[place].time_s, futures[place].chance = time_s, chance
    return count + 1
