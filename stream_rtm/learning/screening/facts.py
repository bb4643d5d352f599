"""What is true of each sampled event: its past, which an attribute may know, and its future."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from stream_rtm.events import TIMESTAMP
from stream_rtm.learning.screening.sample import Ints, Mask, Sample, dense_codes

COUNTED_ACTIVITIES = 8


@dataclass(frozen=True, slots=True)
class Fact:
    """Events lined up by activity and then by a fact, so that neighbours are alike in both."""

    name: str
    order: Ints
    group: Ints
    """Only neighbours of one group are compared."""
    amount: Ints | None
    """The fact itself where it has an order, or None where events can only be equal or unequal in it."""
    of_case: bool = True
    span_us: Ints | None = None
    """For a fact that measures time, the exact time that it stands for."""
    is_pace: bool = False
    """Whether it tells how slow the waits are, which is just what an honest priority sets."""
    may_stray: Mask | None = None
    """The events on which a few misfits are put down to cases that look finished and are not."""

    @property
    def runs_to_the_end(self) -> bool:
        """Whether it is the duration or the remaining time, in some unit."""
        return self.span_us is not None and self.may_stray is not None


def past_facts(sample: Sample) -> list[Fact]:
    previous = _shifted(sample, sample.activity, -1)
    path = np.lexsort((sample.prefix, _shifted(sample, previous, -1), previous, sample.activity))
    first, elapsed_us = sample.first[sample.case], sample.time_us - sample.start_us
    return [
        _ordered(sample, "the activity", sample.activity),
        Fact("the path so far", path, sample.activity, sample.activity),
        _ordered(sample, "the position", sample.position),
        _ordered(sample, "the time", sample.time_us),
        _ordered(sample, "the case's start", sample.start_us),
        _ordered(sample, "the time elapsed", elapsed_us),
        _ordered(sample, "the mean wait so far", elapsed_us // np.maximum(sample.position, 1)),
        _ordered(sample, "the longest wait so far", _longest_wait_us(sample)),
        *(
            _ordered(sample, f"the {unit} elapsed", clock - clock[first])
            for unit, clock in sample.clocks.items()
        ),
    ]


def future_facts(sample: Sample) -> list[Fact]:
    """In the order in which they are tried: a reason names the first that fits."""
    first, last = sample.first[sample.case], sample.last[sample.case]
    end_us = sample.time_us[last]
    duration_us, remaining_us = end_us - sample.start_us, end_us - sample.time_us
    end = pl.Series(end_us).cast(TIMESTAMP).dt
    day_first = (end.day().cast(pl.Int64) * 100 + end.month()) * 10_000 + end.year()
    progress = (sample.time_us - sample.start_us) / np.maximum(duration_us, 1)
    clocks = sample.clocks.items()
    events_left = last - np.arange(len(last))
    wait_us = np.where(events_left > 0, _shifted(sample, sample.time_us, 1) - sample.time_us, -1)
    next_activity = _shifted(sample, sample.activity, 1)
    anywhere, at_the_end = events_left >= 0, events_left == 0
    exact, ordered = partial(_exact, sample), partial(_ordered, sample)
    duration = partial(ordered, span_us=duration_us, may_stray=anywhere)
    remaining = partial(ordered, span_us=remaining_us, may_stray=anywhere, of_case=False)
    return [
        exact("the last activity", sample.activity[last], may_stray=anywhere),
        exact("the next activity", next_activity, of_case=False, may_stray=at_the_end),
        ordered("the number of events", sample.position[last]),
        ordered("the number of events left", events_left, of_case=False),
        duration("the duration", duration_us),
        remaining("the remaining time", remaining_us),
        ordered("the next wait", wait_us, span_us=wait_us, of_case=False),
        ordered("the end date", end_us, may_stray=anywhere),
        ordered("the day of the year on which the case ends", end.ordinal_day().to_numpy()),
        exact("the weekday on which the case ends", end.weekday().to_numpy()),
        exact("how far along the case is", events_left * len(last) + sample.position, of_case=False),
        *(duration(f"the duration in {unit}", clock[last] - clock[first]) for unit, clock in clocks),
        *(remaining(f"the remaining time in {unit}", clock[last] - clock) for unit, clock in clocks),
        duration("the duration per event", duration_us // (last - first + 1), is_pace=True),
        ordered("the share of the duration that has passed", dense_codes(pl.Series(progress)), of_case=False),
        ordered("the day of the month on which the case ends", day_first.to_numpy()),
    ]


def path_facts(sample: Sample) -> list[Fact]:
    """Facts about the case's whole path, behind the event as well as ahead of it."""
    last = sample.last[sample.case]
    variant, duration_us = sample.prefix[last], sample.time_us[last] - sample.start_us
    return [
        *_activity_counts(sample),
        _exact(sample, "the variant", variant * len(variant) + sample.position),
        _ordered(
            sample, "the longest wait", _longest_wait_us(sample)[last], span_us=duration_us, is_pace=True
        ),
    ]


def _ordered(sample: Sample, name: str, amount: Ints, **traits: Any) -> Fact:
    return Fact(name, _sorted_by(sample.activity, amount), sample.activity, amount, **traits)


def _sorted_by(group: Ints, amount: Ints) -> Ints:
    """The stable order by group and then amount. Keys are narrowed first, as narrow ones sort far faster."""
    keys = (key - key.min() for key in (amount, group))
    return np.lexsort([key.astype(np.min_scalar_type(key.max())) for key in keys])


def _exact(sample: Sample, name: str, label: Ints, **traits: Any) -> Fact:
    group = label.astype(np.int64) * len(sample.activity_names) + sample.activity
    return Fact(name, np.argsort(group, kind="stable"), group, None, **traits)


def _activity_counts(sample: Sample) -> list[Fact]:
    """How often a case has each of the activities that repeat the most."""
    visited = np.unique(sample.activity * sample.cases + sample.case) // sample.cases
    repeats = np.bincount(sample.activity) - np.bincount(visited)
    facts = []
    for activity in np.argsort(-repeats, kind="stable")[:COUNTED_ACTIVITIES]:
        if repeats[activity]:
            count = np.bincount(sample.case[sample.activity == activity], minlength=sample.cases)
            name = f"how often {sample.activity_names[activity]!r} occurs"
            facts.append(_ordered(sample, name, count[sample.case]))
    return facts


def _longest_wait_us(sample: Sample) -> Ints:
    """The longest wait of the case up to each event."""
    wait_us = np.diff(sample.time_us, prepend=0) * (sample.position > 0)
    waits, rank = np.unique(wait_us, return_inverse=True)
    floor = sample.case * len(waits)
    return waits[np.maximum.accumulate(floor + rank) - floor]


def _shifted(sample: Sample, values: Ints, step: int) -> Ints:
    """The value of the case's next (1) or previous (-1) event, or -1 where there is none."""
    shifted = np.roll(values, -step)
    shifted[sample.last if step > 0 else sample.first] = -1
    return shifted
