"""Learning in the stream: what to keep, and when homework is due.

It falls on the tracker's steps, so it depends on event time alone.
"""

from __future__ import annotations

import msgspec
from numpy.typing import NDArray

from stream_rtm.config import Settings
from stream_rtm.learning import codec
from stream_rtm.learning.homework import Homework
from stream_rtm.learning.sample import Sample
from stream_rtm.tables import Snapshot
from stream_rtm.tracking.layout import Layout
from stream_rtm.tracking.tracked import Names, Tracked


class Pace(msgspec.Struct, frozen=True):
    """A job is due after this many steps, once this part of the sample is new."""

    steps: int
    new_part: float


REVIEW, REFIT = Pace(steps=1, new_part=0.02), Pace(steps=2, new_part=0.08)


class Mark(msgspec.Struct):
    """When a job was last started."""

    step: int = -(2**40)
    added: int = 0


class Progress(msgspec.Struct):
    added: int = 0
    """Rows ever added to the sample."""
    threshold: float = 0.0
    reviewed: Mark = msgspec.field(default_factory=Mark)
    refitted: Mark = msgspec.field(default_factory=Mark)


class Learner:
    def __init__(self, layout: Layout, settings: Settings, stored: Snapshot | None = None) -> None:
        self.settings, self.sample, self.progress = settings, Sample(layout), Progress()
        if stored:
            self.progress = codec.decode(stored.documents["learner"], Progress)
            self.sample.threshold = self.progress.threshold
            self.sample.table.restore(stored.tables["sample"])

    def keep(self, seen: Tracked, answers: NDArray) -> None:
        """Add the rows that `sample.wanted` chose."""
        self.sample.add(seen, answers)
        self.progress.added += len(seen)

    def hurry(self) -> None:
        """Make a refit due at once."""
        self.progress.refitted = Mark()

    def homework_due(self, names: Names, now_us: int) -> Homework | None:
        """Call at the start of a step."""
        step, progress, size = now_us // names.layout.step_us, self.progress, len(self.sample)

        def is_due(mark: Mark, pace: Pace) -> bool:
            return step - mark.step >= pace.steps and progress.added - mark.added > pace.new_part * size

        is_refit = is_due(progress.refitted, REFIT)
        return (
            self.homework(names, now_us, is_refit) if is_refit or is_due(progress.reviewed, REVIEW) else None
        )

    def homework(self, names: Names, now_us: int, is_refit: bool, finished: bool = False) -> Homework | None:
        excerpt = self.sample.excerpt(names, now_us, finished)
        self.progress.reviewed = Mark(now_us // names.layout.step_us, self.progress.added)
        if is_refit:
            self.progress.refitted = self.progress.reviewed
        return Homework(excerpt, self.settings, is_refit) if len(excerpt) else None

    def changes(self) -> Snapshot:
        return Snapshot(self._documents(), {"sample": self.sample.table.changes()})

    def contents(self) -> Snapshot:
        return Snapshot(self._documents(), {"sample": self.sample.table.contents()})

    def _documents(self) -> dict[str, bytes]:
        self.progress.threshold = self.sample.threshold
        return {"learner": codec.encode(self.progress)}
