"""What happens between steps: windows slide, and silent cases leave the queues and are then forgotten."""

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inner
from stream_rtm.events import SECOND_US
from stream_rtm.tracking import end_batches, segments, start_batches
from stream_rtm.tracking.layout import WINDOW_STEPS
from stream_rtm.tracking.records import Record, Shared

TIMED_SHARE = 0.5
TIMED_CYCLE = 0.15
"""A timed segment moves most of its cases in batches, at intervals that matter beside its waits."""
MISSED_CYCLES = 3
"""After this many cycles without a batch, a segment counts only by what is in the window."""


def begin_step(shared: Shared, step: int) -> None:
    """Apply the held moves, set the clock to the start of `step` and slide the windows there."""
    header = shared.header[0]
    steps = step - header["step"]
    advance_and_settle(shared, step * int(header["step_us"]))
    header["step"] = step
    in_use = shared.segments[: header["segments"] + 1]
    for rows in (shared.activities, in_use):
        rows["window_exits"] = _slide(rows["exits"], steps)
        rows["window_wait_s"] = _slide(rows["wait_s"], steps)
    shared.activities["window_arrivals"] = _slide(shared.activities["arrivals"], steps)
    _slide(shared.activities["pending"], steps)
    held_s = np.zeros(len(in_use))
    _measure_hold_ups(shared, held_s)
    holding, keys = held_s.nonzero()[0], shared.activities["key"]
    # Equals go by name: their rows are in an order that tied events can change.
    order = np.lexsort((keys[in_use["target"][holding]], keys[in_use["source"][holding]], -held_s[holding]))
    most = holding[order[: len(header["timed"])]]
    header["timed"] = 0
    header["timed"][: len(most)] = most


def _slide(by_step: NDArray, steps: int) -> NDArray:
    steps = min(steps, by_step.shape[1])
    by_step[:, steps:] = by_step[:, : by_step.shape[1] - steps]
    by_step[:, :steps] = 0
    return np.ascontiguousarray(by_step).sum(axis=1)


@compiled
def advance_and_settle(shared: Shared, clock_us: int) -> None:
    segments.advance(shared, clock_us)
    for code in range(len(shared.activities)):
        start_batches.settle(shared, code)
    for row in range(1, shared.header[0].segments + 1):
        end_batches.settle(shared, shared.segments[row])


@compiled
def _measure_hold_ups(shared: Shared, held_s: NDArray) -> None:
    """Batches account for at most one interval of each wait, however long the rest of it is."""
    for row in range(1, shared.header[0].segments + 1):
        segment = shared.segments[row]
        share = end_batches.batch_share(segment)
        exits, waits_s = _load(shared.header[0], segment)
        intervals_s = segment.cycle_s / max(segment.slots, 1) * exits
        if segment.batches >= 2 and share >= TIMED_SHARE and intervals_s >= TIMED_CYCLE * waits_s:
            held_s[row] = share**2 * min(intervals_s, waits_s)


@inner
def _load(header: Record, segment: Record) -> tuple[int, float]:
    """The window's exits and their waits, and the last batch's: a cycle may be longer than the window."""
    has_left = header.step - segment.batch_us[0] // header.step_us >= WINDOW_STEPS
    is_running = (header.clock_us - segment.batch_us[0]) / SECOND_US < MISSED_CYCLES * segment.cycle_s
    size = segment.batch_size[0] if has_left and is_running else 0
    return segment.window_exits + size, segment.window_wait_s + size * (
        segment.min_wait_s + segment.max_wait_s
    ) / 2


@compiled
def sweep_cases(
    shared: Shared, cases: NDArray, quiet_until_us: NDArray, changed: NDArray, expired: NDArray
) -> None:
    """Take silent cases out of the queues, and mark those to forget. Some may be marked already."""
    header = shared.header[0]
    for row in range(len(cases)):
        if header.clock_us < quiet_until_us[row] and not expired[row]:
            continue
        case, quiet_until_us[row] = cases[row], np.inf
        if case.seq:
            activity = shared.activities[case.activity]
            if case.joined_us < case.last_us < header.clock_us + header.step_us:
                # Its last event was ahead of the clock, and rightly so: it has not waited through the gap.
                segments.change_queue(header, activity, case.joined_us, -case.queued)
                case.joined_us, changed[row] = max(min(case.last_us, header.clock_us), case.joined_us), True
                segments.change_queue(header, activity, case.joined_us, case.queued)
            silence_s = (header.clock_us - case.joined_us) / SECOND_US
            expired[row] |= (header.clock_us - case.last_us) / SECOND_US > activity.memory_s
            if case.queued and (expired[row] or silence_s > activity.patience_s):
                segments.change_queue(header, activity, case.joined_us, -1)
                case.queued, changed[row] = 0, True
            quiet_until_us[row] = _quiet_until_us(case, activity)


@inner
def _quiet_until_us(case: Record, activity: Record) -> float:
    """A moment before which no sweep would change the case. It is a second early, because of rounding."""
    if case.joined_us < case.last_us:
        return -np.inf
    silence_s = min(activity.memory_s, activity.patience_s) if case.queued else activity.memory_s
    return case.last_us + (silence_s - 1) * SECOND_US


@compiled
def collect_trails(cases: NDArray, trail: NDArray, rows: NDArray) -> None:
    """Fill `rows` with the trail rows of the cases."""
    count = 0
    for case in cases:
        row = case.trail
        for _ in range(case.seq):
            rows[count], count = row, count + 1
            row = trail[row].earlier
