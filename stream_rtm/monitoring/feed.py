"""The monitor with a view of the cases: it keeps a report on each process, and the latest alerts."""

from __future__ import annotations

import logging
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import count
from threading import Event, Lock
from typing import TYPE_CHECKING

from prometheus_client import Metric

from stream_rtm.hooks import Committed
from stream_rtm.monitoring.desk import Desk
from stream_rtm.monitoring.families import families
from stream_rtm.monitoring.gauges import MEANINGS, Tally, samples
from stream_rtm.monitoring.metrics import Monitor
from stream_rtm.monitoring.report import Glimpse, Report
from stream_rtm.outlook.alerts import ALERTS_S, CASES_AT_ONCE, Alert
from stream_rtm.tracking.records import NEVER

if TYPE_CHECKING:
    from stream_rtm.engine import Engine
    from stream_rtm.forecasts import Forecasts

logger = logging.getLogger(__name__)

PERIOD_S = 0.2
BACKLOG = 10_000
"""From this many messages behind on, a worker puts catching up before the page."""
KEPT_ALERTS = 1000
POINTS_PER_STEP = 4


class Feed(Monitor):
    """The stream only leaves a glimpse here now and then. `run`, in a thread of its own, does the work."""

    def __init__(self) -> None:
        super().__init__()
        self.alerts: deque[tuple[int, Alert]] = deque(maxlen=KEPT_ALERTS)
        """With numbers that rise, across restarts too."""
        self._numbers = count(time.time_ns() // 1000)
        self._desks: dict[str, Desk] = {}
        self._tallies: defaultdict[str, Tally] = defaultdict(Tally)
        self._glimpsed: dict[str, tuple[float, object]] = {}
        self._refreshing, self._alerts_due_s, self._point_due_us = Lock(), 0.0, NEVER

    @property
    def reports(self) -> dict[str, Report]:
        return {process: desk.report for process, desk in self._desks.copy().items() if desk.report}

    def on_batch(
        self, engine: Engine, forecasts: Forecasts | None = None, committed: Committed | None = None
    ) -> None:
        super().on_batch(engine, forecasts, committed)
        process, version = engine.manifest.settings.process, engine.forecaster.version
        tally = self._tallies[process]
        if tally.version != version:
            tally.version, tally.installed_s = version, committed.model_since_s if committed else time.time()
        due_s, earlier = self._glimpsed.get(process, (0.0, None))
        corrections = committed and sum(committed.corrections.values())
        progress = (engine.tracker.clock_us, engine.counts.accepted, version, corrections)
        if time.monotonic() >= due_s and progress != earlier:
            self._glimpse(engine, forecasts)
            self._glimpsed[process] = time.monotonic() + PERIOD_S, progress
        if committed and (desk := self._desks.get(process)):
            desk.has_backlog = committed.lag >= BACKLOG

    def on_alerts(self, process: str, alerts: list[Alert]) -> None:
        self._tallies[process].alerts.update(alert["kind"] for alert in alerts)
        self.alerts.extend([(next(self._numbers), alert) for alert in alerts[-KEPT_ALERTS:]])

    def on_release(self, process: str) -> None:
        super().on_release(process)
        self._desks.pop(process, None)
        self._glimpsed.pop(process, None)

    def follow(self, engine: Engine, forecasts: Forecasts) -> None:
        """`on_batch` for an engine with no worker, whose alerts are then taken here."""
        self.on_batch(engine, forecasts)
        tracker = engine.tracker
        if tracker.clock_us >= self._point_due_us and (desk := self._desks.get(tracker.settings.process)):
            desk.curve.passed.append((tracker.clock_us, engine.watch.outcomes()))
            self._point_due_us = tracker.clock_us + tracker.layout.step_us // POINTS_PER_STEP
        if time.monotonic() >= self._alerts_due_s:
            self.on_alerts(engine.manifest.settings.process, engine.alerts.take(CASES_AT_ONCE))
            self._alerts_due_s = time.monotonic() + ALERTS_S

    def catch_up(self, engine: Engine) -> None:
        """Bring the alerts and the report of such an engine fully up to date, in this thread."""
        self.on_batch(engine)
        self.on_alerts(engine.manifest.settings.process, engine.alerts.take())
        self._glimpse(engine, None)
        self._refresh(fully=True)

    def run(self, stop: Event) -> None:
        while not stop.wait(PERIOD_S):
            try:
                self._refresh(fully=False)
            except Exception:
                logger.exception("The live page and the error metrics could not be brought up to date.")
                stop.wait(10)

    def collect(self) -> Iterator[Metric]:
        yield from super().collect()
        tallies = self._tallies.copy()
        found = {process: samples(report, tallies[process]) for process, report in self.reports.items()}
        yield from families(MEANINGS, found)

    def _glimpse(self, engine: Engine, forecasts: Forecasts | None) -> None:
        glimpse = Glimpse.of(engine, forecasts)
        self._desks.setdefault(engine.manifest.settings.process, Desk(glimpse)).glimpse = glimpse

    def _refresh(self, *, fully: bool) -> None:
        with self._refreshing:
            for desk in self._desks.copy().values():
                desk.refresh(fully=fully)
