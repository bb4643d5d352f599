"""When Redis or Kafka has lost something, the worker says so, and each way back works."""

import json

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient

from stream_rtm.learning.model import load_as_saved
from stream_rtm.runtime.ledger import Plan
from tests.runtime.rig import plain, wait_for


@pytest.fixture
def started(rig, stream):
    rig.feed(stream[:100])
    rig.run()
    return rig


def lose_redis(rig):
    rig.store.client.delete(*rig.store.client.keys(f"*{rig.name}*"))


def refusal(rig):
    return rig.cli("worker", "--until-idle", status=1)


def test_lost_state_comes_back_from_a_backup_or_from_the_model(started, stream, tmp_path, caplog):
    rig, backup = started, tmp_path / "backup"
    assert json.loads(rig.cli("state", "backup", backup, "--json"))["offsets"] == {"0": 100}
    assert plain(load_as_saved(backup / "model").snapshot) == rig.state()
    assert "exists" in rig.cli("state", "backup", backup, status=1)
    assert "Add --force" in rig.cli("state", "restore", backup, status=1)
    rig.feed(stream[100:200])
    rig.run()

    for way_back, again in ((("restore", backup), 100), (("rebuild",), 200)):
        lose_redis(rig)
        message = refusal(rig)
        assert "Redis has lost its data" in message and "state restore" in message
        rig.cli("state", *way_back)
        rig.run()
        assert (rig.forecasts(), rig.state()) == rig.expected(stream[:200])
        assert f"the state is {again} messages behind" in caplog.text


def test_a_running_worker_goes_on_from_a_state_that_was_put_in_place_under_it(rig, stream):
    with rig.running():
        rig.feed(stream[:100])
        rig.wait_until_done(100)
        rig.cli("state", "rebuild", "--force")
        rig.wait_until_done(100)
    assert (rig.forecasts(), rig.state()) == rig.expected(stream[:100])


def test_offsets_that_retention_has_passed_are_refused_until_the_gap_is_accepted(started, stream):
    rig, admin = started, started.cluster.client(AdminClient, {})
    rig.feed(stream[100:200])
    rig.store.claim()
    rig.store.record(Plan(b"\0\0", {0: 101}))
    for deletion in admin.delete_records([TopicPartition(rig.process.topic, 0, 150)]).values():
        deletion.result()
    message = refusal(rig)
    assert "is to be read from 100, but runs from 150 to 200" in message and "--skip-gap" in message
    rig.cli("state", "rebuild", "--skip-gap")
    rig.run()
    kept = stream[[row < 100 or 150 <= row < 200 for row in range(len(stream))]]
    assert (rig.forecasts(), rig.state()) == rig.expected(kept)


def test_a_topic_that_was_made_again_is_not_taken_for_the_old_one(started, stream):
    rig, admin, topic = started, started.cluster.client(AdminClient, {}), started.process.topic
    admin.delete_topics([topic])[topic].result()
    wait_for(lambda: topic not in admin.list_topics(timeout=10).topics)
    rig.feed(stream[100:300])
    assert "was deleted and made again" in refusal(rig)
    rig.cli("state", "rebuild", "--skip-gap")
    rig.run()
    assert (rig.forecasts(), rig.state()) == rig.expected(stream[:300])
    assert f"they are of the topic {topic}" in rig.cli("worker", "--topic", f"{topic}2", status=1)
