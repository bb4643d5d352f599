"""Every passage of a case through a segment, with what the tracker made of it: patterns and batches."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stream_rtm import progress
from stream_rtm.analysis.live import GOES_ON, hindsight
from stream_rtm.analysis.oracle import NEXT_ACTIVITY, true_views
from stream_rtm.analysis.trial import track
from stream_rtm.config import Settings
from stream_rtm.events import SECOND_US, EventBatch
from stream_rtm.learning.patterns import Pattern, classify
from stream_rtm.learning.survey import survey
from stream_rtm.tracking.features import SEGMENT_VIEW
from stream_rtm.tracking.records import REMEMBERED_BATCHES
from stream_rtm.tracking.start_batches import row_of
from stream_rtm.tracking.state import State
from stream_rtm.tracking.tracked import unknown
from stream_rtm.tracking.tracker import Tracker

EVENTS_PER_READING = 500
"""The tracker remembers only its latest batches, so they are read off this often."""
BATCH_SCHEMA = {"source": pl.String, "target": pl.String, "time_us": pl.Int64, "size": pl.Int64}


def as_passages(rows: pl.DataFrame, *others: pl.Expr) -> pl.DataFrame:
    """Turn the `hindsight` rows of whole cases into one row for each pair of successive events."""
    return rows.select(
        "case",
        "k",
        *others,
        source="activity",
        target=NEXT_ACTIVITY,
        arrived_us="time_us",
        left_us=pl.col("time_us").shift(-1).over("case"),
    ).filter(pl.col("target").is_not_null())


@dataclass(frozen=True)
class Passages:
    rows: pl.DataFrame
    """In order of arrival."""
    views: NDArray
    """For each row, how the tracker described its segment then; NaN if it was not a likely one."""
    batches: pl.DataFrame
    """`BATCH_SCHEMA`. A batch at start belongs to the activity that its cases reach, and has no target."""

    @classmethod
    def of(cls, log: EventBatch, settings: Settings) -> Passages:
        """`log` is in time order, and no two events have one id."""
        events = hindsight(log)
        following = events.select(NEXT_ACTIVITY).to_series()
        tracker = Tracker(survey(log, [], settings), settings)
        views, batches, first = unknown((len(log),), SEGMENT_VIEW), _Batches(), 0
        with progress.bar("Finding batches", len(log)) as bar:
            for chunk in log.chunks(EVENTS_PER_READING):
                for seen in track(tracker, chunk):
                    rows = first + seen.row
                    views[rows] = true_views(seen, tracker.state.names, following[rows])
                    batches.read(tracker.state)
                first += len(chunk)
                bar.update(len(chunk))
        tracker.tick(tracker.clock_us + tracker.layout.step_us, lambda: None)
        batches.read(tracker.state)
        found = pl.DataFrame(batches.found, BATCH_SCHEMA, orient="row").sort("time_us", maintain_order=True)
        return cls(as_passages(events), views[events.select(GOES_ON).to_series().to_numpy()], found)

    def patterns(self) -> dict[tuple[str, str], list[Pattern]]:
        arrived_s, left_s = self.rows.select("arrived_us", "left_us").to_numpy().T / SECOND_US
        wait_s, is_described = left_s - arrived_s, ~np.isnan(self.views["to"])
        found = {}
        for source, target, places in (
            self.rows.with_row_index().group_by("source", "target").agg("index").rows()
        ):
            rows = np.array(places)
            found[source, target] = classify(
                arrived_s[rows], wait_s[rows], self.views["batch_share"][rows[is_described[rows]]]
            )
        return found


class _Batches:
    """Collects the batches that are new each time that a tracker's state is read."""

    def __init__(self) -> None:
        self.found: list[tuple[str | None, str | None, int, int]] = []
        self._counts: dict[str, NDArray] = {}

    def read(self, state: State) -> None:
        shared, names = state.shared(), state.names.activities
        for row, age in self._new("segments", shared.segments):
            segment = shared.segments[row]
            source, target = names[segment["source"]], names[segment["target"]]
            self.found.append(
                (source, target, int(segment["batch_us"][age]), int(segment["batch_size"][age]))
            )
        for code, age in self._new("activities", shared.activities):
            run = shared.start_batches[row_of(code, shared.activities[code]["batches"], age)]["run"]
            self.found.append((names[code], None, int(run["first_us"]), int(run["size"])))

    def _new(self, table: str, rows: NDArray) -> list[tuple[int, int]]:
        """The row and the age of each batch since the last reading."""
        before, new = self._counts.get(table, np.zeros(0, np.int64)), rows["batches"].copy()
        self._counts[table] = new.copy()
        new[: len(before)] -= before
        return [
            (row, age)
            for row in np.flatnonzero(new).tolist()
            for age in range(min(new[row], REMEMBERED_BATCHES))
        ]
