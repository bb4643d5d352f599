"""Weighing the experts and calibrating the interval by how their past forecasts are turning out.

A forecast f made a time c ago, whose truth is y, has a known error |min(f, c) - min(y, c)| even while its
case is open. Judging by finished cases alone would flatter short forecasts.
"""

from __future__ import annotations

import math

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled
from stream_rtm.learning import groups
from stream_rtm.learning.answers import ANSWER, EXPERTS
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.lulls import Lulls
from stream_rtm.learning.paths import LEVELS
from stream_rtm.learning.states import States, look_up
from stream_rtm.tracking.tracked import Names, Tracked, as_numbers, width

MIN_CASES = 30
SHARPNESS = 20
"""An expert whose error is greater by one part in this many has its weight divided by e."""
FAVOUR = np.array([0.25, 0.5, 1.0, 1.0, 2.0])
"""The weights of `EXPERTS` whose records are equal. The record is of trees with less history than now."""
OWN_ROWS = 600
"""An activity with this many recent forecasts is judged half on its own record and half on everyone's."""
KNEE = 0.01
"""Experts are averaged geometrically, after adding this part of the mean remaining time to each."""
MOST_FACTOR = 1.5
"""The record is of earlier models, whose larger misses the present one has already learned from."""
FIRST_EXPERT = width(ANSWER) - len(EXPERTS)


class Blend(msgspec.Struct):
    states: States
    weights: np.ndarray
    """A row for each activity number, a column for each expert."""
    knee_s: float = 1.0
    lower_factor: float = 1.0
    upper_factor: float = 1.0
    longest_s: float = 1e12
    """No interval reaches past the longest that a case has been seen to last."""

    @classmethod
    def fit(cls, labels: Labels, lulls: Lulls) -> Blend:
        """Until the other experts have a record, the median has all the weight."""
        said, basics = labels.lesson.answers, labels.lesson.seen.basics
        rows = np.flatnonzero(~np.isnan(said["case_trees"]) & (labels.weight > 1e-3))
        if np.count_nonzero(np.diff(labels.case[rows])) + 1 < MIN_CASES:
            return cls(States([], []), np.eye(1, len(EXPERTS)))
        weight, activity = (labels.weight * labels.recency(2, min_cases=1000))[rows], labels.activity[rows]
        remaining_s = lulls.shrink(basics, labels.remaining_s)[rows]
        known_s = np.inf if labels.lesson.finished else lulls.shrink(basics, labels.age_s)[rows, None]
        forecasts_s = as_numbers(said)[rows, FIRST_EXPERT:]
        errors = np.abs(np.minimum(forecasts_s, known_s) - np.minimum(remaining_s[:, None], known_s))

        count = len(labels.states.activities) + 1
        own = np.array([np.bincount(activity, error * weight, count) for error in errors.T]).T + 1e-9
        evidence = np.bincount(activity, weight, count)[:, None]
        trust, overall = evidence / (evidence + OWN_ROWS), own.sum(axis=0)
        loss = trust * own / own.min(axis=1, keepdims=True) + (1 - trust) * overall / overall.min()
        weights = FAVOUR * np.exp(-SHARPNESS * (loss - loss.min(axis=1, keepdims=True)))

        def factor(bound: str, level: float) -> float:
            found = groups.quantile((remaining_s + 1) / (said[bound][rows] + 1), weight, level)
            return float(np.clip(found, 1 / MOST_FACTOR, MOST_FACTOR))

        return cls(
            States(labels.states.activities, []),
            weights / weights.sum(axis=1, keepdims=True),
            KNEE * float(remaining_s.mean()) + 1,
            factor("raw_lower_s", LEVELS[0]),
            factor("raw_upper_s", LEVELS[2]),
            float(basics["elapsed_s"].max()),
        )

    def apply(self, seen: Tracked, names: Names, answers: NDArray) -> None:
        logs = np.log(
            np.add(as_numbers(answers)[:, FIRST_EXPERT:].T, self.knee_s, order="C", dtype=np.float64)
        )
        mean = np.empty(len(answers))
        _weigh(self.states.numbers.table(names.activities), self.weights, seen.basics, logs, mean)
        _bound(np.exp(mean), self.knee_s, self.lower_factor, self.upper_factor, self.longest_s, answers)


@compiled
def _weigh(numbers: NDArray, weights: NDArray, basics: NDArray, logs: NDArray, mean: NDArray) -> None:
    """The median speaks for an expert that has no answer."""
    for i in range(len(mean)):
        own, total = weights[look_up(numbers, basics[i].activity)], 0.0
        for expert in range(len(own)):
            total += own[expert] * logs[0 if math.isnan(logs[expert, i]) else expert, i]
        mean[i] = total


@compiled
def _bound(
    blended_s: NDArray,
    knee_s: float,
    lower_factor: float,
    upper_factor: float,
    longest_s: float,
    answers: NDArray,
) -> None:
    for i in range(len(answers)):
        answer = answers[i]
        answer.remaining_s = max(blended_s[i] - knee_s, 0.0)
        answer.lower_s = min(max((answer.raw_lower_s + 1) * lower_factor - 1, 0.0), answer.remaining_s)
        answer.upper_s = max(min((answer.raw_upper_s + 1) * upper_factor - 1, longest_s), answer.remaining_s)
