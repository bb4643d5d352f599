"""Which events each protocol trains on and scores."""

import polars as pl
import pytest

from stream_rtm import StreamRtmError
from stream_rtm.analysis import protocols
from stream_rtm.analysis.live import LiveSplit
from stream_rtm.config import Settings
from stream_rtm.events import EventBatch
from stream_rtm.logs.simulator import Simulation, truth


def cases_of(split, part):
    return set(split.rows.filter(part)["case"])


@pytest.mark.parametrize("protocol", protocols.PROTOCOLS)
def test_validation_never_scores_or_trains_on_a_test_case(claims, protocol):
    split = protocols.split(claims, protocol, Settings())
    inner = split.validation(Settings())
    trained, validated = cases_of(inner, inner.trains), cases_of(inner, inner.tested)
    assert trained and validated and not trained & validated
    assert not (cases_of(split, split.trains) | trained | validated) & cases_of(split, split.tested)


def test_live_trains_on_events_before_the_cut_as_a_replay_does(claims):
    split, live = protocols.split(claims, "live", Settings()), LiveSplit.of(claims)
    assert len(split.history) == live.history_events
    assert (split.mask(split.scored) == live.is_scored).all()
    assert cases_of(split, split.known) < cases_of(split, split.trains)


def test_checkpoints_keeps_windows_apart_and_weighs_each_case_once(claims):
    split = protocols.split(claims, "checkpoints", Settings())
    training, validation, test = (split.rows.filter(p) for p in (split.trains, split.validates, split.tested))
    assert training["time_us"].max() < validation["time_us"].min()
    assert validation["time_us"].max() < test["time_us"].min()
    kept = sum(part["case"].n_unique() for part in (training, validation, test))
    assert split.left_out["crossing_a_boundary"] > 0
    assert kept + sum(split.left_out.values()) == 450

    scored = split.weighted(split.tested, split.rows)
    assert {1, 3, 5} <= set(scored["k"]) <= {1, 3, 5, 10, 20, 40}
    assert (scored["k"] < scored["n"]).all()
    assert scored.group_by("case").agg(pl.sum("weight"))["weight"].to_numpy() == pytest.approx(1)


@pytest.mark.parametrize("ends", [(), (truth.PAY,)])
def test_checkpoints_leaves_out_cases_that_the_log_cuts_off(ends):
    log = Simulation(cases=600, days=200, cut_off=True).log()
    split = protocols.split(log, "checkpoints", Settings(end_activities=ends))
    last = split.rows.filter(split.trains | split.validates | split.tested, k=pl.col("n"))
    assert set(last["activity"]) == set(ends or (truth.PAY, truth.REJECT))
    assert split.left_out["unfinished"] > 0


def test_rows_with_one_event_id_are_all_events(claims):
    split = protocols.split(EventBatch(claims.frame.with_columns(event_id=pl.lit("x"))), "live", Settings())
    assert split.log.frame["event_id"].n_unique() == len(claims)


@pytest.mark.parametrize("protocol", protocols.PROTOCOLS)
@pytest.mark.parametrize(
    "cases",
    [
        {"a": [("Open", 0)]},
        {"a": [("Open", 0), ("Work", 1), ("Close", 2)]},
        {str(day): [("Open", day)] for day in range(20)},
    ],
)
def test_a_log_that_is_too_small_is_refused(log_of, cases, protocol):
    with pytest.raises(StreamRtmError, match=f"{protocol} protocol"):
        protocols.split(log_of(cases), protocol, Settings())


def test_holdout_names_its_minimum_of_three_events(log_of):
    log = log_of({str(day): [("Open", day), ("Close", day + 1)] for day in range(20)})
    with pytest.raises(StreamRtmError, match=r"cases of three events or more.* leaves out 20 shorter cases"):
        protocols.split(log, "holdout", Settings())


@pytest.mark.parametrize(
    ("ends", "advice"),
    [((), "Name the activities that end a case"), (("Pay",), "none ends with 'Pay'. Check --end-activity")],
)
def test_checkpoints_says_why_no_case_is_finished(claims, ends, advice):
    log = EventBatch(claims.frame.with_columns(activity=pl.lit("Work")))
    with pytest.raises(StreamRtmError, match=advice):
        protocols.split(log, "checkpoints", Settings(end_activities=ends))


def test_an_unknown_protocol_is_refused(claims):
    with pytest.raises(StreamRtmError, match="live, paper, holdout, checkpoints"):
        protocols.split(claims, "random", Settings())
