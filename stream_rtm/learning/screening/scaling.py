"""Tells a class that causes slow cases from one that was cut out of their durations afterwards."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from stream_rtm.learning.screening.sample import Floats, Ints, Mask

MOST_CLASSES = 5
SMALLEST_FACTOR, LARGEST_FACTOR = 1.7, 4.5
QUANTILES = (0.03, 0.1, 0.25, 0.75, 0.9, 0.97)
SHAPE_TOLERANCE = 0.15
THIN = 0.35
PEAKED = 0.42
BORDER_CASES, FEWEST_ACROSS = 15, 2


def scales_time(level: Floats, span_us: Ints, flawless: bool) -> bool:
    """Whether each class has a hump of its own in the spans, as if it stretched them or added to them.

    In a very regular process a priority sorts the durations as cleanly as a slow/fast label does. But its
    humps have one shape or a valley between them, while a label's threshold cuts one hump into two flanks.
    Humps that lie far apart may be two routes with a label each, so those have to overlap a little, and
    not be `flawless`: parted exactly by some measure of time.
    """
    levels = np.unique(level)
    if not 2 <= len(levels) <= MOST_CLASSES:
        return False
    humps = sorted((span_us[level == each] for each in levels), key=lambda hump: float(np.median(hump)))
    return all(_apart_by_cause(faster, slower, flawless) for faster, slower in pairwise(humps))


def _apart_by_cause(faster_us: Ints, slower_us: Ints, flawless: bool) -> bool:
    faster, slower = np.log(np.maximum(faster_us, 1)), np.log(np.maximum(slower_us, 1))
    low, high = np.median(faster), np.median(slower)
    step = high - low
    both = np.append(faster, slower)
    order = np.argsort(both, kind="stable")
    if step > np.log(LARGEST_FACTOR) and (flawless or not _mingle(order >= len(faster), len(faster))):
        return False
    stretched = step >= np.log(SMALLEST_FACTOR) and _same_shape(faster, slower, QUANTILES)
    delayed = _is_peaked(faster_us) and _same_shape(faster_us, slower_us, QUANTILES[:-1])
    border = both[order[len(faster) - 1 : len(faster) + 1]].mean()
    at_low, at_border, at_high = (np.sum(np.abs(both - x) <= step / 8) for x in (low, border, high))
    return bool(stretched or delayed or at_border < THIN * np.sqrt(at_low * at_high))


def _same_shape(faster: Floats | Ints, slower: Floats | Ints, quantiles: tuple[float, ...]) -> bool:
    step = np.median(slower) - np.median(faster)
    steps = np.quantile(slower, quantiles) - np.quantile(faster, quantiles)
    return bool(np.abs(steps - step).max() <= SHAPE_TOLERANCE * step)


def _is_peaked(span_us: Ints) -> bool:
    """Whether the middle half is narrow. Bands cut from evenly spread spans have one shape, but flat."""
    lowest, _, low, high, _, highest = np.quantile(span_us, QUANTILES)
    return bool(high - low < PEAKED * (highest - lowest))


def _mingle(is_slower: Mask, border: int) -> bool:
    """Whether, in the order of their spans, each class has cases just beyond the border."""
    below, above = is_slower[:border][-BORDER_CASES:], is_slower[border:][:BORDER_CASES]
    return bool(min(below.sum(), (~above).sum()) >= FEWEST_ACROSS)
