"""`scripts/bench`: runs the parts that are asked for, and prints their figures."""

import json
import os
import platform
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks import backlog, in_process, latency
from benchmarks.stage import PROGRAMS, Services
from benchmarks.subject import Subject
from tests.services import kafka_service, redis_service

PARTS = (*PROGRAMS, "latency", "in_process")
Figures = dict[str, float]


@click.command(epilog=f"The parts are {', '.join(PARTS)}. By default all are run.")
@click.argument("parts", nargs=-1, type=click.Choice(PARTS), metavar="[PART]...")
@click.option("--runs", type=click.IntRange(1), default=5, show_default=True, help="Runs to a median.")
@click.option("--model", type=Path, help="Keep the trained model in this folder, or use the one there.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def main(parts: tuple[str, ...], runs: int, model: Path | None, as_json: bool) -> None:
    """Time the worker beside Quix Streams and Faust, on Road Traffic Fines."""
    parts = parts or PARTS
    with ExitStack() as stack:
        click.echo("Reading the log and learning from its earlier part.", err=True)
        folder = model.resolve() if model else Path(stack.enter_context(TemporaryDirectory()), "model")
        subject = Subject.prepare(folder)
        results: dict[str, Any] = {"machine": f"{platform.machine()}, {os.cpu_count()} cores"}
        if "in_process" in parts:
            results["in_process"] = _medians([in_process.measure(subject) for _ in range(runs)])
        if set(parts) != {"in_process"}:
            services = Services(
                os.environ.get("KAFKA_BOOTSTRAP") or stack.enter_context(kafka_service()),
                os.environ.get("REDIS_URL") or stack.enter_context(redis_service()),
            )
            results |= _backlogs([part for part in PROGRAMS if part in parts], runs, subject, services)
        if "latency" in parts:
            click.echo("Timing a live stream.", err=True)
            results["latency"] = {
                program: _medians([latency.measure(program, subject, services) for _ in range(min(runs, 3))])
                for program in latency.SECONDS
            }
    click.echo(json.dumps(results, indent=2) if as_json else "\n".join(_lines(results)))


def _backlogs(programs: list[str], runs: int, subject: Subject, services: Services) -> dict[str, Figures]:
    """The programs take turns, so that a slow spell of the machine falls on them all."""
    measured = defaultdict(list)
    for run in range(runs):
        for program in programs:
            measured[program].append(backlog.measure(program, subject, services))
            cost_us = measured[program][-1]["cpu_us_per_event"]
            click.echo(f"Run {run + 1} of {program}: {cost_us:.1f} µs an event.", err=True)
    by_figure: dict[str, Figures] = defaultdict(dict)
    for program, figures in measured.items():
        for name, value in _medians(figures).items():
            by_figure[name][program] = value
    return by_figure


def _medians(runs: list[Figures]) -> Figures:
    return {name: round(median(run[name] for run in runs), 2) for name in runs[0]}


def _lines(results: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in results.items():
        if isinstance(value, dict):
            yield indent + name
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent + name:32}{value}" if isinstance(value, str) else f"{indent + name:32}{value:,}"


if __name__ == "__main__":
    main(prog_name="scripts/bench")
