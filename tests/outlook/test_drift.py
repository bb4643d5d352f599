"""A payment run that moves from twice a week to every second week."""

import subprocess
import sys

import numpy as np
import pytest

from stream_rtm import Engine
from stream_rtm.events import DAY_US
from stream_rtm.logs.claims.timetable import next_payment_run
from stream_rtm.logs.simulator import Simulation, truth

DRIFTING = Simulation(cases=900, days=180, seed=1, drift_day=150)
"""The shared log until the drift, which comes on a Thursday before that day's run."""


@pytest.fixture(scope="module")
def first_late_run_us():
    return int(next_payment_run(np.array([DRIFTING.drift_us + DAY_US]), DRIFTING.drift_us)[0])


@pytest.fixture(scope="module")
def events(model, first_late_run_us):
    log = DRIFTING.log()
    return log[(log.time_us > model.until_us) & (log.time_us < first_late_run_us)]


def test_it_alerts_once_and_names_the_segment_before_any_delayed_case_is_paid(model, events):
    engine, alerts = Engine(model, learn=False), []
    for batch in events.chunks(200):
        engine.process(batch)
        alerts += engine.alerts.take()
        engine = Engine(engine.model(), learn=False)
    assert [(a["kind"], a["source"], a["target"]) for a in alerts] == [("drift", *truth.PAYMENT_SEGMENT)]
    assert engine.watch.drift.shifts[0].since_us > DRIFTING.drift_us


def test_it_brings_the_next_refit_forward(model, events):
    engine, refits_us = Engine(model), []
    engine.delegate = lambda homework: homework.is_refit and refits_us.append(engine.tracker.clock_us)
    engine.process(events)
    assert engine.watch.drift.shifts[0].since_us in refits_us


def test_an_unchanged_process_raises_none(model, stream):
    engine = Engine(model, learn=False)
    for batch in stream[: len(stream) * 3 // 4].chunks(100):
        engine.process(batch)
        assert engine.alerts.take() == []


def test_river_is_imported_before_the_first_event(model, tmp_path):
    model.save(tmp_path / "model")
    code = "import sys, stream_rtm as s; s.Engine(s.load(sys.argv[1])); print('river.drift' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "model"], text=True) == "True\n"
