"""Finishing an unfinished case by borrowing the rest from other cases that once waited at least as long.

A donor may be unfinished too, and then borrows in turn. That is the Kaplan-Meier estimate, drawn at random,
over whole paths; preferring recent donors makes it follow the process as it is now.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inner

MAX_DONORS = 100
TRIES = 12
OVERDUE = 1.5
"""A wait longer than any other seen is taken to last this many times what it has so far."""


class Chains(NamedTuple):
    """Events in order of case and time, so that an event's successor is the next row."""

    exposure_s: NDArray
    """The wait to the next event, or the silence so far."""
    is_latest: NDArray
    done: NDArray
    """The chance that the event was its case's last."""
    state: NDArray
    marked: NDArray
    """Which of the segments that walks report on the event starts, or -1."""


DONOR = np.dtype([("row", "i8"), ("age_s", "f8"), ("exposure_s", "f8"), ("weight", "f8")])


class Donors(NamedTuple):
    """The events whose cases may go on, grouped by state."""

    bounds: NDArray
    """Where each state's group starts."""
    by_age: NDArray
    by_exposure: NDArray
    """Here `weight` is a running total."""
    reach: NDArray
    """For each state, how many events back a donor lies on average."""


LEGS = 4
LEG = np.dtype([("segment", "i4"), ("arrives_s", "f4"), ("leaves_s", "f4")])
"""A passage through a marked segment, timed from the start of the walk."""
WALK = np.dtype([("wait_s", "f8"), ("total_s", "f8"), ("leg_count", "i8"), ("legs", LEG, (LEGS,))])
"""The first wait, the remaining time, and the first passages through marked segments."""


@compiled
def walk_on(
    chains: Chains, donors: Donors, rows: NDArray, states: NDArray, longest_s: float, walks: NDArray
) -> None:
    """Walk from each row, given that its case goes on; from a recent row of the state where the row is -1.

    A walk stops borrowing once it is as long as `longest_s`: nothing is known of cases that last longer.
    """
    np.random.seed(0)
    for i in range(len(rows)):
        walk, row = walks[i], rows[i] if rows[i] >= 0 else _donor(donors, states[i], -1.0)
        walk.wait_s = math.nan
        walk.total_s = 0.0 if row >= 0 else math.nan
        borrowed = 0
        while row >= 0 and borrowed < MAX_DONORS:
            wait_s = chains.exposure_s[row]
            if chains.is_latest[row]:
                if borrowed and walk.total_s >= longest_s:
                    break
                row, borrowed = _donor(donors, chains.state[row], wait_s), borrowed + 1
                if row >= 0 and borrowed < MAX_DONORS:
                    continue
                row, wait_s = -1, OVERDUE * wait_s
            else:
                if chains.marked[row] >= 0 and walk.leg_count < LEGS:
                    leg, walk.leg_count = walk.legs[walk.leg_count], walk.leg_count + 1
                    leg.segment, leg.arrives_s = chains.marked[row], walk.total_s
                    leg.leaves_s = walk.total_s + wait_s
                row += 1
                if chains.is_latest[row] and np.random.random() < chains.done[row]:
                    row = -1
            walk.total_s += wait_s
            if math.isnan(walk.wait_s):
                walk.wait_s = wait_s


@inner
def _donor(donors: Donors, state: int, silence_s: float) -> int:
    """A row of the state that waited longer than `silence_s` and whose case goes on, or -1."""
    start, end = donors.bounds[state], donors.bounds[state + 1]
    longer = _first_above(donors.by_exposure["exposure_s"], start, end, silence_s)
    if longer == end:
        return -1
    older = _first_above(donors.by_age["age_s"], start, end, silence_s)
    for _ in range(TRIES):
        donor = donors.by_age[older + int(np.random.exponential(donors.reach[state])) % (end - older)]
        if donor.exposure_s > silence_s and np.random.random() < donor.weight:
            return donor.row
    # Few go on for this long, so choose among them all, in proportion to the chance that they do.
    totals = donors.by_exposure["weight"]
    chosen = np.random.uniform(totals[longer - 1] if longer else 0.0, totals[end - 1])
    return donors.by_exposure[_first_above(totals, longer, end - 1, chosen)].row


@inner
def _first_above(values: NDArray, start: int, end: int, limit: float) -> int:
    while start < end:
        middle = (start + end) // 2
        start, end = (start, middle) if values[middle] > limit else (middle + 1, end)
    return start
