"""`stream-rtm report`: one HTML page on a log's uncertain segments, batches and forecast accuracy."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_rtm.cli.evaluate import protocol_option
from stream_rtm.cli.extras import require_extra
from stream_rtm.cli.learning import learning_options
from stream_rtm.cli.options import json_option
from stream_rtm.cli.paths import Destination
from stream_rtm.cli.printing import print_result
from stream_rtm.cli.reading import Log, log_options
from stream_rtm.files import replacing

if TYPE_CHECKING:
    from stream_rtm.config import Settings
    from stream_rtm.spans import Unit


@click.command("report")
@log_options
@learning_options
@click.option("--out", type=Destination(dir_okay=False), required=True, help="The HTML file to write.")
@protocol_option
@json_option
def command(log: Log, settings: Settings, out: Path, protocol: str, as_json: bool) -> None:
    """Write a page with a log's uncertain segments, their patterns and spectra, batches and accuracy."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(
            "The report is a web page, so its name must end in .html.", param_hint="--out"
        )
    require_extra("report", "The report")

    from stream_rtm.analysis.report.findings import Findings
    from stream_rtm.analysis.report.page import render

    findings = Findings.of(log.read(), settings, protocol)
    with replacing(out) as scratch:
        scratch.write_text(render(findings, settings.process), encoding="utf-8")
    result = {"out": str(out)} | findings.summary()
    print_result(result, _text(result, findings.unit), as_json)


def _text(result: dict[str, Any], unit: Unit) -> str:
    error = unit.amount(result["accuracy"]["mae_days"])
    segments = [
        f"  {segment['source']} -> {segment['target']}: {', '.join(segment['patterns'])}"
        for segment in result["uncertain_segments"]
    ]
    return "\n".join(
        [
            f"Wrote {result['out']}. The mean absolute error is {error}.",
            "Uncertain segments:" if segments else "No segment is uncertain.",
            *segments,
        ]
    )
