"""`stream-rtm train`: learn from a history and write a model folder."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_rtm.cli.learning import learning_options
from stream_rtm.cli.options import json_option, option
from stream_rtm.cli.paths import Destination
from stream_rtm.cli.printing import print_result
from stream_rtm.cli.reading import Log, log_options
from stream_rtm.plurals import counted

if TYPE_CHECKING:
    from stream_rtm.config import Settings


@click.command("train")
@log_options
@learning_options
@option("--out", required=True, metavar="MODEL", type=Destination(), help="The folder to write.")
@json_option
def command(log: Log, settings: Settings, out: Path, as_json: bool) -> None:
    """Learn from a history, which may hold unfinished cases."""
    from stream_rtm.events import DAY_S, iso
    from stream_rtm.learning.model import check_destination
    from stream_rtm.learning.training import train
    from stream_rtm.tracking.tracker import Tracker

    check_destination(out)
    model = train(log.read(), settings)
    model.save(out)
    history, tracker = model.manifest.history, Tracker(model.manifest.layout, settings, model.snapshot)
    left_out = {verdict.name: verdict.reason for verdict in history.attributes if not verdict.kept}
    used = [verdict.name for verdict in history.attributes if verdict.kept]
    result = {
        "model": str(out),
        "version": model.forecaster.version,
        "process": settings.process,
        "cases": history.cases,
        "events": history.events,
        "until": iso(tracker.clock_us),
        "open_cases": tracker.open_cases,
        "window_days": model.manifest.layout.window_s / DAY_S,
        "end_activities": model.forecaster.paths.ends,
        "attributes": used,
        "attributes_left_out": left_out,
        "baseline_only": model.forecaster.trees is None,
    }
    lines = [
        f"Wrote model {result['version']} of process {settings.process} to {out}.",
        f"It learned from {counted(history.events, 'event')} of {counted(history.cases, 'case')} "
        f"up to {result['until']}, when {counted(tracker.open_cases, 'was', 'were')} open.",
        f"Certain ends: {', '.join(model.forecaster.paths.ends) or 'none'}",
        f"Attributes used: {', '.join(used) or 'none'}",
        *(f"Left out {name}: {reason}" for name, reason in left_out.items()),
    ]
    print_result(result, "\n".join(lines), as_json)
