"""Columns of timestamps, fast. Each value is read on its own, whatever stands beside it."""

from __future__ import annotations

from datetime import time, timedelta
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stream_rtm.events import SECOND_US, TIMESTAMP
from stream_rtm.logs.instants import EPOCH_RANGE_S, PER_SECOND, parse_timestamp, zone_named

_BULK_FROM = 40  # fewer values than this take less time one by one
_BLOCK = 16_384  # values at a time, so that the work stays in the processor's cache
_RULES_END_US = 4_070_908_800 * SECOND_US  # polars knows clock changes until 2099 only
_USUAL_ISO = (
    r"^(?<wall>(?:19[7-9]|20[0-9])[0-9]-[01][0-9]-[0-3][0-9]"
    r"(?:$|[T ][0-2][0-9]:[0-5][0-9](?::[0-5][0-9](?:\.[0-9]{1,9})?)?))"
    r"(?<offset>Z|[+-](?:[01][0-9]|2[0-3])(?::?[0-5][0-9])?)?$"
)


class _Instants(NamedTuple):
    time_us: NDArray[np.int64]
    offset_s: NDArray[np.int64]
    known: NDArray[np.bool_]

    def put(self, rows: NDArray[np.intp], other: _Instants) -> None:
        for mine, theirs in zip(self, other, strict=True):
            mine[rows] = theirs


def parse_timestamps(values: pl.Series, timezone: str | None = None) -> tuple[pl.Series, pl.Series]:
    """`parse_timestamp` for a column: `timestamp` and `utc_offset_s`, both null where a value is not a time.

    The usual forms are converted in bulk, and whatever that leaves is converted one by one.
    """
    zone_named(timezone)
    if values.dtype in (pl.Categorical, pl.Enum):
        values = values.cast(pl.String)
    blocks = [_parse(values.slice(start, _BLOCK), timezone) for start in range(0, len(values) or 1, _BLOCK)]
    time_us, offset_s, known = map(np.concatenate, zip(*blocks, strict=True))
    timestamp = pl.Series("timestamp", time_us).cast(TIMESTAMP)
    offsets = pl.Series("utc_offset_s", offset_s.astype(np.int32))
    if known.all():
        return timestamp, offsets
    unknown = pl.Series(~known)
    return timestamp.set(unknown, None), offsets.set(unknown, None)


def _parse(values: pl.Series, timezone: str | None) -> _Instants:
    kind = values.dtype
    dated = kind in (pl.Date, pl.Datetime)
    if isinstance(kind, pl.Datetime) and kind.time_zone:
        read = _at(_numbers(values.dt.epoch("us")), kind.time_zone)
    elif dated:
        read = _on_clock(_numbers(values.dt.epoch("us")), timezone)
    elif len(values) >= _BULK_FROM and kind == pl.String:
        read = _from_text(values, timezone)
    elif len(values) >= _BULK_FROM and kind in (pl.Int64, pl.Float64):
        read = _from_epoch(values, timezone)
    else:
        return _one_by_one(values, timezone)
    if len(values) - read.known.sum() > values.null_count():
        rows = np.flatnonzero(~read.known & values.is_not_null().to_numpy())
        rest = values.gather(rows)
        read.put(rows, _one_by_one(rest.cast(pl.String) if dated else rest, timezone))
    return read


def _one_by_one(values: pl.Series, timezone: str | None) -> _Instants:
    read = [parse_timestamp(value, timezone) for value in values.to_list()]
    time_us, offset_s = np.array([pair or (0, 0) for pair in read], np.int64).reshape(-1, 2).T
    return _Instants(time_us, offset_s, np.array([pair is not None for pair in read], bool))


def _from_text(texts: pl.Series, timezone: str | None) -> _Instants:
    walls, offsets = texts.str.extract_groups(_USUAL_ISO).struct.unnest()
    try:
        wall = np.array(walls.to_list(), "datetime64[us]")
    except ValueError:  # a time that there is not, such as 30 February
        return _one_by_one(texts, timezone)
    wall_us, known = wall.view(np.int64), ~np.isnat(wall)
    offset_s = np.fromiter(map(_offset_s, offsets.to_list()), np.int64, len(texts))
    read = _Instants(wall_us - offset_s * SECOND_US, offset_s, known)
    if timezone and offsets.has_nulls():
        local = np.flatnonzero(known & offsets.is_null().to_numpy())
        read.put(local, _on_clock(wall_us[local], timezone))
    if len(rest := np.flatnonzero(~read.known)) >= _BULK_FROM:
        numbers = texts.gather(rest).cast(pl.Int64, strict=False)
        plain = (numbers.cast(pl.String) == texts.gather(rest)).fill_null(False)
        read.put(rest[plain.to_numpy()], _from_epoch(numbers.filter(plain), timezone))
    return read


@cache
def _offset_s(offset: str | None) -> int:
    return (time.fromisoformat(f"00:00{offset or 'Z'}").utcoffset() or timedelta()) // timedelta(seconds=1)


def _from_epoch(values: pl.Series, timezone: str | None) -> _Instants:
    counts = _numbers(values)
    time_us = np.full(len(counts), -1, np.int64)
    for per_second in PER_SECOND:
        rows = (counts >= EPOCH_RANGE_S[0] * per_second) & (counts < EPOCH_RANGE_S[1] * per_second)
        if values.dtype == pl.Float64:
            time_us[rows] = np.rint(counts[rows] * (1e6 / per_second))
        else:
            time_us[rows] = counts[rows] * max(SECOND_US // per_second, 1) // max(per_second // SECOND_US, 1)
    return _at(time_us, timezone)


def _numbers(values: pl.Series) -> NDArray[np.int64]:
    """With -1 for null, which is outside every range that is read in bulk."""
    return (values.fill_null(-1) if values.has_nulls() else values).to_numpy()


def _at(time_us: NDArray[np.int64], timezone: str | None) -> _Instants:
    """These instants, with the zone's offset at each."""
    known = (time_us >= 0) & (time_us < _RULES_END_US)
    wall_us = time_us = time_us * known
    if timezone not in (None, "UTC"):
        local = pl.Series(time_us).cast(pl.Datetime("us", timezone))
        wall_us = local.dt.replace_time_zone(None).to_physical().to_numpy()
    return _Instants(time_us, (wall_us - time_us) // SECOND_US, known)


def _on_clock(wall_us: NDArray[np.int64], timezone: str | None) -> _Instants:
    """The instants at which the zone's clocks show these times, where there is exactly one."""
    known = (wall_us >= 0) & (wall_us < _RULES_END_US)
    time_us = wall_us = wall_us * known
    if timezone not in (None, "UTC"):
        wall = pl.Series(wall_us).cast(pl.Datetime("us"))
        local = wall.dt.replace_time_zone(timezone, ambiguous="null", non_existent="null")
        time_us = _numbers(local.to_physical()).copy()
        known &= time_us >= 0
    return _Instants(time_us, (wall_us - time_us) // SECOND_US, known)
