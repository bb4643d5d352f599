"""The timetables that waiting cases are run against: the main batch segment's, and any other regular one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_rtm.learning.prospects import PATHS, Prospects
from stream_rtm.outlook.futures import Timetable
from stream_rtm.tracking.timetable import REGULAR, slot_in_s

NO_TIMETABLE = Timetable(np.zeros(PATHS, np.bool_), np.zeros((PATHS, 1)), np.ones(PATHS), np.zeros(1), 0.0)
NEARLY_ALL = 0.8
"""A regular timetable holds for an activity if this part of its cases leave in that segment's batches."""
GUESSED = 0.6
"""An irregular timetable is a guess, so only this part of the paths follow it."""
LOGISTIC_SCALE = 0.59
"""Of a logistic distribution that is close to the standard normal one."""
_FOLLOW_LOTS, _NEXT_LOTS, _CYCLE_LOTS = (
    (np.arange(PATHS) * stride % PATHS + 0.5) / PATHS for stride in (7, 13, 11)
)
"""Even draws from 0 to 1 for the paths, in orders that are unrelated to each other and to their times."""


class Batch(NamedTuple):
    source: int
    target: int
    next_in_s: float
    timetable: Timetable


class Batches(NamedTuple):
    main: Batch
    """For all cases whose paths lead through it."""
    regular: dict[int, Batch]
    """For the cases that are waiting at these other activities."""
    paths: NDArray
    """The prospects' paths, cut around their first wait instead of the main segment."""

    @classmethod
    def of(
        cls,
        segments: NDArray,
        views: NDArray,
        process: NDArray,
        prospects: Prospects,
        names: list[str | None],
        now_us: int,
    ) -> Batches:
        main, regular, paths = Batch(-1, -1, np.nan, NO_TIMETABLE), {}, prospects.paths
        first = process["timetables"][0, 0]
        is_main = (segments["source"] == first["source"]) & (segments["target"] == first["target"])
        for row in np.flatnonzero(is_main & (first["cycle_s"] > 0)):
            source, target = int(segments["source"][row]), int(segments["target"][row])
            if (names[source], names[target]) == prospects.main:
                main = _main(source, target, first, views["batch_share"][row])
        shares = views["share"] * views["batch_share"]
        is_timed = (shares >= NEARLY_ALL) & (views["batch_wait_s"] >= 0) & (segments["spread"] <= REGULAR)
        for row in np.flatnonzero(is_timed & (segments["source"] != main.source)):
            batch = _regular(segments.view(np.recarray)[row], views[row], shares[row], now_us)
            regular[batch.source] = batch
        if regular:
            paths = paths.copy()
            paths["lead_s"], paths["tail_s"] = 0, paths["total_s"] - paths["wait_s"]
        return cls(main, regular, paths)


def _regular(segment: np.record, view: np.void, share: float, now_us: int) -> Batch:
    slots_s = [slot_in_s(segment, slot, now_us) for slot in range(segment.slots)]
    timetable = Timetable(
        share > _FOLLOW_LOTS,
        np.tile(slots_s, (PATHS, 1)),
        np.full(PATHS, segment.cycle_s),
        segment.slot_cutoff_s[: len(slots_s)].copy(),
        float(view["since_last_batch_s"]),
    )
    return Batch(int(segment.source), int(segment.target), float(view["next_batch_in_s"]), timetable)


def _main(source: int, target: int, view: np.void, batch_share: float) -> Batch:
    """Irregular intervals are taken to be log-logistic, the present one given that it has lasted so far."""
    cutoffs_s, slots_s = (view[name][~np.isnan(view["slots_s"])] for name in ("cutoffs_s", "slots_s"))
    cycle_s, since_s = float(view["cycle_s"]), float(view["since_s"])
    delays, scale = np.ones(PATHS), LOGISTIC_SCALE * view["spread"]
    if view["spread"] > REGULAR:
        # The logarithm of the odds that an interval is over by now, and then that of each path's own.
        passed = np.log(max(since_s, 1.0) / cycle_s) / scale
        drawn = np.logaddexp(passed, np.log(_NEXT_LOTS)) - np.log1p(-_NEXT_LOTS)
        delays = np.expm1(scale * (drawn - passed))
        delays /= np.median(delays)
    timetable = Timetable(
        batch_share * (GUESSED if view["spread"] > REGULAR else 1.0) > _FOLLOW_LOTS,
        delays[:, None] * slots_s,
        cycle_s * (_CYCLE_LOTS / (1 - _CYCLE_LOTS)) ** scale,
        cutoffs_s,
        since_s,
    )
    return Batch(source, target, float(slots_s.min()), timetable)
