"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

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
