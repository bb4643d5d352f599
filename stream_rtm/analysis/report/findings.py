"""What a report says about a log, apart from how the page shows it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import polars as pl

from stream_rtm.analysis.evaluation import Evaluation
from stream_rtm.analysis.passages import Passages
from stream_rtm.analysis.uncertainty import judge, progression
from stream_rtm.analysis.units import unit_of
from stream_rtm.config import Settings
from stream_rtm.events import SECOND_US, EventBatch
from stream_rtm.learning.patterns import Pattern
from stream_rtm.spans import Unit

SEGMENT = ("source", "target")
BATCH_PATTERNS = (Pattern.BATCH_AT_END, Pattern.BATCH_AT_START)


@dataclass(frozen=True)
class Findings:
    log: EventBatch
    settings: Settings
    accuracy: dict[str, Any]
    """What `evaluate` returns."""
    passages: Passages
    """Of the whole log."""
    progression: pl.DataFrame
    """The passages of the validation cases."""
    segments: pl.DataFrame
    """Every segment of the log, commonest first. The rule's columns are null without validation cases."""
    needed: float
    """The validation passages that an uncertain segment must have."""
    unit: Unit
    """Of every error and width on the page."""

    @classmethod
    def of(cls, log: EventBatch, settings: Settings, protocol: str = "live") -> Findings:
        """`protocol` is for the accuracy. Segments are judged within the training part of `paper`.

        That has whole cases, whereas a history that is cut at a date lacks the slow passages.
        """
        evaluation = Evaluation.of(log, settings, protocol)
        paper = Evaluation.of(log, settings, "paper")
        validated = progression(paper.validation.tested)
        judged, needed = judge(validated)
        passages = Passages.of(paper.split.log, settings)
        patterns = passages.patterns()
        wait_s = (pl.col("left_us") - pl.col("arrived_us")) / SECOND_US
        segments = passages.rows.group_by(SEGMENT).agg(passages=pl.len(), median_wait_s=wait_s.median())
        named = [[pattern.value for pattern in patterns[pair]] for pair in segments.select(SEGMENT).rows()]
        segments = (
            segments.with_columns(pl.Series("patterns", named))
            .join(judged, SEGMENT, "left")
            .with_columns(pl.col("uncertain").fill_null(False))
            .sort("passages", *SEGMENT, descending=[True, False, False])
        )
        accuracy = evaluation.result(radius=False)
        return cls(paper.split.log, settings, accuracy, passages, validated, segments, needed, unit_of(log))

    def batches(self, segment: dict[str, Any], pattern: Pattern) -> pl.DataFrame:
        """The tracker's batches of one kind for a row of `segments`."""
        target = segment["target"] if pattern == Pattern.BATCH_AT_END else None
        source = segment["source"]
        return self.passages.batches.filter(pl.col("source") == source, pl.col("target").eq_missing(target))

    def summary(self) -> dict[str, Any]:
        """What `stream-rtm report --json` prints."""
        return {
            "uncertain_segments": self.segments.filter("uncertain").to_dicts(),
            "observations_needed": self.needed,
            "segments": self.segments.to_dicts(),
            "accuracy": self.accuracy,
        }
