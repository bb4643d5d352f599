"""`stream-rtm model list|publish|rollback`."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_rtm.cli.options import json_option
from stream_rtm.cli.paths import LocalPath
from stream_rtm.cli.printing import aligned, print_result
from stream_rtm.cli.service import service_options, store_of

if TYPE_CHECKING:
    from stream_rtm.runtime.config import Service
    from stream_rtm.runtime.versions import Request, Versions

wait_option = click.option(
    "--wait",
    "wait_s",
    type=click.FloatRange(0),
    default=10,
    help="Seconds to wait for a worker to install it.",
)


@click.group("model")
def command() -> None:
    """See and change a running service's models."""


@command.command("list")
@service_options("redis")
@json_option
def list_versions(service: Service, as_json: bool) -> None:
    """Show the stored versions, the current one last."""
    from stream_rtm.events import SECOND_US, iso

    versions = _versions(service)
    ledger = versions.ledger()
    rows = [
        {
            "version": version.name,
            "origin": version.origin,
            "installed": iso(int(version.installed_s) * SECOND_US),
            "status": "current" if version is ledger.versions[-1] else "stored",
        }
        for version in ledger.versions
    ]
    if request := versions.waiting(ledger):
        rows.append(
            {"version": request.version, "origin": request.origin, "installed": "", "status": "waiting"}
        )
    print_result(rows, aligned([list(rows[0]), *(list(row.values()) for row in rows)], indent=""), as_json)


@command.command()
@click.argument("folder", metavar="MODEL", type=LocalPath())
@service_options("redis")
@wait_option
@json_option
def publish(folder: Path, service: Service, wait_s: float, as_json: bool) -> None:
    """Have a newly trained model answer. The open cases stay as they are."""
    from stream_rtm.learning.model import load

    versions = _versions(service)
    _await(versions, versions.publish(load(folder)), wait_s, as_json)


@command.command()
@click.argument("version", required=False)
@service_options("redis")
@wait_option
@json_option
def rollback(version: str | None, service: Service, wait_s: float, as_json: bool) -> None:
    """Go back to VERSION, or else to the version before the current one."""
    versions = _versions(service)
    _await(versions, versions.roll_back(version), wait_s, as_json)


def _versions(service: Service) -> Versions:
    from stream_rtm.runtime.versions import Versions

    return Versions(store_of(service))


def _await(versions: Versions, request: Request, wait_s: float, as_json: bool) -> None:
    deadline_s = time.monotonic() + wait_s
    while not (installed := versions.ledger().request == request.id) and time.monotonic() < deadline_s:
        time.sleep(0.1)
    text = (
        "answers from now on" if installed else "is waiting: the next worker to run the process installs it"
    )
    print_result(
        {"version": request.version, "installed": installed}, f"Model {request.version} {text}.", as_json
    )
