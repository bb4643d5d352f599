"""Was the attribute cut out of the durations, even if joined to a team or with a limit for each group?

A cause of slow or fast cases fades out towards its longest and shortest spans. A limit cuts values off at
full strength.
"""

from __future__ import annotations

import numpy as np

from stream_rtm.learning.screening.clocks import WORKING_DAYS
from stream_rtm.learning.screening.readings import Readings
from stream_rtm.learning.screening.sample import FEWEST, Floats, Ints, Mask, Sample
from stream_rtm.learning.screening.scaling import scales_time

MOST_VALUES = 40
FEWEST_NEAR, NEAR_SHARE = 60, 0.07
"""The cases that count as next to a limit on each side: this many, or this part of all if more."""
FEWEST_STEPS = 3
"""And they have this many different spans at least, since coarse times make any edge look sharp."""
LEAST_SHARE = 0.25
"""The values that are cut off belong to at least this part of the cases next to the limit."""
FEWEST_MISSING = 5
"""Each of them would have this many cases beyond the limit, so that it is not absent by chance."""
STRAYS = 0.03
FADING = 0.7
"""Values fade out if their share at the limit is less than this part of their share further in."""
UNEVEN = 3
"""Spans may lie this many times further apart on one side. A pile of cases that close at once is no cut."""


class EdgeTest:
    def __init__(self, sample: Sample) -> None:
        clocks, last = (sample.time_us, sample.clocks[WORKING_DAYS]), sample.last[sample.case]
        self._remaining_us, self._remaining_days = (clock[last] - clock for clock in clocks)

    def objection(self, readings: Readings) -> str | None:
        """Judge each case's first value by the time that remains, which for a fixed one is all of it."""
        opening = np.flatnonzero(readings.opens_case)
        rows, codes = readings.rows[opening], readings.codes[opening]
        counts = np.bincount(codes)
        if np.count_nonzero(counts) > MOST_VALUES:
            return None
        common = np.flatnonzero(counts >= FEWEST)
        span_us, days = self._remaining_us[rows], self._remaining_days[rows]
        for span in (span_us, -span_us, days, -days):
            order = np.argsort(span, kind="stable")
            cut = np.isin(codes, common[_values_with_a_floor(codes[order, None] == common, span[order])])
            if cut.any() and not _is_cause(cut, codes, span, span_us):
                return (
                    f"It gives away the {'duration' if readings.fixed else 'remaining time'}: values such as "
                    f"{readings.quote(int(opening[cut.argmax()]))} are common right up to a limit on it, "
                    "and all but absent beyond."
                )
        return None


def _is_cause(cut: Mask, codes: Ints, span: Ints, span_us: Ints) -> bool:
    """Whether the values that are cut off, together or each alone, have a hump of their own."""
    flawless = bool(span[cut].min() > span[~cut].max())
    return any(scales_time(classes.astype(np.float64), span_us, flawless) for classes in (cut, codes))


def _values_with_a_floor(has: Mask, span: Ints) -> Mask:
    """`has` says which value (column) each case (row) has, in the order of their spans.

    A limit is a place in that order. Each value's first few cases are tried, as some may be strays.
    """
    cases, near = len(span), max(FEWEST_NEAR, int(NEAR_SHARE * len(span)))
    below = np.vstack([np.zeros(has.shape[1], np.int64), has.cumsum(axis=0)])
    is_early = (has & (below[:-1] <= STRAYS * below[-1])).any(axis=1)
    steps = np.flatnonzero(np.diff(span, prepend=span[0] - 1, append=span[-1] + 1))
    limit = np.unique(np.searchsorted(span, span[is_early]))
    limit = limit[(limit >= near) & (limit <= cases - 2 * near)]

    def onward(start: Ints, least_cases: int, least_steps: int) -> Ints:
        step = np.searchsorted(steps, start) + least_steps
        return steps.take(np.maximum(step, np.searchsorted(steps, start + least_cases)), mode="clip")

    expected = limit[:, None] * below[-1] / cases
    absent = (below[limit] <= STRAYS * below[-1]) & (expected >= FEWEST_MISSING)

    def share(start: Ints, end: Ints) -> Floats:
        return ((below[end] - below[start]) * absent).sum(axis=1) / np.maximum(end - start, 1)

    brink, inner = onward(limit, near // 3, 1), onward(limit, near, FEWEST_STEPS)
    inside, further_in = share(limit, inner), share(inner, onward(inner, near, FEWEST_STEPS))
    abrupt = np.minimum(inside, share(limit, brink)) >= np.maximum(FADING * further_in, LEAST_SHARE)
    outside = np.maximum(share(limit - near, limit), share(np.zeros_like(limit), limit))
    outer = np.searchsorted(span, span[limit - near])
    before = (span[limit] - span[outer]) / (limit - outer)
    after = (span.take(inner, mode="clip") - span[limit]) / (inner - limit)
    smooth = np.maximum(before, after) <= UNEVEN * np.minimum(before, after)
    found = abrupt & smooth & (inner < cases) & (outside <= STRAYS * inside)
    return absent[found][:1].any(axis=0)
