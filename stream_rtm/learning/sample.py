"""The learner's bounded sample: whole cases, with what each event saw and what was forecast for it then."""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_rtm.events import SECOND_US
from stream_rtm.learning.answers import ANSWER
from stream_rtm.tables import Table
from stream_rtm.tracking.features import CANDIDATES, CASE_VIEW, PROCESS_VIEW, SEGMENT_VIEW
from stream_rtm.tracking.layout import WINDOW_STEPS, Layout
from stream_rtm.tracking.tracked import Names, Tracked, as_numbers, width

MAX_ROWS = 100_000
FADE_WINDOWS = 3
"""Once the sample is full, a case's chance of being in it falls by e over this many windows of age."""


@dataclass(frozen=True)
class Lesson:
    """A copy of the sample to learn from, in order of case and then of time."""

    seen: Tracked
    answers: NDArray
    names: Names
    now_us: int
    finished: bool = False
    """Whether every case is known to be over, as in a benchmark that trains on whole cases."""


class Excerpt:
    """The sample as it is now, from which a lesson can be made later, in any thread or process.

    Its rows are copied only when they are needed or about to change, so that a stream does not wait for that.
    """

    def __init__(
        self, rows: NDArray, index: NDArray[np.int64] | None, names: Names, now_us: int, finished: bool
    ) -> None:
        self._rows, self._index, self._lock = rows, index, Lock()
        self._about, self._count = (names, now_us, finished), len(rows if index is None else index)

    def __len__(self) -> int:
        return self._count

    def __reduce__(self) -> tuple[Any, ...]:
        return Excerpt, (self.detach(), None, *self._about)

    def detach(self) -> NDArray:
        """The rows, as a copy that the sample has no part in."""
        with self._lock:
            if self._index is not None:
                self._rows, self._index = self._rows.take(self._index), None
            return self._rows

    def lesson(self) -> Lesson:
        with self._lock:
            rows, index = self._rows, np.arange(self._count) if self._index is None else self._index
            keys = rows["basics"]["seq"], rows["time_us"], rows["case_key"]
            rows = rows.take(index[np.lexsort([key[index] for key in keys])])
        time_us, count = rows["time_us"].copy(), len(rows)
        seen = Tracked(
            row=np.arange(count),
            case_key=rows["case_key"].copy(),
            case_row=np.full(count, -1),
            time_us=time_us,
            at_us=time_us,
            clock_us=time_us,
            basics=rows["basics"].copy(),
            counts=rows["counts"],
            ages_s=rows["ages_s"],
            attributes=rows["attributes"],
            recent=np.empty((count, 0), np.int16),
            earlier_attributes=np.empty((count, 0), np.float32),
            view=np.arange(count),
            segments=rows["segments"].astype("f8").view(SEGMENT_VIEW).reshape(count, CANDIDATES),
            process=rows["process"].astype("f8").view(PROCESS_VIEW).reshape(count),
        )
        return Lesson(seen, rows["answer"].copy(), *self._about)


class Sample:
    """A case is in the sample while its priority is above `threshold`.

    Priority comes from the case's start and a hash of its id, so it is the same for all the case's events
    and says nothing about how the case turns out.
    """

    def __init__(self, layout: Layout) -> None:
        self.threshold = -1e300
        self._fade_us = FADE_WINDOWS * WINDOW_STEPS * layout.step_us
        self._excerpts: weakref.WeakSet[Excerpt] = weakref.WeakSet()
        counted = (len(layout.counted),)
        self.table = Table(
            [
                ("case_key", "u8"),
                ("time_us", "i8"),
                ("priority", "f8"),
                ("basics", CASE_VIEW),
                ("counts", "f4", counted),
                ("ages_s", "f4", counted),
                ("attributes", "f4", (len(layout.attributes),)),
                ("segments", "f4", (CANDIDATES, width(SEGMENT_VIEW))),
                ("process", "f4", (width(PROCESS_VIEW),)),
                ("answer", ANSWER),
            ]
        )

    def __len__(self) -> int:
        return self.table.count

    def wanted(self, seen: Tracked) -> NDArray[np.int64]:
        """The rows of `seen` that belong in the sample."""
        return np.flatnonzero((self._priority(seen) > self.threshold) & (seen.time_us == seen.at_us))

    def add(self, seen: Tracked, answers: NDArray) -> None:
        rows = np.zeros(len(seen), self.table.rows.dtype)
        for name in ("case_key", "time_us", "basics", "counts", "ages_s", "attributes"):
            rows[name] = getattr(seen, name)
        rows["priority"], rows["answer"] = self._priority(seen), answers
        rows["segments"], rows["process"] = (
            as_numbers(seen.segments)[seen.view],
            as_numbers(seen.process)[seen.view],
        )
        self.table.put(self.table.take(len(seen)), rows)

    def thin(self) -> None:
        if len(self) > MAX_ROWS:
            filled = self.table.taken()
            priority = self.table.rows["priority"][filled]
            self.threshold = float(np.partition(priority, -MAX_ROWS)[-MAX_ROWS])
            self._release(filled[priority <= self.threshold])

    def drop(self, case_keys: NDArray[np.uint64]) -> None:
        """Take whole cases out."""
        self._release(np.flatnonzero(np.isin(self.table.rows["case_key"][: self.table.size], case_keys)))

    def lesson(self, names: Names, now_us: int, finished: bool = False) -> Lesson:
        return self.excerpt(names, now_us, finished).lesson()

    def excerpt(self, names: Names, now_us: int, finished: bool = False) -> Excerpt:
        index = self.table.taken()
        index = index[finished | (self.table.rows["time_us"][index] <= now_us)]
        frozen = Names(names.layout, list(names.activities), {k: list(v) for k, v in names.values.items()})
        self._excerpts.add(excerpt := Excerpt(self.table.rows, index, frozen, now_us, finished))
        return excerpt

    def _release(self, index: NDArray[np.int64]) -> None:
        """Nothing else changes a row that is in the sample."""
        for excerpt in self._excerpts if len(index) else ():
            excerpt.detach()
        self.table.release(index)

    def _priority(self, seen: Tracked) -> NDArray[np.float64]:
        start_us = seen.at_us - seen.basics["elapsed_s"].astype(np.float64) * SECOND_US
        # Rounded, or the error in `elapsed_s` would let the threshold part a case's events.
        return np.round(start_us / self._fade_us - np.log((seen.case_key + 1.0) / 2.0**64), 3)
