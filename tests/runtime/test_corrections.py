"""Closing, cancelling and erasing cases, and recording deadlines."""

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from stream_rtm import Engine
from stream_rtm.events import SECOND_US, iso
from stream_rtm.tracking.case_names import keys_of
from stream_rtm.tracking.corrections import Correction


def event(case, time_us, activity="Submit claim"):
    return {"event_id": f"{case}-{time_us}", "case": case, "activity": activity, "timestamp": time_us}


@pytest.fixture
def engine(model):
    """An engine whose newest case, `mine`, waits in a queue."""
    engine = Engine(model)
    engine.is_delegate_busy = True
    engine.process(event("mine", engine.tracker.clock_us + SECOND_US))
    return engine


def open_cases_a_second_later(engine):
    engine.tick(engine.tracker.clock_us + SECOND_US)
    return engine.tracker.open_cases


def is_sampled(engine, case):
    return keys_of([case])[0] in engine.learner.sample.table.rows["case_key"]


@pytest.mark.parametrize("is_held", [True, False])
@pytest.mark.parametrize(
    ("kind", "remembered", "sampled"),
    [("close", True, True), ("cancel", True, False), ("erase", False, False)],
)
def test_a_case_leaves_its_queue_once(engine, kind, remembered, sampled, is_held):
    before = open_cases_a_second_later(Engine(engine.model()) if is_held else engine)
    assert is_sampled(engine, "mine")
    assert engine.correct(Correction(kind, "mine"))
    assert engine.correct(Correction(kind, "mine")) == remembered
    assert open_cases_a_second_later(engine) == before - 1
    assert ("mine" in engine.tracker.state.case_rows) == remembered
    assert is_sampled(engine, "mine") == sampled


@pytest.mark.parametrize(("kind", "seq"), [("close", 2), ("cancel", 2), ("erase", 1)])
def test_a_later_event_reopens_a_closed_case_and_starts_an_erased_one_anew(engine, kind, seq):
    before = open_cases_a_second_later(engine)
    engine.correct(Correction(kind, "mine"))
    (forecast,) = engine.process(event("mine", engine.tracker.clock_us + 1, "Check claim")).to_dicts()
    assert forecast["seq"] == seq
    assert open_cases_a_second_later(engine) == before


def test_tied_events_do_not_see_a_correction(engine):
    now_us = engine.tracker.clock_us + SECOND_US
    other, correction = Engine(engine.model()), Correction("close", "mine", now_us)
    engine.correct(correction)
    assert_frame_equal(engine.process(event("x", now_us)).frame, other.process(event("x", now_us)).frame)
    other.correct(correction)
    assert open_cases_a_second_later(engine) == open_cases_a_second_later(other)


def test_a_close_older_than_the_cases_last_event_is_ignored(engine):
    assert not engine.correct(Correction("close", "mine", engine.tracker.clock_us - 1))
    assert not engine.correct(Correction("close", "nobody"))


def test_a_correction_dated_years_ahead_does_not_move_the_clock(engine):
    before = iso(engine.tracker.clock_us)
    assert engine.correct(Correction("close", "mine", 4_000_000_000 * SECOND_US))
    assert iso(engine.tracker.clock_us) == before


def test_an_erased_case_leaves_no_trace_in_the_state(model, history):
    case = history.frame["case"][-1]
    engine, quoted = Engine(model), f'"{case}"'.encode()
    assert quoted in model.snapshot.documents["coverage"]
    engine.correct(Correction("erase", case))
    left = engine.model().snapshot
    assert case not in left.case_ids.values()
    assert not any(quoted in document for document in left.documents.values())
    assert not any(keys_of([case]).tobytes() in rows.data.tobytes() for rows in left.tables.values())
    assert engine.changes().documents["coverage"] == left.documents["coverage"]


def test_a_deadline_is_kept_with_the_case(engine):
    engine.correct(Correction("deadline", "mine", deadline_us=123))
    state = Engine(engine.model()).tracker.state
    assert np.flatnonzero(state.cases.rows["deadline_us"] == 123).tolist() == [state.case_rows["mine"]]
