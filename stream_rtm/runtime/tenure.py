"""One worker's time as the owner of one process: from reading its state until it stops or fails."""

from __future__ import annotations

import logging
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from threading import Event

from stream_rtm.engine import Engine
from stream_rtm.events import SECOND_US
from stream_rtm.forecasts import Forecasts
from stream_rtm.hooks import Committed, Hooks
from stream_rtm.learning.model import Model
from stream_rtm.outlook.alerts import ALERTS_S, CASES_AT_ONCE
from stream_rtm.runtime import blocks, recovery, ticks
from stream_rtm.runtime.batches import Batch, Batches
from stream_rtm.runtime.commit import Committer
from stream_rtm.runtime.config import Process, Service
from stream_rtm.runtime.connection import check_eviction, connect
from stream_rtm.runtime.decoding import Decoder
from stream_rtm.runtime.inlet import Inlet
from stream_rtm.runtime.kafka import Cluster
from stream_rtm.runtime.ledger import Plan
from stream_rtm.runtime.notices import Notices
from stream_rtm.runtime.outages import OutageError
from stream_rtm.runtime.outlet import Outlet
from stream_rtm.runtime.refits import Refits
from stream_rtm.runtime.store import Store
from stream_rtm.runtime.versions import Versions

logger = logging.getLogger(__name__)

REQUESTS_S = 0.5
ROUNDS_S = 10


class Every:
    """True at the first call, and then once in each period."""

    def __init__(self, period_s: float) -> None:
        self._period_s, self._due_s = period_s, 0.0

    def __call__(self) -> bool:
        if is_due := time.monotonic() >= self._due_s:
            self._due_s = time.monotonic() + self._period_s
        return is_due


class Tenure:
    """What it opens is left for `resources` to close."""

    def __init__(self, service: Service, process: Process, hooks: Hooks, resources: ExitStack) -> None:
        self._process, self._hooks = process, hooks
        self._cluster = cluster = Cluster.of(service)
        partitions = cluster.topic(process.topic).partitions
        cluster.topic(process.out_topic, partitions)
        cluster.topic(process.rejected_topic)
        cluster.topic(process.alerts_topic)
        if has_agents := service.role == "tracker":
            blocks.make_topic(cluster, process)
        client, group = resources.enter_context(connect(service.redis)), service.offsets_group(process)
        check_eviction(client)
        store = Store(client, process.name)
        snapshot, self._ledger, self._begun = recovery.take_over(store, cluster, process, group)
        self._engine = engine = Engine(Model(snapshot.for_one_use()), learn=process.learn)
        self._refits = resources.enter_context(closing(Refits(engine)))
        self._inlet = resources.enter_context(
            closing(Inlet(cluster, group, process.topic, self._ledger.offsets))
        )
        self._inlet.cover(partitions)
        self._batches = Batches(self._inlet, Decoder(process, engine.manifest), process.max_batch)
        outlet = Outlet(cluster)
        resources.callback(outlet.discard)
        resources.callback(hooks.on_release, process.name)
        self._committer = Committer(process, engine, self._ledger, store, outlet, has_agents)
        self._versions, self._notices = Versions(store), Notices(process, engine, self._ledger)

    def run(self, stop: Event, until_idle: bool) -> None:
        """Each batch is committed before `stop` is heeded."""
        self._report()
        while self._begun and not stop.is_set():
            if batch := self._batches.again(self._begun):
                self._commit(batch)
                self._begun = None
        requests_due, rounds_due, alerts_due = Every(REQUESTS_S), Every(ROUNDS_S), Every(ALERTS_S)
        while not stop.is_set():
            if requests_due():
                self._committer.store.check()
                self._install_requested()
                self._report()
            self._install_refit()
            batch = self._batches.next()
            if rounds_due():
                batch = self._do_rounds(batch)
            if len(batch.records) or batch.plan.tick_us or batch.plan.ends != self._ledger.offsets:
                self._commit(batch)
            if self._batches.is_caught_up:
                self._notices.caught_up()
                if until_idle or alerts_due():
                    alerts = self._committer.alert(None if until_idle else CASES_AT_ONCE)
                    self._hooks.on_alerts(self._process.name, alerts)
                if until_idle:
                    break
        self._notices.stopped()

    def _commit(self, batch: Batch) -> None:
        forecasts = self._committer.commit(batch)
        self._inlet.show(self._ledger.offsets)
        read_s = batch.records.facts["read_s"]
        self._report(forecasts, time.monotonic() - read_s.min() if len(read_s) else None)
        self._notices.committed()

    def _do_rounds(self, batch: Batch) -> Batch:
        """Look for new partitions. That also shows that a silence is not an outage, so that time may pass."""
        topic, known = self._cluster.topic(self._process.topic), self._inlet.partitions
        if topic.id != self._ledger.topic_id:
            raise OutageError(f"The topic {self._process.topic} has been deleted.")
        self._inlet.cover(topic.partitions)
        self._inlet.show(self._ledger.offsets)
        if len(batch.records) or not self._batches.is_caught_up or topic.partitions > known:
            return batch
        tick_us = ticks.tick_us(self._engine.tracker, self._ledger.delay_us, int(time.time() * SECOND_US))
        return Batch(Plan(b"", batch.plan.ends, tick_us), batch.records)

    def _install_requested(self) -> None:
        if self._versions.waiting(self._ledger):
            request, forecaster = self._versions.requested()
            self._refits.disown()
            self._ledger.request = request.id
            self._committer.install(forecaster, request.origin)
            logger.info("%s: model %s answers from now on.", self._process.name, forecaster.version)

    def _install_refit(self) -> None:
        if update := self._refits.finished():
            self._engine.install(update)
            forecaster = self._engine.forecaster
            self._ledger.refits += 1  # so that no name is used twice, even after a rollback
            version = f"{forecaster.version.partition('.')[0]}.{self._ledger.refits}"
            self._committer.install(replace(forecaster, version=version), "refit")

    def _report(self, forecasts: Forecasts | None = None, latency_s: float | None = None) -> None:
        ledger = self._ledger
        since_s = ledger.versions[-1].installed_s
        committed = Committed(self._batches.lag, latency_s, ledger.rejected, ledger.corrections, since_s)
        self._hooks.on_batch(self._engine, forecasts, committed)
