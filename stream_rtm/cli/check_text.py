"""The result of `stream-rtm check` as tables of text."""

from typing import Any

from stream_rtm.cli.printing import Rows, in_sections
from stream_rtm.logs.options import DATE_ORDERS
from stream_rtm.plurals import counted
from stream_rtm.spans import DAY, Unit

_MOST_LAST_ACTIVITIES = 10


def as_text(result: dict[str, Any]) -> str:
    sections: dict[str, Rows] = {
        "Read as": _understood(result),
        "Quality": _quality(result),
        "How cases end": _endings(result),
        "Attributes": _attributes(result),
        "Left out of the model": list(result["attributes_left_out"].items()),
        "Warnings": [(warning,) for warning in result["warnings"]],
    }
    headline = (
        f"{counted(result['events'], 'event')}, {counted(result['cases'], 'case')}, "
        f"{counted(result['activities'], 'activity', 'activities')}, "
        f"from {result['first']} to {result['last']}"
    )
    return in_sections(headline, sections)


def _understood(result: dict[str, Any]) -> Rows:
    columns = dict(result["columns"])
    if "start" in columns:
        columns["start"] += " (an attribute: each row is one event, at its timestamp)"
    rows: Rows = [("format", result["format"]), *columns.items(), ("time zone", result["timezone"])]
    if result["date_order"]:
        rows.append(("date order", DATE_ORDERS[result["date_order"]]))
    if result["dates_only"]:
        rows.append(("precision", "dates alone, with no time of day"))
    return rows + [("not used", f"{name}, which {why}") for name, why in result["unused_columns"].items()]


def _quality(result: dict[str, Any]) -> Rows:
    def share(key: str, whole: str = "events") -> str:
        return f"{result[key]:,} ({result[key] / result[whole]:.1%})" if result[key] else "0"

    days = result["median_case_days"]
    length = Unit.fitting(days * DAY.seconds).amount(days)
    return [
        ("median case", f"{counted(result['median_events_per_case'], 'event')}, {length}"),
        ("cases of one event", share("single_event_cases", "cases")),
        ("cases cut off by the log's end", share("cases_cut_off", "cases")),
        ("rows in time order", "yes" if result["in_time_order"] else "no, sorted on reading"),
        ("events earlier than their case's previous row", share("out_of_order_in_case")),
        ("events that share a timestamp", share("tied_events")),
        ("events that share it within their case", share("tied_in_case")),
        ("events equal to an earlier one, and kept", share("repeated_events")),
        ("duplicate event ids", share("duplicate_event_ids")),
        ("rows skipped", f"{result['skipped_rows']:,}"),
    ]


def _endings(result: dict[str, Any]) -> Rows:
    endings = result["last_activities"]
    rows: Rows = [("last activity", "cases", "ends its case", "")]
    for ending in endings[:_MOST_LAST_ACTIVITIES]:
        verdict = "likely end" if ending["activity"] in result["likely_end_activities"] else ""
        rows.append(
            (ending["activity"], f"{ending['cases']:,}", f"{ending['end_rate']:.0%} of the time", verdict)
        )
    if rest := endings[_MOST_LAST_ACTIVITIES:]:
        rows.append((f"{len(rest)} more", f"{sum(ending['cases'] for ending in rest):,}", "", ""))
    return rows


def _attributes(result: dict[str, Any]) -> Rows:
    rows: Rows = [
        (name, facts["type"], f"{facts['missing'] / result['events']:.1%}", f"{facts['distinct']:,}")
        for name, facts in result["attributes"].items()
    ]
    return [("name", "type", "missing", "distinct"), *rows] if rows else []
