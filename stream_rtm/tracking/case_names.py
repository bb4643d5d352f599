"""From a case's id to its row and back, in far less time and memory than two dicts take."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from stream_rtm import journal
from stream_rtm.compiled import compiled, inlined
from stream_rtm.tables import grown

SLOT = np.dtype([("key", "u8"), ("row", "i4"), ("is_used", "i4")])
GONE = -1
"""The row of a forgotten case. Its slot stays in use, so that no search by another thread is cut short."""
FULLEST = 0.7


def keys_of(texts: list[str]) -> NDArray[np.uint64]:
    return keys_of_encoded(list(map(str.encode, texts)))


def keys_of_encoded(texts: list[bytes]) -> NDArray[np.uint64]:
    """Hashes that are the same in every run and release."""
    return np.frombuffer(b"".join(map(xxh3_64_digest, texts)), ">u8").astype(np.uint64)


class CaseIds(Mapping[int, str]):
    """The id of the case in each row."""

    def __init__(self, stored: Mapping[int, str | None]) -> None:
        self._ids = np.full(max(stored, default=-1) + 1, None)
        self._ids[np.fromiter(stored, np.int64, len(stored))] = np.fromiter(
            stored.values(), object, len(stored)
        )
        self._journal = journal.blank(len(self._ids))

    def __getitem__(self, row: int) -> str:
        if not 0 <= row < len(self._ids) or (name := self._ids[row]) is None:
            raise KeyError(row)
        return name

    def __iter__(self) -> Iterator[int]:
        return iter(self.rows().tolist())

    def __len__(self) -> int:
        return len(self.rows())

    def rows(self) -> NDArray[np.int64]:
        return np.flatnonzero(np.not_equal(self._ids, np.array(None)))

    def put(self, rows: NDArray[np.int64], ids: list[str] | None) -> None:
        """`rows` are in order."""
        if (more := rows[-1] + 1 - len(self._ids)) > 0:
            self._ids = np.concatenate([self._ids, np.full(max(more, len(self._ids) // 2), None)])
            self._journal = grown(self._journal, journal.FIRST_LINK + len(self._ids))
        self._ids[rows] = ids and np.fromiter(ids, object, len(ids))
        journal.note_all(self._journal, rows)

    def changes(self) -> dict[int, str | None]:
        return self._at(journal.drain(self._journal))

    def contents(self) -> dict[int, str | None]:
        return self._at(self.rows())

    def _at(self, rows: NDArray[np.int64]) -> dict[int, str | None]:
        return dict(zip(rows.tolist(), self._ids[rows].tolist(), strict=True))


class CaseRows(Mapping[str, int]):
    """The row of each case, in a hash table of the ids' keys.

    Two ids with one key would be one case. Among a million, that befalls one new case in 2 * 10**13.
    """

    _slots: NDArray
    _count: int
    _used: int

    def __init__(self, ids: CaseIds, keys: NDArray[np.uint64], rows: NDArray[np.int64]) -> None:
        self._ids = ids
        self._build(keys, rows, 0)

    def __getitem__(self, name: str) -> int:
        row = _find(self._slots, keys_of_encoded([name.encode(errors="replace")])[0])
        if self._ids.get(row) != name:
            raise KeyError(name)
        return row

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids.values())

    def __len__(self) -> int:
        return self._count

    def place(self, keys: NDArray[np.uint64], blank: NDArray[np.int64]) -> tuple[NDArray, NDArray]:
        """Each key's row, the next of `blank` if it has none; and where among the keys each new one comes."""
        if self._used + len(keys) > FULLEST * len(self._slots):
            live = self._slots[(self._slots["is_used"] > 0) & (self._slots["row"] != GONE)]
            self._build(live["key"].copy(), live["row"].astype(np.int64), len(keys))
        rows, firsts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
        added = _place(self._slots, keys, blank, rows, firsts)
        self._count, self._used = self._count + added, self._used + added
        return rows, firsts[:added]

    def drop(self, keys: NDArray[np.uint64]) -> None:
        _drop(self._slots, keys)
        self._count -= len(keys)

    def _build(self, keys: NDArray[np.uint64], rows: NDArray[np.int64], more: int) -> None:
        slots = np.zeros(1 << (2 * (len(keys) + more)).bit_length(), SLOT)
        self._count = self._used = _place(slots, keys, rows, np.empty_like(rows), np.empty_like(rows))
        self._slots = slots


@inlined
def _slot_of(slots: NDArray, key: np.uint64) -> np.uint64:
    """The key's slot, or the unused one that it would get."""
    mask = np.uint64(len(slots) - 1)
    at = key & mask
    while slots[at].is_used and slots[at].key != key:
        at = (at + np.uint64(1)) & mask
    return at


@compiled
def _find(slots: NDArray, key: np.uint64) -> int:
    slot = slots[_slot_of(slots, key)]
    return slot.row if slot.is_used else GONE


@compiled
def _place(slots: NDArray, keys: NDArray, blank: NDArray, rows: NDArray, firsts: NDArray) -> int:
    added = 0
    for i in range(len(keys)):
        slot = slots[_slot_of(slots, keys[i])]
        if not slot.is_used or slot.row == GONE:
            slot.key, slot.row, slot.is_used = keys[i], blank[added], 1
            firsts[added], added = i, added + 1
        rows[i] = slot.row
    return added


@compiled
def _drop(slots: NDArray, keys: NDArray) -> None:
    for key in keys:
        slots[_slot_of(slots, key)].row = GONE
