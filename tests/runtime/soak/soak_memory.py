"""Memory over a long stream, and with a million open cases."""

import time
from datetime import date

import numpy as np

from benchmarks.usage import cpu_s, memory_mb
from stream_rtm import Engine, Model
from stream_rtm.logs.simulator import Simulation
from tests.runtime.rig import wait_for
from tests.services import Redis

START = date(2023, 6, 5)
SMALL_TOPIC = {"retention.bytes": "200000000", "segment.bytes": "100000000"}


def redis_pid(rig):
    return rig.store.client.info("server")["process_id"]


def test_ten_million_events_leave_memory_flat(make_rig, report):
    with Redis() as redis:
        rig = make_rig(redis_url=redis.address, partitions=3, learn=True)
        rig.cluster.topic(rig.process.out_topic, 3, SMALL_TOPIC)
        worker, fed, readings = rig.spawn("worker"), 0, []
        for events in Simulation(cases=1_400_000, cases_per_day=1000, start=START).chunks(1_000_000):
            fed += rig.feed(events)
            rig.wait_until_done(fed - 300_000)
            readings.append((memory_mb(worker.pid), memory_mb(redis_pid(rig))))
            report({f"worker and Redis MB near {fed:,} events": readings[-1]})
            if fed == 10_000_000:
                break
        rig.wait_until_done(fed)
        report(
            {
                "worker CPU, µs an event": round(cpu_s(worker.pid) / fed * 1e6, 1),
                "refits": rig.ledger().refits,
            }
        )
    for series in np.array(readings).T:
        assert np.median(series[7:]) < 1.15 * np.median(series[2:5])


def test_a_million_open_cases(make_rig, report):
    with Redis() as redis:
        rig = make_rig(redis_url=redis.address)
        rig.cluster.topic(rig.process.out_topic, 1, SMALL_TOPIC)
        log = Simulation(cases=1_047_000, days=3, start=START, cut_off=True).log()
        backlog, last = log[: len(log) - 300], log[len(log) - 300 :]
        rig.feed(backlog)
        worker = rig.spawn("worker")
        rig.wait_until_done(len(backlog))
        figures = {
            "events": len(backlog),
            "worker MB at most": memory_mb(worker.pid, "VmHWM"),
            "worker MB at rest": memory_mb(worker.pid),
            "worker CPU, µs an event": round(cpu_s(worker.pid) / len(backlog) * 1e6, 1),
        }
        worker.terminate()
        worker.wait()

        rig.feed(last[:100])
        start_s, worker = time.monotonic(), rig.spawn("worker")
        wait_for(lambda: rig.done() > len(backlog), "the first answer")
        figures["s from the command to the first commit"] = round(time.monotonic() - start_s, 1)
        rig.wait_until_done(len(backlog) + 100)
        figures["restarted worker MB at most"] = memory_mb(worker.pid, "VmHWM")
        figures["Redis MB at most"] = memory_mb(redis_pid(rig), "VmHWM")
        worker.kill()
        snapshot, ledger, _ = rig.store.claim()
        engine, commits_s = Engine(Model(snapshot), learn=False), []
        for event in last[100:].chunks(1):
            engine.process(event)
            start_s = time.thread_time()
            rig.store.commit(engine.changes(), ledger, {})
            commits_s.append(time.thread_time() - start_s)
        figures["CPU to commit one event, ms"] = round(np.median(commits_s) * 1e3, 2)
        figures["open cases"] = engine.tracker.open_cases
    report(figures)
    assert figures["open cases"] >= 1_000_000
    assert all(value < 1000 for name, value in figures.items() if "MB" in name)
