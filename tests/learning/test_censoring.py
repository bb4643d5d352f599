"""Learning from histories whose cases are unfinished, end unannounced, or pause for a holiday."""

import random

import numpy as np
import pytest

import stream_rtm
from stream_rtm import Engine
from stream_rtm.config import Settings
from stream_rtm.events import DAY_US
from stream_rtm.learning.endings import fit_ending
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.quiet import quiet_days
from tests.making import DAY_S, events_of


def history_of(cases, days):
    rows = [
        (f"c{n}", activity, day * DAY_S)
        for n, case in enumerate(cases)
        for activity, day in case
        if day < days
    ]
    return events_of(sorted(rows, key=lambda row: row[2]))


def forecast(model, activity, day):
    return Engine(model, learn=False).process(events_of([("new", activity, day * DAY_S)])).to_dicts()[0]


def test_open_cases_keep_the_forecast_from_running_short():
    rng = random.Random(1)
    starts = [300 * rng.random() ** 0.4 for _ in range(3000)]  # a growing load leaves many cases open
    cases = [[("open", start), ("close", start + rng.uniform(10, 110))] for start in starts]
    finished = np.median([close - start for (_, start), (_, close) in cases if close < 300])
    engine = Engine(stream_rtm.train(history_of(cases, 300)), learn=False)
    found = engine.process(events_of([(f"new{n}", "open", (300 + n / 14) * DAY_S) for n in range(98)])).frame
    assert finished < 53
    assert found["remaining_s"].mean() / DAY_S == pytest.approx(60, abs=4)
    assert found["p_done"].max() < 0.02


def test_the_chance_of_ending_is_not_raised_by_cases_that_are_still_waiting():
    rng = np.random.default_rng(2)
    age, wait, ends = np.linspace(100, 0, 4000), rng.exponential(10, 4000), rng.random(4000) < 0.3
    went_on = ~ends & (wait < age)
    ending = fit_ending(np.where(went_on, wait, age), went_on)
    assert 1 - went_on.mean() > 0.36
    assert ending.p_done == pytest.approx(0.3, abs=0.03)
    silence = np.array([0.0, 10, 30])
    assert ending.done_after(silence) == pytest.approx(0.3 / (0.3 + 0.7 * np.exp(-silence / 10)), abs=0.04)


def test_the_oldest_cases_coming_back_once_does_not_reopen_all_the_others():
    starts = np.linspace(0, 400, 1500)
    cases = [[("open", start), ("paid", start + 5), *[("noted", 390)] * int(start < 25)] for start in starts]
    found = forecast(stream_rtm.train(history_of(cases, 400)), "open", 400)
    assert found["remaining_s"] / DAY_S == pytest.approx(5, abs=1)


def test_a_yearly_shutdown_is_allowed_for_the_next_time():
    rng, shut = random.Random(3), (200, 214)

    def worked(start, days):
        return start + days + (shut[1] - shut[0]) * (start < shut[0] <= start + days)

    starts = [day for _ in range(5000) if not shut[0] <= (day := rng.uniform(0, 480)) < shut[1]]
    cases = [[("open", start), ("close", worked(start, rng.uniform(4, 6)))] for start in starts]
    model = stream_rtm.train(history_of(cases, 480))
    assert forecast(model, "open", 366 + 150)["remaining_s"] / DAY_S == pytest.approx(5, abs=0.5)
    assert forecast(model, "open", 366 + 197)["remaining_s"] / DAY_S == pytest.approx(19, abs=4)


def test_a_quiet_spell_that_holds_no_case_up_is_not_taken_for_the_shutdown():
    rng, shut, quiet = random.Random(3), (200, 214), (116, 130)
    starts = [rng.uniform(0, 480) for _ in range(6000)]
    starts = [day for day in starts if not (shut[0] <= day < shut[1] or quiet[0] <= day < quiet[1])]
    ends = [day + rng.uniform(4, 6) for day in starts]
    cases = [[("open", a), ("close", b + 14 * (a < shut[0] <= b))] for a, b in zip(starts, ends, strict=True)]
    model = stream_rtm.train(history_of(cases, 480))
    assert forecast(model, "open", 366 + 120)["remaining_s"] / DAY_S == pytest.approx(5, abs=1)
    assert forecast(model, "open", 366 + 197)["remaining_s"] / DAY_S == pytest.approx(19, abs=4)


@pytest.mark.parametrize(("stop_days", "days_since"), [(120, 0.5), (120, 6), (20, 3)])
def test_a_standstill_says_nothing_about_the_cases_after_it(stop_days, days_since):
    rng, now = random.Random(4), 150 + stop_days + days_since
    times = [(start, start + rng.uniform(4, 6)) for start in np.linspace(0, 160, 2000)]
    times = [[day + stop_days * (day > 150) for day in case] for case in times]
    model = stream_rtm.train(history_of([[("open", a), ("close", b)] for a, b in times], now))
    found = forecast(model, "open", now)
    assert found["remaining_s"] / DAY_S == pytest.approx(5, abs=0.5)
    assert found["upper_s"] / DAY_S < 7


@pytest.mark.parametrize("seasons", [1, 3])
def test_a_silence_that_the_cases_always_wait_through_is_no_standstill(seasons):
    starts = np.linspace(0, 5, 300)
    cases = [[("open", a), ("close", a + 80)] for season in range(seasons) for a in starts + 100 * season]
    model = stream_rtm.train(history_of(cases, 1000))
    assert forecast(model, "open", 100 * seasons)["remaining_s"] / DAY_S == pytest.approx(80, abs=5)


@pytest.mark.parametrize("period_days", [10, 14])
def test_the_days_between_two_batches_are_no_lull(period_days):
    work = np.random.default_rng(0).uniform(0, 500, 6000)
    days = np.append(work[:1200], np.ceil(work / period_days) * period_days).astype(int)
    assert quiet_days(days * DAY_US, np.ones(len(days), bool)) == []


def test_a_new_way_of_ending_does_not_pass_for_ever_longer_waits():
    steps = [("open", 0), ("check", 1), ("close", 2)]
    starts = np.linspace(0, 200, 600)
    cases = [[(name, start + day) for name, day in steps[: 3 if start < 140 else 2]] for start in starts]
    assert forecast(stream_rtm.train(history_of(cases, 200)), "open", 200)["remaining_s"] < 4 * DAY_S


@pytest.mark.parametrize("days", [[-45_000], [350_000], [350_000, 350_001, 350_002]])
def test_placeholder_dates_set_neither_the_window_nor_the_clock(days, caplog):
    cases = [[("open", day), ("close", day + 2)] for day in range(20)]
    for case, day in zip(cases, days, strict=False):
        case.append(("note", day))
    model = stream_rtm.train(history_of(cases, 10**6))
    assert f"not learned from: {len(days)} of them" in caplog.text
    assert model.manifest.layout.window_s == 2 * DAY_S
    assert forecast(model, "open", 22)["remaining_s"] == pytest.approx(2 * DAY_S, rel=1e-3)


def test_an_unknown_activity_is_not_taken_for_a_rare_ending():
    cases = [[("open", day), ("work", day + 1), (f"end {day % 12}", day + 2)] for day in range(40)]
    model = stream_rtm.train(history_of(cases, 50))
    assert forecast(model, "renamed", 42)["status"] == "open"
    assert forecast(model, "end 3", 42)["status"] == "likely_done"


@pytest.mark.parametrize("lately", ["half stop", "all stall", "the slow stall"])
def test_recent_silent_cases_are_over_only_if_slow_ones_overtake_them(lately):
    rng = np.random.default_rng(4)
    age, wait = np.linspace(400, 0, 2000), rng.exponential(10, 2000)
    still_go_on = {"half stop": rng.random(2000) < 0.5, "all stall": False, "the slow stall": wait < 3}
    went_on = (wait < age) & ((age > 70) | still_go_on[lately])
    exposure = np.where(went_on, wait, age)
    done = fit_ending(exposure, went_on).done_by_kind(age, exposure, went_on, [np.zeros(2000, np.int64)])
    assert (done[~went_on & (age > 45)].mean() > 0.5) == (lately == "half stop")


@pytest.mark.parametrize("batches", [1, 5])
def test_cases_that_one_batch_leaves_behind_are_not_over(batches):
    age = np.linspace(1000, 0, 4000)
    left_ago = (age - 60) // 50 * 50 + 5
    is_left_behind = (left_ago < 50 * batches) & (np.arange(4000) % 2 == 0)
    went_on = (left_ago > 0) & ~is_left_behind
    exposure = np.where(went_on, age - left_ago, age)
    done = fit_ending(exposure, went_on).done_by_kind(age, exposure, went_on, [np.zeros(4000, np.int64)])
    assert (done[is_left_behind & (age > 60)].mean() > 0.5) == (batches > 1)


def test_a_trickle_of_slow_exits_does_not_end_the_cases_that_wait_for_an_overdue_batch():
    age, number = np.linspace(3000, 0, 6000), np.arange(6000)
    left_ago = (age - 300) // 350 * 350
    is_batched, is_stray = left_ago >= 700, (number % 10 == 0) & (age > 490)
    exposure = np.where(is_batched, age - left_ago, np.where(is_stray, 490, age))
    went_on = is_batched | is_stray
    done = fit_ending(exposure, went_on).done_by_kind(age, exposure, went_on, [np.zeros(6000, np.int64)])
    assert done[~went_on].mean() < 0.1


def test_no_interval_reaches_past_the_longest_case_seen():
    rng = random.Random(5)
    starts = np.linspace(0, 300, 900)
    cases = [
        [("open", s), ("treat", s + 1), *[("return", s + 600 * rng.random() ** 2)] * (n % 2)]
        for n, s in enumerate(starts)
    ]
    assert 50 < forecast(stream_rtm.train(history_of(cases, 300)), "open", 300)["upper_s"] / DAY_S < 300


def test_the_events_of_an_open_case_do_not_share_one_imagined_future():
    rng, tests = random.Random(6), [("test", step / 100) for step in range(40)]
    lives = [[*tests, ("close", 60 if rng.random() < 0.25 else 5)] for _ in range(400)]
    cases = [[(activity, start + day) for activity, day in life] for start, life in enumerate(lives)]
    engine = Engine(stream_rtm.train(history_of(cases, 400)))
    labels = Labels(
        engine.learner.sample.excerpt(engine.tracker.state.names, engine.tracker.clock_us).lesson(),
        Settings(),
    )
    young = [
        labels.remaining_s[labels.case == case] for case in np.unique(labels.case[labels.age_s < 4 * DAY_S])
    ]
    long_parts = [np.mean(drawn_s > 30 * DAY_S) for drawn_s in young if len(drawn_s) == 40]
    assert len(long_parts) >= 3
    assert 0 < min(long_parts) <= max(long_parts) < 0.6
