"""The processes. Times are days from `START`, a Monday."""

from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

START = datetime(2024, 1, 1, tzinfo=UTC)
DRAWS = 101

Stage = Callable[[NDArray, Generator], NDArray]
"""From the times at which cases arrive to those at which they leave."""


def work(days: float) -> Stage:
    return lambda times, rng: times + rng.gamma(4, days / 4, times.shape)


def batches(moments: NDArray, cutoff_days: float = 0) -> Stage:
    return lambda times, _: moments[np.searchsorted(moments, times + cutoff_days)]


def every(days: float) -> NDArray:
    return np.arange(0.6, 3000, days)


def monthly(*days: int, roll: str | None = None) -> NDArray:
    """Day 0 is the last of the month before. With `roll`, a weekend's batch moves that way."""
    months = np.datetime64(START.date(), "M") + np.arange(100)
    dates = np.sort(np.concatenate([months.astype("M8[D]") + day - 1 for day in days]))
    dates = np.busday_offset(dates, 0, roll) if roll else dates  # type: ignore[call-overload]
    return (dates - np.datetime64(START.date())).astype(float) + 0.7


def route(rng: Generator, cases: int, days: float, *stages: Stage, name: str = "") -> pl.DataFrame:
    """Events with their `best` forecast: the median of the true stages that are still to come."""
    times, parts = np.sort(rng.uniform(0, days, cases)), []
    for number in range(len(stages) + 1):
        ends = np.tile(times[:, None], DRAWS)
        for stage in stages[number:]:
            ends = stage(ends, rng)
        parts.append(_events(name, number, times, np.median(ends, axis=1)))
        times = stages[number](times, rng) if number < len(stages) else times
    return pl.concat(parts)


def queue(rng: Generator, cases: int, days: float) -> pl.DataFrame:
    """A day's work, and then one clerk under a load that swings. `best` knows the work in the queue."""
    grid = np.linspace(0, days, 10_000)
    load = np.cumsum(1 + 0.5 * np.sin(grid / 9) + 0.4 * np.sin(grid / 3.7))
    starts = np.interp(rng.uniform(0, load[-1], cases), load, grid)
    starts, ready = (
        times[np.argsort(arrive)] for arrive in [work(1)(starts, rng)] for times in (starts, arrive)
    )
    served = np.cumsum(needed := rng.gamma(4, days / cases / 1.08 / 4, cases))
    ends = served + np.maximum.accumulate(ready - served + needed)
    backlog = (ends[(np.searchsorted(ready, starts) - 1).clip(0)] - starts).clip(0)
    stages = (starts, starts + 1 + backlog), (ready, ends), (ends, ends)
    return pl.concat(_events("", number, *stage) for number, stage in enumerate(stages))


def _events(name: str, number: int, times: NDArray, best: NDArray) -> pl.DataFrame:
    cases = [f"{name}{case}" for case in range(len(times))]
    return pl.DataFrame(
        {"case": cases, "activity": f"{name}step {number}", "day": times, "best": best - times}
    )


def _one_batch(
    moments: NDArray, days: float, cutoff_days: float = 0
) -> Callable[[Generator, int], pl.DataFrame]:
    return lambda rng, cases: route(rng, cases, days, work(2), batches(moments, cutoff_days))


PROCESSES: dict[str, Callable[[Generator, int], pl.DataFrame]] = {
    "weekly": _one_batch(every(7), 300),
    "every ten days, with a cut-off": _one_batch(every(10), 400, 1),
    "fortnightly": _one_batch(every(14), 500),
    "the 1st and the 15th": _one_batch(monthly(1, 15), 500),
    "the 5th and the 10th, after two weeks' work": lambda rng, cases: route(
        rng, cases, 700, work(14), batches(monthly(5, 10))
    ),
    "the 25th": _one_batch(monthly(25), 700),
    "the month's last working day": _one_batch(monthly(0, roll="backward"), 700, 1),
    "weekly, and then monthly": lambda rng, cases: route(
        rng, cases, 700, work(2), batches(every(7)), work(2), batches(monthly(25))
    ),
    "two routes, each with its own batch": lambda rng, cases: pl.concat(
        route(rng, cases // 2, 500, work(2), batches(moments), name=name)
        for name, moments in (("a", every(10)), ("b", monthly(25)))
    ),
    "a queue after the next step": lambda rng, cases: queue(rng, cases, 400),
}
