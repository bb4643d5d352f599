"""Fitting the models to the sample.

A review fits what gives the remaining time: the experts, their weights and the interval's calibration.
A refit also fits the outline and the belief network, which age more slowly.
"""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from stream_rtm.belief.network import Network
from stream_rtm.config import Settings
from stream_rtm.learning import traces
from stream_rtm.learning.blend import Blend
from stream_rtm.learning.forecaster import Forecaster
from stream_rtm.learning.inputs import Inputs
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.outline import Outline
from stream_rtm.learning.paths import Paths
from stream_rtm.learning.prospects import Prospects
from stream_rtm.learning.sample import Excerpt
from stream_rtm.learning.size import MIN_TREE_CASES
from stream_rtm.learning.trees import Trees


@dataclass(frozen=True)
class Homework:
    """A review or refit. Another thread or process can do it."""

    excerpt: Excerpt
    settings: Settings
    is_refit: bool

    def do(self) -> Update:
        labels = Labels(self.excerpt.lesson(), self.settings)
        paths, counted = Paths.fit(labels, self.settings), labels.lesson.names.layout.counted
        with ThreadPoolExecutor(1) as aside:
            prospects = aside.submit(Prospects.fit, labels, paths.main)
            belief = aside.submit(Network.fit, traces.of_lesson(labels), counted) if self.is_refit else None
            fitted = self._fit(labels, paths, with_trees=True)
        return Update(fitted, prospects.result(), belief.result() if belief else None)

    def rehearse(self, earlier: Forecaster | None) -> Forecaster:
        """Only what the experts need to build up a record during training, where a review grows no trees."""
        labels = Labels(self.excerpt.lesson(), self.settings)
        return _filled(self._fit(labels, Paths.fit(labels, self.settings), with_trees=self.is_refit), earlier)

    def _fit(self, labels: Labels, paths: Paths, with_trees: bool) -> Forecaster:
        outline = trees = None
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            blend = pool.submit(Blend.fit, labels, paths.lulls)
            if with_trees and labels.case[-1] + 1 >= MIN_TREE_CASES:
                inputs = Inputs.fit(labels)
                growing = pool.submit(Trees.fit, labels, paths, inputs, self.settings.inter_case)
                outline = Outline.fit(labels, paths, inputs, pool) if self.is_refit else None
                trees = growing.result()
        return Forecaster("", paths, blend.result(), outline, trees, Network.blank())


@dataclass(frozen=True)
class Update:
    fitted: Forecaster
    """What it lacks stays as it is."""
    prospects: Prospects
    belief: Network | None

    def applied_to(self, earlier: Forecaster | None) -> Forecaster:
        """The next version: that of the trained model, and after a dot how many updates it has had since."""
        trained, _, updates = (earlier.version if earlier else "").partition(".")
        belief = self.belief or (earlier or self.fitted).belief
        return replace(
            _filled(self.fitted, earlier), version=f"{trained}.{int(updates or 0) + 1}", belief=belief
        )


def _filled(fitted: Forecaster, earlier: Forecaster | None) -> Forecaster:
    earlier = earlier or fitted
    return replace(fitted, outline=fitted.outline or earlier.outline, trees=fitted.trees or earlier.trees)
