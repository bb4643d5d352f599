"""Applying moves to the queues and windows.

A move at the clock's own time is held until the clock moves on, so an event sees only what happened strictly
before it. Held moves are applied in an order of their own, so the order of tied events leaves no trace.
"""

from stream_rtm.compiled import inner
from stream_rtm.events import SECOND_US
from stream_rtm.tracking import end_batches, runs, start_batches
from stream_rtm.tracking.layout import MAX_SEGMENTS, WINDOW_STEPS
from stream_rtm.tracking.moves import free_move, sort_by_arrival
from stream_rtm.tracking.records import Record, Shared


@inner
def advance(shared: Shared, clock_us: int) -> None:
    """Apply the held moves, then set the clock."""
    header = shared.header[0]
    head = sort_by_arrival(shared, header.held_move)
    header.held_move = 0
    # Arrivals go first: their runs take a tolerance from the waits, which the exits then change.
    row = head
    while row:
        if shared.moves[row].target >= 0:
            apply_arrival(shared, shared.moves[row])
        row = shared.moves[row].next
    while head:
        row, head = head, shared.moves[head].next
        apply_exit(shared, row)
    header.clock_us = clock_us


@inner
def change_queue(header: Record, activity: Record, joined_us: int, cases: int) -> None:
    activity.queue += cases
    activity.joined_sum_s += cases * (joined_us // SECOND_US)
    age = header.step - joined_us // header.step_us
    if age < len(activity.pending):
        activity.pending[age] += cases


@inner
def apply_arrival(shared: Shared, move: Record) -> None:
    header, activity = shared.header[0], shared.activities[move.target]
    if move.joins_queue:
        change_queue(header, activity, move.left_us, 1)
    start_batches.settle(shared, move.target)
    if (header.clock_us - move.left_us) / SECOND_US <= activity.run.tolerance_s:
        start_batches.note_arrival(shared, activity)
    activity.last_arrival_us = max(activity.last_arrival_us, move.left_us)
    age = header.step - move.left_us // header.step_us
    if age < WINDOW_STEPS:
        activity.arrivals[age] += 1
        activity.window_arrivals += 1


@inner
def apply_exit(shared: Shared, row: int) -> None:
    """Count the move's exit, and free its row unless a run keeps it."""
    header, move = shared.header[0], shared.moves[row]
    is_kept = False
    if move.target < 0:
        change_queue(header, shared.activities[move.source], move.arrived_us, -1)
    elif move.source >= 0:
        activity = shared.activities[move.source]
        wait_s = (move.left_us - move.arrived_us) / SECOND_US
        if move.leaves_queue:
            change_queue(header, activity, move.arrived_us, -1)
        start_batches.settle(shared, move.source)
        start_batches.note_exit(shared, move.source, move.arrived_us, wait_s)
        age = header.step - move.left_us // header.step_us
        _count_exit(activity, age, wait_s)
        found = _find_segment(shared, move.source, move.target)
        if found:
            segment = shared.segments[found]
            end_batches.settle(shared, segment)
            is_kept = (header.clock_us - move.left_us) / SECOND_US <= runs.TOLERANCE * wait_s
            if is_kept:
                end_batches.note_exit(shared, segment, row, wait_s)
            _note_last_wait(segment, move.left_us, wait_s)
            _count_exit(segment, age, wait_s)
    if not is_kept:
        free_move(shared, row)


@inner
def _count_exit(activity_or_segment: Record, age: int, wait_s: float) -> None:
    activity_or_segment.exits_ever += 1
    if age < WINDOW_STEPS:
        activity_or_segment.exits[age] += 1
        activity_or_segment.wait_s[age] += wait_s
        activity_or_segment.window_exits += 1
        activity_or_segment.window_wait_s += wait_s


@inner
def _note_last_wait(segment: Record, left_us: int, wait_s: float) -> None:
    if segment.exits_ever == 0 or left_us > segment.last_exit_us:
        segment.last_exit_us, segment.last_exits, segment.last_wait_sum_s = left_us, 0, 0.0
    if left_us == segment.last_exit_us:
        segment.last_exits += 1
        segment.last_wait_sum_s += wait_s


@inner
def _find_segment(shared: Shared, source: int, target: int) -> int:
    """The segment's row, made if it is new; 0 once there are `MAX_SEGMENTS`."""
    header, activity = shared.header[0], shared.activities[source]
    row = activity.first_segment
    while row and shared.segments[row].target != target:
        row = shared.segments[row].next
    if row == 0 and header.segments < MAX_SEGMENTS:
        header.segments += 1
        row = header.segments
        segment = shared.segments[row]
        segment.source, segment.target, segment.next = source, target, activity.first_segment
        activity.first_segment = row
    return row
