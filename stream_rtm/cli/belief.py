"""`stream-rtm belief`: ask the belief network about a case, draw its graph, and measure it on a log."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream_rtm.cli.belief_text import answer_text, evaluation_text
from stream_rtm.cli.extras import require_extra
from stream_rtm.cli.learning import learning_options, refuse_other_settings
from stream_rtm.cli.options import json_option
from stream_rtm.cli.paths import Destination
from stream_rtm.cli.printing import print_result
from stream_rtm.cli.reading import Log, log_options
from stream_rtm.files import replacing
from stream_rtm.plurals import counted

if TYPE_CHECKING:
    from stream_rtm.config import Settings

PICTURES = ("svg", "png", "pdf")
log_or_model_options = partial(log_options, dir_okay=True)


@click.group("belief")
def command() -> None:
    """What will happen to a case, by a belief network."""


@command.command()
@log_or_model_options
@learning_options
@click.argument("events", nargs=-1)
@click.option("--next", "following", metavar="EVENT", help="Ask whether this comes next.")
@click.option("--will", metavar="EVENT", multiple=True, help="Ask whether this is to come. May be repeated.")
@click.option("--never", metavar="EVENT", multiple=True, help="Ask whether this stays away. May be repeated.")
@click.option("--ends", metavar="EVENT", help="Ask whether the case ends with this.")
@click.option("--values", metavar="EVENT", help="List the attribute values that this would come with.")
@click.option("--finished", is_flag=True, help="Every case of the log is over.")
@json_option
def ask(
    log: Log,
    settings: Settings,
    events: tuple[str, ...],
    following: str | None,
    finished: bool,
    as_json: bool,
    **question: str | None,
) -> None:
    """Say what will happen to a case whose EVENTS so far are these. LOG may be a model's folder.

    An event is an activity, with any conditions after semicolons: "Create Fine; amount>=50; vehicleClass=A".
    Several questions make one hypothesis, which holds if all of them do.
    """
    from msgspec.structs import asdict

    from stream_rtm import Belief, belief_network, load

    if log.path.is_dir():
        model = load(log.path)
        refuse_other_settings(settings, model.settings, log)
        network = model.forecaster.belief
    else:
        network = belief_network(log.read(), finished=finished, **asdict(settings))
    result = Belief(network, events).report(next=following, **question)
    print_result(result, answer_text(result), as_json)


@command.command()
@log_or_model_options
@click.option(
    "--out",
    type=Destination(dir_okay=False),
    default="belief.svg",
    help="The picture to write: .svg, .png or .pdf.",
)
@click.option("--nodes", type=click.IntRange(1, 200), default=20, help="How many of the commonest to draw.")
@json_option
def graph(log: Log, out: Path, nodes: int, as_json: bool) -> None:
    """Draw the transition system, with repeats unrolled. LOG may be a model's folder."""
    file_format = out.suffix.lower().removeprefix(".")
    if file_format not in PICTURES:
        raise click.BadParameter("The name must end in .svg, .png or .pdf.", param_hint="--out")
    require_extra("report", "The picture")

    from stream_rtm import belief_graph, load
    from stream_rtm.belief.picture import draw

    system = belief_graph(load(log.path) if log.path.is_dir() else log.read())
    with replacing(out) as scratch:
        scratch.write_bytes(draw(system, nodes, file_format))
    result = {
        "out": str(out),
        "nodes": [{"label": node.label} | node._asdict() for node in system.nodes],
        "arcs": [arc._asdict() for arc in system.arcs],
    }
    count = len(system.nodes)
    print_result(result, f"Wrote {out}, with {min(nodes, count):,} of {counted(count, 'node')}.", as_json)


@command.command()
@log_options
@learning_options
@click.option("--outcome", metavar="EVENT", help="Also score the answers to whether this will come.")
@click.option("--validation", is_flag=True, help="Use nothing but the training part of the log.")
@json_option
def evaluate(log: Log, settings: Settings, outcome: str | None, validation: bool, as_json: bool) -> None:
    """Score the network on later cases than it learned from, and on five random folds."""
    from stream_rtm.analysis.beliefs import evaluate_network

    result = evaluate_network(log.read(), settings, outcome, validation=validation)
    print_result(result, evaluation_text(result), as_json)
