"""Batches at start: cases that arrive at an activity together. How they leave is learned as they do."""

import math

from stream_rtm.compiled import inner
from stream_rtm.events import SECOND_US
from stream_rtm.tracking import runs
from stream_rtm.tracking.records import REMEMBERED_BATCHES, Record, Shared


@inner
def row_of(code: int, batches: int, age: int) -> int:
    """Where one of an activity's batches is kept; the latest has age 0."""
    return code * REMEMBERED_BATCHES + (batches - 1 - age) % REMEMBERED_BATCHES


@inner
def remembered(shared: Shared, code: int, age: int) -> Record:
    return shared.start_batches[row_of(code, shared.activities[code].batches, age)]


@inner
def note_arrival(shared: Shared, activity: Record) -> None:
    """Add an arrival to the activity's run. Call this before counting it."""
    header = shared.header[0]
    runs.extend(activity.run, header.clock_us, activity.window_arrivals / runs.window_s(header))
    activity.run.tolerance_s = runs.TOLERANCE * activity.window_wait_s / max(activity.window_exits, 1)


@inner
def note_exit(shared: Shared, code: int, arrived_us: int, wait_s: float) -> None:
    """Credit an exit to the batch that the case arrived in, if there is one."""
    now_us = shared.header[0].clock_us
    for age in range(min(shared.activities[code].batches, REMEMBERED_BATCHES)):
        batch = remembered(shared, code, age)
        if arrived_us > batch.run.last_us:
            return
        if arrived_us >= batch.run.first_us:
            if batch.left == 0:
                batch.first_exit_us = now_us
            else:
                batch.exit_gap_squares += ((now_us - batch.last_exit_us) / SECOND_US) ** 2
            batch.last_exit_us = now_us
            batch.min_wait_s, batch.max_wait_s = min(batch.min_wait_s, wait_s), max(batch.max_wait_s, wait_s)
            batch.left += 1
            return


@inner
def settle(shared: Shared, code: int) -> None:
    """Close the activity's run if it is over, and remember it if it was a batch."""
    header, activity = shared.header[0], shared.activities[code]
    run = activity.run
    if not runs.is_over(run, header.clock_us):
        return
    if runs.stands_out(run, header):
        activity.batches += 1
        batch = remembered(shared, code, 0)
        batch.run.size, batch.run.first_us, batch.run.last_us = run.size, run.first_us, run.last_us
        batch.run.tolerance_s, batch.run.gap_squares = run.tolerance_s, run.gap_squares
        batch.left, batch.exit_gap_squares, batch.min_wait_s, batch.max_wait_s = 0, 0.0, math.inf, 0.0
    run.size = 0


@inner
def latest_known(shared: Shared, code: int) -> int:
    """The age of the latest batch of which at least half has left, or -1."""
    for age in range(min(shared.activities[code].batches, REMEMBERED_BATCHES)):
        batch = remembered(shared, code, age)
        if 2 * batch.left >= batch.run.size:
            return age
    return -1
