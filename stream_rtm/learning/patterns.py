"""How cases pass through a segment, read from its performance spectrum.

Every measure is a ratio among the cases that waited together, so a random sample gives the same patterns as
the whole log.
"""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

MIN_PASSAGES = 30
CONSTANT = 0.7
"""Time is constant if this part of the waits lies within `SAME_WAIT` of their median."""
SAME_WAIT = 0.02
SAME_MOMENT = 0.005
"""Cases move together if no more than this part of the median wait lies between them."""
CROWD = 0.25
"""A case is in a batch if it moves together with this part of the others in the segment."""
PRESENT = 1 / 3
"""A batch pattern is present if it holds for this part of the passages."""
NEARLY_ALL = 0.9


class Pattern(StrEnum):
    BATCH_AT_END = "batch at end"
    BATCH_AT_START = "batch at start"
    CONSTANT_TIME = "constant time"
    FIFO = "FIFO"
    UNORDERED = "unordered"


def classify(arrived_s: NDArray, wait_s: NDArray, batch_shares: NDArray) -> list[Pattern]:
    """The patterns of one segment, the one that governs its waits first.

    `batch_shares` are the tracker's for this segment, as each case entered it. The tracker also finds
    batches that take a while to leave, but office hours can pass for those, so it is believed only where it
    has nearly every case in one.
    """
    if len(wait_s) < MIN_PASSAGES:
        return [Pattern.UNORDERED]
    median_s, left_s = np.median(wait_s), arrived_s + wait_s
    if np.mean(np.abs(wait_s - median_s) <= SAME_WAIT * median_s) >= CONSTANT:
        return [Pattern.CONSTANT_TIME]
    is_tracked_batch = len(batch_shares) >= MIN_PASSAGES and np.mean(batch_shares) >= NEARLY_ALL
    batched = {
        Pattern.BATCH_AT_END: _leaves_in_crowd(arrived_s, left_s, SAME_MOMENT * median_s) | is_tracked_batch,
        # With time running backwards, arriving is leaving.
        Pattern.BATCH_AT_START: _leaves_in_crowd(-left_s, -arrived_s, SAME_MOMENT * median_s),
    }
    found = [pattern for pattern, is_batched in batched.items() if is_batched.mean() >= PRESENT]
    is_single = np.ones(len(wait_s), np.bool_)
    for pattern in found:
        is_single &= ~batched[pattern]
    if is_single.mean() > 1 - NEARLY_ALL:
        found.append(
            Pattern.FIFO if _keep_order(arrived_s[is_single], left_s[is_single]) else Pattern.UNORDERED
        )
    return found


def _leaves_in_crowd(arrived_s: NDArray, left_s: NDArray, tolerance_s: float) -> NDArray[np.bool_]:
    exits_s = np.sort(left_s)
    gone = np.searchsorted(exits_s, left_s - tolerance_s)
    others_leaving = np.searchsorted(exits_s, left_s + tolerance_s, side="right") - gone - 1
    others_there = np.searchsorted(np.sort(arrived_s), left_s + tolerance_s, side="right") - gone - 1
    return others_leaving > CROWD * np.maximum(others_there, 0)


def _keep_order(arrived_s: NDArray, left_s: NDArray) -> bool:
    """Pair each case with the first to arrive a quarter of the usual wait later, and see who left first."""
    order = np.argsort(arrived_s, kind="stable")
    arrived_s, left_s = arrived_s[order], left_s[order]
    later = np.searchsorted(arrived_s, arrived_s + np.median(left_s - arrived_s) / 4, side="right")
    later = later.clip(max=len(order) - 1)
    together = (arrived_s[later] > arrived_s) & (arrived_s[later] < left_s)
    in_order = left_s[later][together] >= left_s[together]
    return len(in_order) >= MIN_PASSAGES // 3 and bool(in_order.mean() >= NEARLY_ALL)
