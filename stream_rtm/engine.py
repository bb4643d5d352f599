"""The engine: batches of events in, forecasts out. It does no I/O and has no clock but the events'.

Its results do not depend on where batches are cut, nor on the order of different cases' tied events.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import numpy as np

from stream_rtm.events import EventBatch
from stream_rtm.forecasts import Forecasts, Piece
from stream_rtm.learning import codec
from stream_rtm.learning.coverage import Coverage
from stream_rtm.learning.forecaster import Forecaster
from stream_rtm.learning.homework import Homework, Update
from stream_rtm.learning.learner import Learner
from stream_rtm.learning.model import Model
from stream_rtm.logs.read import as_events
from stream_rtm.outlook.alerts import Alerts
from stream_rtm.outlook.scene import Scene
from stream_rtm.outlook.watch import Watch
from stream_rtm.tables import Snapshot
from stream_rtm.tracking import corrections
from stream_rtm.tracking.case_names import keys_of
from stream_rtm.tracking.corrections import Correction
from stream_rtm.tracking.tracked import Tracked
from stream_rtm.tracking.tracker import Tracker


class Counts(msgspec.Struct):
    """Events since the model was trained. The last three kinds are among the accepted."""

    received: int = 0
    covered: int = 0
    """Skipped because the model's history held them."""
    duplicates: int = 0
    accepted: int = 0
    late: int = 0
    """Older than the clock."""
    out_of_order: int = 0
    """Older than their own case's latest event."""
    ahead: int = 0
    """Too far ahead of the clock to move it."""


class Engine:
    """Goes on from where a model's history ended.

    With `learn`, it refits as event time passes. That is done on the spot, which makes a replay repeatable,
    unless `delegate` is set: then the delegate gets the homework, and hands the result to `install`.
    """

    def __init__(self, model: Model, *, learn: bool = True) -> None:
        self.manifest, self.learn, stored = model.manifest, learn, model.snapshot
        self.tracker = Tracker(self.manifest.layout, self.manifest.settings, stored)
        self.learner = Learner(self.manifest.layout, self.manifest.settings, stored)
        self.watch = Watch(self.tracker, stored)
        self.alerts = Alerts(self.watch, self.scene)
        self.forecaster: Forecaster = model.forecaster
        self.counts = codec.decode(stored.documents["engine"], Counts)
        self.delegate: Callable[[Homework], None] | None = None
        self.is_delegate_busy = False
        """While this is set, homework that falls due waits for a later step."""
        self._coverage = codec.decode(stored.documents["coverage"], Coverage)
        self._committed_forecaster, self._committed_covered = self.forecaster, self.counts.covered

    def process(self, events: Any) -> Forecasts:
        """Forecast for an `EventBatch`, a data frame, a dict or a list of dicts, in the order given."""
        if not isinstance(events, EventBatch):
            zone = self.manifest.settings.timezone
            events = as_events(events, first_position=self.counts.received + 1, timezone=zone)
        return self.forecasts(events, list(self.forecast(events)))

    def forecast(self, events: EventBatch, first_row: int = 0) -> Iterator[Piece]:
        """`track` and `answer` in one, which spares forecasting twice for the learner's sample."""
        for seen in self._follow(events, first_row):
            piece = self.answer(seen)
            if self.learn and len(wanted := self.learner.sample.wanted(seen)):
                self.learner.keep(seen.take(wanted), piece.answers.take(wanted))
            yield piece

    def answer(self, seen: Tracked) -> Piece:
        """Forecast for the block that `track` has just yielded, and remember what was said."""
        piece = Piece.of(seen, self.tracker.state.names, self.forecaster)
        self.watch.note(seen, piece.answers, piece.records["next_activity"])
        return piece

    def forecasts(self, events: EventBatch, pieces: list[Piece]) -> Forecasts:
        return Forecasts(events, pieces, self.manifest.settings.process, self.tracker.state.names.activities)

    def scene(self) -> Scene:
        """The present moment, from which to read the cases as of now."""
        return self.watch.scene(self.forecaster.paths.ends)

    def track(self, events: EventBatch, first_row: int = 0) -> Iterator[Tracked]:
        """Apply the events and yield blocks of their features, each for the `forecaster` of that moment.

        `first_row` is where the events begin in a batch that is applied part by part.
        """
        for seen in self._follow(events, first_row):
            if self.learn and len(wanted := self.learner.sample.wanted(seen)):
                kept = seen.take(wanted)
                self.learner.keep(kept, self.forecaster.answer(kept, self.tracker.state.names))
            yield seen

    def tick(self, time_us: int) -> None:
        """Tell the engine that time has reached `time_us` with no event."""
        self.tracker.tick(time_us, self._on_step)

    def correct(self, correction: Correction) -> bool:
        """Close, cancel or erase a case, or record its deadline. False if that applies to no case."""
        tracker, time_us = self.tracker, correction.time_us
        if time_us is not None and time_us <= tracker.clock_us + tracker.layout.max_jump_us:
            self.tick(time_us)
        applies = corrections.apply(tracker.state, correction)
        if correction.kind == "erase" or (correction.kind == "cancel" and applies):
            self.learner.sample.drop(keys_of([correction.case]))
            self.watch.audit.drop(keys_of([correction.case]))
        if correction.kind == "erase" and self._coverage.at_end.pop(correction.case, None) is not None:
            self._committed_covered = -1
        return applies

    def install(self, update: Update) -> None:
        self.forecaster = update.applied_to(self.forecaster)
        self.watch.prospects = update.prospects

    def changes(self) -> Snapshot:
        """What to lay over the model, or over what the last call gave, to have the present state."""
        documents = self.forecaster.documents(self._committed_forecaster) | {
            "engine": codec.encode(self.counts)
        }
        if self.counts.covered != self._committed_covered:
            documents["coverage"] = codec.encode(self._coverage)
        self._committed_forecaster, self._committed_covered = self.forecaster, self.counts.covered
        return (
            Snapshot(documents) | self.tracker.state.changes() | self.watch.changes() | self.learner.changes()
        )

    def model(self) -> Model:
        """The present state as a model, from which another engine would go on just as this one will."""
        parts = {"model": self.manifest, "coverage": self._coverage, "engine": self.counts}
        documents = self.forecaster.documents() | {name: codec.encode(part) for name, part in parts.items()}
        state = self.tracker.state.contents() | self.watch.contents() | self.learner.contents()
        return Model(Snapshot(documents) | state)

    def _follow(self, events: EventBatch, first_row: int) -> Iterator[Tracked]:
        counts, rows = self.counts, np.arange(first_row, first_row + len(events))
        counts.received += len(events)
        clocks_us = self.tracker.read_clock(events.time_us)
        if len(events) and clocks_us[0] <= self._coverage.until_us:
            is_new = ~self._coverage.claim(events, clocks_us)
            counts.covered += len(events) - int(is_new.sum())
            events, clocks_us, rows = events[is_new], clocks_us[is_new], rows[is_new]
        counts.duplicates += len(events)
        for seen in self.tracker.follow(events, clocks_us, self._on_step):
            seen.row[:] = rows[seen.row]
            self._count(seen)
            yield seen

    def _count(self, seen: Tracked) -> None:
        counts = self.counts
        counts.accepted += len(seen)
        counts.duplicates -= len(seen)
        counts.late += int(np.count_nonzero(seen.time_us < seen.clock_us))
        counts.out_of_order += int(np.count_nonzero(seen.time_us < seen.at_us))
        counts.ahead += int(np.count_nonzero(seen.time_us > seen.clock_us))

    def _on_step(self) -> None:
        has_drifted = self.watch.on_step()
        if not self.learn:
            return
        if has_drifted:
            self.learner.hurry()
        self.learner.sample.thin()
        if self.is_delegate_busy:
            return
        homework = self.learner.homework_due(self.tracker.state.names, self.tracker.clock_us)
        if homework and self.delegate:
            self.delegate(homework)
        elif homework:
            self.install(homework.do())
