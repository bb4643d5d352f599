"""Finds a number that follows a fact along a few curves, as a cost does at one of three daily rates.

Neighbours in the fact may lie on different curves, but among a handful of them one is on an event's own, and
has almost its value. The geometric mean of the distance to that one is hardly moved by a minority of wrong
values. This is the idea of the Kozachenko-Leonenko estimate of entropy.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from stream_rtm.learning.screening.facts import Fact
from stream_rtm.learning.screening.lineup import SUSPECT, Lineup
from stream_rtm.learning.screening.sample import Floats

REACH = 3
"""The neighbours that are looked at on each side."""
FEWEST_COMPARED = 100


class Branches:
    def __init__(self, lineup: Lineup) -> None:
        self._lineup = lineup
        # Equal values are put in a random order, or else a coarse number would seem to fit anything.
        rows = np.random.default_rng(0).permutation(np.flatnonzero(lineup.shown))
        self._place = np.zeros(len(lineup.shown))
        self._place[rows[np.argsort(lineup.level[rows], kind="stable")]] = np.arange(len(rows))

    def explained_by(self, fact: Fact) -> float:
        """The share of the typical distance that the past leaves and the fact removes. 0 if it is small."""
        distance = self._log_distance(fact)
        if _removed(self._unaided, distance) < SUSPECT:
            return 0.0
        return min(_removed(before, distance) for before in self._given_past)

    @cached_property
    def _unaided(self) -> Floats:
        return self._log_distance(self._lineup.past[0])

    @cached_property
    def _given_past(self) -> list[Floats]:
        return [self._log_distance(fact) for fact in self._lineup.past]

    def _log_distance(self, fact: Fact) -> Floats:
        """For each event shown, how far off the closest value among its neighbours from other cases is."""
        shown, order = self._lineup.shown, self._lineup.in_order_of(fact)
        place, group, case = self._place[order], fact.group[order], self._lineup.sample.case[order]
        closest = np.full(len(order), np.inf)
        for step in range(1, REACH + 1):
            distance = np.abs(place[step:] - place[:-step])
            distance[(group[step:] != group[:-step]) | (case[step:] == case[:-step])] = np.inf
            closest[step:] = np.minimum(closest[step:], distance)
            closest[:-step] = np.minimum(closest[:-step], distance)
        by_row = np.empty(len(shown))
        by_row[order] = np.log(closest)
        return by_row[shown]


def _removed(before: Floats, after: Floats) -> float:
    compared = np.isfinite(before + after)
    if compared.sum() < FEWEST_COMPARED:
        return 0.0
    return float(1 - np.exp((after[compared] - before[compared]).mean()))
