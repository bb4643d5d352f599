"""The boosted models: endings, routing, the tree experts and the interval."""

from __future__ import annotations

import os
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled
from stream_rtm.learning.boosting import Recipe, from_log, grow
from stream_rtm.learning.forest import Forest
from stream_rtm.learning.inputs import COLUMN, SEGMENT, STACKED, Inputs, known
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.paths import LEVELS, Paths
from stream_rtm.learning.routing import Routing, fit_routing
from stream_rtm.learning.states import States
from stream_rtm.tracking.tracked import Names, Tracked

CASE = Recipe("l1", rounds=70, depth=5, learning_rate=0.12, max_rows=40_000, smoothing=200)
PROCESS = Recipe("l1", rounds=30, depth=4, learning_rate=0.12, max_rows=40_000, leaf_rows=1.2)
ENDING = Recipe("cross_entropy", rounds=25, depth=5, learning_rate=0.3, max_rows=30_000)
LOWER, UPPER = (Recipe("quantile", 16, 4, 0.25, 15_000, leaf_rows=1.2, level=level) for level in LEVELS[::2])
KNEE = 0.3
"""Trees add to short remaining times and multiply long ones; the two meet at this part of the mean."""
OLD_ROWS = 0.3
"""The weight that a row keeps however old it is; a new one has 1 more."""
DOUBTFUL = 0.002
"""Where a state's chance of ending is closer than this to 0 or 1, no trees are asked."""
_CASE_SCORE, _WAIT_GAIN, _PATHS_GAIN, _PATHS_GAP, _MAIN_SINCE = map(COLUMN.__getitem__, STACKED)


class Trees(msgspec.Struct, dict=True):
    """Each forest corrects a starting score. The arrays have a row for each state, as in `Paths`."""

    states: States
    p_done: np.ndarray
    remaining_s: np.ndarray
    wait_s: np.ndarray
    knee_s: float
    inputs: Inputs
    routing: Routing
    ending: Forest = msgspec.field(default_factory=Forest)
    case: Forest = msgspec.field(default_factory=Forest)
    """Corrects the state's median from the case alone."""
    process: Forest = msgspec.field(default_factory=Forest)
    """Corrects that from the predicted segment, its state and its predicted wait."""
    lower: Forest = msgspec.field(default_factory=Forest)
    upper: Forest = msgspec.field(default_factory=Forest)

    @classmethod
    def fit(cls, labels: Labels, paths: Paths, inter_case: bool) -> Trees:
        seen, names, said = labels.lesson.seen, labels.lesson.names, labels.lesson.answers
        remaining_s = paths.lulls.shrink(seen.basics, labels.remaining_s)
        weight, usual_s, doubt = (
            labels.weight,
            paths.remaining_s[labels.state],
            _doubt(paths.p_done)[labels.state],
        )
        knee_s = KNEE * float(np.average(remaining_s, weights=weight + 1e-9)) + 1e-3
        inputs = Inputs.fit(labels)
        matrix = inputs.matrix(seen, names, usual_s[:, 1].astype(np.float32))
        case = inputs.case_columns
        # An error of one part in the log is an error in days in proportion to the time itself.
        in_days = weight * (usual_s[:, 1] + knee_s) / np.mean(usual_s[:, 1] + knee_s)
        in_days *= OLD_ROWS + labels.recency(3, min_cases=1000)
        target, start = np.log(remaining_s + knee_s), np.log(usual_s[:, 1] + knee_s)
        held_out = labels.is_held_out

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:

            def submit(*arguments: Any) -> Future[Forest]:
                return pool.submit(partial(grow, is_held_out=held_out), *arguments)

            jobs = {
                "case": submit(CASE, matrix, case, target, start, in_days),
                "ending": submit(ENDING, matrix, case, labels.done, doubt, np.isfinite(doubt) * 1.0),
                "lower": submit(LOWER, matrix, case, np.log1p(remaining_s), np.log1p(usual_s[:, 0]), weight),
                "upper": submit(UPPER, matrix, case, np.log1p(remaining_s), np.log1p(usual_s[:, 2]), weight),
            }
            routing = fit_routing(labels, inputs, matrix, pool.submit)
        forests = {name: job.result() for name, job in jobs.items()}
        trees = cls(
            labels.states, paths.p_done, paths.remaining_s, paths.wait_s, knee_s, inputs, routing, **forests
        )

        # What earlier models said at the time stands in for these models' own word, which would be too good.
        inputs.set_segments(matrix, seen, names, seen.view, said["candidate"].astype(np.int64))
        start = start.astype(np.float32) + trees.case.score(matrix)
        trees._stack(matrix, seen, labels.state, start, said)
        used = ["activity", "case_score", *(SEGMENT + STACKED if inter_case else ())]
        columns = sorted({COLUMN[name] for name in used})
        trees.process = grow(PROCESS, matrix, columns, target, start, in_days, held_out)
        return trees

    def answer(self, seen: Tracked, names: Names, answers: NDArray) -> None:
        """Fill in the trees' part of answers in which the experts without trees have spoken."""
        state = self.states.of(seen.basics, names)
        p_done, log_odds, median_s, lower, score, upper = self._starts.take(state, axis=1)
        matrix = self.inputs.matrix(seen, names, median_s)
        if len(doubtful := np.isfinite(log_odds).nonzero()[0]):
            p_done[doubtful] = 1 / (1 + np.exp(-log_odds[doubtful] - self.ending.score(matrix, doubtful)))
        answers["p_done"] = p_done
        answers["raw_lower_s"] = from_log(lower + self.lower.score(matrix))
        answers["raw_upper_s"] = from_log(upper + self.upper.score(matrix))
        self.routing.predict(seen, names, self.inputs, matrix, answers)
        score += self.case.score(matrix)
        self._stack(matrix, seen, state, score, answers)
        answers["case_trees"] = self._seconds(score)
        answers["process_trees"] = self._seconds(score + self.process.score(matrix))

    @cached_property
    def _starts(self) -> NDArray[np.float32]:
        lower_s, median_s, upper_s = self.remaining_s.T
        scores = np.log1p(lower_s), np.log(median_s + self.knee_s), np.log1p(upper_s)
        return np.array([self.p_done, _doubt(self.p_done), median_s, *scores], np.float32)

    def _seconds(self, score: NDArray) -> NDArray:
        return np.maximum(np.exp(score) - self.knee_s, 0)

    def _stack(
        self, matrix: NDArray, seen: Tracked, state: NDArray, score: NDArray, answers: NDArray
    ) -> None:
        """Fill the columns of `STACKED`. A gain is how far some news would move the case's score."""
        logs = np.empty((3, len(score)), np.float32)
        _list_news(answers, np.exp(score), self.wait_s.take(state), self.knee_s, logs)
        _fill_stacked(score, np.log(logs, out=logs), seen.process, seen.view, matrix)


def _doubt(p_done: NDArray) -> NDArray:
    """The log odds of ending, or infinity where there is no doubt."""
    is_doubtful = np.abs(p_done - 0.5) < 0.5 - DOUBTFUL
    return np.log(
        p_done / np.maximum(1 - p_done, DOUBTFUL), out=np.full(len(p_done), np.inf), where=is_doubtful
    )


@compiled
def _list_news(
    answers: NDArray, own_s: NDArray, usual_wait_s: NDArray, knee_s: float, times_s: NDArray
) -> None:
    for i in range(len(answers)):
        times_s[0, i] = max(own_s[i] + answers[i].wait_s - usual_wait_s[i], knee_s)
        times_s[1, i], times_s[2, i] = answers[i].paths + knee_s, answers[i].median + knee_s


@compiled
def _fill_stacked(score: NDArray, logs: NDArray, process: NDArray, view: NDArray, matrix: NDArray) -> None:
    for i in range(len(score)):
        own, waited, paths, median = score[i], logs[0, i], logs[1, i], logs[2, i]
        matrix[i, _CASE_SCORE], matrix[i, _WAIT_GAIN] = own, known(waited - own)
        matrix[i, _PATHS_GAIN], matrix[i, _PATHS_GAP] = known(paths - median), known(paths - own)
        matrix[i, _MAIN_SINCE] = known(process[view[i]].main_since_s)
