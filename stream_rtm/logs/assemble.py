"""From a table to events, in the table's order."""

from __future__ import annotations

import re
from dataclasses import dataclass

import polars as pl

from stream_rtm.events import DAY_S, SECOND_US, EventBatch
from stream_rtm.logs.attributes import read_attributes
from stream_rtm.logs.bad_rows import account_for_bad_rows, refuse_if_empty
from stream_rtm.logs.clock import read_times
from stream_rtm.logs.columns import find_roles, is_usual_name, start_column
from stream_rtm.logs.options import ROLES, ReadOptions
from stream_rtm.logs.table import Table
from stream_rtm.logs.values import text_column

DERIVED_ID = "{}@{}"
"""An event's position in its source and its epoch second, so that two sources do not share ids by chance."""


@dataclass(frozen=True, slots=True)
class Reading:
    """The events in the order of their source, and how the source was understood."""

    events: EventBatch
    format: str
    columns: dict[str, str]
    """The source's column for each role, and for `event_id` and `start` where it has them."""
    unused_columns: dict[str, str]
    """The source's columns that became no attribute, each with the reason."""
    timezone: str
    date_order: str | None
    skipped_rows: int
    warnings: list[str]

    def in_time_order(self) -> EventBatch:
        frame = self.events.frame
        if frame["timestamp"].is_sorted():
            return self.events
        return EventBatch(frame[self.events.time_us.argsort(kind="stable")])


def assemble(table: Table, options: ReadOptions, first_position: int = 1) -> Reading:
    refuse_if_empty(table)
    roles = find_roles(table, options)
    columns = {role: "+".join(roles[role]) for role in ROLES}
    case, activity = (_label(table.frame, roles[role]) for role in ("case", "activity"))
    written = _moment(table.frame, roles["timestamp"])
    times = read_times(table, written, case, options)
    core = pl.DataFrame([case.alias("case"), activity.alias("activity"), times.timestamp, times.utc_offset_s])
    usable, skipped = account_for_bad_rows(table, core, written, options)
    rounded = case.str.contains(r"^\d[.,]\d+E\+\d+$")
    table.warn("with a case id like 1.23E+11: a spreadsheet may have rounded several ids into one", rounded)

    others = [n for n in table.frame.columns if [n] not in roles.values() and n not in roles["timestamp"]]
    if own_id := next((name for name in others if name.casefold() == "event_id"), None):
        columns["event_id"] = own_id
        others.remove(own_id)
    core.insert_column(0, _event_ids(table, own_id, times.timestamp, first_position))
    if "utc_offset_s" in others and (kept := _own_offsets(table.frame["utc_offset_s"])) is not None:
        core = core.with_columns(kept)
        others.remove("utc_offset_s")
    if start := start_column(others):
        columns["start"] = start
    if skipped:
        core, table.frame = core.filter(usable), table.frame.filter(usable)
        table.lines = table.lines.filter(usable)
    unused = {name: why for name in others if (why := _why_unused(name, table.frame[name].alias(""), core))}
    attributes = read_attributes(table, [n for n in others if n not in unused], options, times.date_order)
    events = EventBatch(core.hstack(attributes))
    return Reading(
        events, table.format, columns, unused, times.zone, times.date_order, skipped, table.warnings
    )


def _label(frame: pl.DataFrame, names: list[str]) -> pl.Series:
    first, *more = (text_column(frame[name]) for name in names)
    for part in more:
        first = first + "+" + part
    return first


def _moment(frame: pl.DataFrame, names: list[str]) -> pl.Series:
    """The timestamp column, or a date column and a time column put together."""
    if len(names) == 1:
        return frame[names[0]]
    day, *more = (text_column(frame[name]) for name in names)
    day = day.str.replace(r"[T ]00:00:00(\.0+)?$", "")
    for part in more:
        day = day + " " + part
    return day.alias("+".join(names))


def _event_ids(table: Table, own_id: str | None, timestamp: pl.Series, first_position: int) -> pl.Series:
    position = pl.int_range(first_position, first_position + len(timestamp))
    ids = pl.select(
        event_id=pl.format(DERIVED_ID, position, timestamp.to_physical() // SECOND_US)
    ).to_series()
    if own_id:
        ids = text_column(table.frame[own_id]).fill_null(ids).alias("event_id")
        repeated = ids.is_not_null() & ~ids.is_first_distinct()
        table.warn("with the event_id of an earlier row, which a stream may drop as duplicates", repeated)
    return ids


def _own_offsets(column: pl.Series) -> pl.Series | None:
    """The `utc_offset_s` of events that were read before and saved."""
    offsets = text_column(column).cast(pl.Int32, strict=False)
    return offsets if not offsets.has_nulls() and offsets.is_between(1 - DAY_S, DAY_S - 1).all() else None


def _why_unused(name: str, column: pl.Series, core: pl.DataFrame) -> str | None:
    if column.dtype == pl.String:
        column = column.set(column == "", None) if "" in column else column
        for role in ("case", "activity"):
            if is_usual_name(role, name) and column.equals(core[role]):
                return f"repeats the {role}"
    if column.null_count() == len(column):
        return "is empty"
    if re.fullmatch(r"Unnamed: 0(\.\d+)?|__index_level_0__", name) and column.is_unique().all():
        return "numbers the rows"
    return None
