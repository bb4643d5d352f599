"""Running recent paths against the batch segments' timetables as each event saw them."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inlined, inner
from stream_rtm.tracking.features import TIMED
from stream_rtm.tracking.records import Record

PATHS = 32
_DEVIATES = np.array([NormalDist().inv_cdf((n + 0.5) / PATHS) for n in range(PATHS)])
LATE_BATCH, EARLY_CUTOFF = (
    _DEVIATES[np.arange(PATHS) * 13 % PATHS],
    _DEVIATES[(np.arange(PATHS) * 7 + 3) % PATHS],
)
"""An irregular timetable turns out differently for each path, by these many standard deviations."""
TIE = 0.03
"""Times this close rank alike. Where a timer makes many equal, a hair's difference would pass them all."""


def forecast_paths(
    paths: tuple, codes: NDArray, process: NDArray, state: NDArray, view: NDArray
) -> tuple[NDArray, NDArray]:
    """See `Paths.run`. The table's first rows are the states' paths as they were."""
    total_s = paths[0]
    table, rows = np.empty((len(total_s) + len(state), PATHS)), state.copy()
    table[: len(total_s)] = total_s
    _time_paths(
        paths, codes, process, view, np.full((len(total_s), 2), -1), np.empty(TIMED, np.int64), table, rows
    )
    return table, rows


@compiled
def _time_paths(
    paths: tuple, codes: NDArray, process: NDArray, view: NDArray,
    latest: NDArray, places: NDArray, table: NDArray, rows: NDArray,
) -> None:  # fmt: skip
    """Change `rows` from states to new rows of the table. `latest` holds each state's last view and row."""
    total_s, leg_counts, legs = paths
    used = len(total_s)
    for i in range(len(rows)):
        state, v = rows[i], view[i]
        if latest[state, 0] != v:
            latest[state, 0], latest[state, 1] = v, state
            if _find_timetables(codes, process[v], places):
                _wait_for_batches(
                    total_s[state], leg_counts[state], legs[state], process[v], places, table[used]
                )
                latest[state, 1], used = used, used + 1
        rows[i] = latest[state, 1]


@inner
def _find_timetables(codes: NDArray, process: Record, places: NDArray) -> bool:
    """Note each segment's place among the view's timetables, or -1. False if none is there."""
    is_found = False
    for own in range(len(places)):
        places[own] = -1
        for place in range(len(process.timetables) if own < len(codes) else 0):
            timetable = process.timetables[place]
            if timetable.source == codes[own, 0] and timetable.target == codes[own, 1]:
                places[own], is_found = place, True
    return is_found


@inner
def _wait_for_batches(
    total_s: NDArray, leg_counts: NDArray, legs: NDArray, process: Record, places: NDArray, sorted_s: NDArray
) -> None:
    """Let each path wait for a batch at each of its legs, and sort the times."""
    for path in range(PATHS):
        delay_s = 0.0
        for number in range(leg_counts[path]):
            leg = legs[path, number]
            if places[leg.segment] >= 0:
                timetable, lot = process.timetables[places[leg.segment]], (path + 11 * leg.segment) % PATHS
                delay_s = _batch_in_s(timetable, leg.arrives_s + delay_s, lot) - leg.leaves_s
        place, time_s = path, max(total_s[path] + delay_s, 0.0)
        while place and sorted_s[place - 1] > time_s:
            sorted_s[place], place = sorted_s[place - 1], place - 1
        sorted_s[place] = time_s


@inlined
def _batch_in_s(timetable: Record, arrives_s: float, lot: int) -> float:
    """Time to the first batch whose cut-off is met."""
    late = max(timetable.spread * LATE_BATCH[lot], -0.8)
    early = max(1 + timetable.spread * EARLY_CUTOFF[lot], 0)
    cycle_s, soonest_s = timetable.cycle_s * (1 + late), math.inf
    for slot in range(len(timetable.slots_s)):
        slot_s, ready_s = timetable.slots_s[slot], arrives_s + early * timetable.cutoffs_s[slot]
        if math.isnan(slot_s):
            break
        first_s = slot_s + late * min(timetable.cycle_s, slot_s)
        soonest_s = min(soonest_s, first_s + max(math.ceil((ready_s - first_s) / cycle_s), 0) * cycle_s)
    return soonest_s


@compiled
def rank_paths(usual_s: NDArray, state: NDArray, table: NDArray, rows: NDArray, answers: NDArray) -> None:
    """Take the case trees' answer from its rank among its state's usual times to that among its paths.

    The interval's upper end moves half as far, as a ratio, as the long paths have moved from the usual.
    """
    for i in range(len(answers)):
        answer, usual, paths = answers[i], usual_s[state[i]], table[rows[i]]
        rank = (_rank(usual, answer.case_trees * (1 - TIE)) + _rank(usual, answer.case_trees * (1 + TIE))) / 2
        below = min(int(rank), PATHS - 2)
        answer.ranked_paths = paths[below] + (rank - below) * (paths[below + 1] - paths[below])
        answer.raw_upper_s *= math.sqrt((paths[PATHS - 2] + 1) / (usual[PATHS - 2] + 1))


@inlined
def _rank(sorted_s: NDArray, time_s: float) -> float:
    below = 0
    for place in range(1, PATHS - 1):
        below += sorted_s[place] < time_s
    part = (time_s - sorted_s[below]) / max(sorted_s[below + 1] - sorted_s[below], 1e-9)
    return below + min(max(part, 0.0), 1.0)
