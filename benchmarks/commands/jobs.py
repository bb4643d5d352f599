"""What is timed. A job's folder has `log.csv`, its first four fifths as `history.csv`, and their `model`."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import stream_rtm

Job = tuple[str, Callable[[], object]]
SINGLE_EVENTS = 200

COMMANDS = {
    "check": "check log.csv",
    "replay, learning": "replay log.csv --model model",
    **{
        f"replay --no-learn, .{ending}": f"replay log.csv --model model --no-learn --out forecasts.{ending}"
        for ending in ("parquet", "jsonl", "csv")
    },
    "evaluate --no-radius": "evaluate log.csv --no-radius",
    "report": "report log.csv --out report.html",
    "belief ask": "belief ask model",
    "belief graph": "belief graph model",
    "belief evaluate": "belief evaluate log.csv",
}


def run(arguments: str, until: str | None = None) -> None:
    """Run a command to its end, or until it has written a line that holds `until`."""
    command = [sys.executable, "-m", "stream_rtm", *arguments.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
        lines = []
        for line in child.stderr:
            if until and until in line:
                child.terminate()
                return
            lines.append(line)
    if child.returncode or until:
        sys.exit(f"stream-rtm {arguments} failed:\n{''.join(lines)}")


def without_a_log() -> Iterator[Job]:
    yield "--help", partial(run, "--help")
    yield "datasets list", partial(run, "datasets list")
    yield "demo, to its first forecast", partial(run, "demo", until=" due ")


def train() -> None:
    run("train history.csv --out model")


def on_a_log() -> Iterator[Job]:
    """Each job is to be run, or passed over, before the next is asked for."""
    yield "train", train
    if not Path("model").exists():
        train()
    for name, arguments in COMMANDS.items():
        yield name, partial(run, arguments)

    log, model = stream_rtm.read_log("log.csv"), stream_rtm.load("model")
    later = log[log.time_us > model.until_us]
    events = later.frame.head(SINGLE_EVENTS).to_dicts()
    engines = [stream_rtm.Engine(model, learn=False) for _ in range(2)]
    yield "read_log()", partial(stream_rtm.read_log, "log.csv")
    yield "save()", partial(model.save, "copy")
    yield "Engine(load())", lambda: stream_rtm.Engine(stream_rtm.load("model"))
    yield "process(), the last fifth", lambda: engines[0].process(later).frame
    yield f"process(), {SINGLE_EVENTS} dicts", lambda: [engines[1].process(one).to_dicts() for one in events]
    yield "belief_network()", partial(stream_rtm.belief_network, log)
    yield "Belief().report()", lambda: stream_rtm.Belief(model.forecaster.belief, []).report()
    yield "belief_graph()", partial(stream_rtm.belief_graph, log)
