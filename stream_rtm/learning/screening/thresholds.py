"""Tells a number that decides a route, as an amount calls for an audit, from one that the route produced."""

from __future__ import annotations

import numpy as np

from stream_rtm.learning.screening.sample import Floats, Mask

FEWEST_NEAR, NEAR_SHARE = 25, 0.03
"""The cases that count as next to a threshold on each side: this many, or this part of all if more."""
JUMP = 0.7
"""On one side all of those agree, and on the other at least this part have the other outcome."""
UNEVEN = 2.5
"""Values may lie this many times further apart on one side than on the other."""
THINNER = 1.5
"""And this many times further apart at the threshold than in the middle of the thinner side."""


def follow_a_threshold(values: Floats, happens: Mask) -> Mask:
    """For each outcome, whether its rate jumps at a value that the cases' values run smoothly through.

    A number that the outcome produced has a pile, a gap or a valley there, or else the rate rises slowly.
    """
    near, order = max(FEWEST_NEAR, int(NEAR_SHARE * len(values))), np.argsort(values, kind="stable")
    if len(values) < 4 * near:
        return np.zeros(happens.shape[1], np.bool_)
    values = values[order]
    cuts = ((outcome, _best_cut(values, outcome)) for outcome in happens[order].T)
    return np.array(
        [_jumps(outcome, cut, near) and _is_smooth(values, cut, near) for outcome, cut in cuts], np.bool_
    )


def _best_cut(values: Floats, happens: Mask) -> int:
    """How many cases lie below the threshold that best parts those with the outcome from the others."""
    below, surplus = np.arange(1, len(values)), np.cumsum(happens - happens.mean())[:-1]
    return int(below[np.argmax(surplus**2 / below / (len(values) - below) * (values[1:] > values[:-1]))])


def _jumps(happens: Mask, cut: int, near: int) -> bool:
    if min(cut, len(happens) - cut) < 2 * near:
        return False
    low, high = sorted([happens[cut - near : cut].mean(), happens[cut : cut + near].mean()])
    return bool(high - low >= JUMP and (low == 0 or high == 1))


def _is_smooth(values: Floats, cut: int, near: int) -> bool:
    starts = np.array([cut - near, cut, cut - near // 2, (cut - near) // 2, (cut + len(values) - near) // 2])
    before, after, across, *middles = values[starts + near - 1] - values[starts]
    gaps = np.diff(values[cut - near : cut + near])
    return bool(
        max(before, after) < UNEVEN * min(before, after)
        and across < THINNER * max(middles)
        and gaps[near - 1] < THINNER * np.delete(gaps, near - 1).max()
    )
