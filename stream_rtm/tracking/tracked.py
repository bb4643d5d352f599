"""What the tracker hands on: events with everything that was known at their moment."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from stream_rtm.tracking.layout import Layout

T = TypeVar("T")


class Names(NamedTuple):
    """What the codes and columns in a block stand for. A name of None is anything beyond the limit."""

    layout: Layout
    activities: list[str | None]
    values: dict[str, list[str | None]]

    def codes_of(self, segment: tuple[str, str] | None) -> tuple[int, ...]:
        """The codes of a segment's two activities, or ones that match nothing."""
        is_known = segment and all(name in self.activities for name in segment)
        return tuple(map(self.activities.index, segment)) if segment and is_known else (-2, -2)


class Translator(Generic[T]):
    """Keeps what `make` derives from a tracker's names, until it has more of them or another tracker asks."""

    def __init__(self, make: Callable[[Names], T]) -> None:
        self._make = make
        self._latest: tuple[list[str | None], int, T] | None = None

    def __call__(self, names: Names) -> T:
        latest, size = self._latest, len(names.activities) + sum(map(len, names.values.values()))
        if not latest or latest[0] is not names.activities or latest[1] != size:
            latest = self._latest = names.activities, size, self._make(names)
        return latest[2]


@dataclass(frozen=True)
class Tracked:
    """One row for each accepted event, but for `segments` and `process`, which `view` points into."""

    row: NDArray[np.int64]
    """The event's position in the batch that was tracked."""
    case_key: NDArray[np.uint64]
    case_row: NDArray[np.int64]
    """The case's row in the tracker's table at the time; -1 in a sample."""
    time_us: NDArray[np.int64]
    at_us: NDArray[np.int64]
    """The time of the case's latest event: the event's own, unless it came out of order."""
    clock_us: NDArray[np.int64]
    """The moment that the views describe."""
    basics: NDArray
    """Records of `CASE_FEATURES`."""
    counts: NDArray[np.float32]
    ages_s: NDArray[np.float32]
    """Time since each counted activity last occurred in the case."""
    attributes: NDArray[np.float32]
    recent: NDArray[np.int16]
    """The event's own activity and then the case's three before it, or -1. A lesson leaves it empty."""
    earlier_attributes: NDArray[np.float32]
    """The attributes as they were before the event. A lesson leaves it empty."""
    view: NDArray[np.int64]
    segments: NDArray
    """Records of `SEGMENT_FEATURES`, `CANDIDATES` to a view."""
    process: NDArray
    """Records of `PROCESS_VIEW`."""

    def __len__(self) -> int:
        return len(self.row)

    def take(self, rows: NDArray) -> Tracked:
        rows, shared = rows.nonzero()[0] if rows.dtype == np.bool_ else rows, ("segments", "process")
        return Tracked(**{name: a if name in shared else a.take(rows, 0) for name, a in vars(self).items()})


@cache
def _numbers_in(record: np.dtype) -> tuple[np.dtype, int]:
    number = record
    while number.names:
        number = number[0].base
    return number, record.itemsize // number.itemsize


def width(record: np.dtype) -> int:
    return _numbers_in(record)[1]


def as_numbers(records: NDArray) -> NDArray:
    """Contiguous records whose fields have one type, viewed as an array with one more axis."""
    number, count = _numbers_in(records.dtype)
    return records.view(number).reshape(*records.shape, count)


def unknown(shape: tuple[int, ...], dtype: np.dtype) -> NDArray:
    """Records with NaN in every field."""
    number, count = _numbers_in(dtype)
    return np.full((*shape, count), np.nan, number).view(dtype).reshape(shape)
