"""The options of the commands that work with a running service. A flag or variable wins over --config."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_rtm.cli.options import Decorator, host_option, option, together, token_option
from stream_rtm.cli.paths import LocalPath
from stream_rtm.errors import StreamRtmError

if TYPE_CHECKING:
    from stream_rtm.runtime.config import Process, Service
    from stream_rtm.runtime.store import Store

_OF_SERVICE = {
    "kafka": option("--kafka", metavar="HOST:PORT", help="Kafka's bootstrap servers."),
    "redis": option("--redis", metavar="URL", help="Redis, as redis://HOST:PORT/DB, or rediss:// for TLS."),
    "group": option("--group", help="The start of the consumer groups' names.  [default: stream-rtm]"),
    "role": option(
        "--role",
        type=click.Choice(["all", "tracker"]),
        help="A tracker leaves the forecasts to `agent` processes.  [default: all]",
    ),
    "port": option(
        "--port",
        type=click.IntRange(0, 65_535),
        help="Serve metrics and probes here, and a worker's live page.",
    ),
    "host": host_option,
    "token": token_option,
}
_OF_PROCESS = {
    "model": option("--model", metavar="MODEL", help="The model folder to start from."),
    "topic": option("--topic", help="The topic of events.  [default: PROCESS.events]"),
    "out_topic": option("--out-topic", help="The topic of forecasts.  [default: PROCESS.forecasts]"),
    "rejected_topic": option("--rejected-topic", help="The dead-letter topic.  [default: PROCESS.rejected]"),
    "alerts_topic": option("--alerts-topic", help="The topic of alerts.  [default: PROCESS.alerts]"),
    "no_learn": option("--no-learn", is_flag=True, help="Keep the model as it is."),
}
_ALWAYS = together(
    option("--process", metavar="NAME", help="The process, if no model names it or --config lists several."),
    option(
        "--config",
        type=LocalPath(exists=True, dir_okay=False),
        help="A TOML file of settings.",
    ),
)


def service_options(*names: str, optional: tuple[str, ...] = ()) -> Decorator:
    """Add those options to a command, which receives them all as one argument, `service: Service`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def with_service(*arguments: Any, config: Path | None, process: str | None, **given: Any) -> Any:
            chosen = {
                name: value
                for name in names
                if (value := given.pop(name)) not in (None, "") and value is not False
            }
            service = _service(config, process, chosen)
            for name in {"kafka", "redis"}.intersection(names).difference(optional):
                require(service, name)
            return command(*arguments, service=service, **given)

        return together(*((_OF_SERVICE | _OF_PROCESS)[name] for name in names), _ALWAYS)(with_service)

    return decorate


def require(service: Service, name: str) -> None:
    if not getattr(service, name):
        raise click.UsageError(f"Give --{name}, or set it in the --config file.")


def _service(config: Path | None, name: str | None, chosen: dict[str, Any]) -> Service:
    from msgspec.structs import replace

    from stream_rtm.runtime.config import Process, Service, read_config

    service = read_config(config) if config else Service()
    own = {key: chosen.pop(key) for key in _OF_PROCESS if key in chosen}
    learning = {"learn": False} if own.pop("no_learn", False) else {}
    listed = service.processes or [Process(name=name or "")]
    if name and len(listed) == 1:
        listed = [replace(listed[0], name=listed[0].name or name)]
    if len(listed) > 1:
        listed = [replace(process, name=_name(process)) for process in listed]
    if name and not (listed := [process for process in listed if process.name == name]):
        raise StreamRtmError(f"{config} lists no process {name}.")
    if own and len(listed) > 1:
        raise click.UsageError(
            f"--{next(iter(own)).replace('_', '-')} is for one process. Choose it with --process."
        )
    listed = [replace(process, **own, **learning) for process in listed]
    return replace(service, **chosen, processes=[process.named(_name(process)) for process in listed])


def _name(process: Process) -> str:
    if process.name:
        return process.name
    if not process.model:
        raise click.UsageError("Name the process with --process, or give its model.")
    from stream_rtm.learning.model import load

    return load(process.model).settings.process


def only_process(service: Service) -> Process:
    if len(service.processes) > 1:
        raise click.UsageError(f"Choose with --process: {', '.join(p.name for p in service.processes)}.")
    return service.processes[0]


def store_of(service: Service) -> Store:
    from stream_rtm.runtime.connection import connect
    from stream_rtm.runtime.store import Store

    return Store(connect(service.redis), only_process(service).name)
