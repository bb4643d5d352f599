"""Calibrating the interval by how the recent forecasts are turning out.

One factor scales the lower end, and one the distance to the upper. Neither end moves more than half way to
the forecast, so a narrow interval, as before a batch, is not closed to make up for wide ones elsewhere.

The raw ends know only the case. Where a queue or a timetable tells the rest, they are far too wide, so an
activity may get a limit: the usual miss of its forecasts, or the ends of each event's own paths.
"""

from __future__ import annotations

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled
from stream_rtm.events import DAY_S
from stream_rtm.learning import groups
from stream_rtm.learning.paths import LEVELS
from stream_rtm.tracking.tracked import as_numbers

MOST_LOWER, MOST_UPPER = 1.5, 2.0
"""No factor is greater than this, or less than its inverse."""
LEAST_ROOM = (0.01, 0.3)
"""Each end starts at least the activity's median miss from the forecast, but within these parts of it."""
NARROWED = 0.7
MIN_ROWS = 100
"""An activity with this many forecasts gets a limit, if that leaves at most that part of an end's loss."""
USUAL_MISS = (0.025, 0.975)
UNLIMITED_S, BY_PATHS = 1e12, -1.0
ENDS = np.array(LEVELS[::2])
GRAINS_S = {DAY_S: 3600.0, 3600: 0.0, 60: 0.0, 1: 0.0}
"""The units that timestamps come in, and how far daylight saving moves a time off them."""
ON_THE_GRAIN = 0.95


class Calibration(msgspec.Struct):
    """The arrays have a row for each activity number."""

    least_room: np.ndarray
    limits_s: np.ndarray
    """How far below and above the forecast the ends may lie, or `BY_PATHS`."""
    lower_factor: float = 1.0
    upper_factor: float = 1.0
    longest_s: float = UNLIMITED_S
    """No interval reaches past the longest that a case has been seen to last."""
    grain_s: int = 0
    """In a log of dates, say, every truth is whole days. An end a hair short of one would miss them all."""

    @classmethod
    def blank(cls) -> Calibration:
        return cls(np.array(LEAST_ROOM[:1]), np.full((1, 2), UNLIMITED_S))

    @classmethod
    def fit(
        cls, said: NDArray, truth_s: NDArray, weight: NDArray, activity: NDArray, count: int,
        longest_s: float, grain_s: int,
    ) -> Calibration:  # fmt: skip
        """The upper factor goes only half way: the present model has already learned from the long misses."""
        forecast_s, missed_s = said["remaining_s"], truth_s - said["remaining_s"]
        least = groups.quantiles(np.abs(missed_s) / (forecast_s + 1), weight, activity, count, 0.5)
        least = least.clip(*LEAST_ROOM)
        room_s = np.maximum(said["raw_upper_s"] - forecast_s, least[activity] * forecast_s)
        lower = groups.quantile((truth_s + 1) / (said["raw_lower_s"] + 1), weight, ENDS[0])
        upper = np.sqrt(groups.quantile(missed_s.clip(0) / (room_s + 1), weight, ENDS[1]))
        factors = float(lower.clip(1 / MOST_LOWER, MOST_LOWER)), float(upper.clip(1 / MOST_UPPER, MOST_UPPER))

        def losses(limits_s: NDArray) -> NDArray:
            tried = as_numbers(said).copy().view(said.dtype)[:, 0]
            cls(least, limits_s, *factors, longest_s, grain_s).apply(activity, tried)
            short_s = truth_s - np.array([tried["lower_s"], tried["upper_s"]])
            loss = np.maximum(ENDS[:, None] * short_s, (ENDS[:, None] - 1) * short_s) * weight
            return np.transpose([np.bincount(activity, end, count) for end in loss])

        usual_s = (groups.quantiles(missed_s, weight, activity, count, USUAL_MISS) * (-1, 1)).clip(0)
        choices_s = [np.full((count, 2), UNLIMITED_S), usual_s, np.full((count, 2), BY_PATHS)]
        found = np.array([losses(limits_s) for limits_s in choices_s])
        found[0] *= NARROWED * (np.bincount(activity, weight, count)[:, None] >= MIN_ROWS)
        return cls(least, np.choose(found.argmin(axis=0), choices_s), *factors, longest_s, grain_s)

    def apply(self, activity: NDArray[np.int64], answers: NDArray) -> None:
        factors = self.lower_factor, self.upper_factor
        _set_ends(self.least_room, self.limits_s, *factors, self.longest_s, activity, answers)
        if self.grain_s:
            _round_ends(self.grain_s, GRAINS_S[self.grain_s], answers)


def grain_of(waits_s: NDArray[np.float64]) -> int:
    """The coarsest unit that nearly all of these are whole in, or 0."""
    waits_s = waits_s[waits_s > 0]
    for grain_s, shift_s in GRAINS_S.items() if len(waits_s) else ():
        off_s = np.abs(waits_s - np.maximum(np.rint(waits_s / grain_s), 1) * grain_s)
        if np.mean((off_s == 0) | (off_s == shift_s)) >= ON_THE_GRAIN:
            return grain_s
    return 0


@compiled
def _set_ends(
    least_room: NDArray, limits_s: NDArray, lower_factor: float, upper_factor: float, longest_s: float,
    activity: NDArray, answers: NDArray,
) -> None:  # fmt: skip
    for i in range(len(answers)):
        answer, forecast_s = answers[i], answers[i].remaining_s
        least_s = least_room[activity[i]] * forecast_s
        below_s, above_s = limits_s[activity[i], 0], limits_s[activity[i], 1]
        below_s = forecast_s - answer.paths_lower_s if below_s == BY_PATHS else below_s
        above_s = answer.paths_upper_s - forecast_s if above_s == BY_PATHS else above_s
        lower_s = min(answer.raw_lower_s, forecast_s - least_s)
        lower_s = min(lower_factor * lower_s, (lower_s + forecast_s) / 2)
        answer.lower_s = max(lower_s, forecast_s - max(below_s, least_s))
        room_s = min(upper_factor * max(answer.raw_upper_s - forecast_s, least_s), max(above_s, least_s))
        answer.upper_s = max(min(forecast_s + room_s, longest_s), forecast_s)


@compiled
def _round_ends(grain_s: int, shift_s: float, answers: NDArray) -> None:
    for i in range(len(answers)):
        answer = answers[i]
        lower_s, upper_s = (
            np.rint(answer.lower_s / grain_s) * grain_s,
            np.rint(answer.upper_s / grain_s) * grain_s,
        )
        answer.lower_s = min(max(lower_s - shift_s, 0.0), answer.remaining_s)
        answer.upper_s = max(upper_s + (upper_s > 0) * shift_s, answer.remaining_s)
