"""Running recent paths against the main batch segment's timetable as each event saw it."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inlined, inner

PATHS = 32
_DEVIATES = np.array([NormalDist().inv_cdf((n + 0.5) / PATHS) for n in range(PATHS)])
LATE_BATCH, EARLY_CUTOFF = (
    _DEVIATES[np.arange(PATHS) * 13 % PATHS],
    _DEVIATES[(np.arange(PATHS) * 7 + 3) % PATHS],
)
"""An irregular timetable turns out differently for each path, by these many standard deviations."""
TIE = 0.03
"""Times this close rank alike. Where a timer makes many equal, a hair's difference would pass them all."""


def forecast_paths(paths: tuple, timetables: tuple, state: NDArray, view: NDArray) -> tuple[NDArray, NDArray]:
    """See `Paths.run`. The table's first rows are the states' paths as they were."""
    total_s = paths[0]
    table, rows = np.empty((len(total_s) + len(state), PATHS)), state.copy()
    table[: len(total_s)] = total_s
    _time_paths(paths, timetables, view, np.full((len(total_s), 2), -1), table, rows)
    return table, rows


@compiled
def _time_paths(
    paths: tuple, timetables: tuple, view: NDArray, latest: NDArray, table: NDArray, rows: NDArray
) -> None:
    """Change `rows` from states to new rows of the table. `latest` holds each state's last view and row."""
    total_s, lead_s, tail_s = paths
    process, slots_s, is_timed = timetables
    used = len(total_s)
    for i in range(len(rows)):
        state, v = rows[i], view[i]
        if is_timed[v]:
            if latest[state, 0] != v:
                _wait_for_batches(
                    total_s[state], lead_s[state], tail_s[state], process[v], slots_s[v], table[used]
                )
                latest[state, 0], latest[state, 1] = v, used
                used += 1
            rows[i] = latest[state, 1]


@inner
def _wait_for_batches(
    total_s: NDArray, lead_s: NDArray, tail_s: NDArray, main: np.record, slots_s: NDArray, sorted_s: NDArray
) -> None:
    """Let each path wait for the first batch whose cut-off it meets, and sort the times."""
    for path in range(PATHS):
        time_s = total_s[path]
        if not math.isnan(lead_s[path]):
            late = max(main.main_spread * LATE_BATCH[path], -0.8)
            cycle_s = main.main_cycle_s * (1 + late)
            early, time_s = max(1 + main.main_spread * EARLY_CUTOFF[path], 0), math.inf
            for slot in range(slots_s.shape[1]):
                slot_s, ready_s = slots_s[1, slot], lead_s[path] + early * slots_s[0, slot]
                if math.isnan(slot_s):
                    break
                first_s = slot_s + late * min(main.main_cycle_s, slot_s)
                time_s = min(time_s, first_s + max(math.ceil((ready_s - first_s) / cycle_s), 0) * cycle_s)
            time_s += tail_s[path]
        place = path
        while place and sorted_s[place - 1] > time_s:
            sorted_s[place], place = sorted_s[place - 1], place - 1
        sorted_s[place] = time_s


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
