"""The feed as server-sent events. Nothing is queued for a client, so a slow one misses some."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import Any

import msgspec

from stream_rtm.monitoring.feed import PERIOD_S, Feed
from stream_rtm.monitoring.shapes import Query, Status

HEARTBEAT_S = 15


class News:
    """What one client has yet to be told. Its alerts start after `last_id`, or else from now."""

    def __init__(self, feed: Feed, query: Query, last_id: str) -> None:
        self._feed, self._query = feed, query
        latest = max((number for number, _ in feed.alerts.copy()), default=0)
        self._last_alert = int(last_id) if last_id.isdecimal() and len(last_id) < 20 else latest
        self._told: dict[str, Status] = {}

    async def until(self, closing: asyncio.Event) -> AsyncIterator[bytes]:
        quiet_s = 0.0
        while not closing.is_set():
            events = b"".join([*self._alerts(), *self._reports()])
            if events or quiet_s >= HEARTBEAT_S:
                yield events or b": still here\n\n"
                quiet_s = 0.0
            await asyncio.sleep(PERIOD_S)
            quiet_s += PERIOD_S

    def _alerts(self) -> Iterator[bytes]:
        for number, alert in self._feed.alerts.copy():
            if number > self._last_alert and self._query.covers(alert["process"]):
                self._last_alert = number
                yield b"id: %d\n" % number + _event(b"alert", alert)

    def _reports(self) -> Iterator[bytes]:
        for process, report in self._feed.reports.items():
            if self._query.covers(process) and self._told.get(process) is not report.status:
                self._told[process] = report.status
                yield from (_event(b"forecast", forecast) for forecast in report.forecasts)
                yield _event(b"status", report.status)


def _event(kind: bytes, content: Any) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (kind, msgspec.json.encode(content))
