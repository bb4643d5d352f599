"""Batch detection on public logs, with nothing set for them."""

from collections import Counter
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from stream_rtm.analysis.live import hindsight
from stream_rtm.config import Settings
from stream_rtm.learning.survey import survey
from stream_rtm.tracking.tracker import Tracker


def batches_at_end(log, segment, zone):
    """The size of each batch that the tracker remembers at any step, by its local moment."""
    tracker, found = Tracker(survey(log, [], Settings()), Settings()), {}

    def look():
        source, target = tracker.state.names.codes_of(segment)
        rows = tracker.state.segments.rows
        for row in rows[(rows["source"] == source) & (rows["target"] == target)]:
            found.update(zip(row["batch_us"][: row["batches"]], row["batch_size"], strict=False))

    for _ in tracker.follow(log, tracker.read_clock(log.time_us), look):
        pass
    tracker.tick(tracker.clock_us + tracker.layout.step_us, look)
    return {
        datetime.fromtimestamp(us / 1e6, UTC).astimezone(ZoneInfo(zone)): size for us, size in found.items()
    }


def test_the_eleven_mass_exits_to_credit_collection(real_events):
    log, target = real_events("RoadTrafficFines"), "Send for Credit Collection"
    found = batches_at_end(log, ("Add penalty", target), "Europe/Rome")
    assert len(found) == 11
    assert set(found) == set(log.frame.filter(activity=target)["timestamp"])


def test_the_payment_runs_twice_a_week(real_events):
    log, target = real_events("BPIC2020_DomesticDeclarations"), "Payment Handled"
    found = batches_at_end(log, ("Request Payment", target), "Europe/Amsterdam")
    in_2018 = [moment for moment in found if moment.year == 2018]
    weekdays = Counter(f"{moment:%a}" for moment in in_2018)
    assert min(weekdays["Mon"], weekdays["Thu"]) >= 42
    assert weekdays["Mon"] + weekdays["Thu"] >= 0.9 * len(in_2018)
    assert np.median([moment.hour for moment in in_2018]) == 17
    assert sum(found.values()) >= 0.97 * len(log.frame.filter(pl.col("activity") == target))


def test_a_segment_with_longer_waits_but_frequent_batches_is_not_the_main_one(real_events):
    """More days are spent before “Send Fine” at times, but few of them for want of a batch."""
    log, found = real_events("RoadTrafficFines"), set()
    tracker = Tracker(survey(log, [], Settings()), Settings())
    log = log[log.frame["timestamp"].dt.year().to_numpy() < 2009]
    for seen in tracker.follow(log, tracker.read_clock(log.time_us), lambda: None):
        if seen.time_us[0] > datetime(2004, 1, 1, tzinfo=UTC).timestamp() * 1e6:
            found.update(seen.process["timetables"]["target"][seen.view, 0].tolist())
    assert found == {tracker.state.names.activities.index("Send for Credit Collection")}


def test_each_payment_run_of_the_week_has_its_own_cut_off(real_events):
    log = real_events("BPIC2020_DomesticDeclarations")
    tracker, truth_s = Tracker(survey(log, [], Settings()), Settings()), hindsight(log)["truth_s"].to_numpy()
    is_judged = log.frame.select(
        pl.col("activity").eq("Request Payment") & pl.col("timestamp").dt.year().eq(2018)
    )
    misses_s = []
    for seen in tracker.follow(log, tracker.read_clock(log.time_us), lambda: None):
        miss_s = seen.segments["batch_wait_s"][seen.view, 0] - truth_s[seen.row]
        misses_s += miss_s[is_judged.to_series().to_numpy()[seen.row]].tolist()
    assert np.mean(np.abs(misses_s) < 3 * 3600) > 0.75
