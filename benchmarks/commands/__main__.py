"""Times each command and Python call on generated logs, once each, and prints a Markdown table."""

import json
import os
import time
from collections.abc import Callable, Iterable
from contextlib import chdir
from tempfile import TemporaryDirectory

import click

import stream_rtm
from benchmarks.commands import jobs
from benchmarks.commands.shapes import SHAPES

Times = dict[str, dict[str, float]]


def measure(to_do: Iterable[jobs.Job], is_wanted: Callable[[str], bool]) -> Times:
    times = {}
    for name, job in to_do:
        if is_wanted(name):
            began_s, cpu_s = time.perf_counter(), sum(os.times()[:4])
            job()
            times[name] = {"wall_s": time.perf_counter() - began_s, "cpu_s": sum(os.times()[:4]) - cpu_s}
            click.echo(f"{name}: {cell(times[name])}", err=True)
    return times


def cell(times: dict[str, float]) -> str:
    return f"{times['wall_s']:.2f} ({times['cpu_s']:.2f})"


def warm_up() -> None:
    """Compile the loops and load the libraries, so that no job pays for that."""
    log = stream_rtm.read_log(SHAPES["small"](0.5))
    model = stream_rtm.train(log[:-100])
    stream_rtm.Engine(model).process(log).to_dicts()
    stream_rtm.Belief(model.forecaster.belief, []).report()
    jobs.run("demo", until=" due ")


def table(columns: dict[str, Times]) -> str:
    names = next(iter(columns.values()))
    rows = [["seconds (CPU)", *columns], ["---", *["--:"] * len(columns)]]
    rows += [[f"`{name}`", *(cell(column[name]) for column in columns.values())] for name in names]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


@click.command(help=__doc__)
@click.option("--shape", "shapes", type=click.Choice(list(SHAPES)), multiple=True, help="Only these logs.")
@click.option("--scale", type=click.FloatRange(0.5), default=1.0, help="Multiply each log's cases by this.")
@click.option("-k", "keyword", default="", help="Only the jobs whose name holds this.")
@click.option("--skip", multiple=True, metavar="JOB", help="Leave out this job. May be repeated.")
@click.option("--json", "as_json", is_flag=True, help="Print the times as JSON.")
def main(shapes: tuple[str, ...], scale: float, keyword: str, skip: tuple[str, ...], as_json: bool) -> None:
    def is_wanted(name: str) -> bool:
        return keyword in name and name not in skip

    warm_up()
    alone, by_shape = {"no log": measure(jobs.without_a_log(), is_wanted)}, {}
    for shape in shapes or SHAPES:
        events = SHAPES[shape](scale)
        click.echo(f"\n{shape}: {events.height:,} events", err=True)
        with TemporaryDirectory() as folder, chdir(folder):
            events.write_csv("log.csv")
            events.head(events.height * 4 // 5).write_csv("history.csv")
            by_shape[shape] = measure(jobs.on_a_log(), is_wanted)
    click.echo(json.dumps(alone | by_shape, indent=2) if as_json else f"{table(alone)}\n\n{table(by_shape)}")


if __name__ == "__main__":
    main(prog_name="scripts/time_commands")
