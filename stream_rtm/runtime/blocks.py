"""Blocks of tracked events, as a tracker sends them and an agent answers them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import lru_cache

import msgspec
import numpy as np
import polars as pl

from stream_rtm.errors import StreamRtmError
from stream_rtm.events import TIMESTAMP, EventBatch
from stream_rtm.forecasts import OF_EVENT, Forecasts, Piece
from stream_rtm.learning import codec
from stream_rtm.learning.forecaster import Forecaster
from stream_rtm.runtime.config import Process
from stream_rtm.runtime.kafka import Cluster
from stream_rtm.runtime.outlet import MAX_MESSAGE_BYTES
from stream_rtm.tracking.tracked import Names, Tracked

FORMAT = 3
BLOCK_EVENTS = 2000
TOPIC_PARTITIONS = 12


def make_topic(cluster: Cluster, process: Process) -> None:
    cluster.topic(process.blocks_topic, TOPIC_PARTITIONS, {"max.message.bytes": str(MAX_MESSAGE_BYTES)})


class Block(msgspec.Struct, frozen=True):
    """One message from a tracker to an agent."""

    format: int
    process: str
    out_topic: str
    version: str
    names: bytes
    texts: dict[str, list[str]]
    arrays: dict[str, bytes]

    @classmethod
    def read(cls, message: bytes) -> Block:
        try:
            block = msgspec.msgpack.decode(message, type=cls)
        except ValueError as error:
            raise StreamRtmError(
                f"A message in the topic of blocks is not from a tracker ({error})."
            ) from None
        if block.format != FORMAT:
            raise StreamRtmError(
                f"The tracker sends blocks of format {block.format} and this release reads {FORMAT}. "
                "Run the same release on both."
            )
        return block

    def answer(self, forecaster: Forecaster) -> Forecasts:
        seen = Tracked(**{name: codec.array_from(data) for name, data in self.arrays.items()})
        frame = pl.DataFrame(self.texts).with_columns(timestamp=pl.Series(seen.time_us).cast(TIMESTAMP))
        names = _names(self.names)
        return Forecasts(
            EventBatch(frame), [Piece.of(seen, names, forecaster)], self.process, names.activities
        )


def as_messages(
    process: str, out_topic: str, events: EventBatch, tracked: Sequence[Tracked], names: Names, version: str
) -> Iterator[bytes]:
    encoded_names = codec.encode(names)
    for whole in tracked:
        for start in range(0, len(whole), BLOCK_EVENTS):
            seen = whole.take(np.arange(start, min(start + BLOCK_EVENTS, len(whole))))
            texts = events.frame.select(OF_EVENT)[seen.row].to_dict(as_series=False)
            views, view = np.unique(seen.view, return_inverse=True)
            seen = replace(
                seen,
                row=np.arange(len(seen)),
                view=view,
                segments=seen.segments[views],
                process=seen.process[views],
            )
            arrays = {field.name: codec.array_bytes(getattr(seen, field.name)) for field in fields(seen)}
            yield msgspec.msgpack.encode(
                Block(FORMAT, process, out_topic, version, encoded_names, texts, arrays)
            )


@lru_cache(maxsize=16)
def _names(encoded: bytes) -> Names:
    """The same object for the same names, so that a forecaster can keep its look-up tables."""
    return codec.decode(encoded, Names)
