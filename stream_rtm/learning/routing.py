"""Which segment a case enters next, and how long it will wait there."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property, partial

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled
from stream_rtm.learning import groups
from stream_rtm.learning.boosting import Recipe, from_log, grow
from stream_rtm.learning.forest import Forest
from stream_rtm.learning.inputs import SEGMENT, Inputs
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.patterns import MIN_PASSAGES, Pattern, classify
from stream_rtm.learning.states import States, look_up
from stream_rtm.tracking.tracked import Names, Tracked

CONTESTED = 0.03
"""A candidate with a smaller share is not considered, and one left alone needs no classifier."""
CLASSIFIER = Recipe("cross_entropy", rounds=16, depth=5, learning_rate=0.4, max_rows=20_000)
WAITS = Recipe("l1", rounds=16, depth=5, learning_rate=0.3, max_rows=10_000, leaf_rows=1.0, smoothing=200)
_NUMBERS = {pattern: number for number, pattern in enumerate(Pattern)}
_AT_END = _NUMBERS[Pattern.BATCH_AT_END]


class Segment(msgspec.Struct):
    source: int
    target: int
    """Both are activity numbers."""
    patterns: list[Pattern]
    median_wait_s: float


class Routing(msgspec.Struct, dict=True):
    states: States
    classifier: Forest
    """Corrects the odds of each candidate segment, starting from its share."""
    segments: list[Segment]
    waits: dict[Pattern, Forest]
    """For each pattern, corrects the log of the segment's usual wait, or of the wait for its next batch."""

    def predict(self, seen: Tracked, names: Names, inputs: Inputs, matrix: NDArray, answers: NDArray) -> None:
        """Fill in each event's segment and wait."""
        event, candidate, log_odds = _contests(seen.segments, seen.view)
        chosen = np.zeros(len(seen), np.int64)
        if len(event):
            rows = _rows_for(seen, names, inputs, matrix, event, candidate)
            _choose(event, candidate, log_odds + self.classifier.score(rows), chosen)
        answers["candidate"] = chosen
        inputs.set_segments(matrix, seen, names, seen.view, chosen)

        pattern, wait_s = self._start(seen.basics, seen.segments, seen.view, chosen, names)
        log_wait = np.log1p(wait_s)
        for name, forest in self.waits.items():
            if len(own := (pattern == _NUMBERS[name]).nonzero()[0]):
                log_wait[own] += forest.score(matrix, own)
        np.copyto(answers["wait_s"], from_log(log_wait), where=pattern >= 0)

    def _start(
        self, basics: NDArray, views: NDArray, view: NDArray, candidate: NDArray, names: Names
    ) -> tuple[NDArray, NDArray]:
        """Each row's pattern, or -1 for a rare segment, and its wait before the trees correct it."""
        pattern, wait_s = np.empty(len(view), np.int64), np.empty(len(view), np.float32)
        known = self.states.numbers.table(names.activities), self._places, *self._by_place
        _find_starts(*known, basics, views, view, candidate, pattern, wait_s)
        return pattern, wait_s

    @cached_property
    def _places(self) -> NDArray[np.int16]:
        places = np.full((len(self.states.activities) + 1,) * 2, -1, np.int16)
        for place, segment in enumerate(self.segments):
            places[segment.source, segment.target] = place
        return places

    @cached_property
    def _by_place(self) -> tuple[NDArray, NDArray]:
        patterns = [_NUMBERS[segment.patterns[0]] for segment in self.segments]
        return np.array([*patterns, -1]), np.array(
            [*(segment.median_wait_s for segment in self.segments), 0.0]
        )


def fit_routing(labels: Labels, inputs: Inputs, matrix: NDArray, submit: Callable[..., Future]) -> Routing:
    seen, names, weight = labels.lesson.seen, labels.lesson.names, _unrushed(labels)
    columns = [*range(len(SEGMENT)), *inputs.case_columns]
    is_taken = seen.segments["to"] == labels.next_code[:, None]

    went_on = np.flatnonzero(~labels.is_latest)
    place, candidate, log_odds = _contests(seen.segments, went_on)
    event = went_on[place]
    classifier = submit(
        grow, CLASSIFIER, _rows_for(seen, names, inputs, matrix, event, candidate), columns,
        is_taken[event, candidate] * 1.0, log_odds, weight[event], labels.is_held_out[event],
    )  # fmt: skip

    routing = Routing(labels.states, Forest(), _segments(labels, is_taken, weight), {})
    event, candidate = map(np.ascontiguousarray, np.nonzero(is_taken))
    rows, log_wait = (
        _rows_for(seen, names, inputs, matrix, event, candidate),
        np.log1p(labels.exposure_s[event]),
    )
    pattern, start_s = routing._start(seen.basics[event], seen.segments, event, candidate, names)
    start = np.log1p(start_s)
    grow_waits = partial(
        submit, grow, WAITS, rows, columns, log_wait, start, is_held_out=labels.is_held_out[event]
    )
    waits = {
        name: grow_waits(weight[event] * (pattern == number))
        for name, number in _NUMBERS.items()
        if name != Pattern.CONSTANT_TIME
    }
    routing.classifier = classifier.result()
    routing.waits = {name: job.result() for name, job in waits.items() if job.result().text}
    return routing


def _unrushed(labels: Labels) -> NDArray[np.float64]:
    """1 for events old enough that a slow step would have been seen too: recent ones show only the quick."""
    went_on = (~labels.is_latest).astype(np.float64)
    slow_s = groups.quantiles(
        labels.exposure_s, went_on, labels.activity, len(labels.states.activities) + 1, 0.95
    )
    return (labels.lesson.finished | (labels.age_s >= slow_s[labels.activity])).astype(np.float64)


def _segments(labels: Labels, is_taken: NDArray, unrushed: NDArray) -> list[Segment]:
    seen, size = labels.lesson.seen, len(labels.states.activities) + 1
    event = np.flatnonzero(~labels.is_latest)
    target = labels.states.number(labels.lesson.names, labels.next_code[event])
    pairs, place = np.unique(labels.activity[event] * size + target, return_inverse=True)
    segments = []
    for pair, rows in zip(
        pairs.tolist(), groups.split(place, len(pairs), -labels.age_s[event]), strict=False
    ):
        if len(rows) >= MIN_PASSAGES // 6:
            rows = event[rows]
            wait_s = labels.exposure_s[rows]
            patterns = classify(
                -labels.age_s[rows], wait_s, seen.segments["batch_share"][rows][is_taken[rows]]
            )
            median_s = float(groups.quantile(wait_s, unrushed[rows] + 1e-6, 0.5))
            segments.append(Segment(pair // size, pair % size, patterns, median_s))
    return segments


def _rows_for(
    seen: Tracked, names: Names, inputs: Inputs, matrix: NDArray, event: NDArray, candidate: NDArray
) -> NDArray:
    rows = matrix.take(event, axis=0)
    inputs.set_segments(rows, seen, names, seen.view.take(event), candidate)
    return rows


def _contests(views: NDArray, view: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The events with more than one serious candidate, those candidates, and the log odds of their shares."""
    event, candidate = np.empty((2, len(view) * views.shape[1]), np.int64)
    odds = np.empty(len(event), np.float32)
    count = _list_contests(views, view, event, candidate, odds)
    return event[:count], candidate[:count], np.log(odds[:count])


@compiled
def _list_contests(views: NDArray, view: NDArray, event: NDArray, candidate: NDArray, odds: NDArray) -> int:
    count = 0
    for i in range(len(view)):
        for rank in range(views.shape[1] if views[view[i], 1].share >= CONTESTED else 0):
            share = views[view[i], rank].share
            if share >= CONTESTED:
                event[count], candidate[count], odds[count] = i, rank, share / max(1 - share, 1e-6)
                count += 1
    return count


@compiled
def _choose(event: NDArray, candidate: NDArray, log_odds: NDArray, chosen: NDArray) -> None:
    best = 0
    for i in range(len(event)):
        if event[i] != event[best] or log_odds[i] > log_odds[best]:
            best = i
        chosen[event[i]] = candidate[best]


@compiled
def _find_starts(
    numbers: NDArray,
    places: NDArray,
    patterns: NDArray,
    usual_s: NDArray,
    basics: NDArray,
    views: NDArray,
    view: NDArray,
    candidate: NDArray,
    pattern: NDArray,
    wait_s: NDArray,
) -> None:
    for i in range(len(view)):
        segment = views[view[i], candidate[i]]
        place = places[look_up(numbers, basics[i].activity), look_up(numbers, segment.to)]
        pattern[i] = patterns[place]
        is_timed = pattern[i] == _AT_END and segment.batch_wait_s >= 0
        wait_s[i] = segment.batch_wait_s if is_timed else usual_s[place]
