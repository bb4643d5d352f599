"""What became of each event of a lesson, with unfinished cases kept as censored."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stream_rtm.config import Settings
from stream_rtm.events import SECOND_US
from stream_rtm.learning import groups
from stream_rtm.learning.endings import fit_ending, kinds_of
from stream_rtm.learning.quiet import running_time_us
from stream_rtm.learning.sample import Lesson
from stream_rtm.learning.states import States
from stream_rtm.learning.walks import DONOR, WALK, Chains, Donors, walk_on

PRIOR_ROWS = 0.5
MIN_REACH = 60
LABEL_REACH = 1.0
"""Donors for labels come from about this many windows back."""


class Labels:
    """Arrays with a value for each row of the lesson."""

    def __init__(self, lesson: Lesson, settings: Settings) -> None:
        self.lesson, seen, names = lesson, lesson.seen, lesson.names
        self.window_s = names.layout.window_s
        self.states = States.fit(seen, names)
        self.state = self.states.of(seen.basics, names)
        self.activity = self.states.number(names, seen.basics["activity"])
        self.is_latest = np.append(seen.case_key[1:] != seen.case_key[:-1], True)
        self.case = np.cumsum(self.is_latest) - self.is_latest
        self.next_code = np.where(self.is_latest, np.nan, np.roll(seen.basics["activity"], -1))
        """The tracker's code of the next activity."""
        times_us = running_time_us(seen, max(lesson.now_us, seen.time_us.max()), names.layout.step_us)
        self.age_s, waits_s = (times_us[-1] - times_us[:-1]) / SECOND_US, np.diff(times_us) / SECOND_US
        self.exposure_s = np.where(self.is_latest, self.age_s, waits_s)
        """The wait to the next event, or the silence so far."""
        # A history of whole cases ends with the slowest alone, so an event is only as recent as its case.
        self._staleness_s = (
            self.age_s[np.roll(self.is_latest, 1)][self.case] if lesson.finished else self.age_s
        )

        self.done = self.is_latest.astype(np.float64)
        """The chance, in hindsight, that the event was its case's last."""
        if not lesson.finished:
            self._judge_silences()
        ends = [code for code, name in enumerate(names.activities) if name in settings.end_activities]
        self.done[self.is_latest & np.isin(seen.basics["activity"], ends)] = 1.0
        ended, sizes = (np.bincount(self.state, w, len(self.states)) for w in (self.done, None))
        self.p_done = (ended + PRIOR_ROWS * self.done.mean()) / (sizes + PRIOR_ROWS)
        """For each state."""
        self.weight = 1 - self.done
        """How far the row counts as an example of a case that goes on."""

    @cached_property
    def remaining_s(self) -> NDArray[np.float64]:
        """The time to the case's last event, given that it goes on; drawn at random where not yet known.

        Each event draws for itself. Trees would recognise a case whose events shared one draw, and repeat it.
        """
        latest = np.flatnonzero(self.is_latest)[self.case]
        chance = np.where(self.is_latest, self.weight > 1e-3, self.weight[latest])
        rows = np.flatnonzero(np.random.default_rng(0).random(len(latest)) < chance * (chance > 1e-3))
        remaining_s = self.age_s - self.age_s[latest]
        remaining_s[rows] += self.walk(latest[rows], self.state[latest[rows]], LABEL_REACH)["total_s"]
        return remaining_s

    @cached_property
    def is_held_out(self) -> NDArray[np.bool_]:
        """One case in sixteen, chosen by its id, to judge new trees by."""
        return self.lesson.seen.case_key % 16 == 0

    def recency(self, windows: float, min_cases: int) -> NDArray[np.float64]:
        """Weights that fade over that many windows, or over the latest `min_cases` starts if longer."""
        ages_s = self._start_ages_s
        fade_s = max(windows * self.window_s, ages_s[min(min_cases, len(ages_s) - 1)] - ages_s[0])
        return np.exp(-np.maximum(self._staleness_s - ages_s[0], 0) / fade_s)

    def walk(
        self,
        rows: NDArray[np.int64],
        states: NDArray[np.int64],
        windows: float,
        segments: Sequence[tuple[str, str] | None] = (),
    ) -> NDArray:
        """See `walk_on`. Donors come from about `windows` back, and `segments` are the ones marked."""
        by_age, by_exposure = self._donors
        sizes = np.bincount(self.state[by_age["row"]], minlength=len(self.states))
        recent = np.mean(self._start_ages_s <= self._start_ages_s[0] + windows * self.window_s)
        donors = Donors(
            np.append(0, np.cumsum(sizes)), by_age, by_exposure, np.maximum(sizes * recent, MIN_REACH)
        )
        marked = np.full(len(self.state), -1, np.int8)
        for number, (source, target) in enumerate(map(self.lesson.names.codes_of, segments)):
            marked[(self.lesson.seen.basics["activity"] == source) & (self.next_code == target)] = number
        chains = Chains(self.exposure_s, self.is_latest, self.done, self.state, marked)
        walks = np.zeros(len(rows), WALK)
        walk_on(chains, donors, rows, states, float(self.lesson.seen.basics["elapsed_s"].max()), walks)
        return walks

    def _judge_silences(self) -> None:
        """Waits are learned by activity. How often cases end also depends on their past."""
        has_had = self.lesson.seen.counts > 0
        for rows in groups.split(self.activity, len(self.states.activities) + 1, -self.age_s):
            if self.is_latest[rows].any():
                exposure_s, went_on = self.exposure_s[rows], ~self.is_latest[rows]
                kinds = kinds_of(has_had[rows], self.state[rows], went_on)
                ending = fit_ending(exposure_s, went_on)
                self.done[rows] = ending.done_by_kind(self.age_s[rows], exposure_s, went_on, kinds)
        # The older events cannot tell of a new way of ending, but a forgotten case is over anyway.
        names, codes = self.lesson.names, self.lesson.seen.basics["activity"].astype(np.intp)
        memory_s = np.array([names.layout.silence_after(name).memory_s for name in names.activities])
        self.done[self.is_latest & (self.age_s > memory_s[codes])] = 1.0

    @cached_property
    def _donors(self) -> tuple[NDArray, NDArray]:
        rows = np.flatnonzero(self.weight > 1e-3)
        donors = np.empty(len(rows), DONOR)
        donors["row"], donors["age_s"] = rows, self._staleness_s[rows]
        donors["exposure_s"], donors["weight"] = self.exposure_s[rows], self.weight[rows]
        by_age, by_exposure = (
            donors[groups.order(self.state[rows], donors[by])] for by in ("age_s", "exposure_s")
        )
        by_exposure["weight"] = np.cumsum(by_exposure["weight"])
        return by_age, by_exposure

    @cached_property
    def _start_ages_s(self) -> NDArray[np.float64]:
        return np.sort(self.age_s[np.roll(self.is_latest, 1)])
