"""Grouping events by where their case stands. Models know names, so they fit any tracker's codes."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inlined
from stream_rtm.tracking.tracked import Names, Tracked

MIN_PAIR_ROWS = 100
UNKNOWN = 0


class Lookup:
    """Values by name, as an array by code that keeps up with a growing list of names."""

    def __init__(self, values: dict[str, float], default: float, dtype: type) -> None:
        self._values, self._default, self._dtype = values, default, dtype
        self._names: list[str | None] = []
        self._table: NDArray = np.array([default], dtype)

    def __call__(self, names: list[str | None], codes: NDArray[np.floating]) -> NDArray:
        """The value of each code, with the default for NaN and for a name that has none."""
        return self.table(names).take(np.fmax(codes, -1).astype(np.intp))

    def table(self, names: list[str | None]) -> NDArray:
        """The values by code, and then the default."""
        if names is not self._names or len(names) + 1 != len(self._table):
            values = [self._default if n is None else self._values.get(n, self._default) for n in names]
            self._names, self._table = names, np.array([*values, self._default], self._dtype)
        return self._table


@inlined
def look_up(table: NDArray, code: float) -> Any:
    """One value of a `Lookup.table`."""
    return table[-1 if math.isnan(code) else int(code)]


class States(msgspec.Struct, dict=True):
    """A state is an activity, or an activity and the one before it where that pair is common.

    Activities are numbered from 1 in order of name, and each one's number is also its plain state.
    Any other activity is `UNKNOWN`, which has no rows of its own and so gets the figures of all.
    """

    activities: list[str]
    pairs: list[tuple[int, int]]

    @classmethod
    def fit(cls, seen: Tracked, names: Names) -> States:
        counts = np.bincount(seen.basics["activity"].astype(np.intp), minlength=len(names.activities))
        known = sorted(n for n, count in zip(names.activities, counts, strict=True) if n and count)
        plain, size = cls(known, []), len(known) + 1
        activity = plain.number(names, seen.basics["activity"])
        previous = plain.number(names, seen.basics["previous"])
        counts = np.bincount(activity * size + previous, minlength=size * size).reshape(size, size)
        counts[UNKNOWN] = 0
        is_pair = counts >= MIN_PAIR_ROWS
        # The activity's plain state must keep enough rows, so the commonest pair may have to stay in it.
        too_few = np.flatnonzero((counts * ~is_pair).sum(axis=1) < MIN_PAIR_ROWS)
        is_pair[too_few, counts[too_few].argmax(axis=1)] = False
        return cls(known, [(a, p) for a, p in np.argwhere(is_pair).tolist()])

    def __len__(self) -> int:
        return 1 + len(self.activities) + len(self.pairs)

    def number(self, names: Names, codes: NDArray[np.floating]) -> NDArray[np.int64]:
        """The activity numbers for a tracker's codes."""
        return self.numbers(names.activities, codes)

    def of(self, basics: NDArray, names: Names) -> NDArray[np.int64]:
        """The state of each record that has the codes of an `activity` and a `previous` one."""
        states = np.empty(len(basics), np.int64)
        _find_states(self.numbers.table(names.activities), self._states, basics, states)
        return states

    @cached_property
    def numbers(self) -> Lookup:
        return Lookup({name: number for number, name in enumerate(self.activities, 1)}, UNKNOWN, np.int64)

    @cached_property
    def _states(self) -> NDArray[np.int16]:
        size = len(self.activities) + 1
        states = np.repeat(np.arange(size, dtype=np.int16), size).reshape(size, size)
        for state, pair in enumerate(self.pairs, size):
            states[pair] = state
        return states


@compiled
def _find_states(numbers: NDArray, by_pair: NDArray, basics: NDArray, states: NDArray) -> None:
    for i in range(len(states)):
        states[i] = by_pair[look_up(numbers, basics[i].activity), look_up(numbers, basics[i].previous)]
