"""What events see of batches that run on time."""

from datetime import date

import polars as pl
import pytest
from msgspec.structs import replace

from stream_rtm.events import DAY_US, EventBatch
from tests.making import DAY_S, MONDAY, events_of
from tests.tracking.following import LAYOUT, ZONE, exactly, features, new_tracker


def batches(days, source="queue", target="run"):
    """Each takes the cases that came on the three days before it."""
    return [
        (f"{source}{day}-{early}", activity, (day - before) * DAY_S)
        for day in days
        for early in (1, 2, 3)
        for activity, before in ((source, early), (target, 0))
    ]


def followed(rows):
    return features(new_tracker(), events_of(sorted(rows, key=lambda row: row[2])))


def seen_on(day, rows):
    """The segment as a case sees it that arrives after all the rows."""
    return followed([*rows, ("new", "queue", day * DAY_S)])[f"e{len(rows)}"]["segments"][0]


def test_the_second_batch_of_a_month_is_expected_however_soon_it_follows_the_first():
    *past, coming = [
        (date(2024, month, day) - MONDAY.date()).days for month in range(1, 12) for day in (20, 25)
    ]
    assert seen_on(coming - 4, batches(past))["next_batch_in_s"] == 4 * DAY_S


@pytest.mark.parametrize("interval", [9, 10, 11, 12, 13])
def test_a_case_that_arrives_right_on_the_cut_off_makes_the_batch(interval):
    for count in range(5, 12):
        rows = batches(range(0, count * interval, interval))
        assert seen_on(count * interval - 1, rows)["batch_wait_s"] == pytest.approx(DAY_S)


@pytest.mark.parametrize(("every", "count"), [("1mo", 24), ("1w", 60), ("10d", 40)])
def test_daylight_saving_makes_no_case_miss_its_batch_in_a_log_of_dates(every, count):
    dates = pl.date_range(date(2024, 1, 17), date(2026, 1, 1), every, eager=True)[:count]
    rows = sorted(batches((dates - MONDAY.date()).dt.total_days()), key=lambda row: row[2])
    local = events_of(rows).frame.with_columns(
        pl.col("timestamp").dt.replace_time_zone(ZONE).dt.convert_time_zone("UTC")
    )
    found = features(new_tracker(layout=replace(LAYOUT, resolution_us=DAY_US)), EventBatch(local))
    waits_s = [seen["segments"][0]["batch_wait_s"] for seen in [*found.values()][42:] if seen["seq"] == 1]
    assert max(waits_s) < 3.1 * DAY_S


def test_weeks_in_which_no_case_waited_do_not_count_against_a_weekly_batch():
    assert seen_on(88, batches([7, 14, 35, 56, 84]))["next_batch_in_s"] == 3 * DAY_S


def test_weeks_through_which_cases_waited_do():
    kept_waiting = [
        (f"kept{day}", activity, at * DAY_S)
        for day in (35, 56, 84)
        for activity, at in (("queue", day - 18), ("run", day))
    ]
    assert seen_on(88, batches([7, 14, 35, 56, 84]) + kept_waiting)["next_batch_in_s"] > 10 * DAY_S


def test_a_holiday_does_not_end_a_weekly_timetable():
    days = [7 * week + day for week in range(1, 7) for day in (0, 3)]
    held_up = [
        (f"held{day}", name, at * DAY_S) for day in (46, 50) for name, at in (("queue", day), ("run", 63))
    ]
    assert seen_on(64, batches([*days, 63]) + held_up)["next_batch_in_s"] == 2 * DAY_S


def test_equal_timetables_rank_the_same_in_any_order_of_tied_events():
    one, other = (batches(range(0, 60, 10), source) for source in ("queue", "print"))
    first, second = (followed(rows) for rows in (one + other, other + one))
    timetables = [exactly(found[f"e{2 * len(one) - 1}"])["timetables"] for found in (first, second)]
    assert "print" in timetables[0]
    assert timetables[0] == timetables[1]
