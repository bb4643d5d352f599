"""Rows that are not events. They are never dropped silently."""

from __future__ import annotations

import polars as pl

from stream_rtm.errors import StreamRtmError
from stream_rtm.logs.options import ReadOptions
from stream_rtm.logs.table import Table
from stream_rtm.logs.values import text_column
from stream_rtm.plurals import counted


def refuse_if_empty(table: Table) -> None:
    if table.lines.is_empty():
        causes = _causes(table, table.broken)
        raise StreamRtmError(f"No row is an event: {causes}." if causes else "The log has no events.")


def account_for_bad_rows(
    table: Table, core: pl.DataFrame, written: pl.Series, options: ReadOptions
) -> tuple[pl.Series, int]:
    """Refuse the log if it has bad rows or, if told to go on, warn of them.

    Returns which of the table's rows are usable, and how many of the source's are not.
    """
    no_case, no_activity, no_time = (core[name].is_null() for name in ("case", "activity", "timestamp"))
    bad = no_case | no_activity | no_time
    count = int(bad.sum()) + sum(map(len, table.broken.values()))
    if not count:
        return ~bad, 0
    text = text_column(written.cast(pl.String))
    unreadable = no_time & text.is_not_null()
    faults = {"no case": no_case, "no activity": no_activity, "no timestamp": text.is_null()}
    if unreadable.any():
        faults[f"an unreadable timestamp, such as {text.filter(unreadable)[0][:60]!r}"] = unreadable
    places = {cause: table.lines.filter(rows).to_list() for cause, rows in faults.items()} | table.broken
    causes, advice = _causes(table, places), ""
    if unreadable.sum() * 2 > len(bad):
        advice = (
            f" If {written.name!r} is the wrong column, give --timestamp (DATE+TIME joins two). If it has a "
            "form of its own, give --time-format: a pattern such as '%d%m%Y %H%M', "
            "or s, ms or excel for a count."
        )
    if bad.all():
        raise StreamRtmError(f"No row is an event: {causes}.{advice}")
    if not options.skip_bad_rows:
        raise StreamRtmError(
            f"{counted(count, 'row')} cannot be read: {causes}.{advice} "
            "To go on without such rows, give --skip-bad-rows."
        )
    table.warnings.append(f"{counted(count, 'row')} skipped: {causes}.")
    return ~bad, count


def _causes(table: Table, places: dict[str, list[int]]) -> str:
    return "; ".join(
        f"{len(lines):,} with {cause} ({table.where(lines)})" for cause, lines in places.items() if lines
    )
