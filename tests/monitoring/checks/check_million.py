"""The API's answers with a million open cases, while a stream runs flat out in the same process.

The times are printed, and not judged.
"""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from urllib.request import urlopen

import numpy as np
import polars as pl

from stream_rtm import Engine, train
from stream_rtm.events import SECOND_US, TIMESTAMP, EventBatch
from stream_rtm.logs.simulator import Simulation, truth
from stream_rtm.monitoring.feed import Feed
from stream_rtm.monitoring.live import serving_live

CASES, AT_ONCE, TIMES = 1_000_000, 2_000, 25
REQUESTS = {
    "a page": "cases",
    "a page half way down": f"cases?sort=due&offset={CASES // 2}",
    "a filtered page": "cases?activity=Release%20payment&attribute=case:amount=100",
    "a case that waits for a batch": "cases/c123456",
    "a case in a queue": "cases/c823456",
}


def events_of(engine, numbers, activity):
    """One for each of those cases, a hundred to the second from now on."""
    place, names = np.arange(len(numbers)), pl.Series(numbers).cast(pl.String)
    return EventBatch(
        pl.select(
            event_id=pl.Series(engine.counts.received + place).cast(pl.String),
            case="c" + names,
            activity=pl.lit(activity),
            timestamp=pl.Series(engine.tracker.clock_us + place // 100 * SECOND_US).cast(TIMESTAMP),
            utc_offset_s=pl.lit(0, pl.Int32),
            **{"case:amount": pl.Series(numbers % 50 * 10.0)},
        )
    )


def time_requests(url):
    """Milliseconds for each of `REQUESTS`, taken in turn. It runs in a process of its own, as clients do."""
    times_ms = {name: [] for name in REQUESTS}
    for name, path in list(REQUESTS.items()) * TIMES:
        began_s = time.perf_counter()
        with urlopen(f"{url}/api/{path}") as response:
            response.read()
        times_ms[name].append(1000 * (time.perf_counter() - began_s))
        time.sleep(0.1)
    return times_ms


def test_a_page_and_an_explained_case_answer_among_a_million_open_cases(report):
    history = Simulation(cases=900, days=180, seed=1, cut_off=True).log()
    engine, feed = Engine(train(history, deadline="18d"), learn=False), Feed()
    for part, numbers in enumerate(np.split(np.arange(CASES), 10)):
        engine.process(events_of(engine, numbers, truth.RELEASE if part % 2 else truth.SUBMIT))
    feed.catch_up(engine)
    open_cases, streamed = feed.reports["process"].status.open_cases, 0
    client = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with serving_live(feed, 0) as url, client:
        timing, began_s = client.submit(time_requests, url), time.perf_counter()
        while not timing.done():
            numbers = np.arange(streamed, streamed + AT_ONCE) % (CASES // 10)
            feed.follow(engine, engine.process(events_of(engine, numbers, truth.CHECK)))
            streamed += AT_ONCE
        rate = streamed / (time.perf_counter() - began_s)
    times_ms = timing.result()
    report(
        {"open cases": f"{open_cases:,}", "events a second": f"{rate:,.0f}"}
        | {name: f"median {np.median(ms):.0f} ms, slowest {max(ms):.0f} ms" for name, ms in times_ms.items()}
    )
    assert open_cases >= CASES
