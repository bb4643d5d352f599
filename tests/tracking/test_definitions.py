"""The tracker agrees with the plain definition of each feature."""

import math
from collections import Counter
from datetime import UTC, datetime, timedelta

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_rtm.tracking.calendar import describe_moment
from stream_rtm.tracking.features import CANDIDATES, CASE_VIEW, SEGMENT_FEATURES, names
from tests.making import events_of, random_rows
from tests.tracking.following import LAYOUT, ZONE, features, new_tracker
from tests.tracking.plain import Plain, weekly_slots


def close(expected):
    if isinstance(expected, dict):
        return {name: close(value) for name, value in expected.items()}
    if isinstance(expected, list):
        return [close(value) for value in expected]
    is_number = isinstance(expected, int | float)
    return pytest.approx(expected, rel=1e-6, abs=1e-3, nan_ok=True) if is_number else expected


def test_every_feature_equals_its_plain_definition():
    compared = Counter()
    for seed in range(8):
        rows = random_rows(seed)
        plain, found = Plain(rows, LAYOUT, ZONE), features(new_tracker(), events_of(rows))
        for row in range(seed % 3, len(rows), 3):
            event, tracked = plain.events[row], found[f"e{row}"]
            for name, expected in plain.case_features(row).items():
                assert tracked[name] == close(expected), (seed, row, name)
            shares = sorted(plain.shares(event.activity, event.time).values(), reverse=True)
            assert [view["share"] for view in tracked["segments"]] == close(shares[:CANDIDATES])
            for view in tracked["segments"]:
                expected = plain.segment_features(event.activity, view["to"], event.time)
                assert view == close(dict.fromkeys(names(SEGMENT_FEATURES), math.nan) | expected), (seed, row)
                compared.update([*expected, f"type {view['batch_type']:.0f}"])
            queues = [plain.queue_features(name, event.time) for name in LAYOUT.watched]
            assert tracked["queues"][: len(queues)] == close(queues), (seed, row)
            if tracked["timetables"][0]["source"]:
                compared.update(check_main_batch(plain, tracked["timetables"][0], event.time))
    kinds = ["type 0", "type 1", "type 2", "type 3", "weekly", "irregular"]
    assert min(compared[name] for name in [*names(SEGMENT_FEATURES), *kinds]) >= 10, compared


def check_main_batch(plain, timetable, now):
    assert (timetable["source"], timetable["target"]) == ("queue", "run")
    view, soonest = plain.segment_features("queue", "run", now), np.nanmin(timetable["slots_s"])
    assert [timetable["since_s"], soonest] == close([view["since_last_batch_s"], view["next_batch_in_s"]])
    batches, *_ = plain.end_batches([p for p in plain.passages if p.target == "run" and p.left < now], now)
    return ["weekly" if weekly_slots(batches[:16]) else "irregular"]


compiled_moment = numba.njit(describe_moment)


@given(st.datetimes(datetime(1, 1, 2), datetime(9999, 12, 30)))
def test_calendar_fields_are_right_in_any_year(moment):
    view = np.zeros(1, CASE_VIEW)[0]
    compiled_moment(
        (moment.replace(tzinfo=UTC) - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1), view
    )
    assert (view["month_day"], view["year_day"]) == (moment.day, moment.timetuple().tm_yday)
    assert view["week_hour"] - view["hour"] == pytest.approx(24 * moment.weekday(), abs=1e-3)
