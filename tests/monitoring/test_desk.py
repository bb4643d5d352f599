"""How often the cases are ranked."""

from itertools import count
from types import SimpleNamespace

import pytest

from stream_rtm import Engine
from stream_rtm.hooks import Committed
from stream_rtm.monitoring import desk
from stream_rtm.monitoring.feed import BACKLOG, Feed
from stream_rtm.monitoring.report import Glimpse


@pytest.mark.parametrize(("lag", "rest_s"), [(BACKLOG - 1, 9), (BACKLOG, 99)])
def test_a_ranking_of_one_second_is_followed_by_a_rest(model, monkeypatch, lag, rest_s):
    engine, clock = Engine(model, learn=False), SimpleNamespace(thread_time=count().__next__)
    monkeypatch.setattr(desk, "time", clock)
    feed = Feed()
    feed.on_batch(engine, committed=Committed(lag, 0.01, {}, {}, 0.0))
    own = feed._desks["claims"]

    def is_ranked_at(now_s):
        clock.monotonic, own.glimpse = lambda: now_s, Glimpse.of(engine, None)
        own.refresh(fully=False)
        return own.report.board.scene is own.glimpse.scene

    assert [is_ranked_at(now_s) for now_s in (0, rest_s - 1, rest_s + 1)] == [True, False, True]
