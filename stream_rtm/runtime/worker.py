"""The worker: it joins a consumer group, and runs each process that the group gives it in a thread.

The group only decides who should work. That no two workers ever write is up to Redis.
"""

from __future__ import annotations

import logging
from contextlib import ExitStack, closing
from threading import Event, Thread

from confluent_kafka import Consumer, TopicPartition

from stream_rtm.errors import StreamRtmError
from stream_rtm.hooks import Hooks
from stream_rtm.runtime.config import Process, Service
from stream_rtm.runtime.connection import connect
from stream_rtm.runtime.kafka import Cluster
from stream_rtm.runtime.outages import outlast
from stream_rtm.runtime.tenure import Tenure

logger = logging.getLogger(__name__)

GROUP = "consumer group"
RETRY_FAILED_S = 30


class Keeper(Thread):
    """Runs one process. Whatever goes wrong, it starts again from what Redis holds."""

    def __init__(self, service: Service, process: Process, hooks: Hooks, until_idle: bool) -> None:
        super().__init__(name=process.name)
        self._service, self._process, self._hooks, self._until_idle = service, process, hooks, until_idle
        self.released = Event()
        self.failure: Exception | None = None
        """An error that waiting will not mend."""

    def run(self) -> None:
        while not self.released.is_set():
            try:
                outlast(self.name, self._hold, self.released, self._hooks)
                break
            except Exception as error:
                self._hooks.on_health(self.name, False)
                if len(self._service.processes) > 1:
                    logger.error("%s: %s", self.name, error, exc_info=not isinstance(error, StreamRtmError))
                self.failure = error
                self.released.wait(RETRY_FAILED_S)
        self._hooks.on_health(self.name, True)

    def _hold(self) -> None:
        self._hooks.on_health(self.name, False)
        with ExitStack() as resources:
            tenure = Tenure(self._service, self._process, self._hooks, resources)
            self.failure = None
            self._hooks.on_health(self.name, True)
            tenure.run(self.released, self._until_idle)


class Worker:
    """With `until_idle`, it stops once the processes that it was given have caught up with their topics."""

    def __init__(self, service: Service, hooks: Hooks, *, until_idle: bool = False) -> None:
        service.check_distinct()
        connect(service.redis).close()
        self._service, self._hooks, self._until_idle = service, hooks, until_idle
        self._processes = {process.lease_topic: process for process in service.processes}
        self._keepers: dict[str, Keeper] = {}

    def run(self, stop: Event) -> None:
        """Work until `stop` is set. One process's failure is logged; if all have failed, it is raised."""
        cluster, timeout_ms = Cluster.of(self._service), round(self._service.session_timeout_s * 1000)
        self._hooks.on_health(GROUP, False)
        if not outlast(GROUP, lambda: list(map(cluster.topic, self._processes)), stop, self._hooks):
            return
        membership = {
            "group.id": self._service.group,
            "partition.assignment.strategy": "cooperative-sticky",
            "session.timeout.ms": timeout_ms,
            "heartbeat.interval.ms": min(timeout_ms // 5, 1000),
            "enable.auto.commit": False,
        }
        with closing(cluster.client(Consumer, membership)) as member:
            member.subscribe(list(self._processes), self._take, self._give_up, self._lose)
            try:
                while not stop.is_set() and not self._is_done():
                    if (signal := member.poll(0.1)) is not None and (error := signal.error()):
                        logger.warning("%s: %s", GROUP, error.str())
            finally:
                self._release(list(self._keepers))

    def _is_done(self) -> bool:
        keepers = self._keepers.values()
        failures = [keeper.failure for keeper in keepers if keeper.failure]
        if len(failures) == len(self._processes) or (failures and self._until_idle):
            raise failures[0]
        return bool(keepers) and not any(keeper.is_alive() for keeper in keepers)

    def _take(self, _: Consumer, leases: list[TopicPartition]) -> None:
        for topic in _topics(leases):
            self._keepers[topic] = Keeper(
                self._service, self._processes[topic], self._hooks, self._until_idle
            )
            self._keepers[topic].start()
        self._hooks.on_health(GROUP, True)
        if not self._keepers:
            logger.info("Standing by: other workers have every process.")

    def _give_up(self, _: Consumer, leases: list[TopicPartition]) -> None:
        self._release([topic for topic in _topics(leases) if topic in self._keepers])

    def _lose(self, member: Consumer, leases: list[TopicPartition]) -> None:
        logger.warning("This worker's session with Kafka has timed out, so it gives up its processes.")
        self._hooks.on_health(GROUP, False)
        self._give_up(member, leases)

    def _release(self, topics: list[str]) -> None:
        for topic in topics:
            self._keepers[topic].released.set()
        for topic in topics:
            self._keepers.pop(topic).join()


def _topics(leases: list[TopicPartition]) -> list[str]:
    return [lease.topic for lease in leases if lease.partition == 0]
