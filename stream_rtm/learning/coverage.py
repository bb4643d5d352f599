"""Recognising the events that a model's history already held, so that none is applied twice."""

from __future__ import annotations

from collections import Counter

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from stream_rtm.events import EventBatch
from stream_rtm.tracking.state import State

_IDENTITY = ("case", "activity", pl.col("timestamp").to_physical())


class Coverage(msgspec.Struct):
    until_us: int
    """The clock at the history's end."""
    at_end: dict[str, list[tuple[str, int]]]
    """Each case's events from then on: a history may be cut between ties, or run ahead of its clock."""

    @classmethod
    def of(cls, history: EventBatch, until_us: int) -> Coverage:
        at_end: dict[str, list[tuple[str, int]]] = {}
        for case, activity, time_us in history[history.time_us >= until_us].frame.select(_IDENTITY).rows():
            at_end.setdefault(case, []).append((activity, time_us))
        return cls(until_us, dict(sorted(at_end.items())))

    def extended_to(self, state: State) -> Coverage:
        """What an engine with this state has had: its history, and all that it was given afterwards."""
        until_us = int(state.header.rows[0]["clock_us"])
        held = Counter((case, *event) for case, events in self.at_end.items() for event in events)
        recent = np.flatnonzero(state.cases.rows["last_us"] >= until_us).tolist()
        held |= Counter(
            (state.case_ids[row], activity, time_us)
            for row in recent
            if row in state.case_ids
            for time_us, code in state.trail_of(row, state.cases.rows["seq"][row])
            if (activity := state.activity_codes.names[code])
        )
        at_end: dict[str, list[tuple[str, int]]] = {}
        for case, activity, time_us in sorted(held.elements()):
            if time_us >= until_us:
                at_end.setdefault(case, []).append((activity, time_us))
        return Coverage(until_us, at_end)

    def claim(self, events: EventBatch, clocks_us: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which events the history held. Once the clock has passed its end, an old event is merely late."""
        is_catching_up = clocks_us <= self.until_us
        covered = is_catching_up & (events.time_us < self.until_us)
        rows = np.flatnonzero(is_catching_up & ~covered)
        for row, (case, activity, time_us) in zip(
            rows, events.frame[rows].select(_IDENTITY).rows(), strict=True
        ):
            if (activity, time_us) in self.at_end.get(case, ()):
                self.at_end[case].remove((activity, time_us))
                covered[row] = True
        return covered
