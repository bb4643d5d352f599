"""Decoded messages in columns, from their reading to their commit."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import polars as pl
from numpy.typing import NDArray

FACTS = np.dtype(
    [
        ("offset", "i8"),
        ("time_us", "i8"),  # NEVER for a message without a time of its own
        ("read_s", "f8"),
        ("size", "i4"),
        ("partition", "u2"),
        ("is_event", "?"),
    ],
    align=True,
)
MOST_CHUNKS = 64
"""Each read adds a chunk to the records that are held back, and each chunk slows down the next read."""


@dataclass(frozen=True)
class Records:
    frame: pl.DataFrame
    """The columns of an `EventBatch`. Rows that are not events may have nulls anywhere."""
    facts: NDArray
    notes: NDArray[np.object_]
    """The `Correction` or `DeadLetter` of each row that is not an event."""

    def __len__(self) -> int:
        return len(self.facts)

    def __add__(self, later: Records) -> Records:
        if not len(self):
            return later
        frame = self.frame.vstack(later.frame)
        return Records(
            frame.rechunk() if frame.n_chunks() > MOST_CHUNKS else frame,
            np.concatenate([self.facts.view(np.uint8), later.facts.view(np.uint8)]).view(FACTS),
            np.concatenate([self.notes, later.notes]),
        )

    def part(self, rows: NDArray[np.int64]) -> tuple[Records, Records]:
        """Those rows in the order given, and the others in the order that they have."""
        is_left = np.ones(len(self), np.bool_)
        is_left[rows] = False
        return self._take(rows), self._take(np.flatnonzero(is_left))

    def by_partition(self) -> dict[int, NDArray[np.int64]]:
        """The rows of each partition that has some."""
        partitions = self.facts["partition"]
        order, counts = partitions.argsort(kind="stable"), np.bincount(partitions).tolist()
        ends = zip(counts, accumulate(counts), strict=True)
        return {partition: order[end - count : end] for partition, (count, end) in enumerate(ends) if count}

    def _take(self, rows: NDArray[np.int64]) -> Records:
        if not len(rows):
            return NO_RECORDS
        if (rows[1:] - rows[:-1] == 1).all():
            run = slice(int(rows[0]), int(rows[-1]) + 1)
            return Records(self.frame[run], self.facts[run], self.notes[run])
        return Records(self.frame[rows], self.facts.take(rows), self.notes[rows])


NO_RECORDS = Records(pl.DataFrame(), np.zeros(0, FACTS), np.zeros(0, object))
