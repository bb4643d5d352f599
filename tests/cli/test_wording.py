"""Lengths of time in a unit that suits the process, and counts that agree with their nouns."""

import json
import re
from base64 import b64decode

import polars as pl
import pytest

from stream_rtm import Engine, EventBatch, train
from stream_rtm.analysis.comparison import INPUTS
from stream_rtm.analysis.units import unit_of
from stream_rtm.events import DAY_S, TIMESTAMP
from stream_rtm.logs.simulator import Simulation
from stream_rtm.monitoring import readings
from stream_rtm.plurals import counted
from stream_rtm.spans import DAY, span


def sped_up(log, times):
    time_us = log.time_us[0] + (log.time_us - log.time_us[0]) // times
    return EventBatch(log.frame.with_columns(timestamp=pl.Series(time_us).cast(TIMESTAMP)))


def saved(log, folder):
    log.frame.select("case", "activity", "timestamp").write_parquet(folder / "log.parquet")
    return folder / "log.parquet"


@pytest.fixture(scope="module")
def quick():
    """Claims in which a day takes a second. They are too few for trees, and so quick to train on."""
    return sped_up(Simulation(cases=80, days=200, seed=3).log(), DAY_S)


@pytest.fixture(scope="module")
def quick_file(quick, tmp_path_factory):
    return saved(quick, tmp_path_factory.mktemp("quick"))


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0, "0 seconds"),
        (0.02, "0.02 seconds"),
        (60, "1 minute"),
        (5400, "1.5 hours"),
        (86_400 * 1234.5678, "1,235 days"),
    ],
)
def test_a_span_is_given_in_the_largest_unit_that_fits(seconds, text):
    assert span(seconds) == text


def test_a_count_agrees_with_its_noun():
    assert [counted(n, "case") for n in (0, 1.0, 4.5, 1200)] == [
        "0 cases",
        "1 case",
        "4.5 cases",
        "1,200 cases",
    ]


def test_a_zero_has_no_minus():
    assert (DAY.figure(-0.001), DAY.figure(-0.001, "+"), DAY.figure(-0.01)) == ("0.00", "0.00", "-0.01")


@pytest.mark.parametrize(
    ("times", "name"),
    [(1, "day"), (40, "hour"), (1000, "minute"), (20_000, "second"), (10**7, "millisecond")],
)
def test_the_unit_follows_the_length_of_cases(log, times, name):
    assert unit_of(sped_up(log, times)).name == name


def test_neither_a_straggler_nor_cases_that_take_no_time_set_the_unit(quick):
    late = quick.frame.tail(1).with_columns(pl.col("timestamp").dt.offset_by("3y"))
    assert unit_of(EventBatch(pl.concat([quick.frame, late]))).name == "second"
    assert unit_of(EventBatch(quick.frame.unique("case"))) == DAY


def test_evaluate_gives_a_quick_process_in_seconds_and_its_json_in_days(run, quick_file, monkeypatch):
    errors = {name: {"mae": {"days": 3 / DAY_S}} for name in INPUTS}
    grid = {"models": [{"bucketing": "single", "encoding": "last", "learner": "xgboost", **errors}]}
    monkeypatch.setattr("stream_rtm.analysis.grid.compare_grid", lambda _: grid)
    arguments = ("evaluate", quick_file, "--protocol", "checkpoints")
    text = run(*arguments, "--inputs", "--grid").stdout
    error_s = json.loads(run(*arguments, "--json").stdout)["mae_days"] * DAY_S
    assert f"{error_s:.2f} seconds of error" in text and "width in seconds" in text
    assert "days" not in text and re.search(r"training .* \d\d:\d\d:\d\d\n", text)
    rows = re.findall(r"(?m)^  (?:single|1|stream-rtm|true segments) .*", text)
    assert len(rows) == 5 and not any(re.search(r" 0\.00\b", row) for row in rows)


def test_the_report_of_a_quick_process_is_in_seconds_and_warns_of_few_cases(run, quick_file, tmp_path):
    said = run("report", quick_file, "--out", tmp_path / "report.html").stdout
    page = (tmp_path / "report.html").read_text("utf-8")
    error = re.search(r"error is ([1-9]\d*\.\d\d seconds)", said)[1]
    assert f'id="mae">{error}<' in page and " days" not in page and "rest on only" in page
    assert any(b"error, seconds" in b64decode(chart) for chart in re.findall(r'base64,([^"]+)', page))


@pytest.mark.parametrize("command", ["check", "replay"])
def test_summaries_give_a_quick_process_in_seconds(run, quick_file, command):
    text = run(command, quick_file).stdout
    assert re.search(r"[1-9]\d*\.\d\d seconds", text) and " days" not in text


def test_the_api_keeps_short_times(quick):
    events = sped_up(quick, 100)
    engine = Engine(train(events[:300]), learn=False)
    case = engine.process(events[300:400]).frame.filter(status="open")["case"][-1]
    scene = engine.scene()
    assert readings.explain(scene, case).reasons[0].days > 0
    assert any(0 < (segment.mean_wait_s or 0) < 0.05 for segment in readings.segments(scene, ()))


def test_one_test_case_is_singular_and_comes_with_a_warning(run, quick, tmp_path):
    five = quick.frame.filter(
        pl.col("case").is_in(quick.frame["case"].unique(maintain_order=True)[:5].to_list())
    )
    arguments = ("evaluate", saved(EventBatch(five), tmp_path), "--protocol", "paper", "--no-radius")
    text = run(*arguments).stdout
    assert "of 1 case\nThese figures rest on only 1 case." in text
    assert not re.search(r"\b1 (cases|events)", text)
    assert "rest on only 1 case" in run(*arguments, "--json").stderr
