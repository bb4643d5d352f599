"""Yearly lulls, such as a shutdown over New Year, and how much they hold cases up."""

from __future__ import annotations

from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inlined, inner
from stream_rtm.events import DAY_S
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.quiet import YEAR_DAYS, quiet_days
from stream_rtm.tracking.records import Record

MIN_CASES = 10
STANDARD_ERRORS = 2
"""Allowing for a lull must lower the error of the cases that ran into it by this much."""
HOLD_UPS = (0.0, 0.25, 0.5, 0.7, 0.85, 0.95)


class Lulls(msgspec.Struct, dict=True):
    hold_ups: dict[int, float] = {}
    """How much the clock slows on each quiet day of the year, from 0: at 1 it would stop."""

    @classmethod
    def fit(cls, labels: Labels, usual_s: NDArray) -> Lulls:
        """`usual_s` is each event's remaining time if nothing holds it up. Each lull is judged alone."""
        seen, hold_ups = labels.lesson.seen, dict[int, float]()
        for days in _runs(quiet_days(seen.time_us, seen.basics["seq"] > 1)):
            stopped_s = cls(dict.fromkeys(days, 1.0)).stretch(seen.basics, usual_s)
            rows = np.flatnonzero(
                (stopped_s > usual_s + DAY_S) & ~labels.is_latest & (labels.age_s > 2 * stopped_s)
            )
            if len(np.unique(labels.case[rows])) >= MIN_CASES:
                basics, truth_s = seen.basics[rows], labels.remaining_s[rows]
                tried_s = [cls(dict.fromkeys(days, h)).stretch(basics, usual_s[rows]) for h in HOLD_UPS]
                errors_s = np.abs(np.array(tried_s) - truth_s)
                best = errors_s.sum(axis=1).argmin()
                gains_s = np.bincount(labels.case[rows], errors_s[0] - errors_s[best])
                if gains_s.sum() > STANDARD_ERRORS * np.linalg.norm(gains_s):
                    hold_ups |= dict.fromkeys(days, HOLD_UPS[best])
        return cls(hold_ups)

    def stretch(self, basics: NDArray, remaining_s: NDArray) -> NDArray:
        """Remaining times from the events' moments, with the clock slowed on quiet days."""
        stretched_s = remaining_s.astype(np.float64)
        _stretch_all(self._worked, basics, stretched_s)
        return stretched_s

    def stretch_answers(self, basics: NDArray, answers: NDArray) -> None:
        if self.hold_ups:
            _stretch_answers(self._worked, basics, answers)

    def shrink(self, basics: NDArray, remaining_s: NDArray) -> NDArray:
        """The reverse of `stretch`: what these times would have been with no lull."""
        if not self.hold_ups:
            return remaining_s
        shrunk_s = remaining_s.astype(np.float64)
        _shrink_all(self._worked, basics, shrunk_s)
        return shrunk_s

    @cached_property
    def _worked(self) -> NDArray[np.float64]:
        """How many days' work has been done when each day of the year begins."""
        pace = np.ones(YEAR_DAYS)
        pace[list(self.hold_ups)] = [max(1 - hold_up, 0.01) for hold_up in self.hold_ups.values()]
        return np.append(0, np.cumsum(pace))


@compiled
def _stretch_all(worked: NDArray, basics: NDArray, times_s: NDArray) -> None:
    for i in range(len(times_s)):
        times_s[i] = _stretched_s(worked, _year_day(basics[i]), times_s[i])


@compiled
def _stretch_answers(worked: NDArray, basics: NDArray, answers: NDArray) -> None:
    for i in range(len(answers)):
        answer, day = answers[i], _year_day(basics[i])
        answer.lower_s = _stretched_s(worked, day, answer.lower_s)
        answer.remaining_s = _stretched_s(worked, day, answer.remaining_s)
        answer.upper_s = _stretched_s(worked, day, answer.upper_s)


@compiled
def _shrink_all(worked: NDArray, basics: NDArray, times_s: NDArray) -> None:
    for i in range(len(times_s)):
        day = _year_day(basics[i])
        times_s[i] = max(_worked_by(worked, day + times_s[i] / DAY_S) - _worked_by(worked, day), 0.0) * DAY_S


@inner
def _stretched_s(worked: NDArray, day: float, time_s: float) -> float:
    years, work = divmod(_worked_by(worked, day) + time_s / DAY_S, worked[YEAR_DAYS])
    end = min(int(work), YEAR_DAYS - 1)  # no day does more than a day's work
    while end < YEAR_DAYS - 1 and worked[end + 1] < work:
        end += 1
    part = (work - worked[end]) / (worked[end + 1] - worked[end])
    return max((years * YEAR_DAYS + end + part - day) * DAY_S, time_s)


@inlined
def _worked_by(worked: NDArray, day: float) -> float:
    years, whole = divmod(int(day), YEAR_DAYS)
    return years * worked[YEAR_DAYS] + worked[whole] + (day - int(day)) * (worked[whole + 1] - worked[whole])


@inlined
def _year_day(event: Record) -> float:
    return min(event.year_day - 1 + event.hour / 24, YEAR_DAYS)


def _runs(days: list[int]) -> list[list[int]]:
    """Days in a row, also across New Year."""
    runs = [run.tolist() for run in np.split(days, np.flatnonzero(np.diff(days) > 1) + 1) if len(run)]
    if len(runs) > 1 and (days[0], days[-1]) == (0, YEAR_DAYS - 1):
        runs[0] += runs.pop()
    return runs
