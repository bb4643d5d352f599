"""What must never change a forecast, with learning on and off."""

import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import stream_rtm
from stream_rtm import Engine
from stream_rtm.logs.simulator import Simulation
from stream_rtm.runtime.feeder import as_json
from tests.making import cut, floored, with_ties_shuffled

seeds = given(st.integers(0, 10**6))
few = settings(max_examples=3)


@pytest.fixture(scope="module")
def tied():
    """A history and a stream in which most events share their timestamp with another."""
    log = floored(Simulation(cases=450, days=110, seed=2).log(), "6h")
    middle = int(log.time_us.searchsorted(log.time_us[len(log) * 6 // 10]))
    return log[:middle], log[middle : middle + 500]


@pytest.fixture(scope="module")
def model(tied):
    return stream_rtm.train(tied[0])


@pytest.fixture(scope="module", params=[False, True], ids=["frozen", "learning"])
def learn(request):
    return request.param


@pytest.fixture(scope="module")
def expected(model, tied, learn):
    engine = Engine(model, learn=learn)
    frame = engine.process(tied[1]).frame
    assert (engine.forecaster.trees is not model.forecaster.trees) == learn
    assert (frame["model"].n_unique() > 2) == learn
    return frame


def assert_same(found, expected):
    assert_frame_equal(found, expected, check_exact=True)


@few
@seeds
def test_later_events_change_nothing(model, tied, learn, expected, seed):
    count = seed % len(expected)
    assert_same(Engine(model, learn=learn).process(tied[1][:count]).frame, expected[:count])


@few
@seeds
def test_batch_boundaries_change_nothing(model, tied, learn, expected, seed):
    engine = Engine(model, learn=learn)
    assert_same(pl.concat(engine.process(batch).frame for batch in cut(tied[1], seed, 60)), expected)


@few
@seeds
def test_the_order_of_tied_cases_changes_nothing(model, tied, learn, expected, seed):
    found = Engine(model, learn=learn).process(with_ties_shuffled(tied[1], seed)).frame
    assert not found["event_id"].equals(expected["event_id"])
    assert_same(found.sort("event_id"), expected.sort("event_id"))


def test_the_order_of_tied_cases_in_the_history_changes_nothing(tied, learn, expected):
    model = stream_rtm.train(with_ties_shuffled(tied[0], seed=1))
    assert_same(Engine(model, learn=learn).process(tied[1]).frame, expected)


@few
@seeds
def test_saving_and_loading_change_nothing(model, tied, learn, expected, tmp_path_factory, seed):
    folder, found = tmp_path_factory.mktemp("model"), []
    for batch in cut(tied[1], seed, 3):
        model.save(folder)
        engine = Engine(stream_rtm.load(folder), learn=learn)
        found.append(engine.process(batch).frame)
        model = engine.model()
    assert_same(pl.concat(found), expected)


def test_dicts_one_by_one_give_what_a_batch_gives(model, tied):
    events, engine = tied[1][:40], Engine(model, learn=False)
    rows = map(json.loads, as_json(events))
    found = [forecast for row in rows for forecast in engine.process(row).to_dicts()]
    assert found == Engine(model, learn=False).process(events).to_dicts()
