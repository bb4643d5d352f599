"""JSON values as columns. A value's meaning never depends on the values beside it.

Values that need no mending take a quick way, which gives just what the general way gives. It uses none of
polars' expressions, which would cost a small batch more than all its other work.
"""

from __future__ import annotations

from typing import Annotated, Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from stream_rtm.errors import StreamRtmError
from stream_rtm.logs.timestamps import parse_timestamps
from stream_rtm.logs.values import as_label

MAX_TEXT_BYTES = 1000
_EXACT = 2**53


def _column_of(kind: Any) -> type:
    """A struct, because msgspec works out what a bare list's type means at every call."""
    return msgspec.defstruct("Column", [("values", list[kind | None])], array_like=True)


_SHORT_TEXTS = _column_of(Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_TEXT_BYTES // 4)])
_WHOLE_NUMBERS = _column_of(Annotated[int, msgspec.Meta(gt=-_EXACT, lt=_EXACT)])
_NUMBERS = _column_of(Annotated[float, msgspec.Meta(gt=-_EXACT, lt=_EXACT)])
_BOOLEANS = _column_of(bool)


def texts(name: str, values: list[Any], is_too_long: NDArray[np.bool_] | None = None) -> pl.Series:
    """Null where a value is missing or blank. Those of more than `MAX_TEXT_BYTES` are marked."""
    if _are(values, _SHORT_TEXTS):
        present = list(filter(None, values))
        if list(map(str.strip, present)) == present:
            return pl.Series(name, values, pl.String)
    if _are(values, _WHOLE_NUMBERS):
        return pl.Series(name, values, pl.Int64).cast(pl.String)
    if _are(values, _BOOLEANS):
        return pl.Series(name, values, pl.Boolean).cast(pl.String)
    mended = list(map(_text, values))
    if is_too_long is not None:
        is_too_long |= [len((text or "").encode()) > MAX_TEXT_BYTES for text in mended]
    return pl.Series(name, mended, pl.String)


def numbers(name: str, values: list[Any], timezone: str | None) -> pl.Series:
    """Text counts if it is a number, or a time, which is in microseconds as the tracker has it."""
    if _are(values, _NUMBERS):
        return pl.Series(name, values, pl.Float64)
    written = texts(name, values)
    column = written.cast(pl.Float64, strict=False)
    if column.null_count() > written.null_count():
        column = column.fill_null(parse_timestamps(written, timezone)[0].cast(pl.Int64).cast(pl.Float64))
    return column


def moments(values: list[Any], timezone: str | None) -> tuple[pl.Series, pl.Series]:
    """`timestamp` and `utc_offset_s`, null where a value is not a time."""
    column = pl.Series(values, dtype=pl.Float64) if _are(values, _NUMBERS) else texts("", values)
    return parse_timestamps(column, timezone)


def _are(values: list[Any], kind: type) -> bool:
    try:
        msgspec.convert([values], kind)
    except msgspec.ValidationError:
        return False
    return True


def _text(value: Any) -> str | None:
    try:
        return as_label(value)
    except StreamRtmError:  # nested too deeply
        return None
