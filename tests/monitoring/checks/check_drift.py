"""Simulated claims whose payment run moves to every second week, and others where nothing changes."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

from stream_rtm import Engine, train
from stream_rtm.events import DAY_S, DAY_US
from stream_rtm.logs.claims.timetable import next_payment_run
from stream_rtm.logs.simulator import Simulation, truth

HISTORY_DAYS, CASES_PER_DAY, PERIOD_DAYS = 110, 8, 28
TIME_US = pl.col("timestamp").dt.epoch("us")


def follow(simulation):
    """The log, and the forecasts and alerts from the end of the history to the last day of arrivals."""
    log, days = simulation.log(), np.array([HISTORY_DAYS, simulation.days])
    start, end = np.searchsorted(log.time_us, simulation.start_us + days * DAY_US)
    engine, forecasts, alerts = Engine(train(log[:start])), [], []
    for events in log[start:end].chunks(300):
        forecasts.append(engine.process(events).frame)
        alerts += engine.alerts.take()
    return log.frame, pl.concat(forecasts), alerts


def first_delayed_payments_us(events, drift_us):
    """When the cases were paid that are held up, among those that had begun by the first missed run."""
    released_us, started_us = (
        events.with_columns(start=TIME_US.min().over("case"))
        .filter(activity=truth.RELEASE)
        .select(TIME_US, "start")
        .to_numpy()
        .T
    )
    usual_us, paid_us = (next_payment_run(released_us, since_us) for since_us in (None, drift_us))
    is_delayed = paid_us != usual_us
    return paid_us[is_delayed & (started_us <= usual_us[is_delayed].min())]


def errors_by_period(events, forecasts, drift_us):
    """In days, for the period before the drift and the three after it."""
    ends = events.group_by("case").agg(end=pl.col("timestamp").max())
    scored = forecasts.join(ends, on="case").filter(pl.col("end") > pl.col("timestamp"))
    error = (pl.col("due") - pl.col("end")).dt.total_seconds().abs().mean() / DAY_S
    errors = dict(scored.group_by((TIME_US - drift_us) // (PERIOD_DAYS * DAY_US)).agg(error).rows())
    return [errors[period] for period in range(-1, 3)]


@pytest.mark.parametrize(("seed", "day"), [(20, 150), (21, 152), (22, 154), (23, 156)])
def test_it_warns_early_names_the_segment_and_recovers(seed, day, report):
    simulation = Simulation(days=day + 3 * PERIOD_DAYS, cases_per_day=CASES_PER_DAY, seed=seed, drift_day=day)
    events, forecasts, alerts = follow(simulation)
    assert [(alert["source"], alert["target"]) for alert in alerts] == [truth.PAYMENT_SEGMENT]
    alert_us = datetime.fromisoformat(alerts[0]["since"]).timestamp() * 1e6
    paid_us = first_delayed_payments_us(events, simulation.drift_us)
    before, first, _, last = errors = errors_by_period(events, forecasts, simulation.drift_us)
    report(
        {
            "alert on day": f"{(alert_us - simulation.start_us) / DAY_US:.1f}",
            "first delayed payment on day": f"{(paid_us.min() - simulation.start_us) / DAY_US:.1f}",
            "finished by the alert": f"{np.count_nonzero(paid_us <= alert_us)} of {len(paid_us)}",
            "error in days, before and in each four weeks after": ", ".join(f"{e:.1f}" for e in errors),
        }
    )
    assert simulation.drift_us < alert_us < np.quantile(paid_us, 0.25)
    assert last < (before + first) / 2, "Less than half of the rise in error has gone."


def test_twenty_quiet_runs_raise_at_most_one_alert(report):
    runs = (Simulation(days=HISTORY_DAYS + 100, cases_per_day=CASES_PER_DAY, seed=seed) for seed in range(20))
    alerts = [(run.seed, alert["source"], alert["since"]) for run in runs for alert in follow(run)[2]]
    report({"alerts": alerts or "none"})
    assert len(alerts) <= 1
