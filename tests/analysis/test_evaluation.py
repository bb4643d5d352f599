"""Trials with real models on simulated claims."""

import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

from stream_rtm import Engine
from stream_rtm.analysis import scores, trial
from stream_rtm.analysis.comparison import NONE, ORACLE, PREDICTED, compare_inputs
from stream_rtm.analysis.encodings import Prefixes, stacked
from stream_rtm.analysis.evaluation import Evaluation, evaluate
from stream_rtm.analysis.oracle import NEXT_ACTIVITY
from stream_rtm.cli import main
from stream_rtm.config import Settings
from stream_rtm.events import EventBatch
from stream_rtm.logs.simulator import Simulation, truth


@pytest.fixture(scope="module")
def small():
    """Too few cases for trees, and so quick to train on."""
    return Simulation(cases=110, days=200, seed=3).log()


@pytest.fixture(scope="module")
def small_file(small, tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "claims.parquet"
    small.frame.drop("utc_offset_s").write_parquet(path)
    return str(path)


def delayed(log, is_late):
    later = pl.col("timestamp") + pl.duration(days=30) * pl.Series(is_late).cast(pl.Int64)
    return EventBatch(log.frame.with_columns(timestamp=later))


def test_live_scores_the_forecasts_that_the_engine_gives(small):
    live = Evaluation.of(small, Settings())
    first = len(live.split.history)
    said = Engine(live.model).process(live.split.log[first:]).frame
    expected = said.filter(live.split.mask(live.split.tested)[first:])
    assert_frame_equal(live.tested.select("case", *trial.FIELDS), expected.select("case", *trial.FIELDS))


@pytest.mark.parametrize("protocol", ["holdout", "checkpoints"])
def test_the_test_cases_future_changes_neither_the_model_nor_the_radius(small, protocol):
    first = Evaluation.of(small, Settings(end_activities=(truth.PAY,)), protocol)
    split = first.split
    is_late = split.mask(
        split.tested & pl.col("k").eq(pl.col("n")) & (pl.col("time_us") > pl.col("start_us").max())
    )
    second = Evaluation.of(delayed(split.log, is_late), first.settings, protocol)
    before, after = first.result(), second.result()
    assert after["mae_days"] > before["mae_days"]
    assert after["interval"]["constant"]["radius_days"] == before["interval"]["constant"]["radius_days"]
    assert_frame_equal(first.scored.select("case", "forecast_s"), second.scored.select("case", "forecast_s"))


def test_the_parts_of_a_result_add_up_and_the_model_beats_the_median(holdout):
    result = holdout.result(radius=False)
    for groups in (result["by_prefix"], result["by_activity"]):
        rows = [group["rows"] for group in groups]
        assert sum(rows) == result["rows"]
        assert np.average([g["mae_days"] for g in groups], weights=rows) == pytest.approx(result["mae_days"])
    assert result["mae"]["low"] < result["mae_days"] < result["mae"]["high"]
    assert result["baselines"]["median"]["difference"]["days"] > 0
    assert result["windows"]["training"]["cases"] == 360


def test_the_oracle_names_every_true_segment(holdout):
    def hits(rows):
        return rows.select((pl.col("next_activity") == NEXT_ACTIVITY).mean()).item()

    assert hits(trial.forecast(holdout.split, holdout.model, oracle=True)) == 1 > hits(holdout.tested)


def test_three_inputs_are_compared_on_the_same_rows(holdout):
    result = compare_inputs(holdout)
    assert result[PREDICTED]["mae"] == scores.against(holdout.scored, "forecast_s", "median_s")["mae"]
    assert result[ORACLE]["difference"]["days"] < 0
    assert result[NONE]["difference"]["days"] != 0


def test_stacked_inputs_of_training_rows_do_not_depend_on_later_events(small):
    first = Evaluation.of(small, Settings(), "holdout")
    split = first.split
    now_us = split.history.time_us[int(0.8 * len(split.history))]
    is_later = split.mask(pl.col("time_us").gt(now_us) & pl.col("k").eq(pl.col("n")))
    second = Evaluation.of(delayed(split.log, is_later), Settings(), "holdout")
    past = int(np.searchsorted(split.log.time_us, now_us))
    before, after = (stacked(e, [truth.PAYMENT_SEGMENT])[PREDICTED][:past] for e in (first, second))
    np.testing.assert_array_equal(before, after)
    assert np.isnan(before[0]).all() and np.nanmax(before[:, -1]) > 0


def test_a_prefix_is_encoded_from_its_own_events(holdout):
    prefixes, rows = Prefixes(holdout), holdout.split.rows
    assert (prefixes.activity_counts().sum(axis=1) == rows["k"].to_numpy()).all()
    last, aggregate = prefixes.encoded("last"), prefixes.encoded("aggregate")
    assert len(last) == len(aggregate) == len(rows) and aggregate.shape[1] > last.shape[1]


def test_the_command_prints_what_the_function_returns(small, small_file):
    run = CliRunner().invoke(main, ["evaluate", small_file, "--protocol", "paper", "--validation", "--json"])
    assert json.loads(run.stdout) == evaluate(small, Settings(), "paper", validation=True)


def test_the_command_shows_the_grid_and_labels_the_oracle(small_file, monkeypatch):
    monkeypatch.setattr("stream_rtm.analysis.grid.TREES", 3)
    run = CliRunner().invoke(
        main, ["evaluate", small_file, "--protocol", "checkpoints", "--inputs", "--grid"]
    )
    assert run.exit_code == 0, run.output
    assert run.stdout.count("true segments (oracle)") == 2
    assert run.stdout.count("xgboost") == run.stdout.count("random_forest") == 6
    assert "constant radius" in run.stdout and "left out: crossing a boundary" in run.stdout
