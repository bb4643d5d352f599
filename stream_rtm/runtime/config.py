"""The service's settings, as a TOML file gives them."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from stream_rtm.errors import StreamRtmError

LARGEST_EVENT_BYTES = 900_000


class Process(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """One business process: its model, its topics and the shape of its events."""

    name: str = ""
    """By default, the name that the model was trained with."""
    model: str = ""
    """The folder to start from when Redis has no state for the process."""
    topic: str = ""
    out_topic: str = ""
    rejected_topic: str = ""
    alerts_topic: str = ""
    learn: bool = True
    fields: dict[str, str] = {}
    """Where a core field or an attribute is, if not under its own name. Dots lead into objects."""
    max_event_bytes: Annotated[int, msgspec.Meta(ge=100, le=LARGEST_EVENT_BYTES)] = 65_536
    max_batch: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 20_000

    def named(self, name: str) -> Process:
        """With that name, and with the default for each topic that is not set."""
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", name):
            raise StreamRtmError(
                f"The process name {name!r} cannot be part of a topic's name. "
                "Train with a --process of letters, digits, dots, hyphens and underscores."
            )
        return msgspec.structs.replace(
            self,
            name=name,
            topic=self.topic or f"{name}.events",
            out_topic=self.out_topic or f"{name}.forecasts",
            rejected_topic=self.rejected_topic or f"{name}.rejected",
            alerts_topic=self.alerts_topic or f"{name}.alerts",
        )

    @property
    def lease_topic(self) -> str:
        """An empty topic of one partition. The worker that the consumer group gives it to has the process."""
        return f"{self.name}.lease"

    @property
    def blocks_topic(self) -> str:
        return f"{self.name}.blocks"


class Service(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    kafka: str = ""
    kafka_settings: dict[str, str | int | float | bool] = {}
    redis: str = ""
    group: str = "stream-rtm"
    session_timeout_s: Annotated[float, msgspec.Meta(ge=0.5, le=300)] = 10.0
    """How long a worker or an agent may be silent before the others take over its work."""
    role: Literal["all", "tracker"] = "all"
    host: str = "127.0.0.1"
    token: str | None = None
    """What a client must send to see case data. Beyond loopback, none is served without one."""
    port: Annotated[int, msgspec.Meta(ge=0, le=65_535)] | None = None
    processes: list[Process] = msgspec.field(default_factory=list, name="process")

    def __repr__(self) -> str:
        return "Service(...)"  # it holds passwords

    def offsets_group(self, process: Process) -> str:
        """The consumer group that shows a process's lag."""
        return f"{self.group}.{process.name}"

    def check_distinct(self) -> None:
        """Refuse processes that would share state, or read what one of them writes."""
        names = [process.name for process in self.processes]
        written = {topic for p in self.processes for topic in (p.out_topic, p.rejected_topic, p.blocks_topic)}
        written |= {process.alerts_topic for process in self.processes}
        for process in self.processes:
            if names.count(process.name) > 1:
                raise StreamRtmError(
                    f"Two processes are named {process.name}. Train each with its own --process."
                )
            if process.topic in written:
                raise StreamRtmError(f"The topic {process.topic} cannot be both read and written.")


def read_config(path: Path) -> Service:
    """A model's path counts from the file's folder."""
    try:
        service = msgspec.convert(tomllib.loads(path.read_text("utf-8")), Service)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, UnicodeDecodeError) as error:
        raise StreamRtmError(f"{path}: {error}") from None
    for process in service.processes:
        process.model = process.model and str(path.parent / Path(process.model).expanduser())
    return service
