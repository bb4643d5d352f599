"""Events given as dicts. Each is taken as it stands, as a message from a stream would be."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import chain
from typing import Any

import polars as pl

from stream_rtm.errors import StreamRtmError
from stream_rtm.events import CORE_SCHEMA, DAY_S, SECOND_US, TIMESTAMP, EventBatch
from stream_rtm.logs.assemble import DERIVED_ID
from stream_rtm.logs.columns import attribute_name, is_label
from stream_rtm.logs.instants import parse_timestamp
from stream_rtm.logs.options import ROLES, ReadOptions
from stream_rtm.logs.table import listed, unused
from stream_rtm.logs.values import as_label, flattened, plain, typed


def from_records(rows: Sequence[Mapping[str, Any]], options: ReadOptions, first_position: int) -> EventBatch:
    fields = [getattr(options, role) or role for role in ROLES]
    records = []
    for index, row in enumerate(rows):
        if not isinstance(row, Mapping):
            raise StreamRtmError(f"Event {index + 1} is a {type(row).__name__}, not a dict.")
        records.append(flattened(row))
    cores = [
        _core(record, fields, options.timezone, index, first_position) for index, record in enumerate(records)
    ]
    schema, events = dict(CORE_SCHEMA), [dict(zip(CORE_SCHEMA, core, strict=True)) for core in cores]
    for field in dict.fromkeys(chain.from_iterable(records)):
        if field not in fields and field not in ("event_id", "utc_offset_s"):
            values = [plain(record.get(field)) for record in records]
            if any(value is not None for value in values):
                name = unused(attribute_name(field), schema)
                values, schema[name] = _attribute(name, values, options.timezone)
                for event, value in zip(events, values, strict=True):
                    event[name] = value
    return EventBatch(pl.from_dicts(events, schema))  # for a few events, far quicker than column by column


def _core(
    record: dict[str, Any], fields: list[str], timezone: str | None, index: int, first_position: int
) -> tuple[str, str, str, int, int]:
    case, activity = as_label(record.get(fields[0])), as_label(record.get(fields[1]))
    written = plain(record.get(fields[2]))
    if case is None or activity is None or written is None:
        missing = fields[[case, activity, written].index(None)]
        raise StreamRtmError(
            f"Event {index + 1} has no value for {missing!r}. Its fields are {listed(record)}."
        )
    instant = parse_timestamp(written, timezone)
    if instant is None:
        raise StreamRtmError(
            f"Event {index + 1} has the unreadable timestamp {written!r}. Give ISO 8601 text, a "
            "datetime, or epoch seconds or milliseconds from 1980 on."
        )
    time_us, offset_s = instant
    if type(kept := plain(record.get("utc_offset_s"))) is int and abs(kept) < DAY_S:
        offset_s = kept
    event_id = as_label(record.get("event_id")) or DERIVED_ID.format(
        first_position + index, time_us // SECOND_US
    )
    return event_id, case, activity, time_us, offset_s


def _attribute(name: str, values: list[Any], timezone: str | None) -> tuple[list[Any], pl.DataType]:
    if is_label(name) or any(type(value) is str for value in values):
        return [as_label(value) for value in values], pl.String()
    if all(value is None or isinstance(value, date) for value in values):
        return [(parse_timestamp(value, timezone) or (None,))[0] for value in values], TIMESTAMP
    return typed(values)
