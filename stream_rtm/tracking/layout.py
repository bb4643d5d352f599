"""What the tracker follows and on which time scales. Fixed when a model is first trained."""

from typing import Literal

import msgspec

from stream_rtm.events import SECOND_US

MAX_ACTIVITIES = 2_000
MAX_SEGMENTS = 20_000
MAX_VALUES = 2_000
COUNTED_ACTIVITIES = 32
TRAIL_EVENTS = 1_000
WINDOW_STEPS = 32


class Attribute(msgspec.Struct, frozen=True):
    name: str
    kind: Literal["number", "category"]


class Silence(msgspec.Struct, frozen=True):
    """How a case that stays silent after an activity is treated."""

    patience_s: float
    """It counts in the activity's queue until this much silence. Negative: it never does."""
    memory_s: float
    """It is remembered, and so can reopen, until this much silence."""


class Layout(msgspec.Struct, frozen=True, kw_only=True):
    step_us: int
    """Windows slide, and silent cases are swept, at multiples of this time."""
    resolution_us: int
    """The finest difference between timestamps: a day in a log of dates."""
    max_jump_us: int
    """An event further than this ahead of the clock does not move it until others follow."""
    counted: tuple[str, ...]
    """The activities that are counted in each case."""
    watched: tuple[str, ...] = ()
    """The activities at which cases wait the most. Every event sees their queues."""
    attributes: tuple[Attribute, ...]
    silences: dict[str, Silence]
    default_silence: Silence

    def silence_after(self, activity: str | None) -> Silence:
        return self.silences.get(activity or "", self.default_silence)

    @property
    def window_s(self) -> float:
        return WINDOW_STEPS * self.step_us / SECOND_US
