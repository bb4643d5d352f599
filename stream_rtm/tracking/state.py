"""The tracker's tables and names: making room in them, storing them and restoring them."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm import journal
from stream_rtm.tables import ComparedTable, Snapshot, Table
from stream_rtm.tracking import records
from stream_rtm.tracking.case_names import CaseIds, CaseRows, keys_of
from stream_rtm.tracking.layout import MAX_ACTIVITIES, MAX_SEGMENTS, MAX_VALUES, Layout
from stream_rtm.tracking.records import NEVER, REMEMBERED_BATCHES, Shared
from stream_rtm.tracking.tracked import Names
from stream_rtm.tracking.vocabulary import Vocabulary


class State:
    def __init__(self, layout: Layout, stored: Snapshot | None = None) -> None:
        self.layout = layout
        self.header = ComparedTable(records.HEADER)
        self.activities = ComparedTable(records.ACTIVITY)
        self.start_batches = ComparedTable(records.START_BATCH)
        self.segments = ComparedTable(records.SEGMENT)
        self.moves = Table(records.MOVE)
        self.cases = Table(records.CASE)
        self.attributes = Table(np.float32, len(layout.attributes))
        self.trail = Table(records.TRAIL)
        self.quiet_until_us = np.zeros(0)
        """For each case, until when a sweep can pass over it. It only saves time, and so is not stored."""
        self._tables = {name: table for name, table in vars(self).items() if isinstance(table, Table)}

        activities, values = msgspec.json.decode(stored.documents["names"] if stored else b"[[], {}]")
        self.activity_codes = Vocabulary(activities, limit=MAX_ACTIVITIES)
        self.value_codes = {
            attribute.name: Vocabulary(values.get(attribute.name, ()), limit=MAX_VALUES)
            for attribute in layout.attributes
            if attribute.kind == "category"
        }
        if stored:
            for name, table in self._tables.items():
                table.restore(stored.tables[name])
        else:
            self.header.take(1)
            header = self.header.rows[0]
            header["clock_us"] = NEVER
            for name in ("step_us", "resolution_us", "max_jump_us"):
                header[name] = getattr(layout, name)
        self._make_room_beside_cases()
        self.case_ids = CaseIds(stored.case_ids if stored else {})
        rows = self.case_ids.rows()
        self.case_rows = CaseRows(self.case_ids, self.cases.rows["key"][rows], rows)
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
        self.start_batches.size = known * REMEMBERED_BATCHES
        self.start_batches.reserve(self.start_batches.size)
        moves = int(header["moves"]) + events + 1
        segments = min(int(header["segments"]) + moves, known**2, MAX_SEGMENTS) + 1
        self.moves.reserve(moves)
        self.segments.reserve(segments)
        return Shared(
            self.header.rows[:1],
            self.activities.rows[:known],
            self.start_batches.rows[: self.start_batches.size],
            self.segments.rows[:segments],
            self.moves.rows[:moves],
            self.moves.journal[: journal.FIRST_LINK + moves],
        )

    def rows_of(self, ids: list[bytes], keys: NDArray[np.uint64]) -> NDArray[np.int64]:
        """The row of each case that has an event, made if the case is new."""
        rows, firsts = self.case_rows.place(keys, self.cases.next_blank(len(ids)))
        if len(firsts):
            new_rows = self.cases.take(len(firsts))
            self.cases.rows["key"][new_rows] = keys[firsts]
            self._make_room_beside_cases()
            self.attributes.rows[new_rows] = np.nan
            self.case_ids.put(new_rows, [ids[first].decode() for first in firsts.tolist()])
        self.quiet_until_us[rows] = -np.inf
        return rows

    def trail_of(self, row: int, most: int) -> list[tuple[int, int]]:
        """The time and the activity's code of a case's latest events, in the order in which they came."""
        case, events = self.cases.rows[row], []
        link = case["trail"]
        for _ in range(min(case["seq"], most)):
            entry = self.trail.rows[link]
            events.append((int(entry["time_us"]), int(entry["activity"])))
            link = entry["earlier"]
        return events[::-1]

    def forget(self, rows: NDArray[np.int64], trail_rows: NDArray[np.int64]) -> None:
        """`rows` are in order."""
        self.case_rows.drop(self.cases.rows["key"][rows])
        self.case_ids.put(rows, None)
        self.trail.release(trail_rows)
        self.cases.release(rows)
        self.attributes.clear(rows)

    def changes(self) -> Snapshot:
        self.segments.size = min(int(self.header.rows[0]["segments"]) + 1, len(self.segments.rows))
        tables = {name: table.changes() for name, table in self._tables.items()}
        changes = Snapshot({}, tables, self.case_ids.changes())
        if self._stored_names != self._name_count():
            changes.documents["names"] = self._encoded_names()
        self._stored_names = self._name_count()
        return changes

    def contents(self) -> Snapshot:
        tables = {name: table.contents() for name, table in self._tables.items()}
        return Snapshot({"names": self._encoded_names()}, tables, self.case_ids.contents())

    def _make_room_beside_cases(self) -> None:
        self.attributes.reserve(self.cases.size)
        if self.cases.size > len(self.quiet_until_us):
            self.quiet_until_us = np.full(2 * self.cases.size, -np.inf)

    def _add_activity(self, code: int) -> None:
        self.activities.reserve(code + 1)
        self.activities.size = code + 1
        name, activity = self.activity_codes.names[code] or "", self.activities.rows[code]
        silence = self.layout.silence_after(name)
        activity["key"], activity["last_arrival_us"] = keys_of([name])[0], NEVER
        activity["patience_s"], activity["memory_s"] = silence.patience_s, silence.memory_s
        activity["counted"] = self.layout.counted.index(name) if name in self.layout.counted else -1
        if name in self.layout.watched:
            self.header.rows[0]["watched"][self.layout.watched.index(name)] = code

    def _name_count(self) -> int:
        return len(self.activity_codes) + sum(map(len, self.value_codes.values()))

    def _encoded_names(self) -> bytes:
        values = {name: codes.names[1:] for name, codes in self.value_codes.items()}
        return msgspec.json.encode([self.activity_codes.names[1:], values])
