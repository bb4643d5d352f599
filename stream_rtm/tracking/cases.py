"""Following each case: the loop that every event goes through."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inner
from stream_rtm.events import SECOND_US
from stream_rtm.tracking import segments, views
from stream_rtm.tracking.calendar import describe_moment
from stream_rtm.tracking.layout import TRAIL_EVENTS
from stream_rtm.tracking.moves import new_move
from stream_rtm.tracking.records import Record, Shared

LARGEST = 1e38
"""A number beyond this counts as missing, like NaN: the state could not hold it."""


class Cases(NamedTuple):
    """The state of single cases."""

    cases: NDArray
    attributes: NDArray
    trail: NDArray
    """Each case's events, linked from the latest back."""
    blank_trail: NDArray


class Arrivals(NamedTuple):
    """Encoded events."""

    case: NDArray
    case_key: NDArray
    event_key: NDArray
    activity: NDArray
    time_us: NDArray
    clock_us: NDArray
    utc_offset_s: NDArray
    attributes: NDArray
    """A row for each attribute."""


class Seen(NamedTuple):
    """What each accepted event saw. Events at one activity and moment share a view."""

    row: NDArray
    at_us: NDArray
    view_of: NDArray
    basics: NDArray
    counts: NDArray
    ages_s: NDArray
    attributes: NDArray
    recent: NDArray
    earlier_attributes: NDArray
    segments: NDArray
    process: NDArray
    latest_view: NDArray
    """For each activity."""


@compiled
def follow(shared: Shared, state: Cases, events: Arrivals, seen: Seen) -> tuple[int, int]:
    """Apply the events, which all fall in one step, and return how many were accepted and views were made."""
    header = shared.header[0]
    accepted = view_count = first_valid_view = 0
    for i in range(len(events.case)):
        if events.clock_us[i] > header.clock_us:
            segments.advance(shared, events.clock_us[i])
            first_valid_view = view_count
        case = state.cases[events.case[i]]
        if _remembers(state.trail, case, events.event_key[i], events.time_us[i]):
            continue
        _recall_activities(state.trail, case, events.activity[i], seen.recent[accepted])
        for j in range(len(events.attributes)):
            seen.earlier_attributes[accepted, j] = state.attributes[events.case[i], j]
        move = _step_case(shared, case, events.activity[i], events.time_us[i])
        _extend_trail(state, case, state.blank_trail[accepted], events, i)
        _carry_attributes(
            events.attributes[:, i], state.attributes[events.case[i]], seen.attributes[accepted], move
        )
        _describe_case(case, events.utc_offset_s[i], seen.basics[accepted])
        _count_activities(shared, state.trail, case, seen.counts[accepted], seen.ages_s[accepted])
        if seen.latest_view[case.activity] < first_valid_view:
            views.describe_activity(shared, case.activity, seen.segments[view_count])
            views.describe_process(shared, seen.process[view_count])
            seen.latest_view[case.activity] = view_count
            view_count += 1
        seen.row[accepted], seen.at_us[accepted] = i, case.last_us
        seen.view_of[accepted] = seen.latest_view[case.activity]
        accepted += 1
        if move and events.time_us[i] < header.clock_us:  # late: its moment has passed, so nothing is held
            segments.apply_arrival(shared, shared.moves[move])
            segments.apply_exit(shared, move)
            first_valid_view = view_count
        elif move:
            shared.moves[move].next = header.held_move
            header.held_move = move
    return accepted, view_count


@inner
def _remembers(trail: NDArray, case: Record, event_key: np.uint64, time_us: int) -> bool:
    """Whether the case has had this event id; see `Tracker.close_history` for the second form of key."""
    row = case.trail
    for _ in range(min(case.seq, TRAIL_EVENTS)):
        if trail[row].event_key == event_key or trail[row].event_key == event_key ^ np.uint64(time_us):
            return True
        row = trail[row].earlier
    return False


@inner
def _recall_activities(trail: NDArray, case: Record, activity: int, recent: NDArray) -> None:
    recent[0] = activity
    recent[1] = case.activity if case.seq else -1
    recent[2] = case.previous if case.seq else -1
    recent[3] = trail[trail[trail[case.trail].earlier].earlier].activity if case.seq >= 3 else -1


@inner
def _step_case(shared: Shared, case: Record, activity: int, time_us: int) -> int:
    """Move the case on and return the move. An event older than the case's last leaves it where it is: 0."""
    header = shared.header[0]
    case.seq += 1
    if case.seq == 1:
        case.start_us = case.last_us = case.joined_us = time_us
        case.activity = -1
    elif time_us < case.last_us and case.last_us > header.clock_us + header.max_jump_us:
        case.last_us = case.joined_us  # the last event was dated wrongly: it happened when it came in
    case.start_us = min(case.start_us, case.last_us, time_us)
    if time_us < case.last_us:
        return 0
    row = new_move(shared)
    move = shared.moves[row]
    move.source, move.target, move.leaves_queue = case.activity, activity, case.queued
    move.left_us = min(time_us, header.clock_us)
    move.arrived_us = min(case.joined_us, move.left_us)
    silence_s = max(header.step * header.step_us - move.left_us, 0) / SECOND_US
    move.joins_queue = case.queued = silence_s <= shared.activities[activity].patience_s
    case.since_last_us, case.last_us, case.joined_us = time_us - case.last_us, time_us, move.left_us
    case.previous, case.activity = case.activity, activity
    return row


@inner
def _extend_trail(state: Cases, case: Record, row: int, events: Arrivals, i: int) -> None:
    entry = state.trail[row]
    entry.event_key, entry.time_us, entry.activity = (
        events.event_key[i],
        events.time_us[i],
        events.activity[i],
    )
    entry.earlier, case.trail = case.trail, row


@inner
def _carry_attributes(given: NDArray, known: NDArray, seen: NDArray, move: int) -> None:
    """Keep each attribute's latest value. An event that is out of order only fills gaps."""
    for j in range(len(given)):
        if abs(given[j]) < LARGEST and (move or math.isnan(known[j])):
            known[j] = given[j]
        seen[j] = known[j]


@inner
def _describe_case(case: Record, utc_offset_s: int, view: Record) -> None:
    view.seq, view.activity = case.seq, case.activity
    view.elapsed_s = (case.last_us - case.start_us) / SECOND_US
    view.previous = case.previous if case.previous >= 0 else math.nan
    view.since_last_s = case.since_last_us / SECOND_US if case.previous >= 0 else math.nan
    describe_moment(case.last_us + utc_offset_s * SECOND_US, view)


@inner
def _count_activities(shared: Shared, trail: NDArray, case: Record, counts: NDArray, ages_s: NDArray) -> None:
    row = case.trail
    for _ in range(min(case.seq, TRAIL_EVENTS)):
        column = shared.activities[trail[row].activity].counted
        if column >= 0:
            if counts[column] == 0:
                ages_s[column] = max(case.last_us - trail[row].time_us, 0) / SECOND_US
            counts[column] += 1
        row = trail[row].earlier
