"""How much of an attribute's variation a fact explains.

Line events up by a fact, and a function of that fact hardly changes from one neighbour to the next, whatever
its unit, scale, rounding or labels. This is the idea of Chatterjee's rank correlation. The change is set
against what is left when the same events are lined up by their past.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stream_rtm.learning.screening.facts import Fact
from stream_rtm.learning.screening.sample import FEWEST, Floats, Ints, Mask, Sample

SUSPECT = 0.4
"""A fact that explains less than this is not looked at more closely."""
MOST_STRAYS = 0.05


@dataclass(frozen=True)
class Lineup:
    """One side of an attribute, as a level on each of the events shown."""

    sample: Sample
    past: list[Fact]
    shown: Mask
    level: Floats
    is_number: bool

    def explained_by(self, fact: Fact) -> float:
        """The share of the change that the past leaves and the fact removes. 0 if it is small or unsure."""
        if not self._change_unaided:
            return 0.0
        one, other = self._pairs(fact)
        left = self._mean_change(one, other, 0 if fact.amount is None else self._unavoidable)
        if left > (1 - SUSPECT) * self._change_unaided:
            return 0.0
        compared = replace(self, shown=self.sample.mask(np.append(one, other)))
        before = compared._change_given_past(len(one))
        return 1 - left / before if before else 0.0

    def in_order_of(self, fact: Fact) -> Ints:
        """The events shown."""
        return fact.order.compress(self.shown.take(fact.order))

    def without_strays(self, fact: Fact, may_stray: Mask) -> Lineup:
        """Hide the few events that stand out most between their neighbours, as unfinished cases would."""
        order = self.in_order_of(fact)
        before, here, after = order[:-2], order[1:-1], order[2:]
        detour = self._distance(before, here) + self._distance(here, after) - self._distance(before, after)
        detour[(fact.group[before] != fact.group[after]) | ~may_stray[here]] = 0
        worst = np.argsort(-detour, kind="stable")[: int(MOST_STRAYS * len(order))]
        return replace(self, shown=self.shown & ~self.sample.mask(here[worst[detour[worst] > 1e-9]]))

    @cached_property
    def _unavoidable(self) -> float:
        """The change that no order avoids, since it has to pass through all the values."""
        rows, activity = np.flatnonzero(self.shown), self.sample.activity
        order = rows[np.lexsort((self.level[rows], activity[rows]))]
        return float(self._distance(order[1:], order[:-1])[np.diff(activity[order]) == 0].sum())

    @cached_property
    def _change_unaided(self) -> float:
        return self._mean_change(*self._pairs(self.past[0]), self._unavoidable)

    def _change_given_past(self, pairs: int) -> float:
        """The least change that a past fact leaves, or 0 if it is too little to judge by."""
        change = min(self._mean_change(*self._pairs(fact), self._unavoidable) for fact in self.past)
        steps = self._distance(*self._pairs(self.past[0]))
        return change if steps.any() and change * pairs >= FEWEST * steps[steps > 0].mean() else 0.0

    def _pairs(self, fact: Fact) -> tuple[Ints, Ints]:
        """Neighbours from different cases."""
        order = self.in_order_of(fact)
        group, case = fact.group.take(order), self.sample.case.take(order)
        pairs = np.flatnonzero((group[1:] == group[:-1]) & (case[1:] != case[:-1]))
        return order[pairs], order[pairs + 1]

    def _distance(self, one: Ints, other: Ints) -> Floats:
        difference = np.abs(self.level[one] - self.level[other])
        return difference if self.is_number else np.sign(difference)

    def _mean_change(self, one: Ints, other: Ints, unavoidable: float) -> float:
        excess = float(self._distance(one, other).sum()) - unavoidable
        return excess / len(one) if excess > 1e-9 else 0.0
