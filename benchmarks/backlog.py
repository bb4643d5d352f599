"""Working off a backlog: CPU per event, and events a second."""

import signal
import time

from benchmarks.stage import WARM_UP_EVENTS, Services, Stage, warmed_up
from benchmarks.subject import Subject
from benchmarks.usage import children_cpu_s, cpu_s

SHORT_BACKLOGS = {"quix_job": 8_000, "faust_job": 3_000}
"""The whole would take these minutes."""


def measure(program: str, subject: Subject, services: Services) -> dict[str, float]:
    """The program is paused while the backlog is written, and charged until it commits the last offset."""
    events = SHORT_BACKLOGS.get(program, len(subject.events) - WARM_UP_EVENTS)
    end = WARM_UP_EVENTS + events
    with warmed_up(program, subject, services) as stage:
        stage.child.send_signal(signal.SIGSTOP)
        stage.feed(WARM_UP_EVENTS, end)
        before, start_s = _used_s(stage), time.monotonic()
        stage.child.send_signal(signal.SIGCONT)
        stage.wait_for(stage.answered, end)
        events_per_s = events / (time.monotonic() - start_s)
        stage.wait_for(stage.committed, end)
        costs = {name: (used_s - before[name]) / events * 1e6 for name, used_s in _used_s(stage).items()}
    if not program.startswith("ours"):
        del costs["redis_cpu_us_per_event"]
    if program != "ours_learning":
        del costs["refit_cpu_us_per_event"]
    return {"events": events, "events_per_s": events_per_s, **costs}


def _used_s(stage: Stage) -> dict[str, float]:
    redis = stage.store.client.info("cpu")
    return {
        "cpu_us_per_event": cpu_s(stage.child.pid),
        "redis_cpu_us_per_event": redis["used_cpu_user"] + redis["used_cpu_sys"],
        "refit_cpu_us_per_event": children_cpu_s(stage.child.pid),
    }
