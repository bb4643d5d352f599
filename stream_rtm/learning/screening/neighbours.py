"""Is the attribute a function of the future: the same, or nearly, for events that are neighbours in it?"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from stream_rtm.learning.screening.branches import Branches
from stream_rtm.learning.screening.facts import Fact, future_facts, past_facts, path_facts
from stream_rtm.learning.screening.lineup import SUSPECT, Lineup
from stream_rtm.learning.screening.readings import FEW_VALUES, Readings
from stream_rtm.learning.screening.sample import Floats, Mask, Sample
from stream_rtm.learning.screening.scaling import MOST_CLASSES, scales_time

EXPLAINED, BUT_FOR_STRAYS, EXACTLY, FLAWLESS, WITHIN_GROUPS = 0.9, 0.95, 0.97, 0.99, 0.75
"""Shares of an attribute's variation that a fact explains, beyond what the past does."""
VALUES, RARER_VALUES, GAPS = "its values", "its rarer values", "whether it is filled"


class NeighbourTest:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._past = past_facts(sample)
        self._future = future_facts(sample)
        self._path = path_facts(sample)

    def objection(self, readings: Readings) -> str | None:
        for side, lineup in self._sides(readings):
            for fact, needed in self._suspects(readings, side):
                share, apart = lineup.explained_by(fact), ""
                if SUSPECT <= share < needed and fact.may_stray is not None and side != GAPS:
                    share = lineup.without_strays(fact, fact.may_stray).explained_by(fact)
                    needed, apart = BUT_FOR_STRAYS, ", a few strays apart"
                if share >= needed and not self._is_cause(
                    readings, lineup, fact, share >= FLAWLESS and not apart
                ):
                    evidence = f"{share:.0%} of the variation in {side}{apart}"
                    return f"It gives away {fact.name}, which explains {evidence}."
            if side != GAPS and (reason := self._within_groups(readings, side, lineup)):
                return reason
        return None

    def _within_groups(self, readings: Readings, side: str, lineup: Lineup) -> str | None:
        if not readings.is_number or readings.distinct <= MOST_CLASSES:
            return None
        branches = Branches(lineup)
        for fact, _ in self._suspects(readings, side):
            if fact.runs_to_the_end and (share := branches.explained_by(fact)) >= WITHIN_GROUPS:
                evidence = f"{share:.0%} of the variation in {side}, if they may follow several curves"
                return f"It gives away {fact.name}, which explains {evidence}."
        return None

    def _sides(self, readings: Readings) -> Iterator[tuple[str, Lineup]]:
        """The values; the same without the commonest, which may stand for "not known"; the gaps."""
        sample = self._sample

        def lineup(shown: Mask, level: Floats, is_number: bool) -> Lineup:
            return Lineup(sample, self._past, shown, level, is_number)

        filled = sample.mask(readings.rows)
        level = np.zeros(len(filled))
        level[readings.rows] = readings.levels
        yield VALUES, lineup(filled, level, readings.is_number)
        rarer = readings.rows[readings.codes != readings.commonest]
        if len(rarer) < EXPLAINED * len(readings.rows):
            yield RARER_VALUES, lineup(sample.mask(rarer), level, readings.is_number)
        could_be = sample.mask(sample.first) if readings.repeated else np.ones_like(filled)
        yield GAPS, lineup(could_be, filled.astype(np.float64), False)

    def _suspects(self, readings: Readings, side: str) -> Iterator[tuple[Fact, float]]:
        """The facts to try, each with the share that it has to explain.

        The whole path explains much of any attribute that describes or steers it. So it counts against an
        event attribute only if that keeps to one value per case, and against a flag only if it fits exactly.
        A case's pace does not count against a few classes.
        """
        future, path = (
            [fact for fact in facts if not fact.is_pace or readings.distinct > MOST_CLASSES]
            for facts in (self._future, self._path)
        )
        yield from ((fact, EXPLAINED) for fact in future if fact.of_case or not readings.repeated)
        if readings.fixed or (readings.single_valued and side != GAPS):
            needed = EXPLAINED if readings.fixed or readings.distinct > FEW_VALUES else EXACTLY
            yield from ((fact, needed) for fact in path)

    def _is_cause(self, readings: Readings, lineup: Lineup, fact: Fact, flawless: bool) -> bool:
        """Judge all the values too, since the commonest may be the class that links the others."""
        if fact.span_us is None:
            return False
        shown = np.flatnonzero(lineup.shown)
        shown = shown[np.diff(self._sample.case[shown], prepend=-1) != 0]
        sides = (shown, readings.rows[readings.opens_case])
        return any(scales_time(lineup.level[rows], fact.span_us[rows], flawless) for rows in sides)
