"""The scores over event time, as a bounded number of points."""

from collections import deque

from stream_rtm.events import iso
from stream_rtm.monitoring.shapes import Point
from stream_rtm.outlook.audit import Outcomes
from stream_rtm.outlook.scores import Score, overall_scores

MOST_POINTS = 600
MOST_PASSED = 100


class Curve:
    def __init__(self) -> None:
        self.points: list[Point] = []
        """It is replaced and never changed, so a report may keep it."""
        self.passed: deque[tuple[int, Outcomes]] = deque(maxlen=MOST_PASSED)
        """Moments of a replay that are still to be scored, so that a fast one leaves no gaps."""
        self._first_us, self._last_us, self._spacing_us = 0, 0, 1

    def extend(self, now_us: int, scores: list[Score]) -> None:
        while self.passed and self.passed[0][0] <= now_us:
            then_us, outcomes = self.passed.popleft()
            self._add(then_us, overall_scores(outcomes))
        self._add(now_us, scores)

    def _add(self, at_us: int, scores: list[Score]) -> None:
        """A full curve keeps every other point, and takes new ones as far apart as those are."""
        points = self.points
        if not scores or (points and at_us < self._last_us + self._spacing_us):
            return
        if not points:
            self._first_us = at_us
        if len(points) >= MOST_POINTS:
            points, self._spacing_us = points[::2], 2 * (at_us - self._first_us) // MOST_POINTS + 1
        self.points, self._last_us = [*points, Point(iso(at_us), scores)], at_us
