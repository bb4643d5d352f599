"""A process at one moment, from which any thread can read its cases as of then."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_rtm.events import SECOND_US, TIMESTAMP
from stream_rtm.forecasts import STATUSES
from stream_rtm.learning.prospects import Prospects
from stream_rtm.learning.survey import LIKELY_DONE
from stream_rtm.outlook.batches import NO_TIMETABLE, Batches
from stream_rtm.outlook.conditional import Known, Silent, look_ahead
from stream_rtm.outlook.deadlines import NONE, deadlines_us
from stream_rtm.tracking.features import PROCESS_VIEW, SEGMENT_VIEW
from stream_rtm.tracking.records import Shared
from stream_rtm.tracking.tracked import Names, unknown
from stream_rtm.tracking.tracker import Tracker
from stream_rtm.tracking.views import describe_all


class Scene:
    """Make it while the engine is at rest. It copies the state that spans cases, which is small.

    Cases are read from the engine's own tables, so one that has moved on since is shown as it is by then.
    """

    def __init__(self, tracker: Tracker, prospects: Prospects, ends: list[str]) -> None:
        self.state, self.settings, self.now_us = tracker.state, tracker.settings, tracker.clock_us
        self.names = Names(tracker.layout, list(self.state.names.activities), self.state.names.values)
        self._shared = Shared(*map(_copy, self.state.shared()))
        self._prospects, self._ends = prospects, ends
        self._states = replace(prospects.states)  # its look-up tables are not for sharing with the engine

    def rows(self, start: int = 0, end: int | None = None) -> tuple[NDArray[np.int64], NDArray]:
        """Where the cases in that part of the table are, and a copy of their records."""
        cases = _copy(self.state.cases.rows[: self.state.cases.size][start:end])
        found = np.flatnonzero((cases["seq"] > 0) & (cases["activity"] >= 0))
        cases = cases.take(found)
        for name in ("activity", "previous"):
            cases[name][cases[name] >= len(self.names.activities)] = 0
        return found + start, cases

    def look_ahead(
        self, cases: NDArray, *, silence: bool = True, batches: bool = True, own: bool = True
    ) -> NDArray:
        """A record of `NOW` for each case. The keywords leave out one source of knowledge each."""
        state = self._states.of(cases, self.names)
        silence_s = np.maximum(self.now_us - cases["last_us"], 0) / SECOND_US * silence
        said, deadline_us = cases["said"].copy(), deadlines_us(cases, self.settings)
        said["seq"] *= own & (said["seq"] == cases["seq"])
        allowed_s = np.where(deadline_us == NONE, np.nan, (deadline_us - self._from_us(cases)) / SECOND_US)
        known = Known(*(getattr(self._prospects, name) for name in Known._fields))
        silent = Silent(state, silence_s, said, allowed_s)
        now = look_ahead(known, self.batches.main.timetable if batches else NO_TIMETABLE, silent)
        for code, batch in self.batches.regular.items() if batches else ():
            if len(rows := np.flatnonzero(cases["activity"] == code)):
                theirs = Silent(*(column[rows] for column in silent))
                now[rows] = look_ahead(known._replace(paths=self.batches.paths), batch.timetable, theirs)
        now["p_done"] = np.minimum(now["p_done"], 0.9999)
        is_end = np.array([name in self._ends for name in self.names.activities])
        over = np.flatnonzero(is_end[cases["activity"]] | (cases["closed_seq"] == cases["seq"]))
        now[over] = (0, 0, 0, 1, 0)
        now["risk"][deadline_us == NONE] = np.nan
        return now

    def frame(self, rows: NDArray[np.int64], cases: NDArray, now: NDArray) -> pl.DataFrame:
        """The public fields. A case that has been forgotten meanwhile has a null id."""
        ids = [self.state.case_ids.get(row) for row in rows.tolist()]
        is_there = self.state.cases.rows["key"][rows] == cases["key"]
        activities, deadline_us = (
            pl.Series(self.names.activities, dtype=pl.String),
            deadlines_us(cases, self.settings),
        )
        is_open = now["p_done"] < 1
        due_us = np.where(
            is_open,
            self._from_us(cases) + np.rint(now["remaining_s"]).astype(np.int64) * SECOND_US,
            cases["last_us"],
        )
        next_code = cases["said"]["next"] * (is_open & (cases["said"]["seq"] == cases["seq"]))
        columns = {
            "case": pl.Series(ids, dtype=pl.String).scatter(np.flatnonzero(~is_there), None),
            "activity": activities.gather(cases["activity"].astype(np.int64)),
            "seq": cases["seq"].astype(np.int64),
            "started": moments(cases["start_us"]),
            "last_event": moments(cases["last_us"]),
            "remaining_s": np.rint(now["remaining_s"]),
            "due": moments(due_us),
            "lower_s": np.rint(now["lower_s"]),
            "upper_s": np.rint(now["upper_s"]),
            "p_done": now["p_done"].round(4),
            "status": pl.Series(STATUSES).gather((now["p_done"] >= LIKELY_DONE).astype(np.int64) + ~is_open),
            "next_activity": activities.gather(np.where(next_code < len(activities), next_code, 0)),
            "deadline": moments(deadline_us).scatter(np.flatnonzero(deadline_us == NONE), None),
            "risk": pl.Series(now["risk"].round(4), nan_to_null=True),
        }
        return pl.DataFrame(columns)

    def cases(self) -> pl.DataFrame:
        """Every remembered case as of now."""
        rows, cases = self.rows()
        return self.frame(rows, cases, self.look_ahead(cases))

    def _from_us(self, cases: NDArray) -> NDArray[np.int64]:
        return np.maximum(cases["last_us"], self.now_us)

    @cached_property
    def views(self) -> tuple[NDArray, NDArray, NDArray]:
        """Each segment's record and features, and the features of the process."""
        shared = Shared(*map(_copy, self._shared))  # describing settles batches
        count = int(shared.header[0]["segments"])
        segments, process = unknown((count,), SEGMENT_VIEW), unknown((1,), PROCESS_VIEW)
        describe_all(shared, segments, process)
        return shared.segments[1 : count + 1], segments, process

    @cached_property
    def batches(self) -> Batches:
        batches = Batches.of(*self.views, self._prospects, self.names.activities, self.now_us)
        return batches if self.settings.inter_case else batches._replace(regular={})


def _copy(records: NDArray) -> NDArray:
    """As bytes, which is far quicker than field by field."""
    return records.view(np.uint8).copy().view(records.dtype)


def name_of(activities: list[str | None], code: int) -> str:
    """An activity beyond the limit of names, or a next one that is not known, has none of its own."""
    return activities[code] or "(other)"


def moments(time_us: NDArray) -> pl.Series:
    return pl.Series(time_us.astype(np.int64)).cast(TIMESTAMP)
