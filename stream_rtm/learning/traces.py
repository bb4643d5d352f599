"""Traces for the belief network, from the learner's sample or straight from a log."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from stream_rtm.belief.traces import Traces
from stream_rtm.belief.variables import OTHER_NAME
from stream_rtm.config import Settings
from stream_rtm.events import SECOND_US, EventBatch
from stream_rtm.learning.endings import fit_ending
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.screening import Verdict, screen_attributes
from stream_rtm.tracking.case_names import keys_of


def of_lesson(labels: Labels) -> Traces:
    seen, names = labels.lesson.seen, labels.lesson.names

    def named(name: str, codes: np.ndarray, known: list[str | None] | None) -> pl.Series:
        values = pl.Series(name, np.ascontiguousarray(codes), nan_to_null=True)
        if known is None:
            return values
        return pl.Series(name, known, pl.String).fill_null(OTHER_NAME).gather(values.cast(pl.UInt32))

    return Traces(
        labels.case.astype(np.int32),
        named("activity", seen.basics["activity"], names.activities),
        seen.time_us,
        [
            named(attribute.name, seen.attributes[:, j], names.values.get(attribute.name))
            for j, attribute in enumerate(names.layout.attributes)
        ],
        labels.exposure_s,
        labels.done,
    )


def usable_attributes(log: EventBatch, settings: Settings) -> list[Verdict]:
    verdicts = screen_attributes(log, settings.include_attributes, settings.exclude_attributes)
    return [verdict for verdict in verdicts if verdict.kept]


def of_log(log: EventBatch, attributes: Iterable[Verdict], settings: Settings, finished: bool) -> Traces:
    """From events in time order. Unless `finished`, any case may still be going on."""
    keys = keys_of(log.frame["case"].to_list())
    order = np.argsort(keys, kind="stable")
    frame, keys, time_us = log.frame[order], keys[order], log.time_us[order]
    is_latest = np.append(keys[1:] != keys[:-1], True)
    exposure_s = (np.where(is_latest, time_us.max(), np.roll(time_us, -1)) - time_us) / SECOND_US
    done = is_latest.astype(np.float64)
    if not finished:
        events = frame.select("activity", "timestamp").with_row_index("row").sort("timestamp", "row")
        for (activity,), part in events.group_by("activity"):
            rows = part["row"].to_numpy()
            if activity not in settings.end_activities:
                silent = rows[is_latest[rows]]
                done[silent] = fit_ending(exposure_s[rows], ~is_latest[rows]).done_after(exposure_s[silent])
    values = [frame[a.name].cast(pl.Float64 if a.kind == "number" else pl.String) for a in attributes]
    case = (np.cumsum(is_latest) - is_latest).astype(np.int32)
    return Traces(case, frame["activity"], time_us, values, exposure_s, done)
