"""Scoring a process under the `live` protocol."""

from typing import NamedTuple

import numpy as np
import polars as pl

import stream_rtm
from benchmarks.known.processes import PROCESSES, START
from stream_rtm.analysis.live import LiveSplit
from stream_rtm.events import DAY_S, DAY_US


class Score(NamedTuple):
    """Errors are parts of the error of the median per activity."""

    ours: float
    best: float
    coverage: float


def score(name: str, cases: int, seed: int, *, learn: bool = True, inter_case: bool = True) -> Score:
    events = PROCESSES[name](np.random.default_rng(seed), cases).sort("day", maintain_order=True)
    timestamp = START + pl.duration(microseconds=pl.col("day") * DAY_US)
    log = stream_rtm.read_log(events.select("case", "activity", timestamp=timestamp))
    split = LiveSplit.of(log)
    cut, is_scored, truth_s = split.history_events, split.is_scored, split.rows["truth_s"].to_numpy()
    engine = stream_rtm.Engine(stream_rtm.train(log[:cut], inter_case=inter_case), learn=learn)
    said, truth_s = engine.process(log[cut:]).frame.filter(is_scored[cut:]), truth_s[is_scored]
    ours, best, median = (
        np.abs(forecast_s - truth_s).mean()
        for forecast_s in (
            said["remaining_s"].to_numpy(),
            events["best"].to_numpy()[is_scored] * DAY_S,
            split.median_s()[is_scored],
        )
    )
    is_covered = (said["lower_s"].to_numpy() <= truth_s) & (truth_s <= said["upper_s"].to_numpy())
    return Score(ours / median, best / median, is_covered.mean())
