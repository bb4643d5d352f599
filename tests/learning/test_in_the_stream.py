"""What the learner makes of attributes, of drift and of a long stream."""

import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stream_rtm
from stream_rtm import Engine, EventBatch
from stream_rtm.analysis.live import GOES_ON, hindsight
from stream_rtm.learning import sample
from stream_rtm.learning.answers import EXPERTS
from stream_rtm.logs.simulator import Simulation


def error_s(log, first, forecasts):
    rows = hindsight(log)[first:].hstack(forecasts.select("remaining_s")).filter(GOES_ON)
    return (rows["truth_s"] - rows["remaining_s"]).abs().mean()


def test_columns_that_give_the_future_away_change_no_forecast(log, history, stream, model):
    time = pl.col("timestamp")
    leaks = {
        "case:group": pl.col("activity").str.join(">").hash().cast(pl.String),
        "case:planned": time.max(),
        "case:size": (time.max() - time.min()).dt.total_seconds() / 3600,
        "budget": (time.max() - time).dt.total_seconds() / 60,
        "stamp": time.max().dt.epoch("s").cast(pl.Float64),
        "colour": pl.col("activity").last(),
    }
    leaky = EventBatch(log.frame.with_columns(**{name: leak.over("case") for name, leak in leaks.items()}))
    found = Engine(stream_rtm.train(leaky[: len(history)], process="claims")).process(leaky[len(history) :])
    assert_frame_equal(found.frame, Engine(model).process(stream).frame, check_exact=True)


def test_an_honest_attribute_is_kept_and_lowers_the_error(log):
    start = pl.col("timestamp").min().over("case")
    is_slow = pl.col("case").str.extract(r"(\d+)").cast(pl.Int64) % 3 == 0
    slowed = log.frame.with_columns(
        timestamp=start + (pl.col("timestamp") - start) * (1 + is_slow.cast(pl.Int64)),
        **{"case:priority": pl.when(is_slow).then(pl.lit("low")).otherwise(pl.lit("high"))},
    )
    log, first = EventBatch(slowed.sort("timestamp", maintain_order=True)), len(log) * 7 // 10

    def error_with(**settings):
        model = stream_rtm.train(log[:first], **settings)
        return error_s(log, first, Engine(model, learn=False).process(log[first:]).frame)

    assert error_with() < 0.93 * error_with(exclude_attributes=("case:priority",))


def test_learning_follows_a_drift_better_than_a_frozen_model():
    log = Simulation(cases=1100, days=260, seed=6, drift_day=110).log()
    first, settled = np.searchsorted(log.time_us, log.time_us[0] + np.array([110, 190]) * 86_400 * 10**6)
    model = stream_rtm.train(log[:first])
    frozen, learning = (
        Engine(model, learn=learn).process(log[first:]).frame[settled - first :] for learn in (False, True)
    )
    assert error_s(log, settled, learning) < 0.95 * error_s(log, settled, frozen)


def test_new_trees_have_no_weight_until_they_have_a_record():
    log = Simulation(cases=110, days=60, seed=7, cut_off=True).log()
    forecaster = stream_rtm.train(log).forecaster
    assert forecaster.trees
    assert forecaster.blend.weights[:, EXPERTS.index("median")] == pytest.approx(1)


def test_state_and_sample_stop_growing(monkeypatch):
    monkeypatch.setattr(sample, "MAX_ROWS", 1500)
    log = Simulation(cases_per_day=6, days=1000, seed=8, cut_off=True).log()
    engine, sizes = Engine(stream_rtm.train(log[:4000])), []
    engine.delegate = lambda homework: None
    for chunk in log[4000:].chunks(len(log) // 5):
        engine.process(chunk)
        sizes.append(sum(rows.data.nbytes for rows in engine.model().snapshot.tables.values()))
    assert len(engine.learner.sample) < 1700
    assert len(engine.tracker.state.case_rows) < 0.2 * log.frame["case"].n_unique()
    assert sizes[-1] < 1.25 * sizes[1]


def test_homework_is_done_on_the_sample_as_it_was_when_it_was_set(model, stream):
    engine = Engine(model)
    sample, moment = engine.learner.sample, (engine.tracker.state.names, engine.tracker.clock_us)
    expected, excerpt = sample.lesson(*moment), sample.excerpt(*moment)
    sample.drop(expected.seen.case_key[::2])
    engine.process(stream[:300])
    lesson = pickle.loads(pickle.dumps(excerpt)).lesson()
    assert np.array_equal(lesson.seen.case_key, expected.seen.case_key)
    assert lesson.answers.tobytes() == expected.answers.tobytes()
