"""The `stream-rtm` command. Each command imports the heavy libraries itself, so that `--help` is quick."""

import atexit
import gc
import io
import logging
import signal
import sys
from importlib import import_module
from typing import Any

import click

from stream_rtm.errors import StreamRtmError

COMMANDS = (
    "demo",
    "check",
    "train",
    "replay",
    "worker",
    "agent",
    "model",
    "state",
    "rejected",
    "evaluate",
    "report",
    "belief",
    "datasets",
)


class Commands(click.Group):
    """Finds command NAME as `command` in the module `stream_rtm.cli.NAME`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (StreamRtmError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="stream-rtm")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Forecast, event by event, when each running case will finish."""
    from stream_rtm import progress

    logging.basicConfig(format="%(message)s")
    logging.getLogger("stream_rtm").setLevel(logging.INFO)
    progress.show()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log may have names that the terminal cannot show
        sys.stdout.reconfigure(errors="backslashreplace")
    # Left to itself, SIGTERM would end the process without removing half-written files.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    ctx.call_on_close(lambda: signal.signal(signal.SIGTERM, earlier))
    atexit.register(gc.freeze)  # or Python takes half a second to collect the libraries' objects
