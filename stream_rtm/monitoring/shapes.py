"""What the API takes and gives. The OpenAPI description is made from these."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from stream_rtm.monitoring.board import Order
from stream_rtm.outlook.reasons import Reason
from stream_rtm.outlook.scores import Score


class Query(Struct, kw_only=True, forbid_unknown_fields=True):
    process: Annotated[str, Meta(description="Needed only where a worker has several.")] = ""

    def covers(self, process: str) -> bool:
        return self.process in ("", process)


class CasesQuery(Query):
    sort: Annotated[Order, Meta(description="The highest risk first, or the earliest due date.")] = "risk"
    activity: Annotated[str | None, Meta(description="Only cases whose latest activity is this.")] = None
    attribute: Annotated[list[str], Meta(description="NAME=VALUE. May be repeated.")] = []
    at_risk: Annotated[bool, Meta(description="Only cases at or above the risk threshold.")] = False
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[Annotated[int, Meta(ge=1, le=1000)] | None, Meta(description="50, or in CSV all.")] = (
        None
    )
    format: Literal["json", "csv"] = "json"


class SegmentQuery(Query):
    source: str
    target: str


class Case(Struct, forbid_unknown_fields=True):
    """A case as of now. Durations are seconds from now, given that the case goes on."""

    case: str
    activity: str | None
    seq: int
    started: datetime
    last_event: datetime
    remaining_s: float
    due: datetime
    lower_s: float
    upper_s: float
    p_done: float
    status: Literal["open", "likely_done", "done"]
    next_activity: str | None
    deadline: datetime | None
    risk: float | None


class Cases(Struct):
    as_of: str
    total: int
    offset: int
    cases: list[Case]


class Step(Struct):
    activity: str
    timestamp: str


class Explained(Struct):
    as_of: str
    forecast: Case
    history: list[Step]
    attributes: dict[str, str | float | None]
    reasons: list[Reason]


class Segment(Struct):
    """`queue` is the segment's share of the cases waiting at its source."""

    source: str
    target: str
    share: float
    queue: float
    queue_age_s: float | None
    mean_wait_s: float | None
    last_wait_s: float | None
    batch_size: float | None
    last_batch_at: str | None
    next_batch_at: str | None
    is_drifting: bool


class Passage(Struct):
    """One case's way through a segment. One that is still waiting at the source has not `left`."""

    entered: str
    left: str | None


class Point(Struct):
    at: str
    scores: list[Score]


class Status(Struct):
    process: str
    as_of: str
    timezone: str
    deadline: str | None
    risk_threshold: float
    model: str
    events: int
    open_cases: int
    at_risk: int
    scores: list[Score]
    drifts: list[dict[str, Any]]
