"""`stream-rtm belief`, and its figures on the public logs."""

import json

import pytest
from click.testing import CliRunner

from stream_rtm.cli import main
from tests.belief.orders import REJECTED, orders


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("belief") / "orders.csv"
    orders().frame.drop("utc_offset_s").write_csv(path)
    return path


def run(*arguments, status=0):
    result = CliRunner().invoke(main, ["belief", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


def test_ask(path):
    question = ("ask", path, "order; size=large", "--will", "reject", "--values", "check")
    answer = run(*question, "--json")
    assert answer["probability"] == pytest.approx(REJECTED["large"], abs=0.05)
    assert (answer["next"][0]["activity"], answer["values"]["clerk"][0]["value"]) == ("check", "ann")
    text = run(*question)
    assert f"{answer['probability']:.2%}" in text
    assert f"Supporting cases: {answer['support']}" in text


def test_graph(path, tmp_path):
    result = run("graph", path, "--out", tmp_path / "graph.png", "--json")
    assert {node["label"] for node in result["nodes"]} == {"order", "check", "check₁", "ship", "reject"}
    assert (tmp_path / "graph.png").read_bytes().startswith(b"\x89PNG")


def test_evaluate(path):
    result = run("evaluate", path, "--outcome", "reject", "--json")
    assert result["answered_share"] == 1
    assert result["log_loss"] < 0.85 * result["markov_log_loss"]
    assert result["outcome"]["brier"] < 0.85 * result["outcome"]["activity_rate_brier"]
    assert result["experiment"]["unfiltered"]["rows"] == len(orders()) - 900
    assert f"{result['outcome']['brier']:.4f}" in run("evaluate", path, "--outcome", "reject")


def test_bad_input_is_named(path, tmp_path):
    assert "The closest is 'reject'" in run("evaluate", path, "--outcome", "rejet", status=1)
    assert "nothing to predict" in run("evaluate", path, "--outcome", "order", status=1)
    assert "must end in .svg" in run("graph", path, "--out", tmp_path / "graph.txt", status=2)
    assert "is not a model" in run("ask", tmp_path, "order", status=1)


def test_it_beats_a_markov_chain_on_a_log_that_drifts(real_log):
    result = run("evaluate", real_log("BPIC2015_5"), "--json")
    assert result["answered_share"] == 1
    assert result["log_loss"] < 0.85 * result["markov_log_loss"]


def test_names_that_a_terminal_or_a_font_lacks_do_no_harm(tmp_path, caplog):
    (path := tmp_path / "log.csv").write_text("case,activity,timestamp\nA,審査,2024-01-15\n", "utf-8")
    assert "\\u5be9\\u67fb" in CliRunner("latin-1").invoke(main, ["belief", "ask", str(path)]).stdout
    for ending, messages in (("svg", 0), ("png", 1)):
        run("graph", path, "--out", tmp_path / f"graph.{ending}")
        assert caplog.text.count("The font lacks") == messages
