"""How a command prints its result: as JSON, or as text with aligned tables."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import click

Rows = list[Sequence[str]]


def print_result(result: Mapping[str, Any] | list[Any], text: str, as_json: bool) -> None:
    click.echo(json.dumps(result, indent=2, default=str, allow_nan=False) if as_json else text)


def aligned(rows: Rows, indent: str = "  ") -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)


def in_sections(headline: str, sections: Mapping[str, Rows]) -> str:
    """A table under each title that has rows."""
    return "\n\n".join([headline, *(f"{title}\n{aligned(rows)}" for title, rows in sections.items() if rows)])
