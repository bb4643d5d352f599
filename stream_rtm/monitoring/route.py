"""A route of the API: reading its query, and sending its answer, its refusal or its stream."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from aiohttp import web

from stream_rtm.errors import StreamRtmError
from stream_rtm.monitoring.access import refusal
from stream_rtm.monitoring.shapes import Query

REPEATED = ("attribute", "will", "never")


class RefusedError(Exception):
    """Its arguments are a status and a text."""


class Route(NamedTuple):
    path: str
    handler: Callable[[web.Request, Any], Any]
    """Its docstring is the route's description."""
    query: type[Query]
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


async def stream(
    request: web.Request, kind: str, parts: AsyncIterator[bytes], headers: dict[str, str] | None = None
) -> web.StreamResponse:
    """Send each part as it comes, until there are no more or the client has gone."""
    response = web.StreamResponse(headers={"Content-Type": f"{kind}; charset=utf-8", **(headers or {})})
    with suppress(ConnectionError):
        await response.prepare(request)
        async for part in parts:
            await response.write(part)
    return response
