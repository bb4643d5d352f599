"""`stream-rtm worker`: the service."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from stream_rtm.cli.running import running
from stream_rtm.cli.service import service_options

if TYPE_CHECKING:
    from stream_rtm.runtime.config import Service


@click.command("worker")
@service_options(
    *("model", "kafka", "redis", "topic", "out_topic", "rejected_topic", "alerts_topic"),
    *("no_learn", "role", "group", "port", "host", "token"),
)
@click.option("--until-idle", is_flag=True, help="Stop once all that the topic holds is committed.")
def command(service: Service, until_idle: bool) -> None:
    """Forecast for the events in Kafka, with the state in Redis.

    More workers with the same settings share out the processes and stand by for each other. Where Redis has
    state for a process, that state and its model win over --model.
    """
    from stream_rtm.runtime.worker import Worker

    with running(service, has_page=True) as (hooks, stop):
        Worker(service, hooks, until_idle=until_idle).run(stop)
