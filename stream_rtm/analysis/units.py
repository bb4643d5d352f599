"""The unit of time in which people read a log's errors."""

import numpy as np
import polars as pl

from stream_rtm.events import SECOND_US, EventBatch
from stream_rtm.spans import DAY, Unit

LONG_CASE = 0.9
"""Long cases make most of the error, but a few stragglers must not set the unit for a quick process."""
FITS = 10
"""An error is a small part of a case, so a unit under a day must fit into the case this many times."""


def unit_of(log: EventBatch) -> Unit:
    """Days if a long case lasts a day or more, else a smaller unit. Cases that take no time do not count."""
    time = pl.col("timestamp").to_physical()
    lengths_us = log.frame.group_by("case").agg(time.max() - time.min())["timestamp"].to_numpy()
    lengths_us = lengths_us[lengths_us > 0]
    if not len(lengths_us):
        return DAY
    long_s = float(np.quantile(lengths_us, LONG_CASE)) / SECOND_US
    return DAY if long_s >= DAY.seconds else Unit.fitting(long_s / FITS)
