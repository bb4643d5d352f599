"""What every benchmark works on: Road Traffic Fines, cut and learned from as for the accuracy table."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from pathlib import Path

import msgspec

import stream_rtm
from stream_rtm.analysis.live import LiveSplit
from stream_rtm.events import EventBatch
from stream_rtm.learning.forest import Forest
from stream_rtm.learning.model import Model
from stream_rtm.logs import datasets
from stream_rtm.runtime.feeder import as_json

LOG, PROCESS, TIMEZONE = "RoadTrafficFines", "fines", "Europe/Rome"


@dataclass(frozen=True)
class Subject:
    folder: Path
    """The model's."""
    events: EventBatch
    """Those that follow the model's history."""

    @classmethod
    def prepare(cls, folder: Path) -> Subject:
        """Train the model, unless the folder holds it already."""
        copy = Path(os.environ.get("STREAM_RTM_LOGS", ""), f"{LOG}.xes.gz")
        log = stream_rtm.read_log(copy if copy.is_file() else datasets.fetch(datasets.find(LOG)))
        cut = LiveSplit.of(log).history_events
        if not folder.exists():
            stream_rtm.train(log[:cut], timezone=TIMEZONE, process=PROCESS).save(folder)
        return cls(folder, log[cut:])

    @cached_property
    def model(self) -> Model:
        return stream_rtm.load(self.folder)

    @cached_property
    def messages(self) -> tuple[list[str], list[str]]:
        """The events' values and keys, as `replay --kafka` sends them."""
        return as_json(self.events), self.events.frame["case"].to_list()

    @cached_property
    def forecast_bytes(self) -> int:
        """The mean size of a forecast's message."""
        forecasts = stream_rtm.Engine(self.model, learn=False).process(self.events)
        return round(sum(map(len, forecasts.to_json())) / len(forecasts))

    def write_forests(self, folder: Path) -> list[str]:
        """The LightGBM models that serve all activities. Those for a single one are left out."""
        paths = []
        for number, forest in enumerate(_forests(self.model.forecaster)):
            paths.append(folder / f"{number}.txt")
            paths[-1].write_text(forest.text)
        return list(map(str, paths))


def _forests(part: object) -> Iterator[Forest]:
    if isinstance(part, Forest):
        yield from [part] if part.text else []
    elif isinstance(part, msgspec.Struct):
        for member in msgspec.structs.astuple(part):
            yield from _forests(member)
    elif is_dataclass(part):
        for field in fields(part):
            yield from _forests(getattr(part, field.name))
