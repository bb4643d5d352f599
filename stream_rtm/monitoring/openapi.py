"""The OpenAPI description, made from the routes and their shapes."""

import re
from importlib.metadata import version
from typing import Any

import msgspec

from stream_rtm.monitoring.route import Route
from stream_rtm.monitoring.shapes import CasesQuery

_TEXT = {"schema": {"type": "string"}}
_ERROR = {"type": "object", "properties": {"error": {"type": "string"}}}
_OPEN = {
    "/healthz": "200 while the server answers.",
    "/readyz": "200 while every part can work, else 503.",
    "/metrics": "Prometheus metrics.",
}


def describe(routes: list[Route]) -> dict[str, Any]:
    answers, schemas = msgspec.json.schema_components(
        [route.answer for route in routes], ref_template="#/components/schemas/{name}"
    )
    paths = {
        re.sub(r"\{id:.*\}", "{id}", route.path): {"get": _operation(route, answer)}
        for route, answer in zip(routes, answers, strict=True)
    }
    for path, meaning in _OPEN.items():
        paths[path] = {
            "get": {"summary": meaning, "security": [], "responses": {"200": {"description": "OK"}}}
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "stream-rtm", "version": version("stream-rtm")},
        "security": [{}, {"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, answer: dict[str, Any]) -> dict[str, Any]:
    query = msgspec.json.schema_components([route.query])[1][route.query.__name__]
    parameters = [
        {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
        for name, schema in query["properties"].items()
    ]
    if "{id" in route.path:
        parameters.append({"name": "id", "in": "path", "required": True, **_TEXT})
    content = {"application/json": {"schema": answer}} if route.answer else {"text/event-stream": _TEXT}
    if route.query is CasesQuery:
        content["text/csv"] = _TEXT
    return {
        "operationId": route.handler.__name__,
        "summary": route.handler.__doc__,
        "parameters": parameters,
        "responses": {
            "200": {"description": "OK", "content": content},
            "default": {"description": "Why not.", "content": {"application/json": {"schema": _ERROR}}},
        },
    }
