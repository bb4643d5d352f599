"""The tracker's tables and names: making room in them, storing them and restoring them."""

from itertools import repeat

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from stream_rtm.tables import ComparedTable, Snapshot, Table
from stream_rtm.tracking import records
from stream_rtm.tracking.layout import MAX_ACTIVITIES, MAX_SEGMENTS, MAX_VALUES, Layout
from stream_rtm.tracking.records import NEVER, REMEMBERED_BATCHES, Shared
from stream_rtm.tracking.tracked import Names
from stream_rtm.tracking.vocabulary import Vocabulary


def keys_of(texts: list[str]) -> NDArray[np.uint64]:
    """Hashes that are the same in every run and release."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, texts)), np.uint64, len(texts))


class State:
    def __init__(self, layout: Layout, stored: Snapshot | None = None) -> None:
        self.layout = layout
        self.header = ComparedTable(records.HEADER)
        self.activities = ComparedTable(records.ACTIVITY)
        self.start_batches = ComparedTable(records.START_BATCH)
        self.segments = ComparedTable(records.SEGMENT)
        self.moves = ComparedTable(records.MOVE)
        self.cases = Table(records.CASE)
        self.attributes = Table(np.float32, len(layout.attributes))
        self.trail = Table(records.TRAIL)
        self._tables = {name: table for name, table in vars(self).items() if isinstance(table, Table)}

        activities, values = msgspec.json.decode(stored.documents["names"] if stored else b"[[], {}]")
        self.activity_codes = Vocabulary(activities, limit=MAX_ACTIVITIES)
        self.value_codes = {
            attribute.name: Vocabulary(values.get(attribute.name, ()), limit=MAX_VALUES)
            for attribute in layout.attributes
            if attribute.kind == "category"
        }
        self.case_ids: dict[int, str] = {}
        self._changed_ids: dict[int, str | None] = {}
        if stored:
            for name, table in self._tables.items():
                table.restore(stored.tables[name])
            self.attributes.reserve(self.cases.size)  # rows with no columns are blank, and so not stored
            self.case_ids = {row: name for row, name in stored.case_ids.items() if name is not None}
        else:
            self.header.reserve(1)
            header = self.header.rows[0]
            header["clock_us"] = NEVER
            for name in ("step_us", "resolution_us", "max_jump_us"):
                header[name] = getattr(layout, name)
        self.case_rows = {name: row for row, name in self.case_ids.items()}
        self._stored_names = self._name_count() if stored else -1

    @property
    def names(self) -> Names:
        values = {name: codes.names for name, codes in self.value_codes.items()}
        return Names(self.layout, self.activity_codes.names, values)

    def shared(self, events: int = 0) -> Shared:
        """The inter-case state, with room for that many more events."""
        header, known = self.header.rows[0], len(self.activity_codes.names)
        for code in range(self.activities.size, known):
            self._add_activity(code)
        self.start_batches.reserve(known * REMEMBERED_BATCHES)
        self.moves.reserve(header["moves"] + events + 1)
        self.segments.reserve(min(header["segments"] + header["moves"] + events, known**2, MAX_SEGMENTS) + 1)
        activities = self.activities.rows[:known]
        return Shared(
            self.header.rows, activities, self.start_batches.rows, self.segments.rows, self.moves.rows
        )

    def rows_of(self, ids: list[str]) -> NDArray[np.int64]:
        """The row of each case, made if the case is new."""
        rows = np.fromiter(map(self.case_rows.get, ids, repeat(-1)), np.int64, len(ids))
        missing = np.flatnonzero(rows < 0)
        if len(missing):
            missing_ids = list(map(ids.__getitem__, missing.tolist()))
            new_ids = list(dict.fromkeys(missing_ids))
            new_rows = self.cases.take(len(new_ids))
            self.cases.rows["key"][new_rows] = keys_of(new_ids)
            self.attributes.reserve(len(self.cases.rows))
            self.attributes.rows[new_rows] = np.nan
            added = dict(zip(new_rows.tolist(), new_ids, strict=True))
            self.case_ids |= added
            self._changed_ids |= added
            self.case_rows.update(zip(new_ids, added, strict=True))
            rows[missing] = np.fromiter(map(self.case_rows.__getitem__, missing_ids), np.int64, len(missing))
        return rows

    def trail_of(self, row: int) -> list[tuple[int, str | None]]:
        """The time and activity of each event of a case, from the first to arrive."""
        case, events = self.cases.rows[row], []
        link = case["trail"]
        for _ in range(case["seq"]):
            entry = self.trail.rows[link]
            events.append((int(entry["time_us"]), self.activity_codes.names[entry["activity"]]))
            link = entry["earlier"]
        return events[::-1]

    def forget(self, rows: NDArray[np.int64], trail_rows: NDArray[np.int64]) -> None:
        self.trail.release(trail_rows)
        self.cases.release(rows)
        self.attributes.clear(rows)
        for row in rows.tolist():
            del self.case_rows[self.case_ids.pop(row)]
            self._changed_ids[row] = None

    def changes(self) -> Snapshot:
        changes = Snapshot({}, {name: t.changes() for name, t in self._tables.items()}, self._changed_ids)
        if self._stored_names != self._name_count():
            changes.documents["names"] = self._encoded_names()
        self._changed_ids, self._stored_names = {}, self._name_count()
        return changes

    def contents(self) -> Snapshot:
        tables = {name: table.contents() for name, table in self._tables.items()}
        return Snapshot({"names": self._encoded_names()}, tables, dict(self.case_ids))

    def _add_activity(self, code: int) -> None:
        self.activities.reserve(code + 1)
        self.activities.size = code + 1
        name, activity = self.activity_codes.names[code] or "", self.activities.rows[code]
        silence = self.layout.silence_after(name)
        activity["key"], activity["last_arrival_us"] = keys_of([name])[0], NEVER
        activity["patience_s"], activity["memory_s"] = silence.patience_s, silence.memory_s
        activity["counted"] = self.layout.counted.index(name) if name in self.layout.counted else -1

    def _name_count(self) -> int:
        return len(self.activity_codes) + sum(map(len, self.value_codes.values()))

    def _encoded_names(self) -> bytes:
        values = {name: codes.names[1:] for name, codes in self.value_codes.items()}
        return msgspec.json.encode([self.activity_codes.names[1:], values])
