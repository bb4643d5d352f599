"""Python values, as they come from JSON, spreadsheet cells, dicts and object columns."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from stream_rtm.logs.limits import enforce


def plain(value: Any) -> Any:
    """The value as a built-in type, and None for each way of saying that it is missing."""
    kind = type(value)
    if kind is str or kind is int or kind is bool or value is None:
        return value
    if isinstance(value, float | Decimal | np.floating):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.generic):
        return (value.astype("datetime64[us]") if isinstance(value, np.datetime64) else value).item()
    return None if kind.__name__ in ("NAType", "NaTType") else value


def as_text(value: Any, depth: int = 0) -> str | None:
    """The value as a person would write it: 7.0 is `7`, a date is ISO 8601, a list is joined by commas."""
    value = plain(value)
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | tuple | np.ndarray | Mapping):
        enforce("levels of nesting", depth)
        items = value.values() if isinstance(value, Mapping) else value
        return ", ".join(filter(None, (as_text(item, depth + 1) for item in items))) or None
    return str(value)


def as_label(value: Any) -> str | None:
    """The value as text without padding, and None if that is empty."""
    return (as_text(value) or "").strip() or None


def flattened(record: Mapping[Any, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """The record with each member of an inner object as `object.member`."""
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            enforce("levels of nesting", depth)
            flat.update(flattened(value, f"{prefix}{key}.", depth + 1))
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def as_column(name: str, values: Sequence[Any]) -> pl.Series:
    return pl.Series(name, *typed(values))


def typed(values: Sequence[Any]) -> tuple[list[Any], pl.DataType]:
    """Numbers or booleans if that is all there is, and otherwise text."""
    values = [plain(value) for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {bool}:
        return values, pl.Boolean()
    if kinds and kinds <= {int, float} and all(value is None or abs(value) <= 2**53 for value in values):
        return values, pl.Float64()
    return [as_text(value) for value in values], pl.String()


def text_column(column: pl.Series) -> pl.Series:
    """Any column as text without padding, null where it is empty."""
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column.cast(pl.String)
    if column.dtype != pl.String:
        column = pl.Series(column.name, [as_text(value) for value in column.to_list()], pl.String)
    return column.str.strip_chars().replace("", None)
