"""A bounded sample of the last window's forecasts, kept to see how they are turning out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inner
from stream_rtm.events import SECOND_US
from stream_rtm.learning.prospects import Prospects
from stream_rtm.outlook.scene import name_of
from stream_rtm.tables import Rows, Table
from stream_rtm.tracking.records import AUDITED, Record
from stream_rtm.tracking.tracked import Names, Tracked

MOST_ROWS = 8_000
CODES = 1 << 16
"""A segment's number is its source's code times this, plus its target's."""
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Outcomes(NamedTuple):
    """What is known by now about each audited forecast."""

    said: NDArray
    age_s: NDArray[np.float64]
    passed_s: NDArray[np.float64]
    """The time from the forecast to its case's latest event."""
    is_open: NDArray[np.bool_]


def segment_names(segment: int, activities: list[str | None]) -> tuple[str, str]:
    source, target = divmod(int(segment), CODES)
    return name_of(activities, source), name_of(activities, target)


class Audit:
    """Each forecast draws a lot from 0 to 1 by its case's id and its place, and is kept if below `rate`."""

    def __init__(self, stored: Rows, rate: float) -> None:
        self.table, self.rate = Table(AUDITED), rate
        self.table.restore(stored)

    def wanted(self, seen: Tracked) -> NDArray[np.int64]:
        rows = np.empty(len(seen), np.int64)
        return rows[: _draw(seen.case_key, seen.basics, seen.time_us, seen.at_us, self.rate, rows)]

    def add(
        self, seen: Tracked, answers: NDArray, next_code: NDArray, prospects: Prospects, names: Names
    ) -> None:
        rows = self.wanted(seen)
        rows = rows[answers["p_done"][rows] < 1]
        if len(rows):
            index = self.table.take(len(rows))
            events = seen.case_key, seen.case_row, seen.time_us, seen.basics
            usual = prospects.states.of(seen.basics, names), prospects.longest_wait_s, prospects.paths
            _fill(self.table.rows, index, rows, *events, answers, next_code, *usual)

    def thin(self, oldest_us: int) -> None:
        """Drop old forecasts, and set the rate that keeps about `MOST_ROWS`."""
        rows = self.table.rows[: self.table.size]
        dropped, lots = np.empty(len(rows), np.int64), np.empty(len(rows), np.float32)
        drops, count = _sort_out(rows, oldest_us, 1.0, dropped, lots)
        if count > MOST_ROWS:
            self.rate = float(np.partition(lots[:count], MOST_ROWS * 9 // 10)[MOST_ROWS * 9 // 10])
            drops, _ = _sort_out(rows, oldest_us, self.rate, dropped, lots)
        elif count < MOST_ROWS // 2:
            self.rate = min(self.rate * 1.05, 1.0)
        self.table.release(dropped[:drops])

    def drop(self, case_keys: NDArray[np.uint64]) -> None:
        self.table.release(np.flatnonzero(np.isin(self.table.rows["case_key"], case_keys)))

    def outcomes(self, cases: NDArray, now_us: int) -> Outcomes:
        """A forecast is for a case that goes on, so one made at the case's last event is left out."""
        rows = self.table.rows[: self.table.size]
        index = np.empty(len(rows), np.int64)
        count = _find_scored(rows, cases, now_us, index)
        said = rows.take(index[: count : count // (2 * MOST_ROWS) + 1])  # a burst is thinned later
        last_us, queued = (cases[name][said["case_row"]] for name in ("last_us", "queued"))
        age_s, passed_s = ((us - said["time_us"]) / SECOND_US for us in (now_us, last_us))
        return Outcomes(said, age_s, passed_s, queued > 0)

    def waits(self, cases: NDArray, now_us: int) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The forecast segment of each case that is still waiting, and whether it is overdue there."""
        rows = self.table.rows[: self.table.size]
        segments, is_overdue = np.empty(len(rows), np.int64), np.empty(len(rows), np.bool_)
        count = _find_waiting(rows, cases, now_us, segments, is_overdue)
        return segments[:count], is_overdue[:count]


@inner
def _lot(case_key: np.uint64, seq: float) -> float:
    return ((case_key + np.uint64(seq) * _GOLDEN) >> np.uint64(40)) / 2.0**24


@compiled
def _draw(
    case_key: NDArray, basics: NDArray, time_us: NDArray, at_us: NDArray, rate: float, rows: NDArray
) -> int:
    count = 0
    for row in range(len(rows)):
        rows[count] = row
        count += _lot(case_key[row], basics[row].seq) < rate and time_us[row] == at_us[row]
    return count


@compiled
def _fill(
    table: NDArray, index: NDArray, rows: NDArray,
    case_key: NDArray, case_row: NDArray, time_us: NDArray, basics: NDArray,
    answers: NDArray, next_code: NDArray,
    state: NDArray, longest_wait_s: NDArray, paths: NDArray,
) -> None:  # fmt: skip
    twentieth = paths.shape[2] // 20
    for i, row in enumerate(rows):
        said, answer, usual = table[index[i]], answers[row], paths[state[row], 0]
        said.case_key, said.case_row, said.time_us = case_key[row], case_row[row], time_us[row]
        said.seq, said.activity, said.next = basics[row].seq, basics[row].activity, next_code[row]
        said.remaining_s, said.lower_s, said.upper_s = answer.remaining_s, answer.lower_s, answer.upper_s
        said.median_s, said.longest_wait_s = answer.median, longest_wait_s[state[row]]
        said.median_lower_s, said.median_upper_s = usual[twentieth].total_s, usual[-1 - twentieth].total_s
        said.lot = _lot(case_key[row], basics[row].seq)


@compiled
def _sort_out(rows: NDArray, oldest_us: int, rate: float, dropped: NDArray, lots: NDArray) -> tuple[int, int]:
    """List the rows to drop and the lots of the others, and count both."""
    drops = count = 0
    for row, said in enumerate(rows):
        if said.seq and said.time_us >= oldest_us and said.lot < rate:
            lots[count], count = said.lot, count + 1
        elif said.seq:
            dropped[drops], drops = row, drops + 1
    return drops, count


@inner
def _has_case(said: Record, cases: NDArray, now_us: int) -> bool:
    """A case may be forgotten and its row reused, and a restored table ends with the last row in use."""
    if said.seq == 0 or said.case_row >= len(cases):
        return False
    case = cases[said.case_row]
    return case.key == said.case_key and case.start_us <= said.time_us <= now_us


@compiled
def _find_scored(rows: NDArray, cases: NDArray, now_us: int, index: NDArray) -> int:
    count = 0
    for row, said in enumerate(rows):
        if _has_case(said, cases, now_us):
            case = cases[said.case_row]
            index[count] = row
            count += case.seq > said.seq or case.queued > 0
    return count


@compiled
def _find_waiting(rows: NDArray, cases: NDArray, now_us: int, segments: NDArray, is_overdue: NDArray) -> int:
    count = 0
    for said in rows:
        if _has_case(said, cases, now_us):
            case = cases[said.case_row]
            segments[count] = said.activity * CODES + said.next
            is_overdue[count] = (now_us - said.time_us) / SECOND_US > said.longest_wait_s
            count += case.seq <= said.seq and case.queued > 0
    return count
