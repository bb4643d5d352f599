"""Weighing the experts by how their past forecasts are turning out."""

from __future__ import annotations

import math

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled
from stream_rtm.learning.answers import ANSWER, EXPERTS
from stream_rtm.learning.calibration import Calibration, grain_of
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.lulls import Lulls
from stream_rtm.learning.record import known_errors
from stream_rtm.learning.states import States
from stream_rtm.tracking.tracked import Names, Tracked, as_numbers, width

MIN_CASES = 30
SHARPNESS = 20
"""An expert whose error is greater by one part in this many has its weight divided by e."""
FAVOUR = np.array([0.1, 0.4, 1.0, 2.0, 2.0])
"""The weights of `EXPERTS` whose records are equal. The record is of trees with less history than now."""
OWN_ROWS = 600
"""An activity with this many recent forecasts is judged half on its own record and half on everyone's."""
KNEE = 0.01
"""Experts are averaged geometrically, after adding this part of the mean remaining time to each."""
FIRST_EXPERT = width(ANSWER) - len(EXPERTS)


class Blend(msgspec.Struct):
    states: States
    weights: np.ndarray
    """A row for each activity number, a column for each expert."""
    calibration: Calibration
    knee_s: float = 1.0

    @classmethod
    def fit(cls, labels: Labels, lulls: Lulls) -> Blend:
        """Until the other experts have a record, the median has all the weight."""
        said, basics = labels.lesson.answers, labels.lesson.seen.basics
        experts_s = as_numbers(said)[:, FIRST_EXPERT:]
        rows = np.flatnonzero(np.isfinite(experts_s).all(axis=1) & (labels.weight > 1e-3))
        if np.count_nonzero(np.diff(labels.case[rows])) + 1 < MIN_CASES:
            return cls(States([], []), np.eye(1, len(EXPERTS)), Calibration.blank())
        weight, activity = (labels.weight * labels.recency(2, min_cases=1000))[rows], labels.activity[rows]
        errors = known_errors(labels, lulls, rows, experts_s[rows])

        count = len(labels.states.activities) + 1
        own = np.array([np.bincount(activity, error * weight, count) for error in errors.T]).T + 1e-9
        evidence = np.bincount(activity, weight, count)[:, None]
        trust, overall = evidence / (evidence + OWN_ROWS), own.sum(axis=0)
        loss = trust * own / own.min(axis=1, keepdims=True) + (1 - trust) * overall / overall.min()
        weights = FAVOUR * np.exp(-SHARPNESS * (loss - loss.min(axis=1, keepdims=True)))
        said, truth_s = said.take(rows), lulls.shrink(basics, labels.remaining_s)[rows]
        said["remaining_s"] = lulls.shrink(basics.take(rows), said["remaining_s"])
        longest_s, grain_s = float(basics["elapsed_s"].max()), grain_of(labels.exposure_s[~labels.is_latest])
        return cls(
            States(labels.states.activities, []),
            weights / weights.sum(axis=1, keepdims=True),
            Calibration.fit(said, truth_s, weight, activity, count, longest_s, grain_s),
            KNEE * float(truth_s.mean()) + 1,
        )

    def apply(self, seen: Tracked, names: Names, answers: NDArray) -> None:
        logs = np.log(
            np.add(as_numbers(answers)[:, FIRST_EXPERT:].T, self.knee_s, order="C", dtype=np.float64)
        )
        mean, activity = np.empty(len(answers)), self.states.of(seen.basics, names)
        _weigh(self.weights, activity, logs, mean)
        answers["remaining_s"] = np.maximum(np.exp(mean) - self.knee_s, 0)
        self.calibration.apply(activity, answers)


@compiled
def _weigh(weights: NDArray, activity: NDArray, logs: NDArray, mean: NDArray) -> None:
    """The median speaks for an expert that has no answer."""
    for i in range(len(mean)):
        own, total = weights[activity[i]], 0.0
        for expert in range(len(own)):
            total += own[expert] * logs[0 if math.isnan(logs[expert, i]) else expert, i]
        mean[i] = total
