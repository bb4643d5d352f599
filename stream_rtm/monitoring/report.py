"""What is known about one process: glimpses taken in the engine's thread, and worked out in another."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from stream_rtm.monitoring import readings
from stream_rtm.monitoring.board import Board
from stream_rtm.monitoring.shapes import Point, Segment, Status
from stream_rtm.outlook.audit import Outcomes
from stream_rtm.outlook.scene import Scene
from stream_rtm.outlook.scores import Score, segment_scores

if TYPE_CHECKING:
    from stream_rtm.belief.network import Network
    from stream_rtm.engine import Engine
    from stream_rtm.forecasts import Forecasts

LATEST_FORECASTS = 10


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
