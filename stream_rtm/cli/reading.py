"""The LOG argument and the options for reading it, for every command that takes a log."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_rtm.cli.options import option, together
from stream_rtm.cli.paths import LocalPath
from stream_rtm.logs.options import DATE_ORDERS, DECIMAL_MARKS, ReadOptions

if TYPE_CHECKING:
    from stream_rtm.events import EventBatch


@dataclass(frozen=True, slots=True)
class Log:
    path: Path
    options: ReadOptions

    @property
    def timezone(self) -> str | None:
        return self.options.timezone

    def read(self, default_timezone: str | None = None) -> EventBatch:
        """The events in time order. `default_timezone`, such as a model's, yields to --timezone."""
        from stream_rtm.logs.read import read_log

        return read_log(
            self.path, **asdict(replace(self.options, timezone=self.timezone or default_timezone))
        )


_parameters = together(
    option("--case", metavar="COLUMN", help="The column of case ids, if its name is unusual."),
    option("--activity", metavar="COLUMN", help="The column of activities, or an XES classifier."),
    option("--timestamp", metavar="COLUMN", help="The column of timestamps, or DATE+TIME for two."),
    option(
        "--timezone", metavar="ZONE", help="For calendar features and times without an offset: Europe/Rome."
    ),
    option("--encoding", metavar="NAME", help="The file's text encoding if not UTF-8: cp1252, utf-16."),
    option(
        "--date-order",
        type=click.Choice(list(DATE_ORDERS)),
        help="How to read 01/02/2024, if the log leaves it open.",
    ),
    option(
        "--time-format", metavar="FORMAT", help="For unusual timestamps: a strftime pattern, s, ms or excel."
    ),
    option(
        "--decimal", type=click.Choice(DECIMAL_MARKS), help="The decimal mark, if the log leaves it open."
    ),
    option("--sheet", metavar="NAME", help="The sheet to read, if several hold a log."),
    option(
        "--skip-bad-rows",
        is_flag=True,
        help="Go on without rows that have no case, activity or readable time.",
    ),
)


def log_options(command: Callable[..., Any], dir_okay: bool = False) -> Callable[..., Any]:
    """Add LOG and the reading options to a command, which receives them all as one argument, `log: Log`."""

    @wraps(command)
    def with_log(*arguments: Any, log: Path, **given: Any) -> Any:
        options = ReadOptions(**{field.name: given.pop(field.name) for field in fields(ReadOptions)})
        return command(*arguments, log=Log(log, options), **given)

    argument = click.argument("log", type=LocalPath(exists=True, dir_okay=dir_okay))
    return argument(_parameters(with_log))
