"""`replay` and `demo`."""

import csv
import json
import signal
import uuid

import polars as pl
import pytest
from kafka import KafkaConsumer
from polars.testing import assert_frame_equal

from stream_rtm import Engine
from stream_rtm.analysis.live import LiveSplit
from stream_rtm.runtime import output, pacing
from tests.making import events_of


def test_with_no_model_it_trains_streams_and_scores_beside_the_median(run, files, log, tmp_path):
    result = json.loads(
        run("replay", files / "claims.jsonl", "--out", tmp_path / "f.parquet", "--json").stdout
    )
    split, written = LiveSplit.of(log), pl.read_parquet(tmp_path / "f.parquet")
    assert written["event_id"].equals(log.frame["event_id"][split.history_events :])
    rows = split.rows[split.history_events :].hstack(written.select("remaining_s"))
    rows = rows.filter(split.is_scored[split.history_events :])
    assert result["rows"] == len(rows)
    assert result["mae_days"] == pytest.approx((rows["truth_s"] - rows["remaining_s"]).abs().mean() / 86_400)
    assert result["mae_days"] < result["median_mae_days"]
    assert list(tmp_path.iterdir()) == [tmp_path / "f.parquet"]


@pytest.mark.parametrize("ending", ["parquet", "jsonl", "csv"])
def test_each_format_holds_the_engines_forecasts(
    run, files, model, history, stream, tmp_path, monkeypatch, ending
):
    monkeypatch.setattr(pacing, "CHUNK", 300)
    monkeypatch.setattr(output, "PART_ROWS", 500)
    out = tmp_path / f"f.{ending}"
    result = run("replay", files / "claims.jsonl", "--model", files / "model", "--no-learn", "--out", out)
    assert f"Skipped {len(history):,} events that the model's history already covered" in result.stdout
    assert "median per activity" in result.stdout
    forecasts = Engine(model, learn=False).process(stream)
    expected = forecasts.frame
    if ending == "jsonl":
        assert out.read_bytes().splitlines() == list(forecasts.to_json())
    if ending == "csv":
        expected = expected.unnest("inter_case", separator=".")
    read = {"parquet": pl.read_parquet, "jsonl": pl.read_ndjson, "csv": pl.read_csv}[ending]
    assert_frame_equal(read(out, schema=expected.schema), expected, check_exact=True)


def test_a_log_that_the_history_covers_whole_points_to_replay_without_a_model(run, files, tmp_path):
    result = run("replay", files / "history.jsonl", "--model", files / "model", "--out", tmp_path / "f.csv")
    assert result.exit_code == 1
    assert "already covers all" in result.stderr
    assert "without --model" in result.stderr
    assert not list(tmp_path.iterdir())


def test_text_that_a_spreadsheet_would_run_stays_text(run, files, tmp_path):
    cases = ["=1+1", "@SUM(A1)", "-2+3", "+A1", "-7", "plain"]
    rows = [{"case": case, "activity": "Submit claim", "timestamp": "2024-01-01T09:00Z"} for case in cases]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run(
        "replay",
        tmp_path / "log.jsonl",
        "--model",
        files / "model",
        "--no-learn",
        "--out",
        tmp_path / "f.csv",
    )
    written = [row["case"] for row in csv.DictReader((tmp_path / "f.csv").read_text().splitlines())]
    assert written == ["'=1+1", "'@SUM(A1)", "'-2+3", "'+A1", "-7", "plain"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "f.xlsx"], ".parquet, .jsonl, .csv"),
        (["--out", "caf\udce9.csv"], "UTF-8"),
        (["--out", "claims.jsonl/f.csv"], "claims.jsonl/f.csv cannot be written: Not a directory"),
        (["--speed", "fast"], "'fast' is not a valid"),
        (["--speed", "0"], "not above 0"),
        (["--speed", "nan"], "not above 0"),
        (["--duration", "soon"], "such as 90s"),
        (["--speed", "2", "--duration", "1m"], "not both"),
        (["--topic", "t"], "needs --kafka"),
        (["--timezone", "Mars/Olympus"], "time zone"),
        (["--model", "nowhere"], "not a model"),
        (["--end-activity", "Pay clam"], "'Pay claim'"),
        (["--model", "model", "--end-activity", "Pay claim"], "Train again"),
    ],
)
def test_a_bad_option_names_its_cause(run, files, monkeypatch, options, cause):
    monkeypatch.chdir(files)
    result = run("replay", "claims.jsonl", *options)
    assert result.exit_code in (1, 2)
    assert cause in result.stderr


def test_kafka_gets_the_events_in_order_keyed_by_case(run, files, log, kafka):
    topic = f"replayed-{uuid.uuid4().hex}"
    result = run("replay", files / "claims.jsonl", "--kafka", kafka, "--topic", topic, "--json")
    assert json.loads(result.stdout) == {"events": len(log), "topic": topic}
    consumer = KafkaConsumer(
        topic, bootstrap_servers=kafka, auto_offset_reset="earliest", consumer_timeout_ms=30_000
    )
    messages = [next(consumer) for _ in range(len(log))]
    consumer.close()
    found = [(json.loads(message.value)["event_id"], message.key.decode()) for message in messages]
    assert found == log.frame.select("event_id", "case").rows()


@pytest.mark.parametrize(
    ("speed", "duration_s", "rushed", "expected_s"),
    [
        (None, None, 0, [0, 0, 0, 0]),
        (10, None, 0, [0, 1, 1, 10]),
        (None, 50, 0, [0, 5, 5, 50]),
        (10, None, 1, [0, 0, 0, 9]),
    ],
)
def test_each_event_is_handed_out_when_it_is_due(monkeypatch, speed, duration_s, rushed, expected_s):
    class Clock:
        now_s = 0.0

        def monotonic(self):
            return self.now_s

        def sleep(self, seconds):
            self.now_s += seconds

    clock, events = Clock(), events_of([("a", "x", 0), ("a", "y", 10), ("b", "x", 10), ("b", "y", 100)])
    monkeypatch.setattr(pacing, "time", clock)
    misdated = events_of([*(("a", "x", second) for second in range(20)), ("a", "y", 10**10)])
    assert list(map(len, pacing.paced(misdated, None, 1, None, None))) == [1] * 19 + [2]
    clock.now_s = 0.0
    chunks = pacing.paced(events, None, speed, duration_s, events.time_us[0] if rushed else None)
    assert [clock.now_s for chunk in chunks for _ in range(len(chunk))] == pytest.approx(expected_s, abs=0.03)


def test_out_never_replaces_the_log_and_may_start_with_a_tilde(run, files, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    text = '{"case": "a", "activity": "Submit claim", "timestamp": "2024-01-01T09:00Z"}'
    (tmp_path / "log.jsonl").write_text(text)
    replay = ("replay", "log.jsonl", "--model", files / "model", "--no-learn")
    assert "replace the log itself" in run(*replay, "--out=~/log.jsonl").stderr
    assert run(*replay, "--out=~/f.csv").exit_code == 0
    assert {path.name for path in tmp_path.iterdir()} == {"log.jsonl", "f.csv"}
    assert (tmp_path / "log.jsonl").read_text() == text
    assert "too short to split" in run("replay", "log.jsonl").stderr


def test_a_replay_that_is_terminated_leaves_no_file(run, files, tmp_path, monkeypatch):
    monkeypatch.setattr(Engine, "process", lambda *_: signal.getsignal(signal.SIGTERM)(signal.SIGTERM, None))
    result = run(
        "replay", files / "claims.jsonl", "--model", files / "model", "--out", tmp_path / "f.parquet"
    )
    assert (result.exit_code, list(tmp_path.iterdir())) == (143, [])


def test_a_model_saved_from_an_engine_applies_nothing_twice(run, files, model, stream, tmp_path):
    engine = Engine(model, learn=False)
    engine.process(stream[:-50])
    engine.model().save(tmp_path / "m")
    options = ("--model", tmp_path / "m", "--no-learn", "--out", tmp_path / "f.parquet", "--json")
    assert json.loads(run("replay", files / "claims.jsonl", *options).stdout)["forecasts"] == 50
    assert_frame_equal(pl.read_parquet(tmp_path / "f.parquet"), engine.process(stream[-50:]).frame)
