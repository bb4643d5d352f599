"""`stream-rtm evaluate`: how accurate the forecasts are on a log, beside simple baselines."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from stream_rtm.cli.evaluate_text import as_text
from stream_rtm.cli.extras import require_extra
from stream_rtm.cli.learning import learning_options
from stream_rtm.cli.options import json_option
from stream_rtm.cli.printing import print_result
from stream_rtm.cli.reading import Log, log_options

if TYPE_CHECKING:
    from stream_rtm.config import Settings

protocol_option = click.option(
    "--protocol",
    type=click.Choice(["live", "paper", "holdout", "checkpoints"]),
    default="live",
    help="How the log is split and scored. `live` is what a user would have seen.",
)


@click.command("evaluate")
@log_options
@learning_options
@protocol_option
@click.option("--validation", is_flag=True, help="Apply the protocol within its training part alone.")
@click.option(
    "--radius/--no-radius",
    default=True,
    help="Compare the interval with one of constant radius, which takes a second model.",
)
@click.option(
    "--inputs",
    is_flag=True,
    help="Also score without inter-case features, and with an oracle's true segments: two more models.",
)
@click.option(
    "--grid",
    is_flag=True,
    help="Also score twelve XGBoost and random forest models with those inputs. Needs the extra [grid].",
)
@json_option
def command(
    log: Log,
    settings: Settings,
    protocol: str,
    validation: bool,
    radius: bool,
    inputs: bool,
    grid: bool,
    as_json: bool,
) -> None:
    """Train on the earlier part of a log, and score the forecasts for the later part."""
    from stream_rtm.analysis.comparison import compare_inputs
    from stream_rtm.analysis.evaluation import Evaluation
    from stream_rtm.analysis.scores import too_few
    from stream_rtm.analysis.units import unit_of

    if grid:
        require_extra("grid", "--grid")
        from stream_rtm.analysis.grid import compare_grid

    events = log.read()
    evaluation = Evaluation.of(events, settings, protocol, validation=validation)
    result = evaluation.result(radius=radius)
    if inputs:
        result["inputs"] = compare_inputs(evaluation)
    if grid:
        result["grid"] = compare_grid(evaluation)
    warning = too_few(result["cases"])
    if warning and as_json:
        click.echo(warning, err=True)
    print_result(result, as_text(result, unit_of(events), warning), as_json)
