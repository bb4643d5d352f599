"""The options that set a stream's pace, and where it is served."""

import re
from functools import partial

import click

from stream_rtm.cli.options import host_option, option, together, token_option

_UNITS_S = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d*\.?\d+) ?([smhd]?)", text.strip())
    if not match or not float(match[1]):
        raise click.BadParameter(f"{text!r} is not a length of time such as 90s, 10m or 2h.")
    return float(match[1]) * _UNITS_S[match[2]]


def _speed(text: str) -> float:
    if not (speed := click.FLOAT.convert(text, None, None)) > 0:
        raise click.BadParameter(f"{text} is not above 0.")
    return speed


speed_option = option(
    "--speed", metavar="X", type=_speed, help="Stream at X times real time.  [default: full speed]"
)
duration_option = partial(
    option, "--duration", metavar="TIME", type=_seconds, help="Stream at the speed that takes this long: 10m."
)
serving_options = together(
    option(
        "--port",
        type=click.IntRange(0, 65535),
        help="Serve the live page and metrics here, and stay up at the end.",
    ),
    host_option,
    token_option,
)
