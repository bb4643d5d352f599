"""Cutting what has been read into batches: new ones by event time, or that of a stored plan."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_rtm.errors import StreamRtmError
from stream_rtm.runtime.decoding import Decoder
from stream_rtm.runtime.inlet import Inlet
from stream_rtm.runtime.ledger import Plan
from stream_rtm.runtime.merge import LOOKAHEAD, merge
from stream_rtm.runtime.records import NO_RECORDS, Records

HELD_BYTES = 32 * 2**20
"""Shared out among the partitions. One that is further ahead of the others than its share is paused."""
LEAST_SHARE_BYTES = 4 * 2**20
RECORD_BYTES = 100
DECODED_AT_ONCE = 2500
"""So few that their values stay in the processor's cache."""


class Batch(NamedTuple):
    plan: Plan
    records: Records


class Batches:
    def __init__(self, inlet: Inlet, decoder: Decoder, max_batch: int) -> None:
        self._inlet, self._decoder, self._max_batch = inlet, decoder, max_batch
        self._held = NO_RECORDS
        self._was_full = False
        self.is_caught_up = False
        """Whether the last batch left nothing in the topic."""

    @property
    def lag(self) -> int:
        return len(self._held) + self._inlet.unread()

    def next(self) -> Batch:
        """It may be empty."""
        if not self._was_full:
            self._read()
        unfinished = self._inlet.unfinished()
        if self._inlet.partitions == 1:
            order = np.arange(len(self._held))
        else:
            order = merge(self._held.facts["time_us"], self._held.by_partition(), unfinished)
        self._was_full = len(order) >= 2 * self._max_batch
        records, self._held = self._held.part(order[: self._max_batch])
        left = self._held.by_partition()
        self._inlet.pause(self._too_full(left))
        ends = self._inlet.read_to | {p: int(self._held.facts["offset"][rows[0]]) for p, rows in left.items()}
        self.is_caught_up = not unfinished and not left
        return Batch(Plan(records.facts["partition"].astype("<u2").tobytes(), ends), records)

    def again(self, plan: Plan) -> Batch | None:
        """The plan's batch, or None while some of it is still to be read."""
        self._read()
        rows, partitions = self._held.by_partition(), np.frombuffer(plan.order, "<u2")
        short = {p for p in np.unique(partitions).tolist() if self._inlet.read_to.get(p, 0) < plan.ends[p]}
        self._inlet.pause(self._too_full(rows) - short)
        if short:
            return None
        order = np.zeros(len(partitions), np.int64)
        for partition, end in plan.ends.items():
            own = rows.get(partition, order[:0])
            own, places = own[self._held.facts["offset"][own] < end], partitions == partition
            if len(own) != places.sum():
                raise StreamRtmError(
                    f"Partition {partition} of {self._inlet.topic} no longer holds the messages of the "
                    "batch that was begun, as after compaction. Run `stream-rtm state rebuild --skip-gap` to "
                    "go on without them."
                )
            order[places] = own
        records, self._held = self._held.part(order)
        return Batch(plan, records)

    def _read(self) -> None:
        messages = self._inlet.read()
        while messages:
            records = self._decoder.decode(messages[:DECODED_AT_ONCE])
            del messages[:DECODED_AT_ONCE]
            for partition, rows in records.by_partition().items():
                self._inlet.advance(partition, int(records.facts["offset"][rows[-1]]) + 1)
            self._held += records

    def _too_full(self, rows: dict[int, NDArray[np.int64]]) -> set[int]:
        """A paused partition is fetched again once half of what it held is gone."""
        share, sizes = max(HELD_BYTES // self._inlet.partitions, LEAST_SHARE_BYTES), self._held.facts["size"]
        return {
            partition
            for partition, own in rows.items()
            if len(own) > LOOKAHEAD
            and sizes[own].sum() + RECORD_BYTES * len(own) > share / (1 + (partition in self._inlet.paused))
        }
