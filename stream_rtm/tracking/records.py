"""The rows of the tracker's state. Row 0 of a linked table is never used, so a link of 0 means none."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_rtm.tracking.features import SLOTS, TIMED, WATCHED
from stream_rtm.tracking.layout import WINDOW_STEPS

Record = Any
"""One row of a structured array, as compiled code sees it."""

NEVER = -(2**62)
REMEMBERED_BATCHES = 16


def _fields(*fields: tuple) -> np.dtype:
    return np.dtype(list(fields), align=True)


HEADER = _fields(
    ("clock_us", "i8"),
    ("step", "i8"),
    ("first_step", "i8"),
    ("ahead_us", "i8"),  # the latest of an unbroken series of timestamps too far ahead of the clock
    ("ahead_count", "i8"),
    ("step_us", "i8"),
    ("resolution_us", "i8"),
    ("max_jump_us", "i8"),
    ("segments", "i8"),  # rows in use
    ("timed", "i8", (TIMED,)),  # the batch segments that hold cases up the most, in that order, or 0
    ("watched", "i8", (WATCHED,)),  # the codes of the layout's watched activities; 0 until they occur
    ("moves", "i8"),  # rows ever used
    ("free_move", "i8"),
    ("held_move", "i8"),  # the moves at the clock's own time, which nobody may see yet
)

# A case's latest forecast, which holds while `seq` is the case's own.
SAID = _fields(
    ("seq", "i4"),
    ("remaining_s", "f4"),
    ("lower_s", "f4"),
    ("upper_s", "f4"),
    ("p_done", "f4"),
    ("next", "i4"),
)

CASE = _fields(
    ("key", "u8"),  # a hash of the id
    ("start_us", "i8"),
    ("last_us", "i8"),
    ("since_last_us", "i8"),
    ("joined_us", "i8"),  # last_us, but no later than the clock was
    ("deadline_us", "i8"),  # set by a correction; 0 for none
    ("promised_us", "i8"),  # the latest value of the deadline attribute; 0 for none
    ("alerted_us", "i8"),  # the deadline that an alert has been sent for
    ("said", SAID),
    ("seq", "i4"),
    ("trail", "i4"),
    ("closed_seq", "i4"),  # a correction has closed the case if this equals seq
    ("activity", "i2"),
    ("previous", "i2"),
    ("queued", "i4"),
)

# A forecast that is kept to see how it turns out. The `median` fields are the baseline's.
AUDITED = _fields(
    ("case_key", "u8"),
    ("time_us", "i8"),
    *((name, "i4") for name in ("case_row", "seq", "activity", "next")),
    *((name, "f4") for name in ("remaining_s", "lower_s", "upper_s", "longest_wait_s")),
    *((name, "f4") for name in ("median_s", "median_lower_s", "median_upper_s", "lot")),
)

TRAIL = _fields(("event_key", "u8"), ("time_us", "i8"), ("earlier", "i4"), ("activity", "i4"))

MOVE = _fields(
    ("arrived_us", "i8"),
    ("left_us", "i8"),
    ("next", "i4"),
    ("source", "i2"),  # -1 for a case's first event
    ("target", "i2"),  # -1 if a correction takes the case out of its queue
    ("leaves_queue", "i4"),
    ("joins_queue", "i4"),
)

# A run is a series of arrivals or exits that follow each other closely. It may turn out to be a batch.
RUN = _fields(
    ("size", "i8"),
    ("first_us", "i8"),
    ("last_us", "i8"),
    ("tolerance_s", "f8"),
    ("usual_per_s", "f8"),
    ("gap_squares", "f8"),
)

START_BATCH = _fields(
    ("run", RUN),
    ("left", "i8"),
    ("first_exit_us", "i8"),
    ("last_exit_us", "i8"),
    ("exit_gap_squares", "f8"),
    ("min_wait_s", "f8"),
    ("max_wait_s", "f8"),
)

ACTIVITY = _fields(
    ("key", "u8"),  # a hash of the name, to break ties the same way in any order of arrival
    ("patience_s", "f8"),
    ("memory_s", "f8"),
    ("counted", "i8"),  # its column among the counted activities, or -1
    ("first_segment", "i8"),
    ("queue", "i8"),
    ("joined_sum_s", "i8"),
    ("last_arrival_us", "i8"),
    ("exits_ever", "i8"),
    ("window_arrivals", "i8"),
    ("window_exits", "i8"),
    ("window_wait_s", "f8"),
    ("run", RUN),
    ("batches", "i8"),
    ("pending", "i4", (2,)),  # by step, the current one first, as are those below
    ("arrivals", "i4", (WINDOW_STEPS,)),
    ("exits", "i4", (WINDOW_STEPS,)),
    ("wait_s", "f8", (WINDOW_STEPS,)),
)

SEGMENT = _fields(
    ("source", "i4"),
    ("target", "i4"),
    ("next", "i8"),  # of the same source
    ("exits_ever", "i8"),
    ("window_exits", "i8"),
    ("window_wait_s", "f8"),
    ("last_exit_us", "i8"),
    ("last_exits", "i8"),
    ("last_wait_sum_s", "f8"),
    ("run", RUN),
    ("run_move", "i8"),
    ("run_wait_s", "f8"),
    ("batches", "i8"),
    ("min_wait_s", "f8"),
    ("max_wait_s", "f8"),
    ("ibct_mean_s", "f8"),
    ("ibct_std_s", "f8"),
    ("ibia_mean_s", "f8"),
    ("ibia_std_s", "f8"),
    ("cutoff_s", "f8"),
    ("cycle_s", "f8"),
    ("slots", "i8"),  # the batches in one cycle
    ("repeats", "i8"),  # see `timetable.Repeats`
    ("spread", "f8"),
    ("slot_us", "i8", (SLOTS,)),  # a past batch of each weekly slot, or the next two monthly ones
    ("slot_cutoff_s", "f8", (SLOTS,)),
    ("batch_us", "i8", (REMEMBERED_BATCHES,)),  # the latest first, as are the four below
    ("batch_early_us", "i8", (REMEMBERED_BATCHES,)),  # when a tenth of its cases had arrived
    ("batch_cutoff_s", "f8", (REMEMBERED_BATCHES,)),
    ("batch_size", "i8", (REMEMBERED_BATCHES,)),
    ("exits_before", "i8", (REMEMBERED_BATCHES,)),
    ("exits", "i4", (WINDOW_STEPS,)),
    ("wait_s", "f8", (WINDOW_STEPS,)),
)


class Shared(NamedTuple):
    """The state that spans cases."""

    header: NDArray
    activities: NDArray
    start_batches: NDArray
    """`REMEMBERED_BATCHES` rows for each activity, used in turn."""
    segments: NDArray
    moves: NDArray
    moves_journal: NDArray
