"""The error curve of a replay."""

from functools import partial

import numpy as np

from stream_rtm import Engine
from stream_rtm.events import DAY_US, iso
from stream_rtm.monitoring.curve import MOST_POINTS, Curve
from stream_rtm.monitoring.feed import Feed
from stream_rtm.outlook.scores import Score
from stream_rtm.runtime.pacing import paced
from stream_rtm.runtime.replay import replay


def test_a_replay_that_cannot_keep_its_pace_still_draws_a_whole_curve(model, stream):
    engine, feed = Engine(model, learn=False), Feed()
    replay(engine, paced(stream, None, None, 0.001, None), [partial(feed.follow, engine)])
    feed.catch_up(engine)
    moments = [point.at for point in feed.reports["claims"].points]
    assert len(moments) >= 50
    assert moments == sorted(set(moments))


def test_a_long_curve_is_thinned_evenly_and_keeps_its_start():
    curve, scores = Curve(), [Score("model", "censored", 10, 1.0, 0.0, 0.9)]
    for day in range(10 * MOST_POINTS):
        curve.extend(day * DAY_US, scores)
    gaps = np.diff([np.datetime64(point.at.removesuffix("Z")) for point in curve.points])
    assert MOST_POINTS / 2 <= len(curve.points) <= MOST_POINTS
    assert curve.points[0].at == iso(0)
    assert gaps.max() <= 2 * gaps.min()
