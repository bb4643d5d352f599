"""`stream-rtm check`: how a log was understood, and what in it matters for forecasting."""

import click

from stream_rtm.cli.check_text import as_text
from stream_rtm.cli.learning import attribute_options
from stream_rtm.cli.options import json_option
from stream_rtm.cli.printing import print_result
from stream_rtm.cli.reading import Log, log_options


@click.command("check")
@log_options
@attribute_options
@json_option
def command(
    log: Log, include_attributes: tuple[str, ...], exclude_attributes: tuple[str, ...], as_json: bool
) -> None:
    """Show how a log is read, and its quality for forecasting."""
    from stream_rtm.learning.screening import screen_attributes
    from stream_rtm.learning.size import MIN_TREE_CASES, TOO_SMALL
    from stream_rtm.logs.quality import summarise
    from stream_rtm.logs.read import examine

    reading = examine(log.path, log.options)
    result = summarise(reading)
    verdicts = screen_attributes(reading.in_time_order(), include_attributes, exclude_attributes)
    result["attributes_left_out"] = {verdict.name: verdict.reason for verdict in verdicts if not verdict.kept}
    result["warnings"] = [*result["warnings"], *[TOO_SMALL] * (result["cases"] < MIN_TREE_CASES)]
    print_result(result, as_text(result), as_json)
