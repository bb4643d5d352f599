"""A Faust prediction agent: blocks from a tracker in, forecasts out. It holds no state."""

from __future__ import annotations

import asyncio
import logging
import os
import shutil
import time
from collections.abc import Callable
from functools import lru_cache
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any

import faust

from stream_rtm.hooks import Hooks
from stream_rtm.learning.forecaster import Forecaster
from stream_rtm.runtime import blocks
from stream_rtm.runtime.config import Service
from stream_rtm.runtime.connection import connect
from stream_rtm.runtime.credentials import faust_credentials
from stream_rtm.runtime.kafka import Cluster
from stream_rtm.runtime.outages import OutageError, outlast
from stream_rtm.runtime.outlet import MAX_MESSAGE_BYTES, Outlet
from stream_rtm.runtime.store import Store
from stream_rtm.runtime.versions import Versions

logger = logging.getLogger(__name__)

PART = "agent"
WATCH_S = 10
LEAVING_S = 10


class Delivery(faust.Event):
    """Faust acknowledges what it skips during a rebalance, which could lose an unanswered block."""

    is_answered = False

    def ack(self) -> bool:
        return self.is_answered and super().ack()


class Agent:
    def __init__(self, service: Service, hooks: Hooks, stop: Event) -> None:
        self._service, self._hooks, self._stop = service, hooks, stop
        self._cluster, self._client = Cluster.of(service), connect(service.redis)
        self._credentials = faust_credentials(self._cluster.settings)
        self._outlet = Outlet(self._cluster)
        self._forecaster: Callable[[str, str], Forecaster] = lru_cache(maxsize=8)(self._fetch)
        self._failure: Exception | None = None

    def run(self) -> None:
        """Work until told to stop. Any error but an outage ends it, with its block unacknowledged."""
        self._hooks.on_health(PART, False)
        logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it logs every retry; `_watch` says it once
        with TemporaryDirectory(prefix="stream-rtm-agent-") as folder:
            Thread(target=self._leave_anyway, args=(folder,), name="leaving", daemon=True).start()
            outlast(PART, lambda: asyncio.run(self._serve(folder)), self._stop, self._hooks)
        if self._failure:
            raise self._failure

    def _leave_anyway(self, folder: str) -> None:
        """End the process if it outlasts `stop`: Faust waits long for a broker and cannot be cancelled."""
        self._stop.wait()
        time.sleep(LEAVING_S)
        if self._failure:
            logger.error("%s", self._failure)
        logger.warning("Stopping without Kafka's answer, so the latest blocks may be answered again.")
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1 if self._failure else 0)

    async def _serve(self, folder: str) -> None:
        self._make_topics()
        app = self._app(folder)
        topic = app.topic(*(process.blocks_topic for process in self._service.processes))
        app.agent(topic, name="forecast")(self._answer_all)
        running = asyncio.create_task(app.start())
        watching: asyncio.Task | None = None
        while not (self._stop.is_set() or app.crashed or app.should_stop):
            if running.done() and running.exception():
                break
            if not watching and app.consumer_generation_id > 0 and not app.rebalancing:
                watching = asyncio.create_task(self._watch())
                logger.info("Answering the blocks in %s.", ", ".join(topic.topics))
            await asyncio.sleep(0.1)
        if watching:
            watching.cancel()
        await app.stop()
        if not self._stop.is_set():
            cause = running.exception() if running.done() else app.crash_reason
            raise OutageError(f"Faust has stopped ({cause!r}).")

    async def _watch(self) -> None:
        """Faust waits out a broker's outage by itself, so readiness needs a look of its own."""
        while True:
            self._hooks.on_health(PART, True)
            await asyncio.sleep(WATCH_S)
            await asyncio.to_thread(outlast, PART, self._make_topics, self._stop, self._hooks)

    def _make_topics(self) -> None:
        for process in self._service.processes:
            blocks.make_topic(self._cluster, process)

    def _app(self, folder: str) -> faust.App:
        timeout_s = self._service.session_timeout_s
        return faust.App(
            ".".join([self._service.group, "agents", *sorted(p.name for p in self._service.processes)]),
            broker=[f"kafka://{address.strip()}" for address in self._service.kafka.split(",")],
            broker_credentials=self._credentials,
            broker_session_timeout=timeout_s,
            broker_heartbeat_interval=min(timeout_s / 5, 1),
            broker_commit_interval=1,
            broker_max_poll_records=16,
            consumer_max_fetch_size=MAX_MESSAGE_BYTES // 4,
            stream_buffer_maxsize=16,
            stream_wait_empty=False,
            key_serializer="raw",
            value_serializer="raw",
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            datadir=folder,
            Event=Delivery,
            loop=asyncio.get_running_loop(),
        )

    async def _answer_all(self, stream: Any) -> None:
        async for delivery in stream.noack().events():
            try:
                delivery.is_answered = await asyncio.to_thread(self._answer, delivery.value)
            except Exception as error:
                self._failure = error
                self._stop.set()
            await stream.ack(delivery)

    def _answer(self, message: bytes) -> bool:
        def attempt() -> None:
            block = blocks.Block.read(message)
            self._outlet.send_forecasts(
                block.out_topic, block.answer(self._forecaster(block.process, block.version))
            )
            self._outlet.flush()
            self._hooks.on_health(PART, True)

        return outlast(PART, attempt, self._stop, self._hooks)

    def _fetch(self, process: str, version: str) -> Forecaster:
        versions = Versions(Store(self._client, process))
        if forecaster := versions.forecaster(version):
            return forecaster
        current = versions.ledger().versions[-1].name
        logger.warning(
            "%s: model %s is no longer stored, so %s answers its blocks.", process, version, current
        )
        return self._forecaster(process, current)
