"""Whole traces in the plain form that most tools write, read in columns instead of element by element.

The form is a strict subset of XES. Anything else, and so every fault, is left to the XML parser.
"""

from typing import NamedTuple

import polars as pl

from stream_rtm.logs.limits import enforce_shape

SIMPLE_TAGS = frozenset({"string", "date", "int", "float", "boolean", "id"})

_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}
_GAP = r"(?:[ \t]|\r?\n)*"
_TEXT = rf'"(?:[^"<&\x00-\x1f\ufffe\uffff]|{"|".join(_ENTITIES)})*"'
_ATTRIBUTE = rf"{_GAP}<(?:{'|'.join(sorted(SIMPLE_TAGS))}) key={_TEXT} value={_TEXT} ?/>"
_EVENT = rf"{_GAP}<event>(?:{_ATTRIBUTE})*{_GAP}</event>"
_TRACES = rf"\A(?:{_GAP}<trace>(?:{_ATTRIBUTE}|{_EVENT})*{_GAP}</trace>)+\z"


class PlainTraces(NamedTuple):
    traces: pl.DataFrame
    events: pl.DataFrame
    trace_of: pl.Series
    line_of: pl.Series
    """For each event, its trace and its line, both from 0."""


def read_plain_traces(content: bytes) -> PlainTraces | None:
    """None unless the content is UTF-8 and nothing but traces of the plain form."""
    try:
        text = pl.Series("element", [content.decode()])
    except UnicodeError:
        return None
    if not text.str.contains(_TRACES).item():
        return None
    element = pl.col("element")
    parts = element.str.split_exact('"', 3).struct
    key, value = (
        parts[field].str.replace_many(_ENTITIES) if b"&" in content else parts[field] for field in (1, 3)
    )
    opens_event = element.str.starts_with("event>")
    elements = (
        text.str.split("<")
        .explode()
        .to_frame()
        .lazy()
        .select(
            key=key,
            value=value,
            opens_event=opens_event,
            in_event=opens_event.cum_sum() > element.str.starts_with("/event>").cum_sum(),
            event=opens_event.cum_sum().cast(pl.Int64) - 1,
            trace=element.str.starts_with("trace>").cum_sum().cast(pl.Int64) - 1,
            line=element.str.count_matches("\n", literal=True).cum_sum().shift().cast(pl.Int64),
        )
        .collect()
    )
    opening, has_key = elements.filter("opens_event"), pl.col("key").is_not_null()
    traces = _spread(elements.filter(has_key, ~pl.col("in_event")), "trace", elements["trace"][-1] + 1)
    events = _spread(elements.filter(has_key, "in_event"), "event", opening.height)
    if traces is None or events is None:
        return None
    return PlainTraces(traces, events, opening["trace"], opening["line"])


def _spread(attributes: pl.DataFrame, owner: str, height: int) -> pl.DataFrame | None:
    """A column for each key, in order of first appearance. None if an owner has a key twice."""
    enforce_shape(height, attributes["key"].n_unique())
    blank, columns = pl.repeat(None, height, dtype=pl.String, eager=True), {}
    for part in attributes.select("key", "value", owner).partition_by("key"):
        if (part[owner].diff() == 0).any():
            return None
        columns[part["key"][0]] = blank.clone().scatter(part[owner], part["value"])
    return pl.DataFrame(columns or None, height=height)
