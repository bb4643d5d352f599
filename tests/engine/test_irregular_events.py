"""Events that the history covered, and repeated, late or misdated ones."""

from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stream_rtm
from stream_rtm import Engine, EventBatch
from stream_rtm.logs.simulator import Simulation
from tests.making import DAY_S, cut, events_of, floored


def frozen(model):
    return Engine(model, learn=False)


def test_what_the_history_covered_is_skipped_and_counted(model, log, history, stream):
    engine = frozen(model)
    found = pl.concat(engine.process(batch).frame for batch in cut(log, seed=0))
    assert_frame_equal(found, frozen(model).process(stream).frame)
    assert (engine.counts.covered, engine.counts.accepted, engine.counts.duplicates) == (
        len(history),
        len(stream),
        0,
    )


def test_a_history_cut_between_ties_covers_exactly_its_own_whatever_the_ids():
    log = floored(Simulation(cases=60, seed=4).log(), "1d")
    end = next(row for row in range(200, len(log)) if len(set(log.time_us[row - 3 : row + 3])) == 1)
    renamed = EventBatch(log.frame.with_columns(event_id="other " + pl.col("event_id")))
    found = frozen(stream_rtm.train(log[:end])).process(renamed).frame
    assert found["event_id"].equals(renamed.frame["event_id"][end:])


@pytest.mark.parametrize("has_moved_on", [True, False])
def test_a_model_saved_from_an_engine_covers_all_that_it_had_whatever_the_ids(tmp_path, has_moved_on):
    log = floored(Simulation(cases=60, seed=4).log(), "1d")
    end = next(row for row in range(200, len(log)) if len(set(log.time_us[row - 3 : row + 3])) == 1)
    engine = frozen(stream_rtm.train(log[: end - (100 if has_moved_on else 2)]))
    engine.process(log[:end])
    engine.model().save(tmp_path)
    renamed = EventBatch(log.frame.with_columns(event_id="other " + pl.col("event_id")))
    found = frozen(stream_rtm.load(tmp_path)).process(renamed).frame
    assert_frame_equal(found, engine.process(renamed[end:]).frame)


def test_an_old_event_is_merely_late_once_the_history_is_passed(model, history, stream):
    engine = frozen(model)
    engine.process(stream[:5])
    old = history.frame[-1].with_columns(event_id=pl.lit("new"), case=pl.lit("new"))
    assert len(engine.process(EventBatch(old))) == 1
    assert len(engine.process(history[-1:])) == 0
    assert (engine.counts.covered, engine.counts.late, engine.counts.duplicates) == (0, 1, 1)


def test_an_id_of_the_history_on_a_new_event_is_no_duplicate(model, history, stream):
    ids = history.frame.group_by("case").agg(pl.last("event_id"))
    clashing = stream.frame.unique("case", keep="first", maintain_order=True).update(ids, on="case")
    assert clashing["event_id"].is_in(ids["event_id"].to_list()).any()
    assert len(frozen(model).process(EventBatch(clashing))) == len(clashing)


def test_a_repeated_id_is_dropped_and_an_equal_row_is_not(model, stream):
    engine = frozen(model)
    found = engine.process(EventBatch(stream.frame[[row // 2 for row in range(400)]])).frame
    assert_frame_equal(found, frozen(model).process(stream[:200]).frame)
    assert engine.counts.duplicates == 200
    twin = engine.process(EventBatch(stream.frame[199].with_columns(event_id=pl.lit("twin")))).frame
    assert twin["seq"][0] == found["seq"][-1] + 1


def test_an_event_out_of_order_gets_its_cases_due_date(model, history):
    first, second = history.frame.filter(case=history.frame["case"][0])["activity"][:2]
    rows = [("x", second, 3600), ("x", first, 600)]
    engine = frozen(model)
    found = engine.process(events_of(rows, start=history.frame["timestamp"][-1])).frame
    assert found["seq"].to_list() == [1, 2]
    assert found["next_activity"].n_unique() == 1
    assert found["lower_s"][1] >= 3000
    assert engine.counts.out_of_order == 1


def test_one_event_years_ahead_moves_no_clock_and_expires_nothing(model, stream):
    wrong = stream.frame[50].with_columns(
        pl.col("timestamp") + timedelta(days=3650), event_id=pl.lit("wrong"), case=pl.lit("wrong")
    )
    engine, steady = frozen(model), frozen(model)
    found = engine.process(EventBatch(pl.concat([stream.frame[:50], wrong, stream.frame[50:300]]))).frame
    expected = steady.process(stream[:300]).frame
    assert found.filter(pl.col("case") != "wrong")["seq"].equals(expected["seq"])
    assert (engine.tracker.clock_us, engine.counts.late) == (steady.tracker.clock_us, steady.counts.late)
    assert engine.counts.ahead == steady.counts.ahead + 1


def test_a_real_gap_is_believed_and_idle_cases_expire(model, history):
    engine, first = frozen(model), history.frame["activity"][0]
    rows = [(f"x{n}", first, 3650 * DAY_S + 60 * n) for n in range(4)]
    events = events_of(rows, start=history.frame["timestamp"][-1])
    assert len(engine.process(events)) == 4
    assert engine.tracker.clock_us == events.time_us[-1]
    assert set(engine.tracker.state.case_rows) == {"x0", "x1", "x2", "x3"}


def test_a_history_that_ends_with_a_lone_late_event_is_covered_whole():
    log = Simulation(cases=60, seed=4).log().frame
    log = pl.concat(
        [log, log[-1].with_columns(pl.col("timestamp") + timedelta(days=200), event_id=pl.lit("x"))]
    )
    engine = frozen(stream_rtm.train(EventBatch(log)))
    assert len(engine.process(EventBatch(log.with_columns(event_id="other " + pl.col("event_id"))))) == 0
    assert engine.counts.covered == len(log)


def test_cases_expire_in_a_restored_model_that_has_no_attributes():
    rows = [
        (f"c{day}", name, (day + later) * DAY_S) for day in range(60) for name, later in (("a", 0), ("b", 2))
    ]
    log = events_of(sorted(rows, key=lambda row: row[2]))
    engine = frozen(stream_rtm.train(log[:80]))
    engine.tick(int(log.time_us[-1]))
    assert engine.tracker.expired
    assert not engine.tracker.state.case_rows
