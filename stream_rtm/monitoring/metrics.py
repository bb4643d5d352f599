"""The metrics. They are read off the engine after each batch, so a scrape never sees half of one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import msgspec
from prometheus_client import CollectorRegistry, Histogram, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily

from stream_rtm.events import SECOND_US
from stream_rtm.hooks import Committed, Hooks
from stream_rtm.monitoring.families import PREFIX, Sample, families
from stream_rtm.monitoring.surprises import Surprises

if TYPE_CHECKING:
    from stream_rtm.engine import Engine
    from stream_rtm.forecasts import Forecasts

LATENCY_BUCKETS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

METRICS = {
    "events_received_total": "Readable events.",
    "events_accepted_total": "Events that were applied and got a forecast.",
    "events_covered_total": "Events skipped because the model's history held them.",
    "events_duplicates_total": "Events dropped as duplicates.",
    "events_late_total": "Accepted events older than the clock.",
    "events_out_of_order_total": "Accepted events older than their case's latest.",
    "events_ahead_total": "Accepted events too far ahead of the clock to move it.",
    "events_rejected_total": "Messages sent to the dead-letter topic.",
    "corrections_total": "Control events.",
    "cases_expired_total": "Cases forgotten after their silence.",
    "over_limit_total": "Cases forgotten early, and names that got no code of their own.",
    "open_cases": "Cases that count in the queues.",
    "remembered_cases": "Cases in the state, open or not.",
    "event_time_seconds": "The engine's clock.",
    "lag_messages": "Messages in the topic that are not yet committed.",
    "model_info": "The model version that answers.",
    "model_installed_time_seconds": "When that version was installed.",
}


class Monitor(Hooks):
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self._readings: dict[str, list[Sample]] = {}
        self._health: dict[str, bool] = {}
        self._latency = Histogram(
            f"{PREFIX}batch_latency_seconds",
            "From the reading of a batch's oldest message to its commit.",
            ["process"],
            buckets=LATENCY_BUCKETS_S,
            registry=self.registry,
        )
        self._surprises = Surprises(f"{PREFIX}surprise_bits")
        self.registry.register(self._surprises)
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    @property
    def troubled(self) -> list[str]:
        """The parts that cannot work for now."""
        return sorted(part for part, is_working in self._health.copy().items() if not is_working)

    def on_batch(
        self, engine: Engine, forecasts: Forecasts | None = None, committed: Committed | None = None
    ) -> None:
        process = engine.manifest.settings.process
        if forecasts:
            self._surprises.observe(process, forecasts.surprise)
        if committed and committed.latency_s is not None:
            self._latency.labels(process).observe(committed.latency_s)
        self._readings[process] = [*_of_engine(engine), *(_of_commit(committed) if committed else ())]

    def on_release(self, process: str) -> None:
        self._readings.pop(process, None)
        self._surprises.forget(process)

    def on_health(self, part: str, is_working: bool) -> None:
        self._health[part] = is_working

    def collect(self) -> Iterator[Metric]:
        yield from families(METRICS, self._readings.copy())
        yield GaugeMetricFamily(f"{PREFIX}ready", "1 unless /readyz reports trouble.", not self.troubled)


def _of_engine(engine: Engine) -> Iterator[Sample]:
    tracker = engine.tracker
    for name, count in msgspec.structs.asdict(engine.counts).items():
        yield f"events_{name}_total", {}, count
    yield "cases_expired_total", {}, tracker.expired
    yield from _by_label("over_limit_total", "limit", tracker.over_limits)
    yield "open_cases", {}, tracker.open_cases
    yield "remembered_cases", {}, len(tracker.state.case_rows)
    yield "event_time_seconds", {}, tracker.clock_us / SECOND_US
    yield "model_info", {"version": engine.forecaster.version}, 1


def _of_commit(committed: Committed) -> Iterator[Sample]:
    yield from _by_label("events_rejected_total", "reason", committed.rejected)
    yield from _by_label("corrections_total", "kind", committed.corrections)
    yield "lag_messages", {}, committed.lag
    yield "model_installed_time_seconds", {}, committed.model_since_s


def _by_label(name: str, label: str, counts: Mapping[str, int]) -> list[Sample]:
    return [(name, {label: text}, count) for text, count in counts.items()]
