"""Each case's deadline: a correction's, else its attribute's, else the time allowed from its start."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stream_rtm.config import Settings
from stream_rtm.events import SECOND_US, TIMESTAMP

NONE = 0


def deadlines_us(cases: NDArray, settings: Settings) -> NDArray[np.int64]:
    usual_us, allowance = cases["promised_us"], settings.allowance
    if allowance and allowance.working_days:
        usual_us = _after_working_days(cases["start_us"], allowance.working_days, settings.zone)
    elif allowance:
        usual_us = cases["start_us"] + round(allowance.seconds * SECOND_US)
    return np.where(cases["deadline_us"] != NONE, cases["deadline_us"], usual_us)


def _after_working_days(start_us: NDArray[np.int64], days: int, zone: str) -> NDArray[np.int64]:
    """The same local time of day, that many weekdays later. A weekend's start counts from Friday."""
    local = pl.col("start").cast(TIMESTAMP).dt.convert_time_zone(zone).dt.replace_time_zone(None)
    later = local.dt.add_business_days(days, roll="backward")
    moment, an_hour_on = (
        time.dt.replace_time_zone(zone, ambiguous="latest", non_existent="null").dt.epoch("us")
        for time in (later, later + pl.duration(hours=1))
    )
    starts = pl.DataFrame({"start": np.ascontiguousarray(start_us)})
    return starts.select(pl.coalesce(moment, an_hour_on, NONE)).to_series().to_numpy()
