"""Options that several commands share, and how a command prints its result."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

Rows = list[Sequence[str]]
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def option(flag: str, *names: str, **details: Any) -> Decorator:
    """An option that can also be set as a variable: `--end-activity` is `STREAM_RTM_END_ACTIVITY`."""
    variable = "STREAM_RTM_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, **details)


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


host_option = option("--host", help="The address that --port listens on.  [default: 127.0.0.1]")
token_option = option("--token", help="What a client must send to see case data. Needed beyond loopback.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def print_result(result: Mapping[str, Any] | list[Any], text: str, as_json: bool) -> None:
    click.echo(json.dumps(result, indent=2, default=str, allow_nan=False) if as_json else text)


def aligned(rows: Rows, indent: str = "  ") -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)


def in_sections(headline: str, sections: Mapping[str, Rows]) -> str:
    """A table under each title that has rows."""
    return "\n\n".join([headline, *(f"{title}\n{aligned(rows)}" for title, rows in sections.items() if rows)])
