"""Publishing, listing and rolling back models, and refits, while the worker runs."""

import json
import multiprocessing
import os
import sys
from dataclasses import replace

import msgspec
import pytest

from stream_rtm import Engine, Model
from stream_rtm.learning import codec
from stream_rtm.runtime import versions
from stream_rtm.runtime.ledger import Ledger
from stream_rtm.runtime.refits import Refits, _receive
from stream_rtm.tables import Snapshot
from stream_rtm.tracking.layout import Attribute
from tests.runtime.rig import as_lines, wait_for, with_settings


@pytest.fixture
def other(model):
    """A model that answers differently: it has no trees."""
    return Model(
        model.snapshot | Snapshot(replace(model.forecaster, version="other", trees=None).documents())
    )


def listed(rig):
    return [(row["version"], row["status"]) for row in json.loads(rig.cli("model", "list", "--json"))]


def test_publishing_and_rolling_back_need_no_restart_and_lose_no_case(rig, other, stream, tmp_path):
    other.save(tmp_path / "other")
    engine, first, expected = Engine(rig.model, learn=False), rig.model.forecaster, {}
    steps = [((), first), (("publish", tmp_path / "other"), other.forecaster), (("rollback",), first)]
    with rig.running():
        for number, (words, forecaster) in enumerate(steps):
            if words:
                assert "answers from now on" in rig.cli("model", *words, "--wait", 120)
            engine.forecaster, events = forecaster, stream[100 * number : 100 * (number + 1)]
            expected |= as_lines(engine.process(events))
            rig.feed(events)
            rig.wait_until_done(len(expected))
    assert rig.forecasts() == expected
    assert listed(rig) == [("other", "stored"), (first.version, "current")]

    assert "There is no version nine" in rig.cli("model", "rollback", "nine", status=1)
    assert "is waiting" in rig.cli("model", "rollback", "other", "--wait", 0)
    assert listed(rig)[-1] == ("other", "waiting")
    rig.run()
    assert listed(rig) == [(first.version, "stored"), ("other", "current")]


def test_a_model_that_does_not_fit_the_state_is_refused(rig, model, tmp_path):
    assert "holds no state" in rig.cli("model", "list", status=1)
    rig.cli("state", "rebuild")
    layout = msgspec.structs.replace(model.manifest.layout, attributes=(Attribute("colour", "category"),))
    manifest = codec.encode(msgspec.structs.replace(model.manifest, layout=layout))
    misfits = {
        "it uses colour": Model(model.snapshot | Snapshot({"model": manifest})),
        "its time zone is Asia/Tokyo": with_settings(model, timezone="Asia/Tokyo"),
        "its end activities": with_settings(model, end_activities=("Check claim",)),
    }
    for words, misfit in misfits.items():
        misfit.save(tmp_path / "misfit")
        assert words in rig.cli("model", "publish", tmp_path / "misfit", status=1)
    assert listed(rig) == [(model.forecaster.version, "current")]


def test_refits_do_not_push_out_a_trained_model(other):
    ledger, stored = Ledger(), {}
    for number in range(30):
        forecaster = replace(other.forecaster, version=str(number))
        stored |= versions.enter(ledger, forecaster, "refit" if number else "trained")
    kept = ["0", *map(str, range(10, 30))]
    assert [version.name for version in ledger.versions] == [name for name in stored if stored[name]] == kept


def test_the_stream_goes_on_during_a_refit_and_after_one_that_died(model, stream, caplog):
    engine = Engine(model)
    refits = Refits(engine)
    assert engine.process(stream[:1000]).frame["model"].unique().to_list() == [model.forecaster.version]
    assert engine.is_delegate_busy
    refits._child.kill()
    wait_for(lambda: refits.finished() is None and not engine.is_delegate_busy)
    assert "A refit failed" in caplog.text
    assert len(engine.process(stream[1000:])) == len(stream) - 1000
    assert wait_for(refits.finished).applied_to(engine.forecaster).version != model.forecaster.version
    if sys.platform == "linux":
        ours, its = os.sched_getaffinity(0), os.sched_getaffinity(refits._child.pid)
        assert len(its & ours) == max(len(ours) - 1, 1)
    refits.close()


@pytest.mark.parametrize("sent", [b"", b"\0\0", b"\0\0\1\0half a message"])
def test_the_refit_process_ends_quietly_wherever_its_worker_stops(sent):
    ours, theirs = multiprocessing.Pipe()
    os.write(ours.fileno(), sent)
    ours.close()
    assert _receive(theirs) is None
