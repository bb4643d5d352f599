"""The forecaster: tracked events in, answers out. It holds no state, so it can run anywhere."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import get_type_hints

from numpy.typing import NDArray

from stream_rtm.belief.network import Network
from stream_rtm.belief.surprise import Surprise
from stream_rtm.compiled import compiled
from stream_rtm.learning import codec
from stream_rtm.learning.answers import ANSWER
from stream_rtm.learning.blend import Blend
from stream_rtm.learning.outline import Outline
from stream_rtm.learning.paths import Paths
from stream_rtm.learning.states import look_up
from stream_rtm.learning.timed import PATHS, rank_paths
from stream_rtm.learning.trees import Trees
from stream_rtm.tracking.tracked import Names, Tracked, as_numbers, unknown

NEARLY_CERTAIN = 0.9999
"""A `p_done` of 1 is kept for certain ends."""


@dataclass(frozen=True)
class Forecaster:
    """Without trees, as after a very short history, it answers with each state's median."""

    version: str
    paths: Paths
    blend: Blend
    outline: Outline | None
    trees: Trees | None
    belief: Network

    @cached_property
    def surprise(self) -> Surprise:
        return Surprise(self.belief)

    def answer(self, seen: Tracked, names: Names) -> NDArray:
        """A record of `ANSWER` for each event, counted from the case's latest event."""
        answers, paths = unknown((len(seen),), ANSWER), self.paths
        state = paths.states.of(seen.basics, names)
        paths_s, rows = paths.run(seen.process, seen.view, names, state)
        _answer_by_state(paths.remaining_s, paths.p_done, paths.wait_s, state, paths_s, rows, answers)
        if self.outline:
            self.outline.answer(seen, names, answers)
        if self.trees:
            self.trees.answer(seen, names, answers)
            rank_paths(paths.usual_s, state, paths_s, rows, answers)
        self.blend.apply(seen, names, answers)
        paths.lulls.stretch_answers(seen.basics, answers)
        _settle_ends(paths.is_end.table(names.activities), seen.basics, as_numbers(answers), answers)
        return answers

    def documents(self, known: Forecaster | None = None) -> dict[str, bytes]:
        """The parts as JSON, less those that are the very same in `known`."""
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: codec.encode(part)
            for name, part in parts.items()
            if not known or part is not getattr(known, name)
        }

    @classmethod
    def from_documents(cls, documents: dict[str, bytes]) -> Forecaster:
        return cls(
            **{name: codec.decode(documents[name], kind) for name, kind in get_type_hints(cls).items()}
        )


def unanswered(seen: Tracked) -> NDArray:
    """Answers that only name the commonest segment."""
    answers = unknown((len(seen),), ANSWER)
    answers["candidate"] = 0
    return answers


@compiled
def _answer_by_state(
    remaining_s: NDArray,
    p_done: NDArray,
    wait_s: NDArray,
    state: NDArray,
    paths_s: NDArray,
    rows: NDArray,
    answers: NDArray,
) -> None:
    for i in range(len(answers)):
        answer, usual_s, own_s = answers[i], remaining_s[state[i]], paths_s[rows[i]]
        answer.raw_lower_s, answer.median, answer.raw_upper_s = usual_s[0], usual_s[1], usual_s[2]
        answer.p_done, answer.wait_s, answer.candidate = p_done[state[i]], wait_s[state[i]], 0
        answer.paths = (own_s[PATHS // 2 - 1] + own_s[PATHS // 2]) / 2
        answer.paths_lower_s, answer.paths_upper_s = own_s[PATHS // 20], own_s[PATHS - 1 - PATHS // 20]


@compiled
def _settle_ends(is_end: NDArray, basics: NDArray, numbers: NDArray, answers: NDArray) -> None:
    for i in range(len(answers)):
        answer = answers[i]
        answer.p_done = min(answer.p_done, NEARLY_CERTAIN)
        if look_up(is_end, basics[i].activity):
            for j in range(numbers.shape[1]):
                numbers[i, j] = math.nan
            answer.remaining_s = answer.lower_s = answer.upper_s = answer.wait_s = answer.candidate = 0
            answer.p_done = 1
