"""The order of a commit, which gives state exactly once and output at least once.

1. Record the plan in Redis, so that a successor does the very same batch.
2. Apply the batch in memory, send what comes of it, and wait until Kafka has it all.
3. Write the state and the next offsets to Redis at once, unless another worker has become the owner.

After any error the engine in memory may be ahead of Redis, and must be thrown away.
"""

from __future__ import annotations

import time
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from stream_rtm.engine import Engine
from stream_rtm.events import SECOND_US, EventBatch
from stream_rtm.forecasts import Forecasts, Piece
from stream_rtm.learning.forecaster import Forecaster
from stream_rtm.outlook.alerts import Alert
from stream_rtm.runtime import blocks, ticks, versions
from stream_rtm.runtime.batches import Batch
from stream_rtm.runtime.config import Process
from stream_rtm.runtime.dead_letters import DeadLetter
from stream_rtm.runtime.ledger import Ledger
from stream_rtm.runtime.outlet import Outlet
from stream_rtm.runtime.records import Records
from stream_rtm.runtime.store import Store
from stream_rtm.tracking.tracked import Tracked


@dataclass
class Committer:
    process: Process
    engine: Engine
    ledger: Ledger
    store: Store
    outlet: Outlet
    has_agents: bool

    def commit(self, batch: Batch) -> Forecasts | None:
        self.store.record(batch.plan)
        forecasts = self._apply(batch)
        self.outlet.flush()
        self.ledger.offsets = batch.plan.ends
        self.store.commit(self.engine.changes(), self.ledger, {})
        return forecasts

    def install(self, forecaster: Forecaster, origin: str) -> None:
        """A model is committed before it answers, so a batch that is done again gets the same answers."""
        self.engine.forecaster = forecaster
        models = versions.enter(self.ledger, forecaster, origin)
        self.store.commit(self.engine.changes(), self.ledger, models)

    def alert(self, most_cases: int | None) -> list[Alert]:
        """Send the alerts that are due, then commit that they were. A crash between repeats them."""
        if alerts := self.engine.alerts.take(most_cases):
            keys = [alert.get("case") or alert["alert_id"] for alert in alerts]
            self.outlet.send(self.process.alerts_topic, map(msgspec.json.encode, alerts), keys)
            self.outlet.flush()
            self.store.commit(self.engine.changes(), self.ledger, {})
        return alerts

    def _apply(self, batch: Batch) -> Forecasts | None:
        engine, forecasts = self.engine, None
        if len(batch.records):
            clock_us = engine.tracker.clock_us
            forecasts = self._send(*self._track(batch.records))
            if engine.tracker.clock_us > clock_us:
                self.ledger.delay_us = ticks.live_delay_us(engine.tracker, int(time.time() * SECOND_US))
        if batch.plan.tick_us is not None:
            engine.tick(batch.plan.tick_us)
        return forecasts

    def _track(self, records: Records) -> tuple[EventBatch, list[Tracked], list[Piece]]:
        """Each correction takes effect at its own place among the events."""
        is_event = records.facts["is_event"]
        events = EventBatch(records.frame) if is_event.all() else EventBatch(records.frame)[is_event]
        rejected, corrections = Counter(self.ledger.rejected), Counter(self.ledger.corrections)
        tracked: list[Tracked] = []
        pieces: list[Piece] = []
        done = 0

        def track_until(end: int) -> None:
            nonlocal done
            if end > done and self.has_agents:
                tracked.extend(self._track_for_agents(events[done:end], done))
            elif end > done:
                pieces.extend(self.engine.forecast(events[done:end], done))
            done = end

        for others_before, row in enumerate(np.flatnonzero(~is_event).tolist()):
            note = records.notes[row]
            if isinstance(note, DeadLetter):
                note.send(self.outlet, self.process.rejected_topic)
                rejected[note.reason] += 1
            else:
                track_until(row - others_before)
                corrections[note.kind if self.engine.correct(note) else "ignored"] += 1
        track_until(len(events))
        self.ledger.rejected, self.ledger.corrections = dict(rejected), dict(corrections)
        return events, tracked, pieces

    def _track_for_agents(self, events: EventBatch, first_row: int) -> Iterator[Tracked]:
        for seen in self.engine.track(events, first_row):
            if len(audited := self.engine.watch.audit.wanted(seen)):
                self.engine.answer(seen.take(audited))
            yield seen

    def _send(self, events: EventBatch, tracked: list[Tracked], pieces: list[Piece]) -> Forecasts | None:
        process, names, forecaster = self.process, self.engine.tracker.state.names, self.engine.forecaster
        if self.has_agents:
            for block in blocks.as_messages(
                process.name, process.out_topic, events, tracked, names, forecaster.version
            ):
                self.outlet.send_one(process.blocks_topic, block, uuid.uuid4().bytes)
            return None
        forecasts = self.engine.forecasts(events, pieces)
        self.outlet.send_forecasts(process.out_topic, forecasts)
        return forecasts
