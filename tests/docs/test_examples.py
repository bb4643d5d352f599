"""The examples of the reference pages run, on simulated claims under the names that they use."""

import re
import shlex

import click
import pytest
from click.testing import CliRunner

from stream_rtm.cli import main
from stream_rtm.logs.simulator import Simulation
from tests.docs.pages import GUIDE, PAGES, examples

NOT_RUN = re.compile(
    r"^(demo|worker|agent|model|state|rejected) |^demo$|--kafka|--port|--grid|\.xes\.gz|\$\(|\[--"
)
"""What serves, needs a service or a public log, takes minutes, or is a synopsis. Other tests run its like."""


def commands(page):
    lines = (line for kind, text in examples(page) if kind == "sh" for line in text.splitlines())
    found = (re.match(r"(?:stream-rtm|scripts/run) (.*?)(?: +(?:#|>|&).*)?$", line) for line in lines)
    return [match[1] for match in found if match]


def runnable(page):
    lines = [line for line in commands(page) if not NOT_RUN.search(line)]
    return lines, [text for kind, text in examples(page) if kind == "python" and "tests." not in text]


@pytest.fixture(scope="module")
def events():
    return Simulation(cases=110, days=200, seed=3).log().frame.drop("utc_offset_s")


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_every_command_and_option_exists(page):
    for line in commands(page):
        command, words = main, shlex.split(re.sub(r"\[(--.*?)\]", r"\1", line))
        while isinstance(command, click.Group) and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        _, left_over, _ = command.make_parser(click.Context(command)).parse_args(words)
        assert not left_over, line


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != GUIDE and any(runnable(page))], ids=lambda page: page.name
)
def test_the_examples_run(page, events, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("LOG", "claims.csv", "orders.csv", "your-log.csv"):
        events.write_csv(name)
    events[:-200].write_csv("history.csv")
    events[-200:].write_csv("newer.csv")
    events.rename({"case": "patient", "activity": "handling"}).write_csv("visits.csv")
    model.save("MODEL")
    lines, programs = runnable(page)
    for line in lines:
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.output}"
    for program in programs:
        exec(program, {})
