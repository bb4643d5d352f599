"""The table, the dicts and the JSON of forecasts say the same."""

import json
from datetime import UTC, datetime, timedelta

import msgspec
import polars as pl

from stream_rtm import Engine
from stream_rtm.events import EventBatch
from stream_rtm.logs.simulator import truth


def test_messages_and_dicts_say_what_the_table_says(model, stream):
    forecasts = Engine(model, learn=False).process(stream)
    frame = forecasts.frame
    assert list(map(json.loads, forecasts.to_json())) == msgspec.to_builtins(frame.to_dicts())
    assert forecasts.to_dicts() == frame.to_dicts()
    assert forecasts.cases == frame["case"].to_list()
    assert forecasts.latest(50).equals(frame.tail(50))


def test_a_message_has_any_text_as_given_and_its_times_in_utc(model):
    event = {"case": '"é\n\\', "activity": truth.SUBMIT, "timestamp": "2023-08-01T09:00:00.25+02:00"}
    (message,) = map(json.loads, Engine(model, learn=False).process(event).to_json())
    assert (message["case"], message["timestamp"]) == (event["case"], "2023-08-01T07:00:00.250000Z")


def test_a_due_date_stays_within_the_calendar(model, monkeypatch):
    engine = Engine(model, learn=False)
    answer = type(model.forecaster).answer

    def slow(*arguments):
        answers = answer(*arguments)
        answers["remaining_s"] = answers["upper_s"] = 1e9
        return answers

    monkeypatch.setattr(type(model.forecaster), "answer", slow)
    event = {"case": "far", "activity": truth.SUBMIT, "timestamp": "9998-12-31T00:00:00Z"}
    assert engine.process(event).to_dicts()[0]["due"] == datetime(9999, 12, 31, tzinfo=UTC)


def test_the_latest_forecasts_are_found_behind_a_duplicate_that_began_a_step(model, stream):
    event = stream.frame[:1]
    later = event.with_columns(pl.col("timestamp") + timedelta(microseconds=model.manifest.layout.step_us))
    forecasts = Engine(model, learn=False).process(EventBatch(pl.concat([event, later])))
    assert len(forecasts.latest(1)) == len(forecasts) == 1
