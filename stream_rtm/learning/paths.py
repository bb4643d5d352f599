"""What needs no trees: each state's usual remaining time, and its recent paths for the live timetable."""

from __future__ import annotations

import math
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.config import Settings
from stream_rtm.learning import groups
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.lulls import Lulls
from stream_rtm.learning.record import known_errors
from stream_rtm.learning.states import UNKNOWN, Lookup, States
from stream_rtm.learning.timed import PATHS, forecast_paths
from stream_rtm.tracking.features import FIRST_CUTOFF, SLOTS
from stream_rtm.tracking.tracked import Names, Tracked, as_numbers

LEVELS = (0.05, 0.5, 0.95)
DRAWS = 50_000
"""About this many paths are drawn in all, and evenly spaced ones of each state are kept."""
REACHES = (0.06, 0.25, 1.0, 4.0)
"""As many paths come from about each of these numbers of windows back: a change may be sudden, or noise."""
MIN_BOUND_ROWS = 10
"""With fewer, a state's range is at least that of the whole process."""
CERTAIN_CASES = 200
MISLEADING = 1.25
"""A timetable may have this many times the error of the plain paths, which are judged with hindsight."""


class Paths(msgspec.Struct, dict=True):
    """Arrays have a row for each state. Times are as they would be with no lull."""

    states: States
    ends: list[str]
    """Activities that certainly end a case: those configured, and those that no case went on from."""
    lulls: Lulls
    p_done: np.ndarray
    wait_s: np.ndarray
    remaining_s: np.ndarray
    """At each of `LEVELS`, over the whole sample."""
    usual_s: np.ndarray
    """The same at `PATHS` evenly spaced levels."""
    main: tuple[str, str] | None
    """The batch segment that `lead_s` and `tail_s` lie around, unless its timetable has been misleading."""
    total_s: np.ndarray
    lead_s: np.ndarray
    tail_s: np.ndarray

    @classmethod
    def fit(cls, labels: Labels, settings: Settings) -> Paths:
        count, weight, state = len(labels.states), labels.weight, labels.state
        medians_s = groups.quantiles(labels.remaining_s, weight, state, count, 0.5)
        lulls = Lulls.fit(labels, medians_s[state])
        remaining_s = lulls.shrink(labels.lesson.seen.basics, labels.remaining_s)
        levels = [*LEVELS, *(np.arange(PATHS) + 0.5) / PATHS]
        bounds_s, usual_s = np.split(
            groups.quantiles(remaining_s, weight, state, count, levels), [len(LEVELS)], 1
        )

        is_few = np.bincount(state, weight, count) < MIN_BOUND_ROWS
        bounds_s[is_few, 0] = np.minimum(bounds_s[is_few, 0], bounds_s[UNKNOWN, 0])
        bounds_s[is_few, 2] = np.maximum(bounds_s[is_few, 2], bounds_s[UNKNOWN, 2])

        main = _main_segment(labels) if settings.inter_case else None
        each = int(np.clip(DRAWS // (count * PATHS), 12, 128))
        states = np.repeat(np.arange(count), PATHS * each // len(REACHES))
        anywhere = np.full(len(states), -1)
        walks = np.hstack(
            [labels.walk(anywhere, states, reach, main).reshape(count, -1) for reach in REACHES]
        )
        unknown = (
            np.isnan(walks["total_s"]) | (np.bincount(state, weight, count) < groups.MIN_WEIGHT)[:, None]
        )
        walks["total_s"] = np.where(unknown, np.repeat(usual_s, each, axis=1), walks["total_s"])
        walks["lead_s"][unknown] = np.nan
        order = np.argsort(walks["total_s"], axis=1, kind="stable")[:, each // 2 :: each]
        kept = np.take_along_axis(walks, order, axis=1)
        paths = cls(
            states=labels.states,
            ends=sorted({*settings.end_activities, *_never_followed(labels)}),
            lulls=lulls,
            p_done=labels.p_done,
            wait_s=groups.quantiles(labels.exposure_s, weight, state, count, 0.5),
            remaining_s=bounds_s.copy(),
            usual_s=usual_s.copy(),
            main=main,
            **{name: kept[name].copy() for name in ("total_s", "lead_s", "tail_s")},
        )
        if main and paths._timetable_misleads(labels):
            paths.main = None
        return paths

    def run(self, seen: Tracked, names: Names, state: NDArray) -> tuple[NDArray, NDArray]:
        """The times of the paths from each event, in order: a table of them, and each event's row in it."""
        process, (source, target) = seen.process, names.codes_of(self.main)
        is_timed = (process["main_from"] == source) & (process["main_to"] == target)
        timetables = (process, as_numbers(process)[:, FIRST_CUTOFF:].reshape(-1, 2, SLOTS).copy(), is_timed)
        return forecast_paths((self.total_s, self.lead_s, self.tail_s), timetables, state, seen.view)

    def _timetable_misleads(self, labels: Labels) -> bool:
        """Whether the cases that came to the main segment would have been forecast better without it."""
        seen, names = labels.lesson.seen, labels.lesson.names
        rows = np.flatnonzero(seen.basics["activity"] == names.codes_of(self.main)[0])
        table, timed = self.run(seen.take(rows), names, labels.state[rows])
        medians_s = table[np.stack([timed, labels.state[rows]], axis=1), PATHS // 2]
        with_it, without = labels.weight[rows] @ known_errors(labels, self.lulls, rows, medians_s)
        return bool(with_it > MISLEADING * without)

    @cached_property
    def is_end(self) -> Lookup:
        return Lookup(dict.fromkeys(self.ends, True), False, np.bool_)


def _main_segment(labels: Labels) -> tuple[str, str] | None:
    """The main batch segment as the tracker last saw it."""
    seen, activities = labels.lesson.seen, labels.lesson.names.activities
    source, target = seen.process[np.argmax(seen.time_us)][["main_from", "main_to"]].tolist()
    return None if math.isnan(source) else (activities[int(source)] or "", activities[int(target)] or "")


def _never_followed(labels: Labels) -> list[str]:
    count = len(labels.states.activities) + 1
    followed = np.bincount(labels.activity, ~labels.is_latest, count)
    is_long_silent = labels.lesson.finished | (labels.age_s > labels.window_s)
    is_end = (followed == 0) & (np.bincount(labels.activity, is_long_silent, count) >= CERTAIN_CASES)
    return [name for name, ends in zip(labels.states.activities, is_end[1:], strict=True) if ends]
