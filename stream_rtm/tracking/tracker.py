"""The tracker: events in, features out. Training, replay, evaluation and the worker all go through it."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stream_rtm.config import Settings
from stream_rtm.events import EventBatch
from stream_rtm.logs.timestamps import parse_timestamps
from stream_rtm.tables import Snapshot
from stream_rtm.tracking import cases, sweep
from stream_rtm.tracking.calendar import utc_offsets_s
from stream_rtm.tracking.case_names import keys_of_encoded
from stream_rtm.tracking.clock import read_clock
from stream_rtm.tracking.features import CANDIDATES, CASE_VIEW, PROCESS_VIEW, SEGMENT_VIEW
from stream_rtm.tracking.layout import Attribute, Layout
from stream_rtm.tracking.records import NEVER
from stream_rtm.tracking.state import State
from stream_rtm.tracking.tracked import Tracked, unknown

PIECE = 8192
"""The most events tracked at once, which keeps the arrays of features small."""


class Tracker:
    """Give it each batch twice: first to `read_clock`, then, with what that returns, to `follow`."""

    def __init__(self, layout: Layout, settings: Settings, stored: Snapshot | None = None) -> None:
        self.layout, self.settings = layout, settings
        self.state = State(layout, stored)
        self._deadline_attribute = settings.deadline_attribute or ""
        self.expired = 0
        """Cases forgotten for their silence since this object was made."""
        self.evicted = 0
        """Cases forgotten early because of `max_cases`."""

    @property
    def clock_us(self) -> int:
        """Event time; `NEVER` before the first event."""
        return int(self.state.header.rows[0]["clock_us"])

    @property
    def open_cases(self) -> int:
        return int(self.state.activities.rows["queue"].sum())

    @property
    def over_limits(self) -> dict[str, int]:
        """Since this object was made: cases forgotten early, and names that got no code of their own."""
        return {
            "cases": self.evicted,
            "activities": self.state.activity_codes.overflows,
            "values": sum(codes.overflows for codes in self.state.value_codes.values()),
        }

    def read_clock(self, time_us: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where the clock will stand after each of the next events."""
        clocks_us = np.empty(len(time_us), np.int64)
        read_clock(self.state.header.rows[0], self.clock_us, time_us.copy(), clocks_us)
        return clocks_us

    def follow(
        self, events: EventBatch, clocks_us: NDArray[np.int64], on_step: Callable[[], None]
    ) -> Iterator[Tracked]:
        """Apply the events and yield what they saw, in pieces that lie within one step each.

        Duplicates are left out. `on_step` is called when a step has begun, before any of its events.
        """
        steps = clocks_us // self.layout.step_us
        new_steps = (steps[1:] != steps[:-1]).nonzero()[0] + 1
        for start, end in pairwise(sorted({*range(0, len(events), PIECE), *new_steps.tolist(), len(events)})):
            self._begin_step(int(clocks_us[start]), on_step)
            piece = events if end - start == len(events) else events[start:end]
            yield self._track(piece, clocks_us[start:end], start)

    def tick(self, clock_us: int, on_step: Callable[[], None]) -> None:
        """Move the clock on without an event."""
        if clock_us > self.clock_us:
            self._begin_step(clock_us, on_step)
            sweep.advance_and_settle(self.state.shared(), clock_us)

    def close_history(self) -> None:
        """From now on, an event repeats one seen so far only if its timestamp is the same as well as its id.

        Ids taken from positions in a history would otherwise clash with those of another file.
        """
        trail = self.state.trail.rows
        trail["event_key"] ^= trail["time_us"].astype(np.uint64)

    def _begin_step(self, clock_us: int, on_step: Callable[[], None]) -> None:
        header, step = self.state.header.rows[0], clock_us // self.layout.step_us
        if self.clock_us == NEVER:
            header["step"] = header["first_step"] = step
        if step > header["step"]:
            sweep.begin_step(self.state.shared(), step)
            self._sweep_cases()
            on_step()

    def _track(self, events: EventBatch, clocks_us: NDArray[np.int64], first_row: int) -> Tracked:
        state, count = self.state, len(events)
        arrivals = self._encode(events, clocks_us)
        shared = state.shared(count)
        blank_trail = state.trail.next_blank(count)
        known = cases.Cases(state.cases.rows, state.attributes.rows, state.trail.rows, blank_trail)
        seen = self._blank_views(arrivals, len(shared.activities))
        accepted, views = cases.follow(shared, known, arrivals, seen)
        state.trail.take(accepted)
        state.cases.touch(arrivals.case)
        state.attributes.touch(arrivals.case)
        row = seen.row[:accepted]
        if self._deadline_attribute and self._deadline_attribute in events.frame:
            self._note_deadlines(events.frame[self._deadline_attribute][row], arrivals.case[row])
        return Tracked(
            row=first_row + row,
            case_key=arrivals.case_key[row],
            case_row=arrivals.case[row],
            time_us=arrivals.time_us[row],
            at_us=seen.at_us[:accepted],
            clock_us=clocks_us[row],
            basics=seen.basics[:accepted],
            counts=seen.counts[:accepted],
            ages_s=seen.ages_s[:accepted],
            attributes=seen.attributes[:accepted],
            recent=seen.recent[:accepted],
            earlier_attributes=seen.earlier_attributes[:accepted],
            view=seen.view_of[:accepted],
            segments=seen.segments[:views],
            process=seen.process[:views],
        )

    def _note_deadlines(self, values: pl.Series, case_rows: NDArray[np.int64]) -> None:
        moments = parse_timestamps(values, self.settings.timezone)[0].to_numpy()
        is_given = ~np.isnat(moments)
        self.state.cases.rows["promised_us"][case_rows[is_given]] = moments[is_given].view(np.int64)

    def _encode(self, events: EventBatch, clocks_us: NDArray[np.int64]) -> cases.Arrivals:
        time_us, zone = events.time_us.copy(), self.settings.timezone
        columns = dict(zip(events.frame.columns, events.frame.get_columns(), strict=True))
        ids, event_ids = (columns[name].cast(pl.Binary).to_list() for name in ("case", "event_id"))
        attributes = np.full((len(self.layout.attributes), len(events)), np.nan)
        for place, attribute in enumerate(self.layout.attributes):
            if attribute.name in columns and (values := columns[attribute.name]).null_count() < len(events):
                attributes[place] = self._encode_attribute(attribute, values)
        case_keys = keys_of_encoded(ids)
        return cases.Arrivals(
            case=self.state.rows_of(ids, case_keys),
            case_key=case_keys,
            event_key=keys_of_encoded(event_ids),
            activity=self.state.activity_codes.encode(columns["activity"]).astype(np.int32),
            time_us=time_us,
            clock_us=clocks_us,
            utc_offset_s=utc_offsets_s(time_us, zone) if zone else columns["utc_offset_s"].to_numpy().copy(),
            attributes=attributes,
        )

    def _encode_attribute(self, attribute: Attribute, values: pl.Series) -> NDArray[np.float64]:
        if attribute.kind == "category":
            return self.state.value_codes[attribute.name].encode(_as_text(values))
        return (values if values.dtype == pl.Float64 else values.cast(pl.Float64, strict=False)).to_numpy()

    def _blank_views(self, arrivals: cases.Arrivals, activities: int) -> cases.Seen:
        count, counted, attributes = len(arrivals.case), len(self.layout.counted), len(arrivals.attributes)
        # Views are shared until the clock moves or a late event is applied.
        clock_us = arrivals.clock_us
        changes = np.count_nonzero(clock_us[1:] != clock_us[:-1]) + np.count_nonzero(
            arrivals.time_us < clock_us
        )
        views = min(count, (int(changes) + 1) * activities)
        return cases.Seen(
            row=np.empty(count, np.int64),
            at_us=np.empty(count, np.int64),
            view_of=np.empty(count, np.int64),
            basics=np.empty(count, CASE_VIEW),
            counts=np.zeros((count, counted), np.float32),
            ages_s=np.full((count, counted), np.nan, np.float32),
            attributes=np.empty((count, attributes), np.float32),
            recent=np.empty((count, 4), np.int16),
            earlier_attributes=np.empty((count, attributes), np.float32),
            segments=unknown((views, CANDIDATES), SEGMENT_VIEW),
            process=unknown((views,), PROCESS_VIEW),
            latest_view=np.full(activities, -1, np.int64),
        )

    def _sweep_cases(self) -> None:
        state = self.state
        rows = state.cases.rows[: state.cases.size]
        changed, expired = np.zeros((2, len(rows)), np.bool_)
        excess = max(len(state.case_rows) - self.settings.max_cases, 0)
        if excess:
            expired[np.lexsort((rows["key"], rows["joined_us"], rows["seq"] == 0))[:excess]] = True
        sweep.sweep_cases(state.shared(), rows, state.quiet_until_us, changed, expired)
        state.cases.touch(np.flatnonzero(changed))
        gone = np.flatnonzero(expired)
        if len(gone):
            trail_rows = np.empty(rows["seq"][gone].sum(), np.int64)
            sweep.collect_trails(rows.take(gone), state.trail.rows, trail_rows)
            state.forget(gone, trail_rows)
        self.evicted += excess
        self.expired += len(gone) - excess


def _as_text(values: pl.Series) -> pl.Series:
    """A category's values as text, the same whether 7 came as a number or as text."""
    if values.dtype == pl.String:
        return values
    text = values.cast(pl.String)
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text
