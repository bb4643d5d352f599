"""The ways in which an office counts the time between two events."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from stream_rtm.events import DAY_US

OPENS_US, CLOSES_US = 9 * DAY_US // 24, 17 * DAY_US // 24
EPOCH_WEEKDAY = 3
DAYS_OPEN = 5
WORKING_DAYS = "working days"


def office_clocks(local_us: NDArray[np.int64]) -> dict[str, NDArray[np.int64]]:
    """What each clock reads at each event, by its unit. A span is the difference of two readings."""
    day, of_day_us = np.divmod(local_us, DAY_US)
    week, weekday = np.divmod(day + EPOCH_WEEKDAY, 7)
    working_days = week * DAYS_OPEN + np.minimum(weekday, DAYS_OPEN)
    open_us = (np.clip(of_day_us, OPENS_US, CLOSES_US) - OPENS_US) * (weekday < DAYS_OPEN)
    return {
        "calendar days": day,
        WORKING_DAYS: working_days,
        "business hours": working_days * (CLOSES_US - OPENS_US) + open_us,
        "calendar months": day.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64),
    }
