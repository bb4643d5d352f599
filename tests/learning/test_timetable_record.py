"""A timetable is followed only while it forecasts well."""

import random

import numpy as np
import pytest

import stream_rtm
from tests.learning.test_censoring import forecast, history_of
from tests.making import DAY_S, events_of


def rounds(arrive_within_days):
    """A batch every four to six days takes the cases that came just before it."""
    rng, cases, day = random.Random(1), [], 0
    for _ in range(60):
        day += rng.uniform(4, 6)
        cases += [[("ready", day - rng.uniform(0.01, arrive_within_days)), ("ship", day)] for _ in range(20)]
    return stream_rtm.train(history_of(cases, day + 0.01)), day


def test_a_timetable_is_followed_even_if_its_cycle_is_longer_than_the_window():
    model, day = rounds(arrive_within_days=4)
    assert model.manifest.layout.window_s < 4 * DAY_S
    assert model.forecaster.paths.main == ("ready", "ship")
    assert forecast(model, "ready", day + 1)["remaining_s"] / DAY_S == pytest.approx(4, abs=1)


def test_batches_that_follow_their_cases_set_no_timetable():
    model, day = rounds(arrive_within_days=0.4)
    assert stream_rtm.Engine(model).tracker.state.header.rows[0]["timed"][0]
    assert model.forecaster.paths.main is None
    assert forecast(model, "ready", day + 1)["remaining_s"] / DAY_S < 0.4


def test_a_path_makes_the_batch_whose_cut_off_an_earlier_batch_just_meets():
    cases = [
        [("ready", day), ("pack", packed := (day // 3.5 + 1) * 3.5), ("ship", (packed // 7 + 1) * 7)]
        for day in np.random.default_rng(0).uniform(0, 120, 800).tolist()
    ]
    engine = stream_rtm.Engine(stream_rtm.train(history_of(cases, 105.1)), learn=False)
    days = np.linspace(105.2, 108.3, 30)
    pieces = engine.process(events_of([(f"new{day}", "ready", day * DAY_S) for day in days])).pieces
    upper_s = np.concatenate([piece.answers["paths_upper_s"] for piece in pieces])
    assert days + upper_s / DAY_S == pytest.approx(112, abs=0.01)
