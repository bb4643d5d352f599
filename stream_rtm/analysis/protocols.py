"""The four protocols: which events of a log train, and which are scored."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stream_rtm.analysis.live import GOES_ON, TRAINING_PART, LiveSplit, hindsight
from stream_rtm.config import Settings
from stream_rtm.errors import StreamRtmError
from stream_rtm.events import SECOND_US, EventBatch
from stream_rtm.learning.survey import survey
from stream_rtm.plurals import counted

MAX_PREFIX = 20
CHECKPOINTS = (1, 3, 5, 10, 20, 40)
WINDOW_STARTS = (0.6, 0.8)
"""Where the validation and the test window of `checkpoints` begin, among the finished cases."""

K, START, END = pl.col("k"), pl.col("start_us"), pl.col("end_us")


@dataclass(frozen=True)
class Split:
    """A log under a protocol. The expressions pick among `rows`."""

    protocol: str
    log: EventBatch
    rows: pl.DataFrame
    """The `hindsight` of the log."""
    trains: pl.Expr
    """The events that the model is trained on."""
    known: pl.Expr
    """The events of the finished cases that frozen baselines learn from."""
    tested: pl.Expr
    """All events of the test cases."""
    prefixes: pl.Expr
    """The places in a case at which forecasts count."""
    validates: pl.Expr | None = None
    """All events of the validation cases, if the protocol sets some aside."""
    left_out: dict[str, int] | None = None
    """How many cases take no part, by reason."""

    def __post_init__(self) -> None:
        needs = {"train on": self.known, "score": self.tested}
        if self.validates is not None:
            needs["validate on"] = self.validates
        for purpose, cases in needs.items():
            if not self.mask(cases & self.prefixes & GOES_ON).any():
                raise StreamRtmError(
                    f"The log is too small for the {self.protocol} protocol: nothing is left to {purpose}. "
                    + self._needs()
                )

    def _needs(self) -> str:
        size = "three events or more" if self.protocol == "holdout" else "several events"
        needs = f"It needs more cases of {size}, over a period much longer than one case takes."
        if short := (self.left_out or {}).get("under_three_events"):
            return f"{needs} It leaves out {counted(short, 'shorter case')}, which --protocol live keeps."
        return needs

    @property
    def is_frozen(self) -> bool:
        """Whether the model trains on whole cases, and learns no more while it is scored."""
        return self.protocol != "live"

    @property
    def scored(self) -> pl.Expr:
        return self.tested & self.prefixes

    @property
    def history(self) -> EventBatch:
        return self.log[self.mask(self.trains)]

    def mask(self, rows: pl.Expr) -> NDArray[np.bool_]:
        return self.rows.select(rows).to_series().to_numpy()

    def weighted(self, cases: pl.Expr, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows that count among those of `cases`, each with its `weight`."""
        weight = 1 / pl.len().over("case") if self.protocol == "checkpoints" else pl.lit(1.0)
        return rows.filter(cases & self.prefixes).with_columns(weight=weight)

    def validation(self, settings: Settings) -> Split:
        """The same protocol with the test period out of sight."""
        if self.validates is not None:
            return replace(self, tested=self.validates, validates=None)
        return PROTOCOLS[self.protocol](self.history, settings)


def split(log: EventBatch, protocol: str, settings: Settings) -> Split:
    if protocol not in PROTOCOLS:
        raise StreamRtmError(f"{protocol!r} is not a protocol. Choose one of {', '.join(PROTOCOLS)}.")
    # Every row is an event, so none may pass for a duplicate.
    frame = log.frame.sort("timestamp", maintain_order=True)
    frame = frame.with_columns(event_id=pl.int_range(pl.len()).cast(pl.String))
    return PROTOCOLS[protocol](EventBatch(frame), settings)


def _live(log: EventBatch, settings: Settings) -> Split:
    live = LiveSplit.of(log)
    return Split("live", log, live.rows, pl.col("time_us") < live.cut_us, live.known, live.tested, GOES_ON)


def _paper(log: EventBatch, settings: Settings) -> Split:
    rows = hindsight(log)
    longest = min(MAX_PREFIX, int(np.quantile(rows.filter(k=1)["n"].to_numpy(), 0.9)))
    trains = _first_cases(rows)
    return Split("paper", log, rows, trains, trains, ~trains, K.le(longest))


def _holdout(log: EventBatch, settings: Settings) -> Split:
    kept = EventBatch(log.frame.filter(pl.len().over("case") >= 3))
    rows = hindsight(kept)
    trains = _first_cases(rows)
    short = {"under_three_events": log.frame["case"].n_unique() - _count(rows, pl.lit(True))}
    return Split("holdout", kept, rows, trains, trains, ~trains, K.ge(2) & GOES_ON, left_out=short)


def _checkpoints(log: EventBatch, settings: Settings) -> Split:
    rows = hindsight(log)
    rows = rows.with_columns(finished=_is_over(log, settings).last().over("case"))
    finished = pl.col("finished")
    starts_us = rows.filter(finished, k=1)["start_us"]
    if starts_us.is_empty():
        why = (
            f"none ends with {' or '.join(map(repr, settings.end_activities))}. Check --end-activity."
            if settings.end_activities
            else "neither a case's last activity nor the silence since shows that it is over. "
            "Name the activities that end a case with --end-activity, or use --protocol live."
        )
        raise StreamRtmError(f"The checkpoints protocol finds no finished case: {why}")
    validation_us, test_us = (starts_us[int(part * len(starts_us))] for part in WINDOW_STARTS)
    trains = finished & END.lt(validation_us)
    validates = finished & START.ge(validation_us) & END.lt(test_us)
    tested = finished & START.ge(test_us)
    left_out = {
        "unfinished": _count(rows, ~finished),
        "crossing_a_boundary": _count(rows, finished & ~(trains | validates | tested)),
    }
    prefixes = K.is_in(CHECKPOINTS) & GOES_ON
    return Split("checkpoints", log, rows, trains, trains, tested, prefixes, validates, left_out)


def _is_over(log: EventBatch, settings: Settings) -> pl.Expr:
    """Whether a case with no later event is over: by the end activities if given, else by its silence."""
    activity, time = pl.col("activity"), pl.col("time_us")
    if settings.end_activities:
        return activity.is_in(settings.end_activities)
    layout = survey(log, [], settings)
    patience_s = {name: silence.patience_s for name, silence in layout.silences.items()}
    limit_s = activity.replace_strict(patience_s, default=layout.default_silence.patience_s)
    return (time.max() - time) / SECOND_US > limit_s


def _first_cases(rows: pl.DataFrame) -> pl.Expr:
    cases = rows.filter(k=1)["case"]
    return pl.col("case").is_in(cases[: int(TRAINING_PART * len(cases))].implode())


def _count(rows: pl.DataFrame, cases: pl.Expr) -> int:
    return rows.filter(cases, k=1).height


PROTOCOLS: dict[str, Callable[[EventBatch, Settings], Split]] = {
    "live": _live,
    "paper": _paper,
    "holdout": _holdout,
    "checkpoints": _checkpoints,
}
