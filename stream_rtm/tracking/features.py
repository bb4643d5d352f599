"""Every feature, declared once. Array fields and model columns derive from here; the manual must agree."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

CANDIDATES = 3
"""How many of an activity's likeliest segments are described with each event."""
SLOTS = 7
"""The most batches in one cycle of a timetable."""
WATCHED = 4
"""How many activities' queues every event sees."""
TIMED = 3
"""How many batch segments' timetables every event sees."""


class BatchType(IntEnum):
    NONE = 0
    AT_START = 1
    SIMULTANEOUS = 2
    AT_END = 3


class Feature(NamedTuple):
    name: str
    meaning: str
    values: int = 1


CASE_FEATURES = (
    Feature("seq", "the event's position in its case, from 1"),
    Feature("activity", "the activity that the case is at"),
    Feature("previous", "the activity before that"),
    Feature("elapsed_s", "time since the case's first event"),
    Feature("since_last_s", "time since the case's previous event"),
    Feature("hour", "local time of day, in hours"),
    Feature("week_hour", "local hours since Monday began"),
    Feature("month_day", "local day of the month, from 1"),
    Feature("year_day", "local day of the year, from 1"),
)

SEGMENT_FEATURES = (
    Feature("to", "the activity that the segment leads to"),
    Feature("share", "the part of the activity's exits in the window that took this segment"),
    Feature("last_wait_s", "the wait of the last case to leave; the mean if several left at once"),
    Feature("mean_wait_s", "the mean wait of the cases that left in the window"),
    Feature("recent_wait_s", "the mean wait of the cases that left recently"),
    Feature("since_last_exit_s", "time since a case last left"),
    Feature("starting", "recent arrivals at the activity, times `share`"),
    Feature("ending", "recent exits through the segment"),
    Feature("pending", "recent arrivals that are still waiting, times `share`"),
    Feature("queue", "all open cases waiting at the activity, times `share`"),
    Feature("queue_age_s", "how long those have waited so far, on average"),
    Feature("drain_s", "how long the activity's queue would last at the window's rate of exits"),
    Feature("case_interarrival_s", "time since the previous arrival at the activity"),
    Feature("batch_type", "of the last batch: 0 none, 1 at start, 2 simultaneous, 3 at end"),
    Feature("batch_share", "the part of the segment's exits that left in its remembered batches at end"),
    Feature("since_last_batch_s", "time since the last batch began"),
    Feature("next_batch_in_s", "time to the forecast next batch"),
    Feature("batch_wait_s", "time to the first forecast batch whose cut-off a case arriving now would meet"),
    Feature("batch_size", "cases in the last batch"),
    Feature("batch_size_percentile", "the part of the remembered batches that were no larger"),
    Feature("batch_min_wait_s", "the least wait in the last batch"),
    Feature("batch_max_wait_s", "the longest wait in the last batch"),
    Feature("ibct_mean_s", "mean time between successive exits of the last batch"),
    Feature("ibct_std_s", "its standard deviation"),
    Feature("ibia_mean_s", "mean time between successive arrivals of the last batch"),
    Feature("ibia_std_s", "its standard deviation"),
)

QUEUE_FEATURES = (
    Feature("length", "the open cases that are waiting at the activity"),
    Feature("drain_s", "how long they would last at the window's rate of exits"),
    Feature("recent_wait_s", "the mean wait of the cases that left it recently"),
)

TIMETABLE_FEATURES = (
    Feature("source", "where the batch segment starts"),
    Feature("target", "where it leads"),
    Feature("since_s", "time since its last batch began"),
    Feature("spread", "how far its batches stray from the timetable, as a part of the interval"),
    Feature("cycle_s", "the time after which its timetable repeats"),
    Feature("slots_s", "time to each forecast batch of the coming cycle", SLOTS),
    Feature("cutoffs_s", "how long before each of them a case must arrive to be taken", SLOTS),
)


def names(features: Iterable[Feature]) -> list[str]:
    return [feature.name for feature in features]


def _record(features: Iterable[Feature], kind: str) -> np.dtype:
    return np.dtype([(name, kind, (values,) if values > 1 else ()) for name, _, values in features])


CASE_VIEW = _record(CASE_FEATURES, "f4")
SEGMENT_VIEW = _record(SEGMENT_FEATURES, "f8")
PROCESS_VIEW = np.dtype(
    [
        ("queues", _record(QUEUE_FEATURES, "f8"), (WATCHED,)),
        ("timetables", _record(TIMETABLE_FEATURES, "f8"), (TIMED,)),  # the main batch segment's first
    ]
)
