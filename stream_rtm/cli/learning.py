"""The options that apply wherever a log is learned from."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from stream_rtm.cli.options import option, together
from stream_rtm.cli.reading import Log
from stream_rtm.errors import StreamRtmError

if TYPE_CHECKING:
    from stream_rtm.config import Settings


class Name(click.types.StringParamType):
    """Text that may hold spaces, so a variable lists several with semicolons between them."""

    name = "name"
    envvar_list_splitter = ";"


attribute_options = together(
    option(
        "--include-attribute",
        "include_attributes",
        type=Name(),
        multiple=True,
        help="An attribute to use although it looks like hindsight or an id. May be repeated.",
    ),
    option(
        "--exclude-attribute",
        "exclude_attributes",
        type=Name(),
        multiple=True,
        help="An attribute to keep out of the model. May be repeated.",
    ),
)

_parameters = together(
    option(
        "--process",
        type=Name(),
        help="The process's name, in forecasts and default topics.  [default: the log's name]",
    ),
    option(
        "--end-activity",
        "end_activities",
        type=Name(),
        multiple=True,
        help="An activity that certainly ends a case. May be repeated. Other endings are learned.",
    ),
    option(
        "--deadline",
        type=Name(),
        metavar="TIME|ATTRIBUTE",
        help="The time allowed from a case's first event: 48h, 30d or 10wd for working days. "
        "Or an attribute that holds each case's deadline.",
    ),
    option(
        "--risk-threshold",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help="The chance of missing its deadline from which a case is at risk.  [default: 0.8]",
    ),
    attribute_options,
    option(
        "--max-cases",
        type=click.IntRange(1),
        help="The most cases to remember; those silent longest go first.  [default: 5000000]",
    ),
)
_FIELDS = (
    *("process", "end_activities", "include_attributes", "exclude_attributes"),
    *("deadline", "risk_threshold", "max_cases"),
)


def process_named_after(log: Log) -> str:
    """The file's name without its endings, in the characters that a topic's name may have."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", log.path.name.partition(".")[0]).strip("-")[:200] or "process"


def learning_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command under `log_options`. It receives them as `settings: Settings`."""

    @wraps(command)
    def with_settings(*arguments: Any, log: Log, **given: Any) -> Any:
        from stream_rtm.config import Settings

        chosen = {name: value for name in _FIELDS if (value := given.pop(name))}
        chosen.setdefault("process", process_named_after(log))
        return command(*arguments, log=log, settings=Settings(timezone=log.timezone, **chosen), **given)

    return _parameters(with_settings)


def refuse_other_settings(given: Settings, remembered: Settings, log: Log) -> None:
    """A model remembers how it was trained, so an option that says otherwise would be ignored."""
    defaults = type(given)(process=process_named_after(log))
    for name in given.__struct_fields__:
        kept = getattr(remembered, name)
        if name != "timezone" and getattr(given, name) not in (getattr(defaults, name), kept):
            raise StreamRtmError(
                f"The model was trained with {name.replace('_', ' ')} {kept!r}, and that cannot be changed "
                "afterwards. Train again, or leave out the option."
            )
