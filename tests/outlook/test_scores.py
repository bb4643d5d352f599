"""Error, bias and coverage before cases finish, and the audit that they come from."""

import numpy as np
import pytest

from stream_rtm import Engine
from stream_rtm.outlook import audit
from stream_rtm.outlook.audit import Outcomes
from stream_rtm.outlook.scores import overall_scores
from stream_rtm.tracking.case_names import keys_of
from stream_rtm.tracking.corrections import Correction
from stream_rtm.tracking.records import AUDITED
from tests.making import cut


def test_open_cases_count_in_the_censored_form_alone():
    # All were forecast to take 10 (8 to 12): one took 11, one is open after 30, and one is open after 5.
    said = np.zeros(30, AUDITED)
    said["lower_s"], said["remaining_s"], said["upper_s"] = 8, 10, 12
    said["median_s"], said["median_upper_s"] = 20, 40
    age_s, passed_s, is_open = np.repeat([[30, 30, 5], [11, 2, 2], [0, 1, 1]], 10, axis=1)
    scores = overall_scores(Outcomes(said, age_s, passed_s, is_open > 0))
    found = {(s.predictor, s.form): (s.forecasts, s.error_s, s.bias_s, s.coverage) for s in scores}
    assert found["model", "censored"] == pytest.approx((30, 7, -7, 0.5))
    assert found["model", "finished"] == pytest.approx((10, 1, -1, 1))
    assert found["baseline", "censored"] == pytest.approx((30, 19 / 3, -1 / 3, 1))


def test_the_audit_is_bounded_and_the_same_wherever_batches_are_cut(model, stream, monkeypatch):
    monkeypatch.setattr(audit, "MOST_ROWS", 200)
    whole, in_pieces, events = Engine(model, learn=False), Engine(model, learn=False), stream[:1200]
    whole.process(events)
    for batch in cut(events, seed=1):
        in_pieces.process(batch)
        in_pieces = Engine(in_pieces.model(), learn=False)
    assert 100 < len(whole.watch.outcomes().said) <= whole.watch.audit.table.size < 300
    assert np.array_equal(whole.watch.outcomes().said, in_pieces.watch.outcomes().said)
    assert whole.watch.drift == in_pieces.watch.drift


def test_an_erased_case_leaves_the_audit(engine_with):
    engine = engine_with()
    case = engine.scene().cases().filter(status="open")["case"][-1]
    assert keys_of([case])[0] in engine.watch.audit.table.rows["case_key"]
    engine.correct(Correction("erase", case))
    assert keys_of([case])[0] not in engine.watch.audit.table.rows["case_key"]


def test_a_restored_audit_may_outlive_its_cases(engine_with):
    engine = engine_with()
    cases, now_us = engine.tracker.state.cases.rows[:3].copy(), engine.tracker.clock_us
    assert engine.watch.audit.table.rows["case_row"].max() > 3
    assert set(engine.watch.audit.outcomes(cases, now_us).said["case_row"]) <= {0, 1, 2}
