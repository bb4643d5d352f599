from functools import cache

import numpy as np
import polars as pl
import pytest

from stream_rtm import Engine, train
from stream_rtm.analysis.live import LiveSplit
from stream_rtm.events import SECOND_US

MOMENTS = 10
SETTINGS = {
    "BPIC2020_DomesticDeclarations": {"timezone": "Europe/Amsterdam", "deadline": "14d"},
    "RoadTrafficFines": {"timezone": "Europe/Rome", "deadline": "365d"},
}


@pytest.fixture(scope="session")
def moments(real_events):
    """`moments(name)` has every remembered case at ten moments of that log's test period, with the truth."""
    return cache(lambda name: pl.concat(_follow(real_events(name), SETTINGS[name])))


def _follow(log, settings):
    split = LiveSplit.of(log)
    start, ends = split.history_events, split.rows.filter(k=1).select("case", "end_us")
    engine, said = Engine(train(log[:start], **settings)), []
    for now_us in np.linspace(split.cut_us, split.last_start_us, MOMENTS + 1)[1:].astype(np.int64).tolist():
        end = int(np.searchsorted(log.time_us, now_us))
        said.append(engine.process(log[start:end]).frame.select("case", "seq", last_due="due"))
        engine.tick(now_us)
        start = end
        cases = engine.scene().cases().join(ends, on="case")
        yield cases.join(pl.concat(said), on=["case", "seq"], how="left").with_columns(
            now_us=now_us,
            counted_down_s=(pl.col("last_due").dt.epoch("us") - now_us).clip(0) / SECOND_US,
            truth_s=(pl.col("end_us") - now_us) / SECOND_US,
        )
