"""From Kafka's messages to events, corrections and dead letters."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stream_rtm.errors import StreamRtmError
from stream_rtm.events import SECOND_US
from stream_rtm.learning.model import Manifest
from stream_rtm.logs.assemble import DERIVED_ID
from stream_rtm.logs.instants import parse_timestamp
from stream_rtm.runtime import columns
from stream_rtm.runtime.columns import MAX_TEXT_BYTES
from stream_rtm.runtime.config import Process
from stream_rtm.runtime.dead_letters import DeadLetter
from stream_rtm.runtime.fields import Fields
from stream_rtm.runtime.records import FACTS, Records
from stream_rtm.tracking.corrections import Correction, Kind
from stream_rtm.tracking.layout import Attribute
from stream_rtm.tracking.records import NEVER

CONTROL = "rtm_control"
CORE = ("event_id", "case", "activity", "timestamp", CONTROL, "deadline")
_DERIVED_ID = DERIVED_ID.format("{}-{}", "{}")


class Decoder:
    """It reads only the core fields and the attributes that the state tracks."""

    def __init__(self, process: Process, manifest: Manifest) -> None:
        self._attributes, self._timezone = manifest.layout.attributes, manifest.settings.timezone
        if (deadline := manifest.settings.deadline_attribute) and all(
            a.name != deadline for a in self._attributes
        ):
            self._attributes += (Attribute(deadline, "number"),)
        self._max_bytes = process.max_event_bytes
        names = [*CORE, *(attribute.name for attribute in self._attributes)]
        known = list(dict.fromkeys([*names, *(verdict.name for verdict in manifest.history.attributes)]))
        if unknown := [name for name in process.fields if name not in known]:
            raise StreamRtmError(f"fields: {unknown[0]!r} is none of {', '.join(known)}.")
        self._paths = {name: process.fields.get(name, name) for name in names}
        self._fields = Fields(self._paths)

    def decode(self, messages: Sequence[Any]) -> Records:
        facts, problems = _facts(messages), dict[int, tuple[str, str]]()
        rows = self._parse(list(map(type(messages[0]).value, messages)), facts["size"], problems)
        is_too_long = np.zeros(len(rows), np.bool_)
        frame = self._frame(rows, facts, is_too_long)
        notes = np.full(len(messages), None, object)
        controls = self._fields.values(rows, CONTROL)
        is_control = np.zeros(len(rows), np.bool_)
        if controls.count(None) < len(controls):
            is_control = np.array([control is not None for control in controls])
        facts["is_event"] = _is_complete(frame) & ~is_too_long & ~is_control
        for row in np.flatnonzero(~facts["is_event"]).tolist():
            found = problems.get(row) or self._examine(rows[row], frame.row(row, named=True), facts[row])
            if isinstance(found, Correction):
                notes[row] = found
            else:
                notes[row], facts["time_us"][row] = DeadLetter(messages[row], *found), NEVER
        return Records(frame, facts, notes)

    def _parse(
        self, values: list[bytes | None], sizes: NDArray, problems: dict[int, tuple[str, str]]
    ) -> list:
        for row in np.flatnonzero((sizes > self._max_bytes) | (sizes == 0)).tolist():
            values[row], problems[row] = b"{}", ("malformed", "The message is empty.")
            if sizes[row]:
                problems[row] = "oversized", f"It has {sizes[row]} bytes, and the limit is {self._max_bytes}."
        rows: list[Any] = []
        decoded = map(self._fields.parse, values)
        while len(rows) < len(values):
            try:
                rows.extend(decoded)
            except (ValueError, RecursionError) as error:
                problems[len(rows)] = "malformed", f"It is not a JSON object: {error}"
                rows.append(self._fields.blank)
        return rows

    def _frame(self, rows: list, facts: NDArray, is_too_long: NDArray[np.bool_]) -> pl.DataFrame:
        """It fills in the facts' times."""
        ids, *core = (columns.texts(name, self._fields.values(rows, name), is_too_long) for name in CORE[:3])
        timestamp, offsets = columns.moments(self._fields.values(rows, "timestamp"), self._timezone)
        facts["time_us"] = np.maximum(timestamp.to_numpy().view(np.int64), NEVER)  # null is lower still
        if ids.has_nulls():
            places = (
                facts["partition"].tolist(),
                facts["offset"].tolist(),
                (facts["time_us"] // SECOND_US).tolist(),
            )
            pairs = zip(ids.to_list(), map(_DERIVED_ID.format, *places), strict=True)
            ids = pl.Series(ids.name, [given or derived for given, derived in pairs], pl.String)
        attributes = [
            columns.texts(attribute.name, self._fields.values(rows, attribute.name), is_too_long)
            if attribute.kind == "category"
            else columns.numbers(attribute.name, self._fields.values(rows, attribute.name), self._timezone)
            for attribute in self._attributes
        ]
        return pl.DataFrame([ids, *core, timestamp, offsets, *attributes])

    def _examine(self, row: Any, event: dict[str, Any], facts: Any) -> Correction | tuple[str, str]:
        """What a message that is no sound event is instead: a correction, or the reason to reject it."""
        given = {name: self._fields.values([row], name)[0] for name in CORE}
        kind, has_time = given[CONTROL], event["timestamp"] is not None
        for name, value in event.items():
            if isinstance(value, str) and len(value.encode()) > MAX_TEXT_BYTES:
                return "oversized", f"Its {name} has more than {MAX_TEXT_BYTES} bytes."
        if given["timestamp"] is not None and not has_time:
            return "bad_timestamp", "Its timestamp is neither ISO 8601 nor an epoch time from 1980 on."
        for name in ("case", "activity", "timestamp") if kind is None else ("case",):
            if event[name] is None:
                return "incomplete", f"It has no {self._paths[name]}."
        if kind not in get_args(Kind):
            return "bad_correction", f"{self._paths[CONTROL]} is one of {', '.join(get_args(Kind))}."
        deadline: tuple[int, int] | None = (0, 0)
        if kind == "deadline" and given["deadline"] is not None:
            deadline = parse_timestamp(given["deadline"], self._timezone)
        if deadline is None:
            return "bad_correction", "Its deadline is not a time."
        return Correction(kind, event["case"], int(facts["time_us"]) if has_time else None, deadline[0])


def _facts(messages: Sequence[Any]) -> NDArray:
    facts, kind = np.zeros(len(messages), FACTS), type(messages[0])
    for name, read in (("partition", kind.partition), ("offset", kind.offset), ("size", len)):
        facts[name] = np.fromiter(map(read, messages), np.int64, len(messages))
    facts["read_s"] = time.monotonic()
    return facts


def _is_complete(frame: pl.DataFrame) -> NDArray[np.bool_]:
    is_complete = np.ones(len(frame), np.bool_)
    for name in CORE[1:4]:
        if frame[name].has_nulls():
            is_complete &= frame[name].is_not_null().to_numpy()
    return is_complete
