"""Keeping one process's report up to date, from the glimpses that its stream leaves."""

import time

from stream_rtm.events import iso
from stream_rtm.monitoring.board import Board
from stream_rtm.monitoring.curve import Curve
from stream_rtm.monitoring.report import Glimpse, Report
from stream_rtm.monitoring.shapes import Status
from stream_rtm.outlook.reasons import warm_up
from stream_rtm.outlook.scene import Scene
from stream_rtm.outlook.scores import overall_scores

BOARD_SHARE, BACKLOG_SHARE = 0.1, 0.01
"""The part of a core that ranking the cases may take. In a backlog the ranking is out of date anyway."""


class Desk:
    def __init__(self, glimpse: Glimpse) -> None:
        self.glimpse = glimpse
        self.report: Report | None = None
        self.curve, self.has_backlog = Curve(), False
        self._ranked_s = self._ranking_s = 0.0

    def refresh(self, *, fully: bool) -> None:
        glimpse, earlier = self.glimpse, self.report
        scene, settings = glimpse.scene, glimpse.scene.settings
        wants_board = not earlier or (earlier.board.scene is not scene and (fully or self._has_rested()))
        if earlier and earlier.scene is scene and not wants_board:
            return
        board = earlier.board if earlier and not wants_board else self._rank(scene)
        scores = overall_scores(glimpse.outcomes)
        status = Status(
            process=settings.process,
            as_of=iso(scene.now_us),
            timezone=settings.zone,
            deadline=settings.deadline,
            risk_threshold=settings.risk_threshold,
            model=glimpse.version,
            events=glimpse.events,
            open_cases=board.open_cases,
            at_risk=board.at_risk,
            scores=scores,
            drifts=glimpse.drifts,
        )
        self.curve.extend(scene.now_us, scores)
        is_news = not earlier or earlier.scene is not scene
        self.report = Report(glimpse, board, status, self.curve.points, is_news)

    def _has_rested(self) -> bool:
        share = BACKLOG_SHARE if self.has_backlog else BOARD_SHARE
        return self._ranking_s <= share * (time.monotonic() - self._ranked_s + self._ranking_s)

    def _rank(self, scene: Scene) -> Board:
        warm_up(scene)  # compiling, the first time, is no reason to rest
        began_s = time.thread_time()
        board = Board(scene)
        self._ranked_s, self._ranking_s = time.monotonic(), time.thread_time() - began_s
        return board
