"""Offsets from UTC are the time zone's own, on both sides of every clock change."""

from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from stream_rtm.events import DAY_S, SECOND_US
from stream_rtm.tracking.calendar import utc_offsets_s


@pytest.mark.parametrize("zone", ["Europe/Rome", "Australia/Lord_Howe", "America/St_Johns", "UTC"])
def test_offsets_of_moments_in_any_order(zone):
    quarters_s = np.arange(1_704_067_200, 1_704_067_200 + 366 * DAY_S, 900)
    times_s = np.random.default_rng(0).permutation(np.concatenate([quarters_s, quarters_s - 1]))
    expected = [
        datetime.fromtimestamp(s, ZoneInfo(zone)).utcoffset().total_seconds() for s in times_s.tolist()
    ]
    assert utc_offsets_s(times_s * SECOND_US, zone).tolist() == expected
