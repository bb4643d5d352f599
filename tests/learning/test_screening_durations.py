"""Durations in disguise, and the honest attributes that come closest to them."""

import numpy as np
import polars as pl
import pytest

from stream_rtm.events import DAY_US
from stream_rtm.logs.simulator import Simulation
from tests.learning.test_screening import DAYS, END, LENGTH, POSITION, TIME, as_events, history, kept, process

START = TIME.first().over("case")
ELAPSED = (TIME - START).dt.total_seconds() / 86_400
GAP = TIME.diff().over("case").dt.total_seconds()
SEEDS = range(3)


def group(count, seed):
    """A group of cases that is no column of the log."""
    return (pl.col("case").hash(seed) % count).cast(pl.Int64)


def working_days(start, end):
    return pl.business_day_count(start.dt.date(), end.dt.date())


def office_hours(moment):
    hours = (moment.dt.hour() + moment.dt.minute() / 60).clip(8, 18) - 8
    return pl.business_day_count(pl.date(1970, 1, 1), moment.dt.date()) * 10 + hours * (
        moment.dt.weekday() < 6
    )


def test_other_measures_of_the_time_to_the_end_are_left_out():
    leaks = {
        "working days": working_days(START, END),
        "working days left": working_days(TIME, END),
        "office hours": office_hours(END) - office_hours(START),
        "same month": END.dt.month() == START.dt.month(),
        "days per event": DAYS / LENGTH,
        "progress": ELAPSED / DAYS,
        "longest gap": GAP.max().over("case"),
        "day of the month": END.dt.day(),
        "day first": END.dt.strftime("%d%m%y").cast(pl.Int64),
    }
    assert kept(history(leaks, process(factor=1))) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_functions_of_the_duration_within_groups_are_left_out(seed):
    limit = pl.when(group(2, seed) == 0).then(DAYS.quantile(0.4)).otherwise(DAYS.quantile(0.8))
    leaks = {
        "slack": (5 + 5 * group(3, seed) - DAYS).round(1),
        "cost": DAYS * (50 + 40 * group(3, seed)),
        "cost to come": (DAYS - ELAPSED) * (50 + 40 * group(3, seed)),
        "partly wrong": pl.when(group(100, seed) < 15).then(group(40, seed + 9)).otherwise(DAYS),
        "breach": DAYS.gt(limit),
        "breach in working days": working_days(START, END) > 5 + 7 * group(2, seed),
        "label and team": DAYS.gt(DAYS.median()).cast(pl.String) + group(5, seed).cast(pl.String),
    }
    assert kept(history(leaks)) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_the_same_measures_of_the_past_are_kept(seed):
    honest = {
        "working days so far": working_days(START, TIME),
        "working days at the third event": pl.when(POSITION == 2).then(working_days(START, TIME)),
        "longest gap so far": GAP.cum_max().over("case"),
        "cost so far": ELAPSED * (50 + 40 * group(3, seed)),
        "breached so far": ELAPSED.gt(5 + 5 * group(2, seed)),
        "weekday of the start": START.dt.weekday(),
        "team": group(12, seed).cast(pl.String),
    }
    assert kept(history(honest)) == list(honest)


def caused(seed, values, factors=(1, 1, 1), delays=(0, 0, 0), slow_days=8):
    """Cases whose value stretches every wait or delays the last. For some, the third wait is long."""
    rng = np.random.default_rng(seed)
    rows = []
    for case, value in enumerate(rng.choice(values, 2000).tolist()):
        waits = rng.lognormal(0, 0.7, 4) * [0, 2, 2 + slow_days * (rng.random() < 0.3), 5]
        waits = waits * factors[value] + [0, 0, 0, delays[value]]
        days = rng.uniform(0, 900) + np.cumsum(waits)
        rows += [(f"c{case}", step, int(day * DAY_US), value) for step, day in zip("abcd", days, strict=True)]
    return history({"cause": pl.col("value")}, as_events(rows, "value"))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "effect",
    [
        {"values": [0, 0, 0, 0, 1], "factors": (1, 0.1)},
        {"values": [0, 1, 2], "factors": (0.3, 1, 3)},
        {"values": [0, 1, 2], "delays": (14, 30, 60)},
    ],
    ids=["express", "priority", "payment terms"],
)
def test_strong_causes_are_kept(effect, seed):
    assert kept(caused(seed, **effect)) == ["cause"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_priority_that_sets_the_pace_of_the_claims_is_kept(seed):
    slow, events = group(3, seed) == 0, Simulation(cases=900, days=180, seed=seed + 1).log().frame
    events = events.with_columns(timestamp=START + (TIME - START) * (1 + slow)).sort(
        TIME, maintain_order=True
    )
    assert kept(history({"priority": slow}, events)) == ["priority"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_label_between_two_distant_humps_is_left_out(seed):
    events = caused(seed, [0, 1], factors=(0.1, 1), slow_days=0).frame
    labels = {"slow": DAYS.gt(3), "next days": (END.dt.date() - START.dt.date()).dt.total_days() > 3}
    assert kept(history(labels, events, until=1)) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_evenly_spread_amounts_are_told_from_random_keys(seed):
    key = pl.col("case").rank("dense").hash(seed).rank("dense") * 37
    columns = {"amount": 1000 + group(99_000, seed), "key": key, "hash": group(10**9, seed)}
    assert kept(history(columns, until=1)) == ["amount"]
