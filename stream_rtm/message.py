"""A forecast's message: its fields, which docs/forecasts.md explains, and how a NumPy record holds them.

In a record each field takes eight bytes. A text is a place in a list of texts, a moment is microseconds
since 1970 or `NO_MOMENT`, and an unknown number is NaN.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from stream_rtm.events import TIMESTAMP

NO_MOMENT = -(2**63)
"""NumPy's NaT."""
LAST_MOMENT = int(np.datetime64("9999-12-31", "us").view(np.int64))
"""A later one is no date to Python, nor to most readers of JSON."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ENCODER = msgspec.json.Encoder()

Text = str | None
Number = float | None
Moment = datetime | None


class InterCase(msgspec.Struct, gc=False):
    last_wait_s: Number
    pending: Number
    starting: Number
    ending: Number
    queue: Number
    case_interarrival_s: Number
    last_batch_at: Moment
    since_last_batch_s: Number
    next_batch_at: Moment
    batch_size: Number
    batch_min_wait_s: Number
    batch_max_wait_s: Number
    ibct_mean_s: Number
    ibct_std_s: Number
    ibia_mean_s: Number
    ibia_std_s: Number


class Message(msgspec.Struct, gc=False):
    event_id: Text
    process: Text
    case: Text
    activity: Text
    timestamp: Moment
    seq: int
    remaining_s: Number
    due: Moment
    lower_s: Number
    upper_s: Number
    p_done: Number
    status: Text
    next_activity: Text
    wait_s: Number
    inter_case: InterCase
    surprise: Number
    model: Text


_KINDS: dict[type, dict[str, Any]] = {
    shape: {field.name: field.type for field in msgspec.structs.fields(shape)}
    for shape in (Message, InterCase)
}


def _record(shape: type) -> np.dtype:
    return np.dtype(
        [
            (name, _record(kind) if kind in _KINDS else "f8" if kind is Number else "i8")
            for name, kind in _KINDS[shape].items()
        ]
    )


RECORD = _record(Message)


def as_json(records: NDArray, texts: Mapping[str, Sequence[Text]], shape: Any = Message) -> Iterator[bytes]:
    """NaN becomes null. Events of one moment share their inner objects, so equal ones are encoded once."""

    def values(name: str, kind: Any) -> Any:
        column = records[name]
        if kind is Number or kind is int:
            return column.tolist()
        if kind is Text:
            return map(texts[name].__getitem__, column.tolist())
        if kind is Moment:
            return [None if since is None else _EPOCH + since for since in column.view("m8[us]").tolist()]
        packed = column.view(f"V{column.itemsize}").tolist()
        distinct = dict.fromkeys(packed)
        encoded = as_json(np.frombuffer(b"".join(distinct), column.dtype), texts, kind)
        return map(dict(zip(distinct, map(msgspec.Raw, encoded), strict=True)).__getitem__, packed)

    return map(_ENCODER.encode, map(shape, *map(values, _KINDS[shape], _KINDS[shape].values())))


def as_frame(records: NDArray, texts: Mapping[str, pl.Series], shape: Any = Message) -> pl.DataFrame:
    def series(name: str, kind: Any) -> pl.Series:
        if kind in _KINDS:
            return as_frame(records[name], texts, kind).to_struct(name)
        column = records[name].copy()
        if kind is Text:
            return texts[name][column]
        if kind is Moment:
            return pl.Series(name, column.view("M8[us]")).cast(TIMESTAMP)
        return pl.Series(name, column, nan_to_null=True)

    return pl.DataFrame([series(name, kind) for name, kind in _KINDS[shape].items()])
