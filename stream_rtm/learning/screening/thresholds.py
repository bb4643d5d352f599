"""Tells a number that decides a route, as an amount calls for an audit, from one that the route produced."""

from __future__ import annotations

import numpy as np

from stream_rtm.learning.screening.sample import FEWEST, Floats, Mask

FEWEST_NEAR, NEAR_SHARE = 25, 0.03
"""The cases that count as next to a threshold on each side: this many, or this part of all if more."""
JUMP = 0.7
"""On one side all of those agree, and on the other at least this part have the other outcome."""
UNEVEN = 2.5
"""Values may lie this many times further apart on one side than on the other."""
THINNER = 1.5
"""And this many times further apart at the threshold than in the middle of the thinner side."""
FEWEST_STEPS = 6
"""A number with fewer values than this is a flag or a class, and has no run to judge."""
CHANCE = 2.5
"""The standard errors by which the counts of a coarse number may stray from a smooth run."""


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
        [
            _jumps(outcome, cut, near) and (_is_smooth(values, cut, near) or _is_smooth_in_steps(values, cut))
            for outcome, cut in cuts
        ],
        np.bool_,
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


def _is_smooth_in_steps(values: Floats, cut: int) -> bool:
    """For a score or a rounded amount: even steps across the threshold, and counts that keep their trend."""
    steps, counts = np.unique(values, return_counts=True)
    above = int(np.searchsorted(steps, values[cut]))
    if len(steps) < FEWEST_STEPS or not 2 <= above <= len(steps) - 2:
        return False
    gaps, nearest = np.diff(steps[above - 2 : above + 2]), counts[above - 2 : above + 2]
    if nearest.min() < FEWEST or not np.allclose(gaps, gaps[0], atol=0):
        return False
    before, across, after = np.diff(np.log(nearest))
    error = np.sqrt((np.array([1, 9, 9, 1]) / 4 / nearest).sum())
    has_valley = THINNER * nearest[1:3].mean() < min(counts[:above].max(), counts[above:].max())
    return bool(abs(across - (before + after) / 2) <= min(CHANCE * error, np.log(UNEVEN)) and not has_valley)
