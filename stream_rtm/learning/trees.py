"""The tree experts: the remaining time from the case alone, and its correction by the process's state."""

from __future__ import annotations

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled
from stream_rtm.learning.boosting import Recipe, grow
from stream_rtm.learning.forest import Forest
from stream_rtm.learning.inputs import COLUMN, SEGMENT, STACKED, Inputs, known
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.paths import Paths
from stream_rtm.learning.queues import Queues
from stream_rtm.learning.states import States
from stream_rtm.tracking.tracked import Names, Tracked

CASE = Recipe("l1", rounds=70, depth=5, learning_rate=0.12, max_rows=40_000, smoothing=200)
PROCESS = Recipe("l1", rounds=30, depth=4, learning_rate=0.12, max_rows=40_000, leaf_rows=1.2)
KNEE = 0.3
"""Trees add to short remaining times and multiply long ones; the two meet at this part of the mean."""
_CASE_SCORE, _WAIT_GAIN, _PATHS_GAIN, _PATHS_GAP, _MAIN_SINCE = map(COLUMN.__getitem__, STACKED)


class Trees(msgspec.Struct, dict=True):
    """The arrays have a row for each state, as in `Paths`."""

    states: States
    median_s: np.ndarray
    wait_s: np.ndarray
    knee_s: float
    inputs: Inputs
    case: Forest
    """Corrects the state's median from the case alone."""
    queues: Queues | None = None
    """Corrects that from the queues that the case will pass through."""
    process: Forest = msgspec.field(default_factory=Forest)
    """Corrects that from the predicted segment, its state and its predicted wait."""

    @classmethod
    def fit(cls, labels: Labels, paths: Paths, inputs: Inputs, inter_case: bool) -> Trees:
        seen, names, held_out = labels.lesson.seen, labels.lesson.names, labels.is_held_out
        remaining_s = paths.lulls.shrink(seen.basics, labels.remaining_s)
        knee_s = KNEE * float(np.average(remaining_s, weights=labels.weight + 1e-9)) + 1e-3
        median_s = paths.remaining_s[:, 1].astype(np.float32)
        matrix, scale_s = inputs.matrix(seen, names, median_s[labels.state]), median_s[labels.state] + knee_s
        # An error of one part in the log is an error in days in proportion to the time itself.
        # Old rows count as much as new: the trees tell cases apart, and the paths follow change.
        in_days = labels.weight * scale_s / scale_s.mean()
        target, score = np.log(remaining_s + knee_s), np.log(scale_s)
        case = grow(CASE, matrix, inputs.case_columns, target, score, in_days, held_out)
        trees = cls(labels.states, median_s, paths.wait_s, knee_s, inputs, case)

        # What earlier models said at the time stands in for these models' own word, which would be too good.
        score += case.score(matrix)
        if inter_case:
            trees.queues = Queues.fit(labels, remaining_s - trees._seconds(score))
        score = trees._with_queues(score, seen, names, labels.state)
        trees._stack(matrix, seen, names, labels.state, score, labels.lesson.answers)
        used = ["activity", "case_score", *(SEGMENT + STACKED if inter_case else ())]
        columns = sorted({COLUMN[name] for name in used})
        trees.process = grow(PROCESS, matrix, columns, target, score, in_days, held_out)
        return trees

    def answer(self, seen: Tracked, names: Names, answers: NDArray) -> None:
        """Add to answers that have the outline and the experts without trees."""
        state = self.states.of(seen.basics, names)
        median_s = self.median_s.take(state)
        matrix = self.inputs.matrix(seen, names, median_s)
        score = np.log(median_s + self.knee_s) + self.case.score(matrix)
        answers["case_trees"] = self._seconds(score)
        score = self._with_queues(score, seen, names, state)
        self._stack(matrix, seen, names, state, score, answers)
        answers["process_trees"] = self._seconds(score + self.process.score(matrix))

    def _with_queues(self, score: NDArray, seen: Tracked, names: Names, state: NDArray) -> NDArray:
        if not self.queues:
            return score
        return np.log(np.maximum(np.exp(score) + self.queues.shifts_s(seen, names, state), self.knee_s))

    def _seconds(self, score: NDArray) -> NDArray:
        return np.maximum(np.exp(score) - self.knee_s, 0)

    def _stack(
        self, matrix: NDArray, seen: Tracked, names: Names, state: NDArray, score: NDArray, answers: NDArray
    ) -> None:
        """Fill the columns of `SEGMENT` and `STACKED`. A gain is how far some news would move the score."""
        self.inputs.set_segments(matrix, seen, names, seen.view, answers["candidate"].astype(np.int64))
        logs = np.empty((3, len(score)), np.float32)
        _list_news(answers, np.exp(score), self.wait_s.take(state), self.knee_s, logs)
        _fill_stacked(score, np.log(logs, out=logs), seen.process, seen.view, matrix)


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
        matrix[i, _MAIN_SINCE] = known(process[view[i]].timetables[0].since_s)
