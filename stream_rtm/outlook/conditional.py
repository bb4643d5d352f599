"""The forecast for a silent case, read off its futures.

While the silence is no surprise, they are bent towards the case's own last forecast, which knew more.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inner
from stream_rtm.outlook.futures import FUTURE, STALLS, Timetable, add_held, add_paths, add_stalls

NOW = np.dtype([(name, "f8") for name in ("remaining_s", "lower_s", "upper_s", "p_done", "risk")])
"""`risk` is the chance that the case goes on past its deadline."""

PACE = 0.6
"""Paths are scaled by (last forecast / their median) ** (PACE * the chance of so long a silence)."""
MOST_RATIO = 30.0
"""That ratio stays between this and its inverse. In a log of dates either time may well be 0."""
TRUST = 4.0
"""The last forecast weighs (the chance of so long a silence * the part of it still ahead) ** TRUST."""
HINDSIGHT = 0.35
"""The weight that the state's present rate of endings gains on the last `p_done`, an older model's."""
SLACK = 0.05
"""The interval reaches at least this part of the median either way: no batch runs to the second."""
SUREST = 0.99
"""So few paths can give no greater certainty about a deadline that is still ahead."""


class Known(NamedTuple):
    """The arrays of `Prospects`."""

    p_done: NDArray
    silence_s: NDArray
    waiting: NDArray
    paths: NDArray


class Silent(NamedTuple):
    """Cases."""

    state: NDArray
    silence_s: NDArray
    said: NDArray
    """The last forecast, with a `seq` of 0 where there is none."""
    allowed_s: NDArray
    """The time left to the deadline; NaN for none."""


def look_ahead(known: Known, timetable: Timetable, cases: Silent) -> NDArray:
    """A record of `NOW` for each case."""
    now = np.zeros(len(cases.state), NOW)
    _look_ahead(known, timetable, cases, np.empty(2 * known.paths.shape[2] + len(STALLS), FUTURE), now)
    return now


@compiled
def _look_ahead(known: Known, timetable: Timetable, cases: Silent, futures: NDArray, now: NDArray) -> None:
    for i in range(len(now)):
        state, silence_s, said, knot = cases.state[i], cases.silence_s[i], cases.said[i], 0
        while knot + 1 < known.silence_s.shape[1] and known.silence_s[state, knot + 1] < silence_s:
            knot += 1
        usual, at_knot, pace = known.paths[state, 0], known.waiting[state, knot], 1.0
        if said.seq:
            ratio = (said.remaining_s + 1) / (usual[len(usual) // 2].total_s + 1)
            pace = min(max(ratio, 1 / MOST_RATIO), MOST_RATIO) ** (PACE * at_knot)
        count = add_paths(futures, known.paths[state, knot], at_knot, timetable, silence_s, pace)
        count = add_held(futures, count, usual, timetable, silence_s)
        count = add_stalls(futures, count, usual, silence_s)
        waiting = min(_to_ranks(futures[:count]), 1.0)
        is_fresh = said.seq and said.remaining_s > silence_s
        trust = (waiting * (1 - silence_s / said.remaining_s)) ** TRUST if is_fresh else 0.0
        own = 1 - HINDSIGHT * (1 - trust) if said.seq else 0.0
        now[i].p_done = _done(said.p_done, known.p_done[state], own, waiting)
        _bend(futures[:count], said, silence_s, trust, cases.allowed_s[i], now[i])


@inner
def _done(said: float, usual: float, own: float, waiting: float) -> float:
    """The chance that the case is over: a mean of two odds, with `own` on the first, given the silence."""
    over = said**own * usual ** (1 - own)
    goes_on = (1 - said) ** own * (1 - usual) ** (1 - own)
    return over / max(over + goes_on * waiting, 1e-30)


@inner
def _to_ranks(futures: NDArray) -> float:
    """Replace each chance by that of a shorter time, given that the case goes on, and return their sum."""
    total = 0.0
    for future in futures:
        future.chance, total = total + future.chance / 2, total + future.chance
    for future in futures:
        future.chance /= total
    return total


@inner
def _interpolate(at: float, xs: NDArray, ys: NDArray) -> float:
    above = 0
    while above < len(xs) and xs[above] <= at:
        above += 1
    if above == 0 or above == len(xs):
        return ys[max(above - 1, 0)]
    return ys[above - 1] + (ys[above] - ys[above - 1]) * (at - xs[above - 1]) / (xs[above] - xs[above - 1])


@inner
def _bend(futures: NDArray, said: Any, silence_s: float, trust: float, allowed_s: float, now: Any) -> None:
    """Move the median and the interval towards the last forecast, and the futures between along with them."""
    ranks, times_s = futures["chance"], futures["time_s"]
    median_s = _interpolate(0.5, ranks, times_s)
    lower_s = min(_interpolate(0.05, ranks, times_s), median_s * (1 - SLACK))
    upper_s = max(_interpolate(0.95, ranks, times_s), median_s * (1 + SLACK))
    now.lower_s = lower_s + trust * (max(said.lower_s - silence_s, 0.0) - lower_s)
    now.remaining_s = median_s + trust * (said.remaining_s - silence_s - median_s)
    now.upper_s = upper_s + trust * (said.upper_s - silence_s - upper_s)

    bound_s, bent_s = (lower_s, now.lower_s) if allowed_s < now.remaining_s else (upper_s, now.upper_s)
    scale = (bound_s - median_s) / (bent_s - now.remaining_s) if bent_s != now.remaining_s else 1.0
    in_time = _interpolate(median_s + scale * (allowed_s - now.remaining_s), times_s, ranks)
    goes_past = 1.0 if allowed_s < 0 else min(max(1 - in_time, 1 - SUREST), SUREST)
    now.risk = math.nan if math.isnan(allowed_s) else (1 - now.p_done) * goes_past
