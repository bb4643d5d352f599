"""The engine alone, without learning: events in and the table of forecasts out."""

import time

import numpy as np
import polars as pl

from benchmarks.subject import Subject
from stream_rtm import Engine
from stream_rtm.events import EventBatch

BATCH_EVENTS = 20_000
SINGLE_EVENTS = 2000


def measure(subject: Subject) -> dict[str, float]:
    engine = Engine(subject.model, learn=False)
    engine.process(subject.events[:BATCH_EVENTS]).latest(1)  # loads the compiled loops
    cost_us, open_cases = _stream(subject, subject.events)
    tenfold_us, tenfold_cases = _stream(subject, _tenfold(subject.events))
    return {
        "events_per_s": 1e6 / cost_us,
        "cpu_us_per_event": cost_us,
        "open_cases": open_cases,
        "tenfold_cpu_us_per_event": tenfold_us,
        "tenfold_open_cases": tenfold_cases,
        "tenfold_ratio": tenfold_us / cost_us,
        **_single_events(subject),
    }


def _stream(subject: Subject, events: EventBatch) -> tuple[float, int]:
    """CPU of all threads, so the rate is that of one core. The open cases are the most at once."""
    engine, start_s = Engine(subject.model, learn=False), time.process_time()
    answered = open_cases = 0
    for batch in events.chunks(BATCH_EVENTS):
        answered += len(engine.process(batch).frame)
        open_cases = max(open_cases, engine.tracker.open_cases)
    return (time.process_time() - start_s) / answered * 1e6, open_cases


def _tenfold(events: EventBatch) -> EventBatch:
    """Each case ten times over, under other ids and at the same moments."""
    copies = [events.frame.with_columns(pl.col("case", "event_id") + "+" * copy) for copy in range(10)]
    return EventBatch(pl.concat(copies).sort("timestamp", maintain_order=True).rechunk())


def _single_events(subject: Subject) -> dict[str, float]:
    """A dict in and a dict out, by the wall clock."""
    engine, took_s = Engine(subject.model, learn=False), []
    for row in subject.events[:SINGLE_EVENTS].frame.to_dicts():
        event = {name: value for name, value in row.items() if value is not None}
        start_s = time.perf_counter()
        engine.process(event).to_dicts()
        took_s.append(time.perf_counter() - start_s)
    median_ms, p99_ms = (np.quantile(took_s, [0.5, 0.99]) * 1e3).tolist()
    return {"one_event_median_ms": median_ms, "one_event_p99_ms": p99_ms}
