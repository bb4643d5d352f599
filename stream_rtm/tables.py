"""State as tables of fixed-width rows that know which rows changed, so that a commit writes only those."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike, NDArray

from stream_rtm import journal
from stream_rtm.compiled import compiled


@dataclass(frozen=True)
class Rows:
    """Rows of a table as bytes. A row of zeros is blank: it is the same as a row that is not there."""

    index: NDArray[np.int64]
    data: NDArray[np.uint8]


@dataclass
class Snapshot:
    """All of an engine's state, or what changed in it. A later snapshot is laid over an earlier one."""

    documents: dict[str, bytes] = field(default_factory=dict)
    tables: dict[str, Rows] = field(default_factory=dict)
    case_ids: dict[int, str | None] = field(default_factory=dict)
    """The id of the case in each row of the table of cases; None where the row was given up."""

    def __or__(self, other: Snapshot) -> Snapshot:
        """The snapshots of two parts of an engine as one."""
        return Snapshot(
            self.documents | other.documents, self.tables | other.tables, self.case_ids | other.case_ids
        )

    def for_one_use(self) -> Snapshot:
        """The same, from which each table can be taken once. So a large state is never held twice."""
        tables, self.tables = _Once(self.tables), {}
        return Snapshot(self.documents, tables, self.case_ids)


class _Once(dict[str, Rows]):
    def __getitem__(self, name: str) -> Rows:
        return self.pop(name)


class Table:
    """A growing array of rows. Whoever writes to `rows` calls `touch`, or in compiled code `journal.note`.

    New rows are always the lowest blank ones, so a table's layout depends only on its history of changes
    and not on when it was saved or restored.
    """

    def __init__(self, dtype: DTypeLike, width: int | None = None) -> None:
        self.rows: NDArray = np.zeros((0,) if width is None else (0, width), dtype)
        self.size = 0
        self.journal = journal.blank(0)
        self._free = np.zeros(0, np.int64)
        self._row_bytes = self.rows.itemsize * (1 if width is None else width)

    @property
    def count(self) -> int:
        """The rows that are taken."""
        return self.size - len(self._free)

    def taken(self) -> NDArray[np.int64]:
        return np.delete(np.arange(self.size), self._free)

    def reserve(self, capacity: int) -> None:
        """Growing holds the stream up, so it is done seldom. Room takes no memory until it is written to."""
        if capacity > len(self.rows):
            self.rows = grown(self.rows, 2 * capacity)
            self.journal = grown(self.journal, journal.FIRST_LINK + 2 * capacity)

    def next_blank(self, count: int) -> NDArray[np.int64]:
        """The rows that `take(count)` would give."""
        reused = self._free[:count]
        end = self.size + count - len(reused)
        self.reserve(end)
        return np.concatenate([reused, np.arange(self.size, end)])

    def take(self, count: int) -> NDArray[np.int64]:
        index = self.next_blank(count)
        self._free = self._free[count:]
        self.touch(index)
        return index

    def touch(self, index: NDArray[np.int64]) -> None:
        self.size = max(self.size, journal.note_all(self.journal, index) + 1)

    def gather(self, index: NDArray[np.integer]) -> NDArray:
        return self.rows.take(index, axis=0)

    def put(self, index: NDArray[np.int64], records: NDArray) -> None:
        """Write rows that have been taken, as bytes, which is much faster than field by field."""
        whole = f"V{self._row_bytes}"
        self.rows.view(whole)[index] = records.view(whole)

    def clear(self, index: NDArray[np.int64]) -> None:
        _clear(self._bytes(), index)
        self.touch(index)

    def release(self, index: NDArray[np.int64]) -> None:
        """Clear rows and offer them to `take` again."""
        if len(index):
            self.clear(index)
            self._free = np.sort(np.concatenate([self._free, np.sort(index)]), kind="stable")  # a merge

    def changes(self) -> Rows:
        """The rows written since the last call."""
        return self._at(journal.drain(self.journal))

    def contents(self) -> Rows:
        return self._at(np.flatnonzero(self._bytes().any(axis=1)))

    def restore(self, stored: Rows) -> None:
        """Fill an empty table."""
        self.size = int(stored.index.max(initial=-1)) + 1
        self.reserve(self.size)
        if self.size:
            self._bytes()[stored.index] = stored.data
        self._free = np.flatnonzero(~self._bytes()[: self.size].any(axis=1))

    def _at(self, index: NDArray[np.int64]) -> Rows:
        return Rows(index, self._bytes().take(index, axis=0))

    def _bytes(self) -> NDArray[np.uint8]:
        return self.rows.view(np.uint8).reshape(len(self.rows), self._row_bytes)


class ComparedTable(Table):
    """A small table that compiled code writes to freely: changes are found by comparing with a copy.

    Its owner keeps `size` beyond every row in use.
    """

    def __init__(self, dtype: DTypeLike) -> None:
        super().__init__(dtype)
        self._committed = self._bytes().view(np.uint64).copy()

    def changes(self) -> Rows:
        if len(self._committed) < len(self.rows):
            self._committed = grown(self._committed, len(self.rows))
        _note_differences(self._bytes()[: self.size].view(np.uint64), self._committed, self.journal)
        return super().changes()

    def restore(self, stored: Rows) -> None:
        super().restore(stored)
        self._committed = self._bytes()[: self.size].view(np.uint64).copy()


def grown(array: NDArray, length: int) -> NDArray:
    """A copy of a contiguous array, with zeros after it."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return longer


@compiled
def _clear(rows: NDArray[np.uint8], index: NDArray[np.int64]) -> None:
    for at in index:
        row = rows[at]
        for i in range(len(row)):
            row[i] = 0


@compiled
def _note_differences(current: NDArray, committed: NDArray, changed: journal.Journal) -> None:
    """Bring the copy up to date as well."""
    for at in range(len(current)):
        row, copy, difference = current[at], committed[at], np.uint64(0)
        for i in range(len(row)):
            difference |= row[i] ^ copy[i]
        if difference:
            journal.note(changed, at)
            for i in range(len(row)):
                copy[i] = row[i]
