"""A Kafka cluster: its clients, all with the same security settings, and its topics."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from confluent_kafka import (
    ConsumerGroupTopicPartitions,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

from stream_rtm.errors import StreamRtmError
from stream_rtm.runtime.config import Service
from stream_rtm.runtime.outages import OutageError

logger = logging.getLogger(__name__)

VARIABLE_PREFIX = "STREAM_RTM_KAFKA_"
TIMEOUT_S = 10
_FORBIDDEN = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
)
_INVALID = (KafkaError.TOPIC_EXCEPTION, KafkaError.POLICY_VIOLATION, KafkaError.INVALID_CONFIG)

Client = TypeVar("Client")


class Topic(NamedTuple):
    id: str
    """It differs for a topic that was deleted and made again."""
    partitions: int


class Cluster:
    """`settings` are librdkafka's. A variable such as `STREAM_RTM_KAFKA_SASL_PASSWORD` wins over them."""

    def __init__(self, bootstrap: str, settings: Mapping[str, Any] | None = None) -> None:
        variables = {
            name.removeprefix(VARIABLE_PREFIX).lower().replace("_", "."): value
            for name, value in os.environ.items()
            if name.startswith(VARIABLE_PREFIX)
        }
        self.bootstrap, self.settings = bootstrap, {**(settings or {}), **variables}
        self._last_error = ""

    @classmethod
    def of(cls, service: Service) -> Cluster:
        return cls(service.kafka, service.kafka_settings)

    def client(self, kind: type[Client], needed: Mapping[str, Any]) -> Client:
        """A producer, consumer or admin client. What it `needed` cannot be overridden."""
        usual = {
            "client.id": "stream-rtm",
            "log_level": 2,
            "reconnect.backoff.max.ms": 2000,
            "socket.nagle.disable": True,
        }
        own = {"bootstrap.servers": self.bootstrap, "error_cb": self._note_error}
        try:
            return kind({**usual, **self.settings, **needed, **own})  # type: ignore[call-arg]
        except KafkaException as error:
            raise StreamRtmError(f"A Kafka setting is wrong: {error.args[0].str()}") from None

    def topic(self, name: str, partitions: int = 1, settings: Mapping[str, str] | None = None) -> Topic:
        """Describe a topic. If it is missing, it is made with that many partitions and those settings."""
        with self.plain_errors(name):
            if not (found := self._describe(name)):
                self._create(NewTopic(name, partitions, config=dict(settings or {})))
                found = self._describe(name, retries=50)
        if not found:
            raise OutageError(f"Kafka has made the topic {name!r} but does not list it yet.")
        return found

    def watermarks(self, topic: str, partitions: int) -> list[tuple[int, int]]:
        """Each partition's first offset, and the one after its last."""

        def ask(which: Any) -> list[int]:
            asked = {TopicPartition(topic, partition): which for partition in range(partitions)}
            answers = self._admin.list_offsets(asked, request_timeout=TIMEOUT_S)
            return [answers[place].result().offset for place in asked]

        with self.plain_errors(topic):
            return list(zip(ask(OffsetSpec.earliest()), ask(OffsetSpec.latest()), strict=True))

    def committed(self, group: str, topic: str) -> dict[int, int]:
        with self.plain_errors(topic):
            asked = [ConsumerGroupTopicPartitions(group)]
            found = self._admin.list_consumer_group_offsets(asked, request_timeout=TIMEOUT_S)[group].result()
        return {p.partition: p.offset for p in found.topic_partitions if p.topic == topic and p.offset >= 0}

    def outage(self, error: KafkaError) -> OutageError:
        self._admin.poll(0)
        cause, self._last_error = self._last_error or error.str(), ""
        return OutageError(
            f"Kafka at {self.bootstrap} cannot be reached ({cause}). "
            "Check that it runs, the address, and the TLS and SASL settings."
        )

    @contextmanager
    def plain_errors(self, topic: str) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            if error.args[0].code() in (*_FORBIDDEN, *_INVALID):
                raise StreamRtmError(f"Kafka refuses the topic {topic!r}: {error.args[0].str()}") from None
            raise self.outage(error.args[0]) from None

    @cached_property
    def _admin(self) -> AdminClient:
        return self.client(AdminClient, {})

    def _describe(self, name: str, retries: int = 0) -> Topic | None:
        for attempt in range(retries + 1):
            self._admin.poll(0.1 if attempt else 0)
            answers = self._admin.describe_topics(TopicCollection([name]), request_timeout=TIMEOUT_S)
            try:
                found = answers[name].result()
                return Topic(str(found.topic_id), len(found.partitions))
            except KafkaException as error:
                if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                    raise
        return None

    def _create(self, topic: NewTopic) -> None:
        try:
            self._admin.create_topics([topic], request_timeout=TIMEOUT_S)[topic.topic].result()
            logger.info("Made the topic %s.", topic.topic)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise

    def _note_error(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_error = error.str()
