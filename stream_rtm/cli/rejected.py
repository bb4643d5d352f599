"""`stream-rtm rejected list|resend`."""

from __future__ import annotations

from typing import TYPE_CHECKING, BinaryIO

import click

from stream_rtm.cli.options import json_option
from stream_rtm.cli.printing import print_result
from stream_rtm.cli.service import only_process, service_options
from stream_rtm.plurals import counted

if TYPE_CHECKING:
    from stream_rtm.runtime.config import Service


@click.group("rejected")
def command() -> None:
    """List dead letters, and send mended ones again."""


@command.command("list")
@service_options("kafka", "rejected_topic", "group")
def list_letters(service: Service) -> None:
    """Print each dead letter as a line of JSON, with its reason, origin, key and value."""
    import msgspec

    from stream_rtm.runtime.dead_letters import read_letters
    from stream_rtm.runtime.kafka import Cluster

    process, cluster = only_process(service), Cluster.of(service)
    for letter in read_letters(cluster, service.offsets_group(process), process.rejected_topic):
        click.echo(msgspec.json.encode(letter))


@command.command()
@click.argument("file", type=click.File("rb"))
@service_options("kafka", "topic")
@json_option
def resend(file: BinaryIO, service: Service, as_json: bool) -> None:
    """Send the lines of `rejected list` in FILE, with their values mended, back to where they came from."""
    from stream_rtm.runtime import dead_letters
    from stream_rtm.runtime.kafka import Cluster

    topic = only_process(service).topic
    sent = dead_letters.resend(Cluster.of(service), file, topic)
    print_result({"sent": sent, "topic": topic}, f"Sent {counted(sent, 'message')} to {topic}.", as_json)
