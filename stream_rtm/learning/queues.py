"""How the watched queues, when longer or shorter than usual, move the cases that will pass through them.

The effect is linear, so it holds for a backlog unlike any in the history, where trees would stop.
"""

from __future__ import annotations

import math

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled
from stream_rtm.learning.labels import Labels
from stream_rtm.tracking.features import QUEUE_FEATURES
from stream_rtm.tracking.tracked import Names, Tracked, as_numbers

MOST_ROWS = 10_000
PERIODS = 4
"""The effects are fitted with each of these parts of the history left out in turn, and tried on it."""
LEAST_GAIN = 0.01
"""They are used if that lowers the error by this part. A slow drift can pass for an effect in fewer tries."""
ROUNDS = 4
RIDGE = 0.02
REACH = 3.0
"""A figure counts for at most this many times its 95th percentile."""


class Queues(msgspec.Struct):
    """The arrays have a column for each of the `QUEUE_FEATURES` of each watched activity."""

    watched: tuple[str, ...]
    usual: np.ndarray
    most: np.ndarray
    effects: np.ndarray
    """A row for each state: the seconds that a case gains for each unit by which the figure is up."""

    @classmethod
    def fit(cls, labels: Labels, missed_s: NDArray) -> Queues | None:
        """`missed_s` is how much longer each case took than the case alone foretold."""
        watched, rows = labels.lesson.names.layout.watched, np.flatnonzero(labels.weight > 0.5)
        rows = rows[np.argsort(labels.age_s[rows], kind="stable")][:: len(rows) // MOST_ROWS + 1]
        if not watched or len(rows) < 100 * PERIODS:
            return None
        queues = labels.lesson.seen.process["queues"][rows, : len(watched)]
        figures = as_numbers(queues).reshape(len(rows), -1)
        given = [column[~np.isnan(column)] for column in figures.T]
        usual, high = np.transpose(
            [np.quantile(column, (0.5, 0.95)) if len(column) else (0, 0) for column in given]
        )
        news = np.nan_to_num(np.minimum(figures, REACH * high) - usual)
        visits = _visits(labels).repeat(len(QUEUE_FEATURES), axis=2)
        inputs, missed_s = np.hstack(visits[:, labels.state[rows]] * news), missed_s[rows]

        period, left_s = np.arange(len(rows)) * PERIODS // len(rows), missed_s.copy()
        for is_out in period == np.arange(PERIODS)[:, None]:
            left_s[is_out] -= inputs[is_out] @ _least_absolute(inputs[~is_out], missed_s[~is_out])
        if np.abs(left_s).sum() >= (1 - LEAST_GAIN) * np.abs(missed_s).sum():
            return None
        slopes = _least_absolute(inputs, missed_s).reshape(2, 1, -1)
        return cls(watched, usual.copy(), REACH * high, (visits * slopes).sum(axis=0))

    def shifts_s(self, seen: Tracked, names: Names, state: NDArray) -> NDArray[np.float32]:
        """A tracker that watches other activities tells nothing of these."""
        tracked, shifts_s = names.layout.watched, np.zeros(len(state), np.float32)
        places = np.array([tracked.index(name) if name in tracked else -1 for name in self.watched])
        _add_shifts(self.usual, self.most, self.effects, places, seen.process, seen.view, state, shifts_s)
        return shifts_s


def _visits(labels: Labels) -> NDArray[np.float64]:
    """For each state and watched activity, how often a case is there now, and how often it comes later."""
    latest, count = np.flatnonzero(labels.is_latest)[labels.case], len(labels.states)
    names, is_over = labels.lesson.names, labels.done[latest] * ~labels.is_latest
    known = labels.states.activities
    found = np.zeros((2, count, len(names.layout.watched)))
    for place, name in enumerate(names.layout.watched):
        is_there = labels.activity == (known.index(name) + 1 if name in known else -1)
        so_far = np.cumsum(is_there)
        for kind, (flags, weight) in enumerate(
            [(is_there, labels.weight), (so_far[latest] > so_far, is_over)]
        ):
            sizes = np.bincount(labels.state, weight, count)
            found[kind, :, place] = np.bincount(labels.state, flags * weight, count) / (sizes + 1)
    return found


def _least_absolute(inputs: NDArray, target: NDArray) -> NDArray[np.float64]:
    """The slopes with about the least absolute error, by reweighted least squares."""
    slopes, floor = np.zeros(inputs.shape[1]), 0.05 * np.abs(target).mean() + 1e-9
    for _ in range(ROUNDS):
        weighted = inputs.T / (np.abs(target - inputs @ slopes) + floor)
        squares = weighted @ inputs
        slopes = np.linalg.solve(squares + np.diag(RIDGE * np.diag(squares) + 1e-12), weighted @ target)
    return slopes


@compiled
def _add_shifts(
    usual: NDArray, most: NDArray, effects: NDArray, places: NDArray,
    process: NDArray, view: NDArray, state: NDArray, shifts_s: NDArray,
) -> None:  # fmt: skip
    for i in range(len(state)):
        for own, place in enumerate(places):
            queue = process[view[i]].queues[max(place, 0)]
            for column, figure in enumerate((queue.length, queue.drain_s, queue.recent_wait_s), 3 * own):
                if place >= 0 and not math.isnan(figure):
                    shifts_s[i] += effects[state[i], column] * (min(figure, most[column]) - usual[column])
