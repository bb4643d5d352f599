"""The HTTP API. Requests read the latest report, so none of them waits for the stream or holds it up."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import numpy as np
from aiohttp import web
from numpy.typing import NDArray

from stream_rtm.csv_text import AS_TEXT, ISO_8601
from stream_rtm.events import iso
from stream_rtm.monitoring import beliefs, readings, shapes
from stream_rtm.monitoring.board import Board
from stream_rtm.monitoring.feed import Feed
from stream_rtm.monitoring.news import News
from stream_rtm.monitoring.report import Report
from stream_rtm.monitoring.route import RefusedError, Route, stream

PAGE = 50
CSV_ROWS = 10_000


class Api:
    def __init__(self, feed: Feed) -> None:
        self._feed, self._closing = feed, asyncio.Event()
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
        return [report.status for name, report in self._feed.reports.items() if query.covers(name)]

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
        text = _as_csv(board, places[query.offset :][: query.limit])
        return await stream(
            request, "text/csv", text, {"Content-Disposition": 'attachment; filename="cases.csv"'}
        )

    async def case(self, request: web.Request, query: shapes.Query) -> shapes.Explained:
        """One remembered case: its history, its forecast as of now, and the reasons for that."""
        return _explained(self._report(query), request.match_info["id"])

    async def belief(self, _: web.Request, query: beliefs.Question) -> beliefs.Answer:
        """What the belief network expects of one case, and the chance of a hypothesis about it."""
        report = self._report(query)
        case = _explained(report, query.case)
        return await asyncio.to_thread(beliefs.answer, report.glimpse.belief, case, query)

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
        return [alert for _, alert in reversed(self._feed.alerts.copy()) if query.covers(alert["process"])]

    async def events(self, request: web.Request, query: shapes.Query) -> web.StreamResponse:
        """Server-sent events: `status`, `alert`, and a sample of `forecast`. A slow client misses some."""
        news = News(self._feed, query, request.headers.get("Last-Event-ID", ""))
        return await stream(request, "text/event-stream", news.until(self._closing))

    async def close(self, _: web.Application) -> None:
        self._closing.set()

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


def _explained(report: Report, case_id: str) -> shapes.Explained:
    if explained := readings.explain(report.scene, case_id):
        return explained
    raise RefusedError(404, "No such case is remembered.")


async def _as_csv(board: Board, places: NDArray[np.int64]) -> AsyncIterator[bytes]:
    def text_from(start: int) -> bytes:
        frame = board.frame(places[start : start + CSV_ROWS]).with_columns(AS_TEXT)
        return frame.write_csv(include_header=not start, datetime_format=ISO_8601).encode()

    for start in range(0, len(places) or 1, CSV_ROWS):
        yield await asyncio.to_thread(text_from, start)
