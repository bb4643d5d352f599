"""Runs: arrivals or exits that follow each other closely, judged against the waits and the usual rate."""

import math

from numpy.typing import NDArray

from stream_rtm.compiled import inner
from stream_rtm.events import SECOND_US
from stream_rtm.tracking.layout import WINDOW_STEPS
from stream_rtm.tracking.records import Record

TOLERANCE = 0.02
"""A run goes on while the next case follows within this part of the mean wait."""
MIN_SIZE = 3
MIN_INTENSITY = 5.0
"""A batch moves this many times the usual number of cases. Office hours alone account for 168/40."""


@inner
def window_s(header: Record) -> float:
    """How much time the window covers so far."""
    steps = min(header.step - header.first_step, WINDOW_STEPS - 1)
    return max(header.clock_us - (header.step - steps) * header.step_us, header.step_us) / SECOND_US


@inner
def extend(run: Record, now_us: int, usual_per_s: float) -> None:
    if run.size == 0:
        run.first_us, run.usual_per_s, run.gap_squares = now_us, usual_per_s, 0.0
    else:
        run.gap_squares += ((now_us - run.last_us) / SECOND_US) ** 2
    run.last_us = now_us
    run.size += 1


@inner
def span_s(run: Record) -> float:
    return (run.last_us - run.first_us) / SECOND_US


@inner
def is_over(run: Record, now_us: int) -> bool:
    """Whether time has moved past the run, or it has lasted longer than its cases wait."""
    if run.size == 0 or now_us == run.last_us:
        return False
    return (now_us - run.last_us) / SECOND_US > run.tolerance_s or span_s(run) * TOLERANCE > run.tolerance_s


@inner
def stands_out(run: Record, header: Record) -> bool:
    duration_s = span_s(run) + max(run.tolerance_s, header.resolution_us / SECOND_US)
    return run.size >= max(MIN_SIZE, MIN_INTENSITY * run.usual_per_s * duration_s)


@inner
def gap_statistics(count: int, span_s: float, gap_squares: float) -> tuple[float, float]:
    """The mean and standard deviation of the gaps between `count` moments."""
    mean = span_s / (count - 1)
    return mean, math.sqrt(max(gap_squares / (count - 1) - mean * mean, 0.0))


@inner
def push(latest_first: NDArray, value: float) -> None:
    for i in range(len(latest_first) - 1, 0, -1):
        latest_first[i] = latest_first[i - 1]
    latest_first[0] = value
