"""Metrics of accuracy, segments, risk and drift. Only main segments have series, which bounds the labels."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from stream_rtm.monitoring.families import Sample
from stream_rtm.monitoring.report import Report
from stream_rtm.outlook.scores import Score

LONGEST_QUEUES = 20
_SCORES = {
    "error_seconds": ("error_s", "Mean absolute error of the last window's forecasts"),
    "bias_seconds": ("bias_s", "Mean of forecast less truth"),
    "coverage_ratio": ("coverage", "The part of the truths within the 90% interval"),
}
MEANINGS = {
    **{f"forecast_{name}": f"{meaning}." for name, (_, meaning) in _SCORES.items()},
    **{f"segment_{name}": f"{meaning}, by forecast segment." for name, (_, meaning) in _SCORES.items()},
    "segment_queue_cases": "The segment's share of the cases waiting at its source.",
    "segment_queue_age_seconds": "How long those have waited so far, on average.",
    "segment_wait_seconds": "The mean wait of the cases that left in the last window.",
    "segment_last_batch_time_seconds": "When the segment's last batch began, in event time.",
    "segment_next_batch_time_seconds": "When its next batch is expected, in event time.",
    "segment_drifting": "1 for each segment whose cases outstay the waits that were forecast.",
    "drifting_segments": "How many segments are drifting.",
    "at_risk_cases": "Open cases at or above the risk threshold.",
    "model_age_seconds": "Wall time since the model version was installed.",
    "alerts_total": "Alerts sent.",
}


@dataclass
class Tally:
    alerts: Counter[str] = field(default_factory=Counter)
    version: str = ""
    installed_s: float = 0.0


def samples(report: Report, tally: Tally) -> Iterator[Sample]:
    yield from _score_samples("forecast", {}, report.status.scores)
    for (source, target), scores in report.segment_scores.items():
        yield from _score_samples("segment", {"source": source, "target": target}, scores)
    for segment in report.segments[:LONGEST_QUEUES]:
        labels = {"source": segment.source, "target": segment.target}
        yield "segment_queue_cases", labels, segment.queue
        yield "segment_queue_age_seconds", labels, segment.queue_age_s
        yield "segment_wait_seconds", labels, segment.mean_wait_s
        for name, moment in (("last", segment.last_batch_at), ("next", segment.next_batch_at)):
            if moment:
                yield f"segment_{name}_batch_time_seconds", labels, datetime.fromisoformat(moment).timestamp()
    for drift in report.status.drifts:
        yield "segment_drifting", {"source": drift["source"], "target": drift["target"]}, 1
    yield "drifting_segments", {}, len(report.status.drifts)
    yield "at_risk_cases", {}, report.status.at_risk
    yield "model_age_seconds", {}, time.time() - tally.installed_s if tally.version else None
    for kind in ("deadline", "drift"):
        yield "alerts_total", {"kind": kind}, tally.alerts[kind]


def _score_samples(scope: str, labels: dict[str, str], scores: list[Score]) -> Iterator[Sample]:
    for score in scores:
        for name, (figure, _) in _SCORES.items():
            yield (
                f"{scope}_{name}",
                labels | {"predictor": score.predictor, "form": score.form},
                getattr(score, figure),
            )
