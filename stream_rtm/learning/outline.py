"""The outline of a case's future: whether it goes on, where to, after what wait, and within what bounds."""

from __future__ import annotations

from concurrent.futures import Executor
from functools import cached_property, partial

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.learning.boosting import Recipe, from_log, grow
from stream_rtm.learning.forest import Forest
from stream_rtm.learning.inputs import Inputs
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.paths import LEVELS, Paths
from stream_rtm.learning.routing import Routing, fit_routing
from stream_rtm.learning.states import States
from stream_rtm.tracking.tracked import Names, Tracked

ENDING = Recipe("cross_entropy", rounds=25, depth=5, learning_rate=0.3, max_rows=30_000)
LOWER, UPPER = (Recipe("quantile", 16, 4, 0.25, 15_000, leaf_rows=1.2, level=level) for level in LEVELS[::2])
DOUBTFUL = 0.002
"""Where a state's chance of ending is closer than this to 0 or 1, no trees are asked."""


class Outline(msgspec.Struct, dict=True):
    """Each forest corrects a starting score. The arrays have a row for each state, as in `Paths`."""

    states: States
    p_done: np.ndarray
    remaining_s: np.ndarray
    inputs: Inputs
    routing: Routing
    ending: Forest
    lower: Forest
    upper: Forest

    @classmethod
    def fit(cls, labels: Labels, paths: Paths, inputs: Inputs, pool: Executor) -> Outline:
        seen, usual_s = labels.lesson.seen, paths.remaining_s[labels.state]
        matrix = inputs.matrix(seen, labels.lesson.names, usual_s[:, 1].astype(np.float32))
        target = np.log1p(paths.lulls.shrink(seen.basics, labels.remaining_s))
        doubt, case = _doubt(paths.p_done)[labels.state], inputs.case_columns
        growing = partial(grow, is_held_out=labels.is_held_out)
        jobs = (
            pool.submit(growing, ENDING, matrix, case, labels.done, doubt, np.isfinite(doubt) * 1.0),
            pool.submit(growing, LOWER, matrix, case, target, np.log1p(usual_s[:, 0]), labels.weight),
            pool.submit(growing, UPPER, matrix, case, target, np.log1p(usual_s[:, 2]), labels.weight),
        )
        routing = fit_routing(labels, inputs, matrix, pool.submit)
        return cls(
            labels.states, paths.p_done, paths.remaining_s, inputs, routing, *(job.result() for job in jobs)
        )

    def answer(self, seen: Tracked, names: Names, answers: NDArray) -> None:
        p_done, log_odds, median_s, lower, upper = self._starts.take(
            self.states.of(seen.basics, names), axis=1
        )
        matrix = self.inputs.matrix(seen, names, median_s)
        if len(doubtful := np.isfinite(log_odds).nonzero()[0]):
            p_done[doubtful] = 1 / (1 + np.exp(-log_odds[doubtful] - self.ending.score(matrix, doubtful)))
        answers["p_done"] = p_done
        answers["raw_lower_s"] = from_log(lower + self.lower.score(matrix))
        answers["raw_upper_s"] = from_log(upper + self.upper.score(matrix))
        self.routing.predict(seen, names, self.inputs, matrix, answers)

    @cached_property
    def _starts(self) -> NDArray[np.float32]:
        lower_s, median_s, upper_s = self.remaining_s.T
        return np.array(
            [self.p_done, _doubt(self.p_done), median_s, *np.log1p([lower_s, upper_s])], np.float32
        )


def _doubt(p_done: NDArray) -> NDArray:
    """The log odds of ending, or infinity where there is no doubt."""
    is_doubtful = np.abs(p_done - 0.5) < 0.5 - DOUBTFUL
    return np.log(
        p_done / np.maximum(1 - p_done, DOUBTFUL), out=np.full(len(p_done), np.inf), where=is_doubtful
    )
