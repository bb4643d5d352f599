"""Forecasts as users see them: the public fields, as a table, dicts or JSON."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, TypedDict

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inner
from stream_rtm.events import SECOND_US, TIMESTAMP, EventBatch
from stream_rtm.json_lines import NO_MOMENT, Kind, Shape, Writer, record_of
from stream_rtm.learning.forecaster import Forecaster
from stream_rtm.learning.survey import LIKELY_DONE
from stream_rtm.tracking.records import Record
from stream_rtm.tracking.tracked import Names, Tracked

TEXT, COUNT, NUMBER, MOMENT = Kind
INTER_CASE = {
    **dict.fromkeys(("last_wait_s", "pending", "starting", "ending", "queue", "case_interarrival_s"), NUMBER),
    **{"last_batch_at": MOMENT, "since_last_batch_s": NUMBER, "next_batch_at": MOMENT},
    **dict.fromkeys(("batch_size", "batch_min_wait_s", "batch_max_wait_s"), NUMBER),
    **dict.fromkeys(("ibct_mean_s", "ibct_std_s", "ibia_mean_s", "ibia_std_s"), NUMBER),
}
FIELDS: Shape = {
    **dict.fromkeys(("event_id", "process", "case", "activity"), TEXT),
    **{"timestamp": MOMENT, "seq": COUNT, "remaining_s": NUMBER, "due": MOMENT},
    **dict.fromkeys(("lower_s", "upper_s", "p_done"), NUMBER),
    **{"status": TEXT, "next_activity": TEXT, "wait_s": NUMBER},
    **{"inter_case": INTER_CASE, "surprise": NUMBER, "model": TEXT},
}
FORECAST = record_of(FIELDS)
STATUSES = ["open", "likely_done", "done"]
_OF_EVENT = ("event_id", "case", "activity")


class Piece(NamedTuple):
    """The forecasts for one block of tracked events, and the answers that they were made from."""

    records: NDArray
    """Of `FORECAST`. A text of the event's own is given as the event's place in the batch."""
    answers: NDArray
    version: str

    @classmethod
    def of(cls, seen: Tracked, names: Names, forecaster: Forecaster) -> Piece:
        answers, records = forecaster.answer(seen, names), np.empty(len(seen), FORECAST)
        surprise = forecaster.surprise.bits(seen, names)
        _describe_events(seen.row, seen.time_us, seen.basics, surprise, records)
        _describe_answers(answers, seen.at_us, LIKELY_DONE, records)
        _describe_segments(answers, seen.segments, seen.view, seen.clock_us, records)
        return cls(records, answers, forecaster.version)


@dataclass(frozen=True)
class Forecasts:
    """One forecast for each accepted event of a batch, in the batch's order."""

    events: EventBatch
    pieces: Sequence[Piece]
    process: str
    activities: list[str | None]

    def __len__(self) -> int:
        return sum(len(piece.records) for piece in self.pieces)

    @property
    def rows(self) -> NDArray[np.int64]:
        """Where the accepted events are in the batch."""
        return self._records["event_id"].copy()

    @property
    def surprise(self) -> NDArray[np.float64]:
        return self._records["surprise"].copy()

    @property
    def cases(self) -> list[str]:
        cases = self._event_texts["case"]
        return cases if len(self) == len(cases) else list(map(cases.__getitem__, self.rows.tolist()))

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The fields of the forecast message, with `inter_case` as a struct."""
        texts = {name: pl.Series(name, listed, pl.String) for name, listed in self._shared_texts.items()}
        texts |= {name: self.events.frame[name] for name in _OF_EVENT}
        by_field = np.empty((FORECAST.itemsize // 8, len(self)), np.int64)
        _transpose(self._records.view(np.int64).reshape(by_field.shape[::-1]), by_field)
        return _table(FIELDS, iter(by_field), texts)

    def latest(self, count: int) -> pl.DataFrame:
        """The last rows of `frame`, without making the others."""
        pieces = [Piece(p.records[-count:], p.answers[-count:], p.version) for p in self.pieces[-count:]]
        return Forecasts(self.events, pieces, self.process, self.activities).frame.tail(count)

    def to_json(self) -> Iterator[bytes]:
        """Each forecast's message."""
        return _WRITER.objects(self._records, {**self._event_texts, **self._shared_texts})

    def to_dicts(self) -> list[dict[str, Any]]:
        return list(map(_DECODER.decode, self.to_json()))

    @cached_property
    def _records(self) -> NDArray:
        words = [piece.records.view(np.int64) for piece in self.pieces]  # joined much faster than records
        records = np.concatenate([np.zeros(0, np.int64), *words]).view(FORECAST)
        records["model"] = np.arange(len(words)).repeat([len(piece.records) for piece in self.pieces])
        return records

    @cached_property
    def _event_texts(self) -> dict[str, list[str]]:
        return {name: self.events.frame[name].to_list() for name in _OF_EVENT}

    @property
    def _shared_texts(self) -> dict[str, Sequence[str | None]]:
        versions = [piece.version for piece in self.pieces]
        return {
            "process": [self.process],
            "status": STATUSES,
            "next_activity": self.activities,
            "model": versions,
        }


def _table(
    shape: Shape, columns: Iterator[NDArray[np.int64]], texts: Mapping[str, pl.Series]
) -> pl.DataFrame:
    def series(name: str, kind: Kind | Shape) -> pl.Series:
        if not isinstance(kind, Kind):
            return _table(kind, columns, texts).to_struct(name)
        words = next(columns)
        if kind == NUMBER:
            return pl.Series(name, words.view(np.float64), nan_to_null=True)
        if kind == MOMENT:
            return pl.Series(name, words.view("datetime64[us]")).cast(TIMESTAMP)
        return texts[name][words] if kind == TEXT else pl.Series(name, words)

    return pl.DataFrame([series(name, kind) for name, kind in shape.items()])


def _dict_type(shape: Shape) -> Any:
    types = {TEXT: str | None, COUNT: int, NUMBER: float | None, MOMENT: datetime | None}
    members = {
        name: types[kind] if isinstance(kind, Kind) else _dict_type(kind) for name, kind in shape.items()
    }
    return TypedDict("Forecast", members)  # type: ignore[operator]


_WRITER, _DECODER = Writer(FIELDS), msgspec.json.Decoder(_dict_type(FIELDS))


@compiled
def _transpose(by_row: NDArray, by_field: NDArray) -> None:
    for first in range(0, len(by_row), 64):  # so that the rows stay in the cache from one field to the next
        some = by_row[first : first + 64]
        for field in range(len(by_field)):
            into = by_field[field, first:]
            for i in range(len(some)):
                into[i] = some[i, field]


@compiled
def _describe_events(
    row: NDArray, time_us: NDArray, basics: NDArray, surprise: NDArray, out: NDArray
) -> None:
    for i in range(len(out)):
        forecast = out[i]
        forecast.event_id = forecast.case = forecast.activity = row[i]
        forecast.process = forecast.model = 0
        forecast.timestamp, forecast.seq, forecast.surprise = time_us[i], basics[i].seq, _rounded(surprise[i])


@compiled
def _describe_answers(answers: NDArray, at_us: NDArray, likely_done: float, out: NDArray) -> None:
    """An answer counts from the case's latest event, and a forecast from the event itself."""
    for i in range(len(out)):
        answer, forecast = answers[i], out[i]
        behind_s = (at_us[i] - forecast.timestamp) / SECOND_US if answer.p_done < 1 else 0.0
        forecast.remaining_s = _rounded(answer.remaining_s + behind_s)
        forecast.due = _later(forecast.timestamp, forecast.remaining_s)
        forecast.lower_s = _rounded(answer.lower_s + behind_s)
        forecast.upper_s = _rounded(answer.upper_s + behind_s)
        forecast.wait_s = _rounded(answer.wait_s + behind_s)
        forecast.p_done = np.rint(np.float64(answer.p_done) * 1e6) / 1e6
        forecast.status = int(answer.p_done >= np.float32(likely_done)) + int(answer.p_done == 1)


@compiled
def _describe_segments(
    answers: NDArray, segments: NDArray, view: NDArray, clock_us: NDArray, out: NDArray
) -> None:
    for i in range(len(out)):
        segment = segments[view[i], int(answers[i].candidate)]
        is_known = answers[i].p_done != 1 and not math.isnan(segment.to)
        out[i].next_activity = segment.to if is_known else 0
        _describe_segment(segment, clock_us[i], 1.0 if is_known else math.nan, out[i].inter_case)


@inner
def _describe_segment(segment: Record, clock_us: int, one_or_nan: float, state: Record) -> None:
    state.last_wait_s = _rounded(one_or_nan * segment.last_wait_s)
    state.pending = _rounded(one_or_nan * segment.pending)
    state.starting = _rounded(one_or_nan * segment.starting)
    state.ending = _rounded(one_or_nan * segment.ending)
    state.queue = _rounded(one_or_nan * segment.queue)
    state.case_interarrival_s = _rounded(one_or_nan * segment.case_interarrival_s)
    state.last_batch_at = _later(clock_us, one_or_nan * -segment.since_last_batch_s)
    state.since_last_batch_s = _rounded(one_or_nan * segment.since_last_batch_s)
    state.next_batch_at = _later(clock_us, one_or_nan * segment.next_batch_in_s)
    state.batch_size = _rounded(one_or_nan * segment.batch_size)
    state.batch_min_wait_s = _rounded(one_or_nan * segment.batch_min_wait_s)
    state.batch_max_wait_s = _rounded(one_or_nan * segment.batch_max_wait_s)
    state.ibct_mean_s = _rounded(one_or_nan * segment.ibct_mean_s)
    state.ibct_std_s = _rounded(one_or_nan * segment.ibct_std_s)
    state.ibia_mean_s = _rounded(one_or_nan * segment.ibia_mean_s)
    state.ibia_std_s = _rounded(one_or_nan * segment.ibia_std_s)


@inner
def _rounded(number: float) -> float:
    return np.rint(number * 1000.0) / 1000.0


@inner
def _later(time_us: int, later_s: float) -> int:
    return time_us + int(np.rint(later_s * SECOND_US)) if math.isfinite(later_s) else NO_MOMENT
