"""A batch's forecasts: filled in from the forecaster's answers, and given as a table, dicts or JSON."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inner
from stream_rtm.events import SECOND_US, EventBatch
from stream_rtm.learning.forecaster import Forecaster
from stream_rtm.learning.survey import LIKELY_DONE
from stream_rtm.message import LAST_MOMENT, NO_MOMENT, RECORD, Message, Text, as_frame, as_json
from stream_rtm.tracking.records import Record
from stream_rtm.tracking.tracked import Names, Tracked

STATUSES = ["open", "likely_done", "done"]
OF_EVENT = ("event_id", "case", "activity")
_AT_ONCE = 512
"""So many messages are made at a time, so that their values stay in the processor's cache."""
_DECODER = msgspec.json.Decoder(Message)


class Piece(NamedTuple):
    """The forecasts for one block of tracked events, and the answers that they were made from."""

    records: NDArray
    """Of `RECORD`. A text of the event's own is given as the event's place in the batch."""
    answers: NDArray
    version: str

    @classmethod
    def of(cls, seen: Tracked, names: Names, forecaster: Forecaster) -> Piece:
        answers, records = forecaster.answer(seen, names), np.empty(len(seen), RECORD)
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
        texts |= {name: self.events.frame[name] for name in OF_EVENT}
        return as_frame(self._records, texts)

    def latest(self, count: int) -> pl.DataFrame:
        """The last rows of `frame`, without making the others."""
        filled = [piece for piece in self.pieces if len(piece.records)]
        pieces = [Piece(p.records[-count:], p.answers[-count:], p.version) for p in filled[-count:]]
        return Forecasts(self.events, pieces, self.process, self.activities).frame.tail(count)

    def to_json(self) -> Iterator[bytes]:
        """Each forecast's message."""
        texts = {**self._event_texts, **self._shared_texts}
        parts = (self._records[start : start + _AT_ONCE] for start in range(0, len(self), _AT_ONCE))
        return chain.from_iterable(as_json(part, texts) for part in parts)

    def to_dicts(self) -> list[dict[str, Any]]:
        """The messages as a consumer would read them, with datetimes."""
        return msgspec.to_builtins(list(map(_DECODER.decode, self.to_json())), builtin_types=[datetime])

    @cached_property
    def _records(self) -> NDArray:
        words = [piece.records.view(np.int64) for piece in self.pieces]  # joined much faster than records
        records = np.concatenate([np.zeros(0, np.int64), *words]).view(RECORD)
        records["model"] = np.arange(len(words)).repeat([len(piece.records) for piece in self.pieces])
        return records

    @cached_property
    def _event_texts(self) -> dict[str, list[str]]:
        return {name: self.events.frame[name].to_list() for name in OF_EVENT}

    @property
    def _shared_texts(self) -> dict[str, Sequence[Text]]:
        versions = [piece.version for piece in self.pieces]
        return {
            "process": [self.process],
            "status": STATUSES,
            "next_activity": self.activities,
            "model": versions,
        }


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
    if not math.isfinite(later_s):
        return NO_MOMENT
    return min(time_us + int(np.rint(later_s * SECOND_US)), LAST_MOMENT)
