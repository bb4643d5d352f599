"""The matrix that trees read: features by name, categories as numbers, and missing values as a low number."""

from __future__ import annotations

import math
from functools import cached_property, partial
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inlined
from stream_rtm.learning import groups
from stream_rtm.learning.effects import fit_effects
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.states import Lookup, look_up
from stream_rtm.tracking.features import CASE_FEATURES, SEGMENT_FEATURES
from stream_rtm.tracking.features import names as names_of
from stream_rtm.tracking.layout import Attribute
from stream_rtm.tracking.tracked import Names, Tracked, Translator, as_numbers

MISSING = float(np.float32(-1e30))
SEASON = ["month_day", "year_day"]
"""Left out of the trees: over a few years they only say which stretch of the history a row is from."""
SEGMENT = names_of(SEGMENT_FEATURES)
STACKED = ["case_score", "wait_gain", "paths_gain", "paths_gap", "main_since_s"]
FIXED = [*SEGMENT, *STACKED, "median_s", *names_of(CASE_FEATURES)]
COLUMN = {name: place for place, name in enumerate(FIXED)}
_TO, _FIRST_BASIC, _FIRST_COUNT = COLUMN["to"], COLUMN["seq"], len(FIXED)
_ACTIVITIES = COLUMN["activity"], COLUMN["previous"]


class Translation(NamedTuple):
    """From one tracker's codes and columns to the model's."""

    places: NDArray[np.float32]
    counted: NDArray[np.int64]
    attributes: NDArray[np.int64]
    """Both hold the tracker's column for each of the model's, or -1."""
    effects: NDArray[np.float32]
    """A row by code for each attribute; NaN for a number."""

    @classmethod
    def of(
        cls, places: Lookup, counted: tuple, attributes: tuple, effects: dict[str, Lookup], names: Names
    ) -> Translation:
        table = np.full(
            (len(attributes), max(map(len, names.values.values()), default=1)), np.nan, np.float32
        )
        for row, attribute in zip(table, attributes, strict=True):
            if attribute.name in effects and (values := names.values.get(attribute.name)):
                row[: len(values)] = effects[attribute.name].table(values)[:-1]
        columns = _sources(counted, names.layout.counted), _sources(attributes, names.layout.attributes)
        return cls(places.table(names.activities), *columns, table)


class Inputs(msgspec.Struct, dict=True):
    activity_places: dict[str, float]
    """Each activity's place in order of remaining time, so that one split can part early from late."""
    counted: tuple[str, ...]
    attributes: tuple[Attribute, ...]
    effects: dict[str, dict[str, float]]

    @classmethod
    def fit(cls, labels: Labels) -> Inputs:
        count, layout = len(labels.states.activities) + 1, labels.lesson.names.layout
        median_s = groups.quantiles(labels.remaining_s, labels.weight, labels.activity, count, 0.5)
        order = np.argsort(median_s[1:], kind="stable").tolist()
        places = {labels.states.activities[number]: float(place) for place, number in enumerate(order)}
        return cls(places, layout.counted, layout.attributes, fit_effects(labels))

    @cached_property
    def columns(self) -> list[str]:
        per_activity = [f"{kind}:{name}" for kind in ("count", "since_s") for name in self.counted]
        return [*FIXED, *per_activity, *(f"attribute:{attribute.name}" for attribute in self.attributes)]

    @property
    def case_columns(self) -> list[int]:
        left_out = {COLUMN[name] for name in SEASON}
        return [place for place in range(COLUMN["median_s"], len(self.columns)) if place not in left_out]

    def matrix(self, seen: Tracked, names: Names, median_s: NDArray) -> NDArray[np.float32]:
        """The case's own columns. Those of `SEGMENT` and `STACKED` are left to be filled."""
        matrix, to = np.empty((len(seen), len(self.columns)), np.float32), self._translation(names)
        _fill_basics(to.places, as_numbers(seen.basics), median_s, matrix)
        _fill_history(to.counted, seen.counts, seen.ages_s, matrix)
        _fill_attributes(to.attributes, to.effects, seen.attributes, matrix)
        return matrix

    def set_segments(
        self, matrix: NDArray, seen: Tracked, names: Names, view: NDArray, candidate: NDArray
    ) -> None:
        """Fill each row's columns of `SEGMENT` from one candidate of one view."""
        _fill_segments(
            self._places.table(names.activities), as_numbers(seen.segments), view, candidate, matrix
        )

    @cached_property
    def _translation(self) -> Translator[Translation]:
        effects = {name: Lookup(effects, 0.0, np.float32) for name, effects in self.effects.items()}
        return Translator(partial(Translation.of, self._places, self.counted, self.attributes, effects))

    @cached_property
    def _places(self) -> Lookup:
        return Lookup(self.activity_places, MISSING, np.float32)


def _sources(wanted: tuple, tracked: tuple) -> NDArray[np.int64]:
    places = {name: place for place, name in enumerate(tracked)}
    return np.array([places.get(name, -1) for name in wanted], np.int64)


@inlined
def known(value: float) -> float:
    return MISSING if math.isnan(value) else value


@compiled
def _fill_basics(places: NDArray, basics: NDArray, median_s: NDArray, matrix: NDArray) -> None:
    for i in range(len(matrix)):
        matrix[i, _FIRST_BASIC - 1] = median_s[i]
        for j in range(basics.shape[1]):
            matrix[i, _FIRST_BASIC + j] = known(basics[i, j])
        for column in _ACTIVITIES:
            matrix[i, column] = look_up(places, basics[i, column - _FIRST_BASIC])


@compiled
def _fill_history(sources: NDArray, counts: NDArray, ages_s: NDArray, matrix: NDArray) -> None:
    for i in range(len(matrix)):
        own_counts, own_ages_s = matrix[i, _FIRST_COUNT:], matrix[i, _FIRST_COUNT + len(sources) :]
        for j in range(len(sources)):
            source = np.uint64(max(sources[j], 0))
            own_counts[j] = MISSING if sources[j] < 0 else counts[i, source]
            own_ages_s[j] = MISSING if sources[j] < 0 else known(ages_s[i, source])


@compiled
def _fill_attributes(sources: NDArray, effects: NDArray, attributes: NDArray, matrix: NDArray) -> None:
    for i in range(len(matrix)):
        own = matrix[i, matrix.shape[1] - len(sources) :]
        for j in range(len(sources)):
            value = MISSING if sources[j] < 0 else known(attributes[i, sources[j]])
            own[j] = value if value == MISSING or math.isnan(effects[j, 0]) else effects[j, int(value)]


@compiled
def _fill_segments(
    places: NDArray, views: NDArray, view: NDArray, candidate: NDArray, matrix: NDArray
) -> None:
    for i in range(len(matrix)):
        segment, own = views[view[i], candidate[i]], matrix[i]
        for j in range(len(segment)):
            own[j] = known(segment[j])
        own[_TO] = look_up(places, segment[_TO])
