"""Learning in the stream: what to keep, when to refit, and the forecaster of the moment.

A review refits the medians, paths, weights and interval, and is quick. A refit grows new trees and a new
belief network as well. Both fall on the tracker's steps, so they depend on event time alone.
"""

from __future__ import annotations

from dataclasses import dataclass

import msgspec
from numpy.typing import NDArray

from stream_rtm.belief.network import Network
from stream_rtm.config import Settings
from stream_rtm.learning import codec, traces
from stream_rtm.learning.blend import Blend
from stream_rtm.learning.forecaster import Forecaster
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.paths import Paths
from stream_rtm.learning.prospects import Prospects
from stream_rtm.learning.sample import Excerpt, Sample
from stream_rtm.learning.size import MIN_TREE_CASES
from stream_rtm.learning.trees import Trees
from stream_rtm.tables import Snapshot
from stream_rtm.tracking.layout import Layout
from stream_rtm.tracking.tracked import Names, Tracked


class Pace(msgspec.Struct, frozen=True):
    """A job is due after this many steps, once this part of the sample is new."""

    steps: int
    new_part: float


REVIEW, REFIT = Pace(steps=1, new_part=0.025), Pace(steps=2, new_part=0.06)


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


@dataclass(frozen=True)
class Homework:
    """A review or refit. Another thread or process can do it."""

    excerpt: Excerpt
    settings: Settings
    grow_trees: bool

    def do(self) -> Update:
        labels = Labels(self.excerpt.lesson(), self.settings)
        counted = labels.lesson.names.layout.counted
        paths, blend, trees = self._experts(labels)
        belief = Network.fit(traces.of_lesson(labels), counted) if self.grow_trees else None
        return Update(paths, blend, Prospects.fit(labels, paths.main), trees, belief)

    def rehearse(self, earlier: Forecaster | None) -> Forecaster:
        """Only what the experts need to build up a record during training."""
        paths, blend, trees = self._experts(Labels(self.excerpt.lesson(), self.settings))
        return Forecaster("", paths, blend, trees or (earlier.trees if earlier else None), Network.blank())

    def _experts(self, labels: Labels) -> tuple[Paths, Blend, Trees | None]:
        paths = Paths.fit(labels, self.settings)
        has_enough = self.grow_trees and labels.case[-1] + 1 >= MIN_TREE_CASES
        trees = Trees.fit(labels, paths, self.settings.inter_case) if has_enough else None
        return paths, Blend.fit(labels, paths.lulls), trees


@dataclass(frozen=True)
class Update:
    paths: Paths
    blend: Blend
    prospects: Prospects
    trees: Trees | None
    """None leaves the trees as they are."""
    belief: Network | None = None

    def applied_to(self, earlier: Forecaster | None) -> Forecaster:
        """The next version: that of the trained model, and after a dot how many updates it has had since."""
        trained, _, updates = (earlier.version if earlier else "").partition(".")
        trees = self.trees or (earlier.trees if earlier else None)
        belief = self.belief or (earlier.belief if earlier else Network.blank())
        return Forecaster(f"{trained}.{int(updates or 0) + 1}", self.paths, self.blend, trees, belief)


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

        grow_trees = is_due(progress.refitted, REFIT)
        return (
            self.homework(names, now_us, grow_trees)
            if grow_trees or is_due(progress.reviewed, REVIEW)
            else None
        )

    def homework(
        self, names: Names, now_us: int, grow_trees: bool, finished: bool = False
    ) -> Homework | None:
        excerpt = self.sample.excerpt(names, now_us, finished)
        self.progress.reviewed = Mark(now_us // names.layout.step_us, self.progress.added)
        if grow_trees:
            self.progress.refitted = self.progress.reviewed
        return Homework(excerpt, self.settings, grow_trees) if len(excerpt) else None

    def changes(self) -> Snapshot:
        return Snapshot(self._documents(), {"sample": self.sample.table.changes()})

    def contents(self) -> Snapshot:
        return Snapshot(self._documents(), {"sample": self.sample.table.contents()})

    def _documents(self) -> dict[str, bytes]:
        self.progress.threshold = self.sample.threshold
        return {"learner": codec.encode(self.progress)}
