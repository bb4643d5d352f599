"""`train`, and the model folder."""

import json
import shutil

import pytest
from polars.testing import assert_frame_equal

import stream_rtm
from stream_rtm import Engine, StreamRtmError
from stream_rtm.analysis.live import GOES_ON, hindsight
from stream_rtm.logs.simulator import Simulation
from stream_rtm.runtime.feeder import as_json


@pytest.fixture
def small(tmp_path):
    path = tmp_path / "small log.jsonl"
    path.write_text("\n".join(as_json(Simulation(cases=60, days=200, seed=5).log())))
    return path


def test_the_command_and_python_train_the_same_model(run, files, model, stream, tmp_path):
    result = run("train", files / "history.jsonl", "--out", tmp_path / "m", "--process", "claims", "--json")
    assert json.loads(result.stdout)["version"] == model.forecaster.version
    found = Engine(stream_rtm.load(tmp_path / "m"), learn=False).process(stream).frame
    assert_frame_equal(found, Engine(model, learn=False).process(stream).frame, check_exact=True)


def test_the_model_remembers_its_settings_and_replaces_an_earlier_one(run, small, tmp_path):
    run("train", small, "--out", tmp_path / "m")
    variables = {"STREAM_RTM_END_ACTIVITY": "Pay claim;Reject claim"}
    run("train", small, "--out", tmp_path / "m", "--timezone", "Asia/Tokyo", env=variables)
    settings = stream_rtm.load(tmp_path / "m").settings
    assert (settings.process, settings.timezone) == ("small-log", "Asia/Tokyo")
    assert settings.end_activities == ("Pay claim", "Reject claim")
    assert {path.name for path in tmp_path.iterdir()} == {"m", small.name}


def test_a_small_log_gets_the_median_and_says_so(run, small, caplog):
    assert "too little to learn from" in run("check", small).stdout
    log = stream_rtm.read_log(small)
    model = stream_rtm.train(log)
    assert "too little to learn from" in caplog.text
    event = {"case": "new", "activity": "Submit claim", "timestamp": log.frame["timestamp"][-1]}
    median_s = hindsight(log).filter(GOES_ON, activity="Submit claim")["truth_s"].median()
    assert Engine(model).process(event).frame["remaining_s"][0] == pytest.approx(median_s, rel=0.05)


def test_check_says_which_attributes_are_left_out_and_why(run, files):
    result = json.loads(
        run("check", files / "claims.jsonl", "--exclude-attribute", "resource", "--json").stdout
    )
    assert list(result["attributes_left_out"]) == ["resource"]
    assert result["attributes_left_out"]["resource"]


def test_a_history_of_single_events_is_refused():
    with pytest.raises(StreamRtmError, match="nothing to learn"):
        stream_rtm.train(Simulation(cases=5).log()[:1])


@pytest.mark.parametrize("beside_a_model", [False, True])
def test_a_folder_with_other_files_is_never_replaced(run, files, small, tmp_path, beside_a_model):
    folder = tmp_path / "mine"
    shutil.copytree(files / "model", folder) if beside_a_model else folder.mkdir()
    (folder / "notes.txt").write_text("keep")
    assert "something other than a model" in run("train", small, "--out", folder).stderr
    assert (folder / "notes.txt").read_text() == "keep"


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_text('{"a": "b"}'),
    ],
    ids=["missing", "cut short", "replaced"],
)
def test_damage_to_any_file_of_a_model_is_named(files, tmp_path, damage):
    for path in (files / "model").iterdir():
        folder = shutil.copytree(files / "model", tmp_path / path.stem)
        damage(folder / path.name)
        with pytest.raises(StreamRtmError, match=r"damaged|not a model"):
            stream_rtm.load(folder)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "model.json").write_text('{"format": 99}')
    with pytest.raises(StreamRtmError, match="upgrade"):
        stream_rtm.load(tmp_path)


def test_one_name_where_a_list_is_wanted_is_refused(history):
    with pytest.raises(StreamRtmError, match="end_activities"):
        stream_rtm.train(history, end_activities="Pay claim")


def test_python_takes_the_reading_options_and_names_a_mistyped_setting(history):
    frame = history.frame[:100].rename({"case": "Ticket", "activity": "Was"})
    model = stream_rtm.train(frame, case="Ticket", activity="Was", process="p")
    assert model.manifest.history.cases == frame["Ticket"].n_unique()
    assert repr(model) == f"<Model {model.forecaster.version} of the process p>"
    with pytest.raises(StreamRtmError, match="closest is 'end_activities'"):
        stream_rtm.train(history, end_activity="Pay claim")


def test_a_tilde_is_the_home_folder_in_every_path(run, small, tmp_path, monkeypatch):
    home = tmp_path / "home"
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(tmp_path)
    assert run("train", small, "--out=~/model").exit_code == 0
    stream_rtm.load("~/model").save("~/copy")
    assert run("belief", "graph", "~/copy", "--out=~/graph.svg").exit_code == 0
    assert {path.name for path in home.glob("[!.]*")} == {"model", "copy", "graph.svg"}


def test_a_question_to_a_model_refuses_a_setting_that_it_would_ignore(run, files):
    assert "Train again" in run("belief", "ask", files / "model", "--end-activity", "Reject claim").stderr


def test_a_format_from_before_the_first_release_asks_for_training(tmp_path):
    (tmp_path / "model.json").write_text('{"format": 1}')
    with pytest.raises(StreamRtmError, match="train it again"):
        stream_rtm.load(tmp_path)
