"""`stream-rtm replay`: stream a log in timestamp order, through an engine here or into Kafka."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_rtm.cli.learning import learning_options, refuse_other_settings
from stream_rtm.cli.options import json_option, option
from stream_rtm.cli.paths import Destination, LocalPath
from stream_rtm.cli.printing import print_result
from stream_rtm.cli.reading import Log, log_options
from stream_rtm.cli.streaming import streaming, wait_for_interrupt
from stream_rtm.cli.streaming_options import duration_option, serving_options, speed_option
from stream_rtm.cli.streaming_text import describe
from stream_rtm.plurals import counted

if TYPE_CHECKING:
    from stream_rtm.config import Settings
    from stream_rtm.learning.model import Model


@click.command("replay")
@log_options
@learning_options
@option(
    "--model",
    metavar="MODEL",
    type=LocalPath(),
    help="A trained model. With none, the log's earlier part trains one and the rest is streamed.",
)
@option("--out", metavar="FILE", type=Destination(), help="Write .parquet, .jsonl or .csv.")
@speed_option
@duration_option()
@serving_options
@option("--no-learn", is_flag=True, help="Keep the model as it was trained.")
@option("--kafka", metavar="HOST:PORT", help="Feed the events to Kafka instead of forecasting here.")
@option("--topic", help="The topic to feed.  [default: PROCESS.events]")
@json_option
def command(
    log: Log, settings: Settings, model: Path | None, out: Path | None, speed: float | None,
    duration: float | None, port: int | None, no_learn: bool, kafka: str | None, topic: str | None,
    host: str | None, token: str | None, as_json: bool,
) -> None:  # fmt: skip
    """Stream a log in timestamp order and forecast, or feed it to Kafka."""
    from stream_rtm.analysis.units import unit_of
    from stream_rtm.learning.model import load

    if speed and duration:
        raise click.UsageError("Give --speed or --duration, not both.")
    if kafka and (out or port is not None):
        raise click.UsageError(
            "--kafka only feeds events, and a worker forecasts: leave out --out and --port."
        )
    if topic and not kafka:
        raise click.UsageError("--topic needs --kafka.")
    if out and out.resolve() == log.path.resolve():
        raise click.UsageError(f"--out would replace the log itself, {log.path}. Choose another file.")
    trained = load(model) if model else None
    if trained:
        refuse_other_settings(settings, trained.settings, log)
    if kafka:
        topic = topic or f"{(trained.settings if trained else settings).process}.events"
        sent = _feed(log, trained, kafka, topic, speed, duration)
        print_result({"events": sent, "topic": topic}, f"Sent {counted(sent, 'event')} to {topic}.", as_json)
        return
    with streaming(out, port, host, token) as stream:
        events = log.read(trained.settings.timezone if trained else None)
        result = stream(events, trained or settings, learn=not no_learn, speed=speed, duration_s=duration)
        print_result(result, describe(result, unit_of(events)), as_json)
        if port is not None:
            wait_for_interrupt()


def _feed(
    log: Log, model: Model | None, kafka: str, topic: str, speed: float | None, duration: float | None
) -> int:
    from stream_rtm.runtime.feeder import feed
    from stream_rtm.runtime.pacing import paced

    events = log.read(model.settings.timezone if model else None)
    return feed(paced(events, "Feeding", speed, duration, model.until_us if model else None), kafka, topic)
