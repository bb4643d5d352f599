"""Forecasts as of now, and the reasons given for them."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from stream_rtm import Engine, train
from stream_rtm.compiled import compiled
from stream_rtm.events import CORE_SCHEMA, DAY_S, DAY_US, EventBatch
from stream_rtm.logs.simulator import truth
from stream_rtm.monitoring.feed import Feed
from stream_rtm.monitoring.readings import explain
from stream_rtm.outlook import reasons
from stream_rtm.tracking.corrections import Correction


def now_of(engine):
    return pl.Series([engine.tracker.clock_us]).cast(pl.Datetime("us", "UTC"))[0]


def start(engine, case, activity):
    return engine.process({"case": case, "activity": activity, "timestamp": now_of(engine)}).to_dicts()[0]


def as_of_now(engine, case):
    return engine.scene().cases().row(by_predicate=pl.col("case") == case, named=True)


def test_with_no_silence_it_is_the_events_own_forecast(engine_with):
    engine = engine_with()
    said, now = start(engine, "x", truth.SUBMIT), as_of_now(engine, "x")
    for name in ("remaining_s", "lower_s", "upper_s"):
        assert now[name] == pytest.approx(said[name], abs=1)
    assert (now["next_activity"], now["risk"]) == (said["next_activity"], None)


def test_a_case_silent_past_its_forecast_still_has_time_to_go(engine_with):
    engine = engine_with()
    said = start(engine, "x", truth.SUBMIT)
    engine.tick(engine.tracker.clock_us + 25 * DAY_US)
    now = as_of_now(engine, "x")
    assert said["remaining_s"] < 25 * DAY_S
    assert 0 < now["lower_s"] < now["remaining_s"] < now["upper_s"]
    assert now["remaining_s"] > 5 * DAY_S


def test_silence_after_an_uncertain_end_makes_it_likelier_that_the_case_is_over(engine_with):
    engine, chances = engine_with(), []
    start(engine, "x", truth.UNCERTAIN_END)
    for _ in range(3):
        chances.append(as_of_now(engine, "x")["p_done"])
        engine.tick(engine.tracker.clock_us + 9 * DAY_US)
    assert chances[0] < chances[1] < chances[2] > 0.9


def test_a_case_that_a_payment_run_left_behind_is_due_at_a_later_run(engine_with):
    engine = engine_with()
    first = start(engine, "x", truth.RELEASE)["due"]
    engine.tick(int((first + timedelta(days=1)).timestamp() * 1e6))
    due = as_of_now(engine, "x")["due"]
    assert due > now_of(engine)
    assert (due.weekday() in truth.PAYMENT_WEEKDAYS, due.hour) == (True, 17)


def test_each_payment_run_of_the_week_has_its_own_cut_off(engine_with):
    """Claims are released from Wednesday to Sunday, so only Monday's run seems to close a day early."""
    engine = engine_with()
    now = now_of(engine)
    thursday_noon = (now + timedelta(days=(2 - now.weekday()) % 7 + 1)).replace(hour=12)
    engine.process({"case": "x", "activity": truth.RELEASE, "timestamp": thursday_noon - timedelta(hours=1)})
    engine.tick(int(thursday_noon.timestamp() * 1e6))
    scene = engine.scene()
    timetable = scene.batches.regular[scene.names.activities.index(truth.RELEASE)].timetable
    thursday_s, monday_s = timetable.cutoffs_s[np.argsort(timetable.slots_s[0])]
    assert thursday_s < DAY_S / 4 < DAY_S < monday_s
    now = scene.look_ahead(scene.rows()[1], own=False)[scene.cases()["case"].index_of("x")]
    assert now["remaining_s"] < DAY_S / 4


def test_on_a_real_log_it_beats_counting_the_last_forecast_down(real_events):
    log = EventBatch(real_events("BPIC2020_DomesticDeclarations").frame.select(*CORE_SCHEMA))
    engine, errors = Engine(train(log[:10_000]), learn=False), []
    ends, said = log.frame.group_by("case").agg(end=pl.col("timestamp").max()), []
    for events in log[10_000:20_000].chunks(1000):
        said.append(engine.process(events).frame.select("case", "seq", counted="due"))
        cases = engine.scene().cases().join(ends, on="case").join(pl.concat(said), on=["case", "seq"])
        dues, end = (pl.col("due"), pl.col("counted").clip(now_of(engine))), pl.col("end")
        errors.append(cases.filter(end > now_of(engine)).select((due - end).abs() for due in dues))
    ours, counted = pl.concat(errors).mean().row(0)
    assert ours < 0.9 * counted


def test_ended_and_closed_cases_are_done(engine_with):
    engine = engine_with(deadline="1h")
    start(engine, "closed", truth.SUBMIT)
    engine.correct(Correction("close", "closed"))
    now = as_of_now(engine, "closed")
    assert (now["status"], now["remaining_s"], now["risk"]) == ("done", 0, 0)
    paid = engine.scene().cases().filter(activity=truth.PAY)
    assert len(paid) > 0 == len(paid.filter(status="open"))


def test_the_reasons_add_up_and_name_the_payment_run(engine_with):
    engine = engine_with()
    for case in ("first", "second", "x"):
        start(engine, case, truth.RELEASE)
        engine.tick(engine.tracker.clock_us + 60_000_000)
    scene = engine.scene()
    cases = scene.cases()
    for case in cases.filter(status="open")["case"]:
        explained = explain(scene, case)
        parts_s = sum(reason.days or 0 for reason in explained.reasons) * DAY_S
        assert parts_s == pytest.approx(explained.forecast.remaining_s, abs=2)
    (text,) = (reason.text for reason in explain(scene, "x").reasons if reason.kind == "batch")
    assert f"“{truth.PAY}” batch is expected on Monday" in text or "on Thursday" in text
    assert f"with {len(cases.filter(activity=truth.RELEASE)) - 1} cases ahead" in text


def test_silence_is_said_to_lengthen_a_case_only_where_it_adds_time(engine_with):
    engine = engine_with()
    engine.tick(engine.tracker.clock_us + DAY_US)
    scene = engine.scene()
    found = [why for case in scene.cases()["case"][:200] for why in explain(scene, case).reasons]
    said = {(why.days > 0, "take longer" in why.text) for why in found if why.kind == "silence" and why.days}
    assert said == {(True, True), (False, False)}


def test_looking_changes_nothing(model, stream):
    watched, alone = Engine(model, learn=False), Engine(model, learn=False)
    for events in stream[:400].chunks(40):
        assert watched.process(events).frame.equals(alone.process(events).frame)
        watched.scene().cases()
    for name, rows in alone.model().snapshot.tables.items():
        assert np.array_equal(watched.model().snapshot.tables[name].data, rows.data)


def test_a_path_waits_no_longer_than_it_lasts_and_longer_than_its_knot(engine_with):
    prospects = engine_with().watch.prospects
    is_used = np.isfinite(prospects.silence_s)
    paths = prospects.paths[is_used]
    assert (paths["wait_s"] <= paths["total_s"]).all()
    assert (paths["wait_s"] > prospects.silence_s[is_used][:, None]).all()
    booked = prospects.states.activities.index(truth.BOOK) + 1
    assert prospects.paths["wait_s"][booked, 0] == pytest.approx(truth.CONSTANT_WAIT_S, abs=1)


def test_the_first_explained_case_finds_its_loop_ready(engine_with, monkeypatch):
    loop, engine, feed = compiled(reasons._count_ahead.py_func), engine_with(), Feed()
    monkeypatch.setattr(reasons, "_count_ahead", loop)
    start(engine, "x", truth.RELEASE)
    feed.catch_up(engine)
    ready = list(loop.signatures)
    explain(feed.reports["claims"].scene, "x")
    assert loop.signatures == ready != []
