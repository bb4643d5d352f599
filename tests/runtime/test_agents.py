"""A tracker with Faust agents."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from stream_rtm import Engine, StreamRtmError
from stream_rtm.runtime import blocks
from tests.runtime.faults import later_events
from tests.runtime.rig import TAKE_OVER_S, wait_for
from tests.services import Kafka


def count(rig):
    return sum(high for _, high in rig.cluster.watermarks(rig.process.out_topic, 1))


def run_with_agents(rig, events, parts=3):
    """Two agents, one of which is killed with blocks still to answer."""
    rig.service.role, rig.service.session_timeout_s = "tracker", TAKE_OVER_S
    agents = [rig.spawn("agent") for _ in range(2)]
    for agent in agents:
        wait_for(lambda agent=agent: "Answering" in agent.log.read_text(), "an agent to join")
    first, *rest = events.chunks(len(events) // parts + 1)
    with rig.running():
        rig.feed(first)
        rig.wait_until_done(len(first))
        wait_for(lambda: count(rig) >= len(first) and (rig.ledger().refits or not rig.process.learn))
        rig.feed(rest[0])
        wait_for(lambda: count(rig) > len(first), "more forecasts")
        agents[0].kill()
        for part in rest[1:]:
            rig.feed(part)
        rig.wait_until_done(len(events))
    wait_for(lambda: count(rig) >= len(events) and len(rig.forecasts()) == len(events), "every forecast")
    agents[1].terminate()
    assert agents[1].wait(60) == 0


def test_agents_give_the_single_workers_forecasts_though_one_is_killed(make_rig):
    rig, events = make_rig(max_batch=50), later_events(600)
    run_with_agents(rig, events)
    assert rig.forecasts() == rig.expected(events)[0]


def test_an_agent_told_to_stop_does_not_wait_for_a_broker_that_is_away(make_rig, stream):
    with Kafka() as broker:
        rig = make_rig(kafka=broker.address)
        rig.service.role, agent = "tracker", rig.spawn("agent")
        rig.feed(stream[:50])
        rig.run()
        wait_for(lambda: count(rig) >= 50, "the forecasts")
        broker.kill()
        agent.terminate()
        assert agent.wait(60) == 0
    assert "Stopping without Kafka's answer" in agent.log.read_text()


def test_a_block_gives_the_engines_forecasts(model, stream, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_EVENTS", 7)
    events, engine = stream[:150], Engine(model, learn=False)
    expected, tracked = Engine(model, learn=False).process(events).frame, list(engine.track(events))
    messages = blocks.as_messages("claims", "out", events, tracked, engine.tracker.state.names, "v")
    frames = [blocks.Block.read(message).answer(model.forecaster).frame for message in messages]
    assert_frame_equal(pl.concat(frames), expected, check_exact=True)


def test_a_message_that_is_no_block_is_named():
    with pytest.raises(StreamRtmError, match="not from a tracker"):
        blocks.Block.read(b"{}")
