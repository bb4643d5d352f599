"""What needs no trees: each state's usual remaining time, and its recent paths for the live timetables."""

from __future__ import annotations

import math
from functools import cached_property

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_rtm.config import Settings
from stream_rtm.learning import groups
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.lulls import Lulls
from stream_rtm.learning.record import known_errors
from stream_rtm.learning.states import UNKNOWN, Lookup, States
from stream_rtm.learning.timed import PATHS, forecast_paths
from stream_rtm.tracking.tracked import Names, Translator

LEVELS = (0.05, 0.5, 0.95)
DRAWS = 50_000
"""About this many paths are drawn in all, and evenly spaced ones of each state are kept."""
REACHES = (0.06, 0.25, 1.0, 4.0)
"""As many paths come from about each of these numbers of windows back: a change may be sudden, or noise."""
MIN_BOUND_ROWS = 10
"""With fewer, a state's range is at least that of the whole process."""
CERTAIN_CASES = 200
MISLEADING = 1.25
"""The main timetable may have this many times the error of the plain paths, which are judged with hindsight.

Any other must lower the error."""
JUDGED = 3_000

Segment = tuple[str, str]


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
    timed: list[Segment | None]
    """The batch segments that legs are numbered by, the main one first; None for one that has misled."""
    total_s: np.ndarray
    leg_counts: np.ndarray
    legs: np.ndarray

    @classmethod
    def fit(cls, labels: Labels, settings: Settings) -> Paths:
        count, weight, state, names = len(labels.states), labels.weight, labels.state, labels.lesson.names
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

        timed = _timed_segments(labels) if settings.inter_case else []
        each = int(np.clip(DRAWS // (count * PATHS), 12, 128))
        states = np.repeat(np.arange(count), PATHS * each // len(REACHES))
        anywhere = np.full(len(states), -1)
        walks = np.hstack(
            [labels.walk(anywhere, states, reach, timed).reshape(count, -1) for reach in REACHES]
        )
        unknown = (
            np.isnan(walks["total_s"]) | (np.bincount(state, weight, count) < groups.MIN_WEIGHT)[:, None]
        )
        walks["total_s"] = np.where(unknown, np.repeat(usual_s, each, axis=1), walks["total_s"])
        walks["leg_count"][unknown] = 0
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
            timed=[],
            total_s=kept["total_s"].copy(),
            leg_counts=kept["leg_count"].astype(np.int8),
            legs=kept["legs"][:, :, : kept["leg_count"].max()].copy(),
        )
        for number, segment in enumerate(timed):
            tried = replace(paths, timed=[*paths.timed, segment])
            rows = np.flatnonzero(labels.lesson.seen.basics["activity"] == names.codes_of(segment)[0])
            with_it, without = (
                each._error(labels, rows[:: len(rows) // JUDGED + 1]) for each in (tried, paths)
            )
            is_kept = with_it < without if number else with_it <= MISLEADING * without
            paths = tried if is_kept else replace(paths, timed=[*paths.timed, None])
        return paths

    @property
    def main(self) -> Segment | None:
        return self.timed[0] if self.timed else None

    def run(self, process: NDArray, view: NDArray, names: Names, state: NDArray) -> tuple[NDArray, NDArray]:
        """The times of the paths from each event, in order: a table of them, and each event's row in it."""
        paths = self.total_s, self.leg_counts, self.legs
        return forecast_paths(paths, self._codes(names), process, state, view)

    def _error(self, labels: Labels, rows: NDArray[np.int64]) -> float:
        """Of the paths' median, with the timetables as those events saw them."""
        table, places = self.run(labels.lesson.seen.process, rows, labels.lesson.names, labels.state[rows])
        return (
            labels.weight[rows]
            @ known_errors(labels, self.lulls, rows, table[places, PATHS // 2, None])[:, 0]
        )

    @cached_property
    def _codes(self) -> Translator[NDArray[np.int64]]:
        timed = self.timed
        return Translator(lambda names: np.array(list(map(names.codes_of, timed)), np.int64).reshape(-1, 2))

    @cached_property
    def is_end(self) -> Lookup:
        return Lookup(dict.fromkeys(self.ends, True), False, np.bool_)


def _timed_segments(labels: Labels) -> list[Segment]:
    """As the tracker last saw them."""
    seen, activities = labels.lesson.seen, labels.lesson.names.activities
    pairs = seen.process["timetables"][np.argmax(seen.time_us)][["source", "target"]].tolist()
    return [(activities[int(a)] or "", activities[int(b)] or "") for a, b in pairs if not math.isnan(a)]


def _never_followed(labels: Labels) -> list[str]:
    count = len(labels.states.activities) + 1
    followed = np.bincount(labels.activity, ~labels.is_latest, count)
    is_long_silent = labels.lesson.finished | (labels.age_s > labels.window_s)
    is_end = (followed == 0) & (np.bincount(labels.activity, is_long_silent, count) >= CERTAIN_CASES)
    return [name for name, ends in zip(labels.states.activities, is_end[1:], strict=True) if ends]
