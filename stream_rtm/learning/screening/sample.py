"""The cases that attributes are judged on: a bounded sample of those that have very likely finished."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from stream_rtm.events import SECOND_US, EventBatch
from stream_rtm.learning.screening.clocks import office_clocks

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

FEWEST = 15
"""Fewer cases than this show nothing, for or against an attribute."""
FEWEST_FINISHED = 2 * FEWEST
SURE, LIKELY = 0.03, 0.15
"""The chance of a further event at which a case counts as surely, or likely, finished."""
MOST_CASES = 6_000
MOST_EVENTS = 60_000


@dataclass(frozen=True)
class Sample:
    """Events laid out case by case. Cases are in the order of a hash of their names."""

    source_row: Ints
    case: Ints
    activity: Ints
    time_us: Ints
    local_us: Ints
    """The time on the wall clock where the event was recorded."""
    first: Ints
    last: Ints
    activity_names: list[str]

    @property
    def cases(self) -> int:
        return len(self.first)

    @property
    def position(self) -> Ints:
        return np.arange(len(self.case)) - self.first[self.case]

    @property
    def start_us(self) -> Ints:
        """For each event, when its case started."""
        return self.time_us[self.first][self.case]

    @cached_property
    def clocks(self) -> dict[str, Ints]:
        return office_clocks(self.local_us)

    @cached_property
    def prefix(self) -> Ints:
        """A number for each distinct sequence of activities up to and including an event."""
        known: dict[tuple[int, int], int] = {}
        prefixes = []
        prefix = -1
        for position, activity in zip(self.position.tolist(), self.activity.tolist(), strict=True):
            prefix = known.setdefault((prefix if position else -1, activity), len(known))
            prefixes.append(prefix)
        return np.array(prefixes, dtype=np.int64)

    def mask(self, rows: Ints) -> Mask:
        mask = np.zeros(len(self.case), dtype=np.bool_)
        mask[rows] = True
        return mask

    def eras(self, count: int) -> Ints:
        """For each case, its place among `count` equal groups from the oldest to the latest."""
        starts = self.time_us[self.first]
        return np.searchsorted(np.sort(starts), starts) * count // self.cases


def draw_samples(history: EventBatch) -> list[Sample]:
    """A sample of the surely finished cases, after a wider one if that adds many. Tiny ones are omitted.

    Samples depend on cases, activities and times alone, so no attribute can move another's verdict.
    """
    events = history.frame.select(
        "case", "activity", "utc_offset_s", time_us=pl.col("timestamp").to_physical()
    )
    events = events.with_row_index("source_row")
    silent = _chances_of_going_on(events.select("case", "activity", "time_us"))
    sure, likely = (silent.filter(pl.col("chance") <= most)["case"] for most in (SURE, LIKELY))
    groups = [likely, sure] if 1.25 * len(sure) < min(len(likely), MOST_CASES) else [sure]
    return [_sample(events, finished) for finished in groups if len(finished) >= FEWEST_FINISHED]


def _sample(events: pl.DataFrame, finished: pl.Series) -> Sample:
    hashes = pl.Series([xxh3_64_intdigest(name.encode()) for name in finished], dtype=pl.UInt64)
    chosen = pl.DataFrame({"case": finished, "hash": hashes}).sort("hash", "case").head(MOST_CASES)
    events = events.join(chosen.with_row_index("place"), on="case").sort("place", "source_row")
    last_place = max(FEWEST_FINISHED - 1, events["place"].head(MOST_EVENTS)[-1])
    events = events.filter(pl.col("place") <= last_place)

    case = events["place"].cast(pl.Int64).to_numpy()
    return Sample(
        source_row=events["source_row"].cast(pl.Int64).to_numpy(),
        case=case,
        activity=dense_codes(events["activity"]),
        time_us=events["time_us"].to_numpy(),
        local_us=(events["time_us"] + events["utc_offset_s"].cast(pl.Int64) * SECOND_US).to_numpy(),
        first=np.flatnonzero(np.diff(case, prepend=-1)),
        last=np.flatnonzero(np.diff(case, append=-1)),
        activity_names=events["activity"].unique().sort().to_list(),
    )


def dense_codes(values: pl.Series) -> Ints:
    """Number the distinct values from 0 in sorted order. Nulls get -1."""
    return values.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1


def _chances_of_going_on(events: pl.DataFrame) -> pl.DataFrame:
    """For each case, the share that went on of those that paused at least as long at the same activity."""
    time_us, went_on = pl.col("time_us"), pl.col("went_on")
    pauses = (
        events.with_columns(next_us=time_us.shift(-1).over("case"))
        .with_columns(
            went_on=pl.col("next_us").is_not_null(),
            pause_us=pl.col("next_us").fill_null(time_us.max()) - time_us,
        )
        .sort("pause_us", "went_on", descending=True)
    )
    as_silent = pl.col("pause_us").rank("max", descending=True)
    return pauses.with_columns(chance=(went_on.cum_sum() / as_silent).over("activity")).filter(~went_on)
