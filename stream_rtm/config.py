"""What a user can tell the learner about a process. A model remembers all of it."""

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

from stream_rtm.allowance import Allowance
from stream_rtm.errors import StreamRtmError


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    process: str = "process"
    """The name in each forecast, and the start of the default topic names."""
    timezone: str | None = None
    """The zone of calendar features. With none, they follow each timestamp's own offset."""
    end_activities: tuple[str, ...] = ()
    """Activities that certainly end a case. Other endings are learned."""
    include_attributes: tuple[str, ...] = ()
    exclude_attributes: tuple[str, ...] = ()
    inter_case: bool = True
    """Whether the forecaster may use queues and batches. Off only to measure what they are worth."""
    deadline: str | None = None
    """The time allowed from a case's first event, such as `30d` or `10wd`, or an attribute with a date."""
    risk_threshold: float = 0.8
    """A case is at risk from this chance of missing its deadline on."""
    max_cases: int = 5_000_000
    """The most cases remembered. Beyond it, those silent for longest are forgotten early."""

    @property
    def zone(self) -> str:
        """The zone in which dates are shown and working days counted."""
        return self.timezone or "UTC"

    @property
    def allowance(self) -> Allowance | None:
        """The deadline, if it is a length of time."""
        return Allowance.parse(self.deadline) if self.deadline else None

    @property
    def deadline_attribute(self) -> str | None:
        return None if self.allowance else self.deadline

    def __post_init__(self) -> None:
        _ = self.allowance
        if not 0 < self.risk_threshold < 1:
            raise StreamRtmError(f"The risk threshold must lie between 0 and 1, not {self.risk_threshold}.")
        if self.max_cases < 1:
            raise StreamRtmError(f"max_cases must be at least 1, not {self.max_cases}.")
        if self.timezone is not None:
            try:
                ZoneInfo(self.timezone)
            except (ZoneInfoNotFoundError, ValueError, OSError) as error:
                raise StreamRtmError(
                    f"{self.timezone!r} is not a time zone. Use a name such as Europe/Rome or UTC."
                ) from error
