"""How good the belief network is on cases that start after those it learned from."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stream_rtm.analysis import protocols
from stream_rtm.analysis.scores import calibration
from stream_rtm.belief.crowd import Crowd, Walker
from stream_rtm.belief.experiment import five_runs
from stream_rtm.belief.future import Future
from stream_rtm.belief.network import Network
from stream_rtm.belief.patterns import Pattern, Reader
from stream_rtm.belief.state import LAST, OTHER
from stream_rtm.belief.traces import Traces
from stream_rtm.config import Settings
from stream_rtm.errors import StreamRtmError
from stream_rtm.events import EventBatch
from stream_rtm.learning.traces import of_log, usable_attributes

ADDED_COUNTS = (1.0, 0.1, 0.01, 0.001)
COPIES, STATES_AT_ONCE = 512, 100


def evaluate_network(
    log: EventBatch, settings: Settings, outcome: str | None = None, *, validation: bool = False
) -> dict[str, Any]:
    split = protocols.split(log, "live", settings)
    split = split.validation(settings) if validation else split
    result = _on_later_cases(split, settings, outcome)
    whole = of_log(split.log, usable_attributes(split.log, settings), settings, finished=True)
    return result | {"experiment": five_runs(whole)}


def _on_later_cases(split: protocols.Split, settings: Settings, outcome: str | None) -> dict[str, Any]:
    """Learn from the events before the cut, and score the cases that start after it with frozen tables."""
    attributes = usable_attributes(split.history, settings)
    training = of_log(split.history, attributes, settings, finished=False)
    tested = of_log(split.log[split.mask(split.tested)], attributes, settings, finished=True)
    network, scored = Network.fit(training), ~tested.is_first
    of_activity, of_values = (chances[scored] for chances in network.event_chances(tested))
    log_loss, markov_log_loss = -np.log(of_activity).mean(), _markov_log_loss(network, training, tested)
    result = {
        "rows": int(scored.sum()),
        "answered_share": float(np.mean(of_activity * of_values > 0)),
        "new_activity_share": float(np.mean(network.activity.encode(tested.activity)[scored] == OTHER)),
        "log_loss": float(log_loss),
        "markov_log_loss": markov_log_loss,
        "below_markov": float(1 - log_loss / markov_log_loss),
        "attributes": [variable.name for variable in network.attributes],
    }
    if outcome is not None:
        reader = Reader(network)
        pattern = reader.read(outcome)
        if pattern.activity == OTHER:
            raise StreamRtmError(f"The outcome is not in the training part. {reader.notes[0]}")
        result["outcome"] = {"event": outcome} | _outcome_scores(network, pattern, training, tested)
    return result


def _markov_log_loss(network: Network, training: Traces, tested: Traces) -> float:
    """Of a first-order chain with additive smoothing, by whichever amount suits the tested cases best."""

    def steps(traces: Traces) -> tuple[NDArray, NDArray]:
        codes = network.activity.encode(traces.activity) - OTHER
        return codes[~traces.is_latest], codes[~traces.is_first]

    counts = np.zeros((network.activity.size - OTHER,) * 2)
    np.add.at(counts, steps(training), 1)
    chains = [(counts + added) / (counts + added).sum(axis=1, keepdims=True) for added in ADDED_COUNTS]
    return min(float(-np.log(chain[steps(tested)]).mean()) for chain in chains)


def _outcome_scores(network: Network, outcome: Pattern, training: Traces, tested: Traces) -> dict[str, Any]:
    """Ask whether the outcome will come, after every event of a case that has not had it yet."""
    states, rows = _before_outcome(network, outcome, tested)
    distinct, same = np.unique(states, axis=0, return_inverse=True)
    walker, chances = Walker(network), []
    for start in range(0, len(distinct), STATES_AT_ONCE):
        crowd = Crowd.of(distinct[start : start + STATES_AT_ONCE], COPIES)
        chances.append(Future(crowd, list(walker.future(crowd))).chances([outcome]))

    # The baseline learns from the cases that started early enough for all but a twentieth to finish.
    starts_us, ends_us = training.time_us[training.is_first], training.time_us[training.is_latest]
    is_older = starts_us <= np.median(starts_us)
    had_time = starts_us <= ends_us.max() - np.quantile((ends_us - starts_us)[is_older], 0.95)
    _, known = _before_outcome(network, outcome, training.take(had_time[training.case]))
    rates = known.group_by("activity").agg(rate=pl.mean("came"))
    chance, came = pl.col("chance"), pl.col("came")
    rows = rows.with_columns(chance=np.concatenate(chances)[same]).join(rates, "activity", "left")
    bins = calibration(rows, chance.alias("predicted"), came)
    scores = rows.select(
        rows=pl.len(),
        predicted=chance.mean(),
        observed=came.mean(),
        brier=((chance - came) ** 2).mean(),
        activity_rate_brier=((pl.col("rate").fill_null(known["came"].mean()) - came) ** 2).mean(),
    )
    error = ((bins["predicted"] - bins["observed"]).abs() * bins["rows"]).sum() / len(rows)
    return scores.row(0, named=True) | {"calibration_error": error, "calibration": bins.to_dicts()}


def _before_outcome(network: Network, outcome: Pattern, traces: Traces) -> tuple[NDArray, pl.DataFrame]:
    """The states before a case's first such event, with their activity and whether the event came."""
    _, states = network.states(traces)
    rows = pl.DataFrame({"case": traces.case, "activity": states[:, LAST], "is": outcome.matches(states)})
    rows = rows.select(
        "activity", came=pl.col("is").any().over("case"), open=pl.col("is").cum_sum().over("case") == 0
    )
    if not rows["open"].any():
        raise StreamRtmError("Every case begins with the outcome, so there is nothing to predict.")
    return states[rows["open"].to_numpy()], rows.filter("open").cast({"came": pl.Float64})
