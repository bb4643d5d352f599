"""The interval's calibration."""

import numpy as np
import pytest

import stream_rtm
from stream_rtm import Engine
from stream_rtm.learning.answers import ANSWER
from stream_rtm.learning.calibration import Calibration, grain_of
from tests.making import DAY_S, events_of

ROWS = 20_000
ONE_ACTIVITY = np.zeros(ROWS, np.int64)


def answers_of(lower_s, remaining_s, upper_s):
    answers = np.zeros(ROWS, ANSWER)
    answers["raw_lower_s"], answers["remaining_s"], answers["raw_upper_s"] = lower_s, remaining_s, upper_s
    answers["paths_upper_s"] = 1e9
    return answers


def calibrated(answers, truth_s):
    Calibration.fit(answers, truth_s, np.ones(ROWS), ONE_ACTIVITY, 1, 1e12, 0).apply(ONE_ACTIVITY, answers)
    return answers


@pytest.mark.parametrize("lower_factor", [1 / 1.5, 1.0, 1.5])
@pytest.mark.parametrize("upper_factor", [0.5, 1.0, 2.0])
def test_no_factor_closes_either_side_of_an_interval(lower_factor, upper_factor):
    answers = answers_of(*1e5 * np.exp(np.random.default_rng(0).normal(0, 0.3, (3, ROWS))))
    calibration = Calibration.blank()
    calibration.lower_factor, calibration.upper_factor = lower_factor, upper_factor
    calibration.apply(ONE_ACTIVITY, answers)
    assert (answers["lower_s"] > 0).all()
    assert (answers["lower_s"] < answers["remaining_s"]).all()
    assert (answers["upper_s"] > answers["remaining_s"]).all()


@pytest.mark.parametrize("spread", [0.7, 1.4])
def test_calibration_brings_both_ends_nearer_to_their_levels(spread):
    truth_s = 1e5 * np.exp(np.random.default_rng(0).normal(0, 0.3 * spread, ROWS))
    answers = calibrated(answers_of(*1e5 * np.exp([-0.3 * 1.645, 0, 0.3 * 1.645])), truth_s)
    for name, level in (("lower_s", 0.05), ("upper_s", 0.95)):
        before, after = (abs(np.mean(truth_s < answers[end]) - level) for end in (f"raw_{name}", name))
        assert after < 0.7 * before


def test_the_interval_narrows_where_the_forecast_knows_more_than_the_case_tells():
    rng = np.random.default_rng(0)
    forecast_s = rng.uniform(1e5, 1e6, ROWS)
    truth_s = forecast_s + rng.normal(0, 2e4, ROWS)
    answers = calibrated(answers_of(1.4e5, forecast_s, 9.6e5), truth_s)
    assert (answers["upper_s"] - answers["lower_s"]).max() < 1e5
    assert np.mean((answers["lower_s"] <= truth_s) & (truth_s <= answers["upper_s"])) > 0.85


def test_the_interval_follows_the_paths_where_only_some_cases_may_miss_a_batch():
    rng = np.random.default_rng(0)
    may_miss = rng.random(ROWS) < 0.2
    answers = answers_of(5e4, 1e5, 7e5)
    answers["paths_upper_s"] = np.where(may_miss, 7e5, 1e5)
    upper_s = calibrated(answers, np.where(may_miss & (rng.random(ROWS) < 0.4), 7e5, 1e5))["upper_s"]
    assert upper_s[~may_miss].max() < 1.1e5 < 6e5 < upper_s[may_miss].min()


@pytest.mark.parametrize("grain_s", [60, DAY_S])
def test_the_interval_holds_quick_cases_whose_times_are_whole_units(grain_s):
    rng = np.random.default_rng(0)
    starts = rng.uniform(0, 300, 1500)
    rows = [
        (f"c{number}", activity, int(start + later) * grain_s)
        for number, start in enumerate(starts)
        for activity, later in (("open", 0), ("close", rng.uniform(0, 0.8)))
    ]
    model = stream_rtm.train(events_of(sorted(rows, key=lambda row: row[2])))
    (found,) = Engine(model, learn=False).process(events_of([("new", "open", 301 * grain_s)])).to_dicts()
    assert found["lower_s"] == 0
    assert grain_s <= found["upper_s"] < 1.1 * grain_s


@pytest.mark.parametrize(
    ("waits_s", "grain_s"),
    [
        ([0, DAY_S, 60 * DAY_S + 3600, DAY_S - 3600], DAY_S),
        ([0, 3600, 3600], 3600),
        ([120, 3600], 60),
        ([1, 60], 1),
        ([0.25, 1], 0),
        ([0, 0], 0),
    ],
)
def test_the_grain_is_the_coarsest_unit_that_fits(waits_s, grain_s):
    assert grain_of(np.array(waits_s, float)) == grain_s
