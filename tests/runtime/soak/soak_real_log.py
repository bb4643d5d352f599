"""Road Traffic Fines through the service gives the in-process forecasts."""

import pytest

import stream_rtm
from benchmarks.usage import memory_mb
from stream_rtm.analysis.live import LiveSplit


@pytest.fixture(scope="module")
def fines(real_log):
    """The model of the earlier part, and the later part."""
    log = stream_rtm.read_log(real_log("RoadTrafficFines"))
    cut = LiveSplit.of(log).history_events
    return stream_rtm.train(log[:cut]), log[cut:]


@pytest.mark.parametrize(("partitions", "learn"), [(1, False), (6, False), (1, True)])
def test_a_backlog(make_rig, report, fines, partitions, learn):
    model, events = fines
    rig = make_rig(model=model, partitions=partitions, learn=learn)
    rig.feed(events)
    worker = rig.spawn("worker", "--port", 0)
    rig.wait_until_done(len(events))
    report({"events": len(events), "worker MB at most": memory_mb(worker.pid, "VmHWM")})
    forecasts = rig.forecasts()
    assert len(forecasts) == len(events)
    assert learn or forecasts == rig.expected(events)[0]
