"""Deadline alerts: once each, none from a backlog, and few for cases that are over."""

import polars as pl

from tests.outlook.test_deadlines import (  # noqa: F401
    make_rig,
    test_a_backlog_alerts_only_for_cases_that_are_still_open,
    test_on_a_silent_topic_a_passing_deadline_alerts_once_also_across_a_restart,
)


def test_at_most_a_tenth_of_the_fines_at_risk_are_over(moments, report):
    listed = moments("RoadTrafficFines").filter(pl.col("risk") >= 0.8, status="open")
    listed = listed.with_columns(is_over=pl.col("truth_s") < 0)
    worst = listed.group_by("now_us").agg(pl.col("is_over").mean())["is_over"].max()
    report({"at risk": f"{len(listed):,}", "over": f"{listed['is_over'].mean():.2%}, at worst {worst:.2%}"})
    assert worst <= 0.1
