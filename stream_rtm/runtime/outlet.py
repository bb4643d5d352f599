"""Sending messages to Kafka, and knowing that every one arrived."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from itertools import repeat
from typing import TYPE_CHECKING, Any

from confluent_kafka import KafkaError, Message, Producer

from stream_rtm.errors import StreamRtmError
from stream_rtm.runtime.kafka import Cluster

if TYPE_CHECKING:
    from stream_rtm.forecasts import Forecasts

DELIVERY_TIMEOUT_S = 20
MAX_MESSAGE_BYTES = 16 * 2**20
_REFUSALS = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.RECORD_LIST_TOO_LARGE,
    KafkaError.INVALID_RECORD,
)


class Outlet:
    """It queues whatever it is given, so its user bounds memory by calling `flush` after each batch."""

    def __init__(self, cluster: Cluster) -> None:
        failures: list[tuple[KafkaError, str | None]] = []

        def note_failure(error: KafkaError, message: Message) -> None:
            failures.append((error, message.topic()))

        self._cluster, self._failures = cluster, failures
        self._producer = cluster.client(
            Producer,
            {
                "enable.idempotence": True,
                "partitioner": "murmur2_random",  # as Java's clients do, so that topics can be joined by case
                "message.timeout.ms": DELIVERY_TIMEOUT_S * 1000,
                "message.max.bytes": MAX_MESSAGE_BYTES,
                "queue.buffering.max.messages": 0,
                "linger.ms": 50,  # `flush` does not wait for it
                "delivery.report.only.error": True,
                "on_delivery": note_failure,
            },
        )

    def send(self, topic: str, values: Iterable[bytes | str], keys: Iterable[bytes | str]) -> None:
        deque(map(self._producer.produce, repeat(topic), values, keys), maxlen=0)

    def send_one(self, topic: str, value: bytes | None, key: bytes | None, **details: Any) -> None:
        self._producer.produce(topic, value, key, **details)

    def send_forecasts(self, topic: str, forecasts: Forecasts) -> None:
        if len(forecasts):
            self.send(topic, forecasts.to_json(), forecasts.cases)

    def flush(self) -> None:
        """Return once Kafka has acknowledged everything, or raise."""
        self._producer.flush()
        if self._failures:
            error, topic = self._failures[0]
            self._failures.clear()
            if error.code() in _REFUSALS:
                raise StreamRtmError(f"Kafka refuses a message for the topic {topic!r}: {error.str()}")
            raise self._cluster.outage(error)

    def discard(self) -> None:
        """Give up what is still queued."""
        self._producer.purge()
        self._producer.flush(0)
        self._failures.clear()
