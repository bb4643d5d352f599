"""Events in columns: what every source produces and the engine consumes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

SECOND_US = 1_000_000
DAY_S = 86_400
DAY_US = DAY_S * SECOND_US
WEEK_US = 7 * DAY_US

TIMESTAMP = pl.Datetime("us", "UTC")
CORE_SCHEMA: dict[str, pl.DataType] = {
    "event_id": pl.String(),
    "case": pl.String(),
    "activity": pl.String(),
    "timestamp": TIMESTAMP,
    "utc_offset_s": pl.Int32(),
}
CASE_PREFIX = "case:"
LIFECYCLE = "lifecycle"


def iso(time_us: int) -> str:
    """A moment as ISO 8601 text in UTC."""
    return f"{np.datetime64(time_us, 'us')}".removesuffix(".000000") + "Z"


@dataclass(frozen=True, slots=True)
class EventBatch:
    """Events in stream order: a whole log or a slice of a stream.

    `frame` has the columns of `CORE_SCHEMA`, with no nulls; `utc_offset_s` is the offset that the timestamp
    was written with. Every other column is an attribute of type String, Float64, Boolean or `TIMESTAMP`,
    null where the event does not carry it. A name that starts with `case:` marks a case attribute.
    """

    frame: pl.DataFrame

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, rows: slice | NDArray[np.bool_]) -> EventBatch:
        return EventBatch(self.frame[rows] if isinstance(rows, slice) else self.frame.filter(rows))

    @property
    def attributes(self) -> list[str]:
        return [name for name in self.frame.columns if name not in CORE_SCHEMA]

    @property
    def time_us(self) -> NDArray[np.int64]:
        """Timestamps as microseconds since 1970 in UTC."""
        return self.frame["timestamp"].to_numpy().view(np.int64)

    def is_misdated(self) -> NDArray[np.bool_]:
        """Placeholders such as 1900 or 2999: ten times the bulk's span, and ten years, away from the bulk."""
        time_us = self.time_us
        first_us, last_us = (
            np.quantile(np.unique(time_us), [0.2, 0.8], method="nearest") if len(self) else (0, 0)
        )
        margin_us = 10.0 * max(last_us - first_us, 365 * DAY_US)
        return (time_us < first_us - margin_us) | (time_us > last_us + margin_us)

    def chunks(self, size: int) -> Iterator[EventBatch]:
        for start in range(0, len(self), size):
            yield self[start : start + size]
