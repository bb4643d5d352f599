"""`stream-rtm demo`: the main job on a simulated process, with no download or server."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

import click

from stream_rtm.cli.options import json_option, option
from stream_rtm.cli.printing import print_result
from stream_rtm.cli.streaming import streaming, wait_for_interrupt
from stream_rtm.cli.streaming_options import duration_option, serving_options
from stream_rtm.cli.streaming_text import describe

if TYPE_CHECKING:
    from stream_rtm.forecasts import Forecasts

SECONDS_BETWEEN_LINES = 0.25
CUT_DAY, DRIFT_DAY, DAYS = 90, 130, 180
"""The history is short, so that the first forecast comes soon."""


class Ticker:
    """Shows a forecast for an open case now and then."""

    def __init__(self) -> None:
        self._next_s = 0.0

    def __call__(self, forecasts: Forecasts) -> None:
        if time.monotonic() < self._next_s:
            return
        for row in forecasts.frame.filter(status="open").tail(1).to_dicts():
            self._next_s = time.monotonic() + SECONDS_BETWEEN_LINES
            lower, remaining, upper = (row[f"{name}_s"] / 86_400 for name in ("lower", "remaining", "upper"))
            click.echo(
                f"{row['timestamp']:%a %d %b %H:%M}  {row['case']}  {row['activity']:<22} "
                f"due {row['due']:%a %d %b}, in {remaining:4.1f} days ({lower:.1f} to {upper:.1f}); "
                f"{row['inter_case']['queue'] or 0:.0f} waiting for {row['next_activity']}",
                err=True,
            )


@click.command("demo")
@serving_options
@duration_option(help="How long the stream takes.  [default: 2m, or 15s if it is not to stay up]")
@option("--drift", is_flag=True, help="Move the payment run to every second week along the way.")
@option("--seed", type=click.IntRange(0), default=0, help="Another seed gives other claims.")
@json_option
def command(
    port: int | None, host: str | None, token: str | None, duration: float | None, drift: bool, seed: int,
    as_json: bool,
) -> None:  # fmt: skip
    """Stream simulated expense claims, and serve the live page, by default on a free port.

    In a terminal, or with --port, it stays up at the end.
    """
    from stream_rtm.analysis.units import unit_of
    from stream_rtm.config import Settings
    from stream_rtm.events import DAY_US
    from stream_rtm.logs.simulator import Simulation

    stays_up = port is not None or (sys.stdout.isatty() and not as_json)
    duration = duration or (120 if stays_up else 15)
    with streaming(None, port or 0, host, token) as stream:
        claims = Simulation(
            days=DAYS, cases_per_day=8, seed=seed, cut_off=True, drift_day=DRIFT_DAY if drift else None
        )
        log = claims.log()
        result = stream(
            log,
            Settings(process="claims", deadline="15wd"),
            cut_us=claims.start_us + CUT_DAY * DAY_US,
            learn=True,
            duration_s=duration,
            listener=Ticker(),
            show_progress=False,
        )
        print_result(result, describe(result, unit_of(log)), as_json)
        if stays_up:
            wait_for_interrupt()
