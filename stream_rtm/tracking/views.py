"""Reading the inter-case features out of the state. The arrays that are filled start out as NaN."""

import math

from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inner
from stream_rtm.events import SECOND_US
from stream_rtm.tracking import end_batches, runs, start_batches, timetable
from stream_rtm.tracking.features import (
    CANDIDATES,
    BatchType,
)
from stream_rtm.tracking.records import NEVER, REMEMBERED_BATCHES, Record, Shared

PRIOR_EXITS = 2.0
"""All-time routing counts as this many exits in the window, so a quiet window still has shares."""
MOSTLY_BATCHED = 0.3
"""From this `batch_share` on, a segment is described by its batches at end rather than those at start."""


@compiled
def describe_all(shared: Shared, segments: NDArray, process: NDArray) -> None:
    """Describe every segment, from row 1 of the state's table on, and the process."""
    for row in range(len(segments)):
        start_batches.settle(shared, shared.segments[row + 1].source)
        describe_segment(shared, shared.segments[row + 1], segments[row])
    describe_process(shared, process[0])


@inner
def describe_activity(shared: Shared, code: int, candidates: NDArray) -> None:
    """Describe the activity's likeliest segments, the likeliest first."""
    activity = shared.activities[code]
    start_batches.settle(shared, code)
    below = (math.inf, activity.key)
    for rank in range(CANDIDATES):
        best, best_place, row = 0, (-1.0, activity.key), activity.first_segment
        while row:
            segment = shared.segments[row]
            place = (_share(activity, segment), shared.activities[segment.target].key)
            if best_place < place < below:
                best, best_place = row, place
            row = segment.next
        if best == 0:
            return
        below = best_place
        describe_segment(shared, shared.segments[best], candidates[rank])


@inner
def describe_segment(shared: Shared, segment: Record, view: Record) -> None:
    header, activity = shared.header[0], shared.activities[segment.source]
    end_batches.settle(shared, segment)
    view.to = segment.target
    view.share = share = _share(activity, segment)
    view.last_wait_s = segment.last_wait_sum_s / segment.last_exits
    view.mean_wait_s = segment.window_wait_s / segment.window_exits
    view.ending = segment.exits[0] + segment.exits[1]
    view.recent_wait_s = _recent_wait_s(segment)
    view.since_last_exit_s = (header.clock_us - segment.last_exit_us) / SECOND_US
    view.starting = share * (activity.arrivals[0] + activity.arrivals[1])
    view.pending = share * max(activity.pending[0] + activity.pending[1], 0)
    view.queue = share * max(activity.queue, 0)
    if activity.queue > 0:
        view.queue_age_s = header.clock_us // SECOND_US - activity.joined_sum_s / activity.queue
    view.drain_s = _drain_s(header, activity)
    if activity.last_arrival_us != NEVER:
        view.case_interarrival_s = (header.clock_us - activity.last_arrival_us) / SECOND_US

    view.batch_type = BatchType.NONE.value
    view.batch_share = end_batches.batch_share(segment)
    age = start_batches.latest_known(shared, segment.source) if view.batch_share < MOSTLY_BATCHED else -1
    if age >= 0:
        _describe_start_batch(shared, segment.source, age, view)
    elif segment.batches:
        _describe_end_batch(segment, header.clock_us, view)


@inner
def describe_process(shared: Shared, view: Record) -> None:
    header = shared.header[0]
    for place in range(len(header.watched)):
        queue = view.queues[place]
        queue.length = 0  # an activity gets its code with the batch that brings it, before its first event
        if header.watched[place]:
            activity = shared.activities[header.watched[place]]
            queue.length = max(activity.queue, 0)
            queue.drain_s, queue.recent_wait_s = _drain_s(header, activity), _recent_wait_s(activity)
    for place in range(len(header.timed)):
        if header.timed[place]:
            segment = shared.segments[header.timed[place]]
            end_batches.settle(shared, segment)
            _describe_timetable(segment, header.clock_us, view.timetables[place])


@inner
def _describe_timetable(segment: Record, now_us: int, view: Record) -> None:
    view.source, view.target = segment.source, segment.target
    view.since_s = (now_us - segment.batch_us[0]) / SECOND_US
    view.cycle_s, view.spread = segment.cycle_s, segment.spread
    for slot in range(segment.slots):
        view.slots_s[slot] = timetable.slot_in_s(segment, slot, now_us)
        view.cutoffs_s[slot] = segment.slot_cutoff_s[slot]


@inner
def _drain_s(header: Record, activity: Record) -> float:
    exits = activity.window_exits
    return max(activity.queue, 0) * runs.window_s(header) / exits if exits else math.nan


@inner
def _recent_wait_s(place: Record) -> float:
    """Of an activity or a segment."""
    return (place.wait_s[0] + place.wait_s[1]) / (place.exits[0] + place.exits[1])


@inner
def _share(activity: Record, segment: Record) -> float:
    prior = PRIOR_EXITS * segment.exits_ever / activity.exits_ever
    return (segment.window_exits + prior) / (activity.window_exits + PRIOR_EXITS)


@inner
def _describe_end_batch(segment: Record, now_us: int, view: Record) -> None:
    view.batch_type = BatchType.AT_END.value
    view.since_last_batch_s = (now_us - segment.batch_us[0]) / SECOND_US
    view.next_batch_in_s = timetable.batch_in_s(segment, now_us, False)
    view.batch_wait_s = timetable.batch_in_s(segment, now_us, True)
    view.batch_size = segment.batch_size[0]
    count, no_larger = min(segment.batches, REMEMBERED_BATCHES), 0
    for i in range(count):
        no_larger += segment.batch_size[i] <= segment.batch_size[0]
    view.batch_size_percentile = no_larger / count
    view.batch_min_wait_s, view.batch_max_wait_s = segment.min_wait_s, segment.max_wait_s
    view.ibct_mean_s, view.ibct_std_s = segment.ibct_mean_s, segment.ibct_std_s
    view.ibia_mean_s, view.ibia_std_s = segment.ibia_mean_s, segment.ibia_std_s


@inner
def _describe_start_batch(shared: Shared, code: int, age: int, view: Record) -> None:
    batch = start_batches.remembered(shared, code, age)
    run = batch.run
    exits_s = (batch.last_exit_us - batch.first_exit_us) / SECOND_US
    is_simultaneous = exits_s <= runs.span_s(run) + run.tolerance_s
    view.batch_type = (BatchType.SIMULTANEOUS if is_simultaneous else BatchType.AT_START).value
    view.since_last_batch_s = (shared.header[0].clock_us - run.first_us) / SECOND_US
    view.batch_size = run.size
    count, no_larger = min(shared.activities[code].batches, REMEMBERED_BATCHES), 0
    for other in range(count):
        no_larger += start_batches.remembered(shared, code, other).run.size <= run.size
    view.batch_size_percentile = no_larger / count
    view.batch_min_wait_s, view.batch_max_wait_s = batch.min_wait_s, batch.max_wait_s
    view.ibct_mean_s, view.ibct_std_s = runs.gap_statistics(batch.left, exits_s, batch.exit_gap_squares)
    view.ibia_mean_s, view.ibia_std_s = runs.gap_statistics(run.size, runs.span_s(run), run.gap_squares)
