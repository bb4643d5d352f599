"""`stream-rtm agent`: a Faust prediction agent."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from stream_rtm.cli.extras import require_extra
from stream_rtm.cli.running import running
from stream_rtm.cli.service import service_options

if TYPE_CHECKING:
    from stream_rtm.runtime.config import Service


@click.command("agent")
@service_options("kafka", "redis", "group", "port", "host")
def command(service: Service) -> None:
    """Forecast for a `worker --role tracker`. Run any number."""
    require_extra("agents", "An agent")
    from stream_rtm.runtime.agent import Agent

    with running(service) as (hooks, stop):
        Agent(service, hooks, stop).run()
