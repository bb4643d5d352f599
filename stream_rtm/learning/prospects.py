"""What becomes of silent cases: recent paths from each state, by length of silence."""

from __future__ import annotations

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.learning import groups
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.states import States

KNOTS = 14
KNOT_RATIO = 0.7
"""At each knot of a state's silence, this part of the cases at the knot before are still waiting."""
PATHS = 32
MIN_ROWS = 8
MOST_ROWS = 2_000
"""About this many of a state's short waits are enough."""
UNSEEN = 0.1
"""The weight of a wait that is longer than any seen to end. Such a path is made up, and seldom comes true."""
REACH = 0.5
"""Paths come from about this many windows back."""
PATH = np.dtype([(name, "f4") for name in ("wait_s", "total_s", "lead_s", "tail_s")])
"""The wait for the next event, the time to the last, and the parts of that around the main batch segment."""


class Prospects(msgspec.Struct):
    """Arrays have a row for each state, and then a column for each knot."""

    states: States
    main: tuple[str, str] | None
    p_done: np.ndarray
    """Before any silence."""
    longest_wait_s: np.ndarray
    """What all but a hundredth of the waits stayed within, over the whole sample."""
    silence_s: np.ndarray
    """The first knot is below 0, and those with too few cases to go by are infinite."""
    waiting: np.ndarray
    """Among cases that go on, the part that waits longer than the knot."""
    paths: np.ndarray
    """`PATHS` equally likely paths of those cases, the shortest first."""

    @classmethod
    def fit(cls, labels: Labels, main: tuple[str, str] | None) -> Prospects:
        count = len(labels.states)
        rows, weight = _thinned(labels)
        state = labels.state[rows]
        paths = _as_paths(labels.walk(rows, state, REACH, [main]))
        longest_s = groups.quantiles(paths["wait_s"], weight, state, count, 0.99)
        is_known = np.bincount(state, weight, count) >= 2

        seen_s = np.zeros(count, np.float32)
        np.maximum.at(seen_s, labels.state, (labels.exposure_s * ~labels.is_latest).astype(np.float32))
        weight *= np.where(paths["wait_s"] > seen_s[state], UNSEEN, 1.0)
        weight /= 1 + labels.age_s[rows] / (REACH * labels.window_s)

        silence_s, waiting = np.full((count, KNOTS), np.inf, np.float32), np.zeros((count, KNOTS), np.float32)
        kept = np.zeros((count, KNOTS, PATHS), PATH)
        silence_s[:, 0] = -1
        parts: list[tuple[int | NDArray, NDArray]] = [
            (number, own)
            for number, own in enumerate(groups.split(state, count, paths["total_s"]))
            if is_known[number]
        ]
        if len(rows):  # a state with too few cases of its own gets a sample of all
            everything = np.argsort(paths["total_s"])[:: len(rows) // MOST_ROWS + 1]
            parts.append((~is_known, everything))
        for states, own in parts:
            knots_s, shares, chosen = _by_silence(paths.take(own), weight[own])
            used = (states, slice(len(knots_s)))
            silence_s[used], waiting[used], kept[used] = knots_s, shares, chosen
        kept["lead_s"][~is_known] = np.nan
        return cls(labels.states, main, labels.p_done, longest_s, silence_s, waiting, kept)


def _as_paths(walks: NDArray) -> NDArray:
    paths, leg = np.empty(len(walks), PATH), walks["legs"][:, 0]
    paths["wait_s"], paths["total_s"] = walks["wait_s"], walks["total_s"]
    paths["lead_s"] = np.where(walks["leg_count"] > 0, leg["arrives_s"], np.nan)
    paths["tail_s"] = np.maximum(paths["total_s"] - leg["leaves_s"], 0)
    return paths


def _thinned(labels: Labels) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The rows whose cases may go on, and their weights. A large state keeps only some of its short waits."""
    rows = np.flatnonzero(labels.weight > 1e-3)
    state, exposure_s = labels.state[rows], labels.exposure_s[rows]
    sizes = np.maximum(np.bincount(state), 1)
    is_short = exposure_s <= 2 * (np.bincount(state, exposure_s) / sizes)[state]
    odds = np.where(is_short, np.maximum(sizes / MOST_ROWS, 1)[state], 1.0)
    kept = np.flatnonzero(np.random.default_rng(0).random(len(rows)) * odds < 1)
    return rows[kept], labels.weight[rows[kept]] * odds[kept]


def _by_silence(paths: NDArray, weight: NDArray[np.float64]) -> tuple[NDArray, NDArray, NDArray]:
    """One state's knots, from its paths in order of their totals."""
    wait_s, levels = paths["wait_s"], 1 - KNOT_RATIO ** np.arange(1, KNOTS)
    knots_s = np.unique(np.quantile(wait_s, levels, weights=weight, method="inverted_cdf"))
    knots_s = np.append(-1, knots_s[(wait_s > knots_s[:, None]).sum(axis=1) >= MIN_ROWS])
    mass = np.cumsum((wait_s > knots_s[:, None]) * weight, axis=1)
    chosen = [np.searchsorted(row, (np.arange(PATHS) + 0.5) / PATHS * row[-1]) for row in mass]
    return knots_s, mass[:, -1] / mass[0, -1], paths[np.array(chosen)]
