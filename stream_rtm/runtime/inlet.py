"""Reading all partitions of a topic from given offsets, with bounded memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Message, TopicPartition

from stream_rtm.runtime.kafka import TIMEOUT_S, Cluster
from stream_rtm.runtime.outages import OutageError

WAIT_S = 0.005
MOST_AT_ONCE = 20_000
SETTINGS = {
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
    "isolation.level": "read_committed",
    "queued.max.messages.kbytes": 32_768,
    "queued.min.messages": 2 * MOST_AT_ONCE,
    "fetch.queue.backoff.ms": 10,
    "fetch.wait.max.ms": 100,
}


class Inlet:
    def __init__(self, cluster: Cluster, group: str, topic: str, offsets: Mapping[int, int]) -> None:
        self.topic, self.partitions = topic, 0
        self.read_to = dict(offsets)
        """For each partition, the offset after all that has been read, transaction markers included."""
        self._cluster = cluster
        self._consumer = cluster.client(Consumer, SETTINGS | {"group.id": group})
        self._ends: dict[int, int] = {}
        self.paused: set[int] = set()
        self._is_drained = self._has_coordinator = False

    def cover(self, partitions: int) -> None:
        """Start on any partitions that are new."""
        if partitions > self.partitions:
            new = range(self.partitions, partitions)
            starts = [TopicPartition(self.topic, p, self.read_to.get(p, OFFSET_BEGINNING)) for p in new]
            self._consumer.incremental_assign(starts)
            self.partitions = partitions

    def read(self) -> list[Any]:
        """The next messages. Their reader passes the last offset of each partition to `advance`."""
        messages = self._consumer.consume(MOST_AT_ONCE, WAIT_S)
        self._is_drained = len(messages) < MOST_AT_ONCE
        errors = list(map(Message.error, messages))
        for signal in [messages.pop(row) for row in reversed(_places_of_errors(errors))][::-1]:
            self._heed(signal)
        return messages

    def advance(self, partition: int, offset: int) -> None:
        self.read_to[partition] = max(offset, self.read_to.get(partition, 0))

    def unfinished(self) -> list[int]:
        """The partitions that hold more than has been read.

        The broker's high watermark says so at once, but it counts open transactions too. The signal for the
        end of a partition does not, and can be trusted when no messages wait in the client's queue.
        """

        def is_finished(partition: int) -> bool:
            read_to = self.read_to.get(partition, -1)
            if self._is_drained and self._ends.get(partition) == read_to:
                return True
            return 0 <= self._high(partition) <= read_to

        return [p for p in range(self.partitions) if p in self.paused or not is_finished(p)]

    def unread(self) -> int:
        highs = ((p, self._high(p)) for p in range(self.partitions))
        return sum(max(high - self.read_to.get(p, 0), 0) for p, high in highs)

    def pause(self, partitions: set[int]) -> None:
        """Stop fetching these, and fetch all others."""
        if started := self.paused - partitions:
            self._consumer.resume([TopicPartition(self.topic, p) for p in started])
        if stopped := partitions - self.paused:
            self._consumer.pause([TopicPartition(self.topic, p) for p in stopped])
        self.paused = partitions

    def show(self, offsets: Mapping[int, int]) -> None:
        """Commit offsets to Kafka, for lag tools. Nothing resumes from them."""
        if not offsets:
            return
        shown = [TopicPartition(self.topic, *pair) for pair in offsets.items()]
        if not self._has_coordinator:  # a commit that has to wait for it can be overtaken by a later one
            with self._cluster.plain_errors(self.topic):
                self._consumer.committed(shown, TIMEOUT_S)
            self._has_coordinator = True
        self._consumer.commit(offsets=shown, asynchronous=True)

    def close(self) -> None:
        self._consumer.close()

    def _high(self, partition: int) -> int:
        return self._consumer.get_watermark_offsets(TopicPartition(self.topic, partition), cached=True)[1]

    def _heed(self, signal: Any) -> None:
        error = signal.error()
        if error.code() != KafkaError._PARTITION_EOF:
            raise OutageError(f"Kafka cannot serve the topic {self.topic} ({error.str()}).")
        self._ends[signal.partition()] = signal.offset()
        self.advance(signal.partition(), signal.offset())


def _places_of_errors(errors: list[Any]) -> list[int]:
    kinds, places = list(map(type, errors)), [-1]
    for _ in range(kinds.count(KafkaError)):
        places.append(kinds.index(KafkaError, places[-1] + 1))
    return places[1:]
