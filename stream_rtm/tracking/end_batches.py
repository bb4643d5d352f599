"""Batches at end: cases that arrived at different times leave a segment together."""

from stream_rtm.compiled import inner
from stream_rtm.events import SECOND_US
from stream_rtm.tracking import runs, timetable
from stream_rtm.tracking.layout import WINDOW_STEPS
from stream_rtm.tracking.moves import free_move, sort_by_arrival
from stream_rtm.tracking.records import REMEMBERED_BATCHES, Record, Shared

STRAGGLERS = 0.05
"""A run below this part of the last batch's size is not the next batch, unless that one left the window."""


@inner
def note_exit(shared: Shared, segment: Record, row: int, wait_s: float) -> None:
    """Add a move to the segment's run, which keeps it. Call this before counting the exit."""
    header = shared.header[0]
    runs.extend(segment.run, header.clock_us, segment.window_exits / runs.window_s(header))
    shared.moves[row].next = segment.run_move
    segment.run_move = row
    segment.run_wait_s += wait_s
    segment.run.tolerance_s = runs.TOLERANCE * segment.run_wait_s / segment.run.size


@inner
def settle(shared: Shared, segment: Record) -> None:
    """Close the segment's run if it is over, and remember it if it was a batch."""
    header, run = shared.header[0], segment.run
    if not runs.is_over(run, header.clock_us):
        return
    if runs.stands_out(run, header) and not _is_stragglers(header, segment):
        segment.run_move = sort_by_arrival(shared, segment.run_move)
        _remember_if_gathered(shared, segment)
    while segment.run_move:
        row = segment.run_move
        segment.run_move = shared.moves[row].next
        free_move(shared, row)
    run.size, segment.run_wait_s = 0, 0.0


@inner
def batch_share(segment: Record) -> float:
    count, in_batches = min(segment.batches, REMEMBERED_BATCHES), 0
    if count == 0:
        return 0.0
    for i in range(count):
        in_batches += segment.batch_size[i]
    since = segment.exits_before[count - 1] if segment.batches > REMEMBERED_BATCHES else 0
    return in_batches / (segment.exits_ever - segment.run.size - since)


@inner
def _is_stragglers(header: Record, segment: Record) -> bool:
    is_recent = segment.run.first_us - segment.batch_us[0] < WINDOW_STEPS * header.step_us
    return is_recent and segment.run.size < STRAGGLERS * segment.batch_size[0]


@inner
def _remember_if_gathered(shared: Shared, segment: Record) -> None:
    """Remember the run, sorted by arrival, if its arrivals were spread much wider than its exits."""
    run, row = segment.run, segment.run_move
    tenth = (run.size - 1) // 10
    first_us = last_us = early_us = middle_us = late_us = shared.moves[row].arrived_us
    gap_squares, min_wait_us, max_wait_us = 0.0, 2**62, 0
    for i in range(run.size):
        move = shared.moves[row]
        gap_squares += ((move.arrived_us - last_us) / SECOND_US) ** 2
        last_us, row = move.arrived_us, move.next
        min_wait_us = min(min_wait_us, move.left_us - move.arrived_us)
        max_wait_us = max(max_wait_us, move.left_us - move.arrived_us)
        early_us = last_us if i == tenth else early_us
        middle_us = last_us if i == run.size // 2 else middle_us
        late_us = last_us if i == run.size - 1 - tenth else late_us
    if (late_us - early_us) / SECOND_US <= 2 * max(runs.span_s(run), run.tolerance_s):
        return

    # The latest arrivals taken, extrapolated from the bulk so that a few hurried cases do not count.
    closed_us = min(last_us, late_us + (late_us - middle_us) // 4)
    cutoff_s = max(run.first_us - closed_us, 0) / SECOND_US
    kept = timetable.SMOOTHING if segment.batches else 0.0
    segment.cutoff_s = kept * segment.cutoff_s + (1 - kept) * cutoff_s
    segment.min_wait_s, segment.max_wait_s = min_wait_us / SECOND_US, max_wait_us / SECOND_US
    segment.ibct_mean_s, segment.ibct_std_s = runs.gap_statistics(run.size, runs.span_s(run), run.gap_squares)
    arrivals_s = (last_us - first_us) / SECOND_US
    segment.ibia_mean_s, segment.ibia_std_s = runs.gap_statistics(run.size, arrivals_s, gap_squares)
    runs.push(segment.batch_us, run.first_us)
    runs.push(segment.batch_early_us, early_us)
    runs.push(segment.batch_cutoff_s, cutoff_s)
    runs.push(segment.batch_size, run.size)
    runs.push(segment.exits_before, segment.exits_ever - run.size)
    segment.batches += 1
    timetable.revise(shared.header[0], segment)
