"""Drift: a segment whose waiting cases outstay the longest wait that was forecast for them.

That shows as soon as a queue stalls, long before its cases finish. At each step, River's Page-Hinkley test
looks for a rise in the overdue part of each segment's queue. It is run anew over the stored series, so the
state is plain numbers.
"""

from collections import Counter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.events import iso
from stream_rtm.outlook.audit import segment_names
from stream_rtm.tracking.layout import WINDOW_STEPS

FEWEST_OVERDUE = 5
TOLERANCE, THRESHOLD = 0.3, 0.1
"""The overdue part may exceed its mean by the first; a drift begins once the rest adds up to the second."""
WARM_UP_STEPS, REMEMBERED_STEPS = 8, 2 * WINDOW_STEPS
CALM_STEPS = WINDOW_STEPS // 2
"""A drift ends after this many steps within the tolerance."""


class Shift(msgspec.Struct):
    source: str
    target: str
    since_us: int
    overdue_share: float
    usual_share: float
    calm_steps: int = 0
    is_announced: bool = False

    def described(self) -> dict[str, Any]:
        shares = {"overdue_share": self.overdue_share, "usual_share": self.usual_share}
        return {"source": self.source, "target": self.target, "since": iso(self.since_us), **shares}


class Drift(msgspec.Struct):
    audit_rate: float = 1.0
    steps: int = 0
    series: list[tuple[str, str, list[float]]] = []
    """The overdue part at each of the latest steps, for the segments where it was ever above 0."""
    shifts: list[Shift] = []
    """The drifts that are going on."""

    def observe(self, shares: dict[tuple[str, str], float], now_us: int) -> bool:
        """Call at each step, with its `overdue_shares`. True if a drift has begun."""
        earlier = {(source, target): series for source, target, series in self.series}
        going_on = {(shift.source, shift.target): shift for shift in self.shifts}
        self.series, self.shifts = [], []
        for segment in sorted({*shares, *earlier, *going_on}):
            past = earlier.get(segment) or [0.0] * min(self.steps, REMEMBERED_STEPS)
            share, usual = shares.get(segment, 0.0), round(sum(past) / max(len(past), 1), 3)
            series = [*past, share][-REMEMBERED_STEPS:]
            if shift := going_on.get(segment):
                shift.calm_steps = 0 if share > shift.usual_share + TOLERANCE else shift.calm_steps + 1
                if shift.calm_steps < CALM_STEPS:
                    self.shifts.append(shift)
            elif share > usual + TOLERANCE and _has_just_risen(series):
                self.shifts.append(Shift(*segment, now_us, share, usual))
            if any(series):
                self.series.append((*segment, series))
        self.steps += 1
        return any(shift.since_us == now_us for shift in self.shifts)


def page_hinkley() -> Any:
    """River takes up to two seconds to import, which only an engine should pay."""
    from river.drift import PageHinkley

    return PageHinkley(min_instances=WARM_UP_STEPS, delta=TOLERANCE, threshold=THRESHOLD, mode="up")


def _has_just_risen(series: list[float]) -> bool:
    detector = page_hinkley()
    for share in series:
        detector.update(share)
    return bool(detector.drift_detected)


def overdue_shares(
    segments: NDArray[np.int64], is_overdue: NDArray[np.bool_], activities: list[str | None]
) -> dict[tuple[str, str], float]:
    """From `Audit.waits`, for the segments with enough overdue cases to go by."""
    return {
        segment_names(segment, activities): round(overdue / int(np.count_nonzero(segments == segment)), 3)
        for segment, overdue in Counter(segments[is_overdue].tolist()).items()
        if overdue >= FEWEST_OVERDUE
    }
