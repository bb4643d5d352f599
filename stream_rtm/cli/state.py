"""`stream-rtm state backup|restore|rebuild`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_rtm.cli.options import json_option
from stream_rtm.cli.paths import Destination, LocalPath
from stream_rtm.cli.printing import print_result
from stream_rtm.cli.service import only_process, require, service_options, store_of
from stream_rtm.errors import StreamRtmError
from stream_rtm.plurals import counted

if TYPE_CHECKING:
    from stream_rtm.runtime.config import Service
    from stream_rtm.runtime.store import Stored

force_option = click.option("--force", is_flag=True, help="Replace the state that Redis holds.")


@click.group("state")
def command() -> None:
    """Back up, restore or rebuild a service's state. Workers may keep running."""


@command.command()
@click.argument("folder", metavar="BACKUP", type=Destination())
@service_options("redis")
@json_option
def backup(folder: Path, service: Service, as_json: bool) -> None:
    """Write the state, as of one commit, to a new folder."""
    from stream_rtm.runtime.backups import back_up

    _report(f"Wrote {folder}", back_up(store_of(service), folder), as_json)


@command.command()
@click.argument("folder", metavar="BACKUP", type=LocalPath())
@service_options("redis")
@force_option
@json_option
def restore(folder: Path, service: Service, force: bool, as_json: bool) -> None:
    """Go back to a backup. The events since then are read and forecast again."""
    from stream_rtm.runtime.backups import read_backup

    _replace(service, read_backup(folder), force, f"Restored {folder}", as_json)


@command.command()
@service_options("model", "redis", "kafka", "topic", optional=("kafka",))
@click.option("--skip-gap", is_flag=True, help="Keep the state, and go on past messages that Kafka has lost.")
@force_option
@json_option
def rebuild(service: Service, skip_gap: bool, force: bool, as_json: bool) -> None:
    """Start from --model and read the topic again, or with --skip-gap go on with what it still holds."""
    from stream_rtm.learning.model import load
    from stream_rtm.runtime import recovery
    from stream_rtm.runtime.kafka import Cluster
    from stream_rtm.runtime.ledger import Ledger
    from stream_rtm.runtime.store import Stored

    process = only_process(service)
    if skip_gap:
        require(service, "kafka")
        gaps = recovery.skip_gap(store_of(service), Cluster.of(service), process.topic)
        text = "\n".join(f"Going on although {gap}." for gap in gaps) or "Kafka holds every stored offset."
        print_result({"gaps": gaps}, text, as_json)
    elif process.model:
        stored = Stored(load(process.model).snapshot, Ledger())
        _replace(service, stored, force, f"Started from {process.model}", as_json)
    else:
        raise click.UsageError("Give --model or --skip-gap.")


def _replace(service: Service, stored: Stored, force: bool, done: str, as_json: bool) -> None:
    from stream_rtm.runtime import recovery

    store = store_of(service)
    if not recovery.restore(store, stored, overwrite=force):
        raise StreamRtmError(f"Redis holds state for {store.process}. Add --force to replace it.")
    _report(done, stored, as_json)


def _report(done: str, stored: Stored, as_json: bool) -> None:
    cases, version = len(stored.snapshot.case_ids), stored.ledger.versions[-1].name
    result = {"cases": cases, "version": version, "offsets": stored.ledger.offsets}
    print_result(result, f"{done}: {counted(cases, 'case')} and model {version}.", as_json)
