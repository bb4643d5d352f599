"""What is known about one process: glimpses taken in the engine's thread, and worked out in another."""

from __future__ import annotations

import time
from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from stream_rtm.events import iso
from stream_rtm.monitoring import readings
from stream_rtm.monitoring.board import Board
from stream_rtm.monitoring.shapes import Point, Segment, Status
from stream_rtm.outlook.audit import Outcomes
from stream_rtm.outlook.reasons import warm_up
from stream_rtm.outlook.scene import Scene
from stream_rtm.outlook.scores import Score, overall_scores, segment_scores

if TYPE_CHECKING:
    from stream_rtm.belief.network import Network
    from stream_rtm.engine import Engine
    from stream_rtm.forecasts import Forecasts

MOST_POINTS = 600
MOST_PASSED = 100
LATEST_FORECASTS = 10
BOARD_REST = 9
"""After ranking the cases, wait this many times as long, so that it takes at most a tenth of a core."""


@dataclass(frozen=True)
class Glimpse:
    scene: Scene
    outcomes: Outcomes
    drifts: list[dict[str, Any]]
    version: str
    events: int
    forecasts: Forecasts | None
    belief: Network

    @classmethod
    def of(cls, engine: Engine, forecasts: Forecasts | None) -> Glimpse:
        drifts = [shift.described() for shift in engine.watch.drift.shifts]
        version, events = engine.forecaster.version, engine.counts.accepted
        belief = engine.forecaster.belief
        return cls(engine.scene(), engine.watch.outcomes(), drifts, version, events, forecasts, belief)


@dataclass(frozen=True)
class Report:
    """Requests read one of these, which never changes. What nobody asks for is not worked out."""

    glimpse: Glimpse
    board: Board
    status: Status
    points: list[Point]
    is_news: bool
    """False if only the ranking is new."""

    @property
    def scene(self) -> Scene:
        return self.glimpse.scene

    @cached_property
    def segments(self) -> list[Segment]:
        drifting = {(drift["source"], drift["target"]) for drift in self.status.drifts}
        return readings.segments(self.scene, drifting)

    @cached_property
    def segment_scores(self) -> dict[tuple[str, str], list[Score]]:
        return segment_scores(self.glimpse.outcomes, self.scene.names.activities)

    @cached_property
    def forecasts(self) -> list[dict[str, Any]]:
        forecasts = self.glimpse.forecasts
        return forecasts.latest(LATEST_FORECASTS).to_dicts() if self.is_news and forecasts else []


class Desk:
    def __init__(self, glimpse: Glimpse) -> None:
        self.glimpse = glimpse
        self.report: Report | None = None
        self.passed: deque[tuple[int, Outcomes]] = deque(maxlen=MOST_PASSED)
        """Moments of a replay that are still to be scored, so that a fast one leaves no gaps in the curve."""
        self._board_due_s, self._first_us, self._point_us, self._spacing_us = 0.0, 0, 0, 1

    def refresh(self, *, fully: bool) -> None:
        glimpse, earlier = self.glimpse, self.report
        scene, settings = glimpse.scene, glimpse.scene.settings
        wants_board = not earlier or (
            earlier.board.scene is not scene and (fully or time.monotonic() >= self._board_due_s)
        )
        if earlier and earlier.scene is scene and not wants_board:
            return
        board = earlier.board if earlier and not wants_board else self._rank(scene)
        scores = overall_scores(glimpse.outcomes)
        status = Status(
            process=settings.process,
            as_of=iso(scene.now_us),
            timezone=settings.timezone or "UTC",
            deadline=settings.deadline,
            risk_threshold=settings.risk_threshold,
            model=glimpse.version,
            events=glimpse.events,
            open_cases=board.open_cases,
            at_risk=board.at_risk,
            scores=scores,
            drifts=glimpse.drifts,
        )
        points = earlier.points if earlier else []
        while self.passed and self.passed[0][0] <= scene.now_us:
            then_us, outcomes = self.passed.popleft()
            points = self._extended(points, then_us, overall_scores(outcomes))
        is_news = not earlier or earlier.scene is not scene
        self.report = Report(glimpse, board, status, self._extended(points, scene.now_us, scores), is_news)

    def _rank(self, scene: Scene) -> Board:
        warm_up(scene)  # compiling, the first time, is no reason to rest
        began_s = time.thread_time()
        board = Board(scene)
        self._board_due_s = time.monotonic() + BOARD_REST * (time.thread_time() - began_s)
        return board

    def _extended(self, points: list[Point], now_us: int, scores: list[Score]) -> list[Point]:
        """A full curve keeps every other point, and takes new ones as far apart as those are."""
        if not scores or (points and now_us < self._point_us + self._spacing_us):
            return points
        if not points:
            self._first_us = now_us
        if len(points) >= MOST_POINTS:
            points, self._spacing_us = points[::2], 2 * (now_us - self._first_us) // MOST_POINTS + 1
        self._point_us = now_us
        return [*points, Point(iso(now_us), scores)]
