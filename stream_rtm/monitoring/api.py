"""The HTTP API. Requests read the latest report, so none of them waits for the stream or holds it up."""

import asyncio
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
from aiohttp import web

from stream_rtm.csv_text import AS_TEXT, ISO_8601
from stream_rtm.errors import StreamRtmError
from stream_rtm.events import iso
from stream_rtm.monitoring import beliefs, readings, shapes
from stream_rtm.monitoring.access import refusal
from stream_rtm.monitoring.desk import Report
from stream_rtm.monitoring.feed import PERIOD_S, Feed

PAGE = 50
CSV_ROWS = 10_000
HEARTBEAT_S = 15
REPEATED = ("attribute", "will", "never")


class RefusedError(Exception):
    """Its arguments are a status and a text."""


class Route(NamedTuple):
    path: str
    handler: Callable[[web.Request, Any], Any]
    """Its docstring is the route's description."""
    query: type[shapes.Query]
    answer: Any
    """The type of the JSON that it gives, or None for server-sent events."""

    async def handle(self, request: web.Request) -> web.StreamResponse:
        given = {
            key: request.query.getall(key) if key in REPEATED else request.query[key] for key in request.query
        }
        try:
            answer = await self.handler(request, msgspec.convert(given, self.query, strict=False))
        except (msgspec.ValidationError, StreamRtmError) as error:
            return refusal(400, str(error))
        except RefusedError as error:
            return refusal(*error.args)
        if isinstance(answer, web.StreamResponse):
            return answer
        return web.Response(body=msgspec.json.encode(answer), content_type="application/json")


class Api:
    def __init__(self, feed: Feed) -> None:
        self._feed, self._is_closing = feed, False
        self.routes = [
            Route("/api/status", self.status, shapes.Query, list[shapes.Status]),
            Route("/api/cases", self.cases, shapes.CasesQuery, shapes.Cases),
            Route("/api/cases/{id:(?s:.+)}", self.case, shapes.Query, shapes.Explained),
            Route("/api/belief", self.belief, beliefs.Question, beliefs.Answer),
            Route("/api/segments", self.segments, shapes.Query, list[shapes.Segment]),
            Route("/api/spectrum", self.spectrum, shapes.SegmentQuery, list[shapes.Passage]),
            Route("/api/errors", self.errors, shapes.Query, list[shapes.Point]),
            Route("/api/alerts", self.alerts, shapes.Query, list[dict[str, Any]]),
            Route("/api/events", self.events, shapes.Query, None),
        ]

    async def status(self, _: web.Request, query: shapes.Query) -> list[shapes.Status]:
        """Each process that runs here: its clock, counts, scores and drifts."""
        return [report.status for name, report in self._feed.reports.items() if query.process in ("", name)]

    async def cases(
        self, request: web.Request, query: shapes.CasesQuery
    ) -> shapes.Cases | web.StreamResponse:
        """The open cases, with forecasts as of now."""
        board = self._report(query).board
        if any("=" not in pair for pair in query.attribute):
            raise RefusedError(400, "Give an attribute as attribute=NAME=VALUE.")
        attributes = dict(pair.split("=", 1) for pair in query.attribute)
        places = board.select(query.sort, query.activity, attributes, query.at_risk)
        if query.format == "json":
            page = board.frame(places[query.offset :][: query.limit or PAGE])
            return shapes.Cases(iso(board.scene.now_us), len(places), query.offset, readings.as_cases(page))
        places = places[query.offset :][: query.limit]

        def text_from(start: int) -> bytes:
            frame = board.frame(places[start : start + CSV_ROWS]).with_columns(AS_TEXT)
            return frame.write_csv(include_header=not start, datetime_format=ISO_8601).encode()

        response = await _begin(
            request, "text/csv", {"Content-Disposition": 'attachment; filename="cases.csv"'}
        )
        for start in range(0, len(places) or 1, CSV_ROWS):
            if not await _write(response, await asyncio.to_thread(text_from, start)):
                break
        return response

    async def case(self, request: web.Request, query: shapes.Query) -> shapes.Explained:
        """One remembered case: its history, its forecast as of now, and the reasons for that."""
        if explained := readings.explain(self._report(query).scene, request.match_info["id"]):
            return explained
        raise RefusedError(404, "No such case is remembered.")

    async def belief(self, _: web.Request, query: beliefs.Question) -> beliefs.Answer:
        """What the belief network expects of one case, and the chance of a hypothesis about it."""
        report = self._report(query)
        if explained := readings.explain(report.scene, query.case):
            return await asyncio.to_thread(beliefs.answer, report.glimpse.belief, explained, query)
        raise RefusedError(404, "No such case is remembered.")

    async def segments(self, _: web.Request, query: shapes.Query) -> list[shapes.Segment]:
        """Each segment's queue, waits and batches, the longest queue first."""
        return self._report(query).segments

    async def spectrum(self, _: web.Request, query: shapes.SegmentQuery) -> list[shapes.Passage]:
        """A sample of one segment's recent passages, for a performance spectrum."""
        return await asyncio.to_thread(
            readings.passages, self._report(query).scene, query.source, query.target
        )

    async def errors(self, _: web.Request, query: shapes.Query) -> list[shapes.Point]:
        """Error, bias and coverage over event time, since the process was started here."""
        return self._report(query).points

    async def alerts(self, _: web.Request, query: shapes.Query) -> list[dict[str, Any]]:
        """The latest alerts, the newest first."""
        return [
            alert
            for _, alert in reversed(self._feed.alerts.copy())
            if query.process in ("", alert["process"])
        ]

    async def events(self, request: web.Request, query: shapes.Query) -> web.StreamResponse:
        """Server-sent events: `status`, `alert`, and a sample of `forecast`. A slow client misses some."""
        given = request.headers.get("Last-Event-ID", "")
        last = max((number for number, _ in self._feed.alerts.copy()), default=0)
        last = int(given) if given.isdecimal() and len(given) < 20 else last
        response, quiet_s = await _begin(request, "text/event-stream", {}), 0.0
        sent: dict[str, shapes.Status] = {}
        while not self._is_closing:
            events = []
            for number, alert in self._feed.alerts.copy():
                if number > last and query.process in ("", alert["process"]):
                    events.append(b"id: %d\n" % (last := number) + _event(b"alert", alert))
            for name, report in self._feed.reports.items():
                if query.process in ("", name) and sent.get(name) is not report.status:
                    sent[name] = report.status
                    events += [_event(b"forecast", forecast) for forecast in report.forecasts]
                    events.append(_event(b"status", report.status))
            if events or quiet_s >= HEARTBEAT_S:
                if not await _write(response, b"".join(events) or b": still here\n\n"):
                    break
                quiet_s = 0.0
            await asyncio.sleep(PERIOD_S)
            quiet_s += PERIOD_S
        return response

    async def close(self, _: web.Application) -> None:
        self._is_closing = True

    def _report(self, query: shapes.Query) -> Report:
        reports = self._feed.reports
        if not reports:
            raise RefusedError(
                503, "No process runs here yet: it is starting, or standing by for another worker."
            )
        if not query.process and len(reports) == 1:
            return next(iter(reports.values()))
        if query.process not in reports:
            raise RefusedError(404 if query.process else 400, f"Choose with ?process=: {', '.join(reports)}.")
        return reports[query.process]


def _event(kind: bytes, content: Any) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (kind, msgspec.json.encode(content))


async def _begin(request: web.Request, kind: str, headers: dict[str, str]) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": f"{kind}; charset=utf-8", **headers})
    await response.prepare(request)
    return response


async def _write(response: web.StreamResponse, data: bytes) -> bool:
    """False once the client has gone."""
    try:
        await response.write(data)
    except ConnectionError:
        return False
    return True
