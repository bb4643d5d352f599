"""Choosing the tracker's time scales from a history."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from stream_rtm.config import Settings
from stream_rtm.events import DAY_US, SECOND_US, EventBatch
from stream_rtm.learning.endings import Ending, fit_ending
from stream_rtm.tracking.features import WATCHED
from stream_rtm.tracking.layout import (
    COUNTED_ACTIVITIES,
    MAX_ACTIVITIES,
    WINDOW_STEPS,
    Attribute,
    Layout,
    Silence,
)

LIKELY_DONE = 0.5
MEMORY = 3.0
"""A case is remembered for this many times its activity's longest usual wait, and at least a window."""
MIN_EVENTS = 200
MAX_STEPS = 5_000


def survey(history: EventBatch, attributes: Iterable[Attribute], settings: Settings) -> Layout:
    """The window is the time within which 95% of the history's older cases had their last event."""
    time = pl.col("time")
    events = history.frame.select("case", "activity", time=pl.col("timestamp").to_physical())
    spans = events.group_by("case").agg(start=time.min(), span=time.max() - time.min())
    older = spans.filter(pl.col("start") <= pl.col("start").median())["span"].to_numpy()
    moments_us = np.unique(history.time_us)
    gaps_us = np.sort(np.diff(moments_us)) if len(moments_us) > 1 else np.array([DAY_US])
    first_us, last_us = np.quantile(history.time_us, [0.01, 0.99])
    window_us = np.quantile(older[older > 0], 0.95) if older.any() else DAY_US
    step_us = int(max(window_us / WINDOW_STEPS, (last_us - first_us) / MAX_STEPS, SECOND_US))
    max_jump_us = int(max(step_us, 4 * gaps_us[-min(10, len(gaps_us) // 2 + 1)]))

    # A lone event dated far ahead must not make every other case look long silent.
    now_us = int(moments_us[np.diff(moments_us, prepend=moments_us[0]) <= max_jump_us][-1])
    events = events.with_columns(wait=time.shift(-1).over("case") - time).select(
        "activity",
        "time",
        went_on=pl.col("wait").is_not_null(),
        exposure=pl.col("wait").fill_null(now_us - time).clip(0) / SECOND_US,
    )
    events = events.sort("time", "exposure", "went_on")  # an order that ties in the history cannot change
    parts = sorted(events.partition_by("activity"), key=lambda part: (-len(part), part["activity"][0]))
    window_s = step_us * WINDOW_STEPS / SECOND_US
    default_s = max(2 * window_s, MEMORY * (events.filter("went_on")["exposure"].quantile(0.999) or 0.0))
    silences = {}
    for part in parts[:MAX_ACTIVITIES]:
        ending = fit_ending(part["exposure"].to_numpy(), part["went_on"].to_numpy())
        usual_s = np.quantile(ending.waits_s, 0.999) if len(ending.waits_s) else 0.0
        memory_s = float(max(window_s, MEMORY * usual_s)) if len(part) >= MIN_EVENTS else default_s
        silences[part["activity"][0]] = Silence(_patience_s(ending, memory_s), memory_s)
    for name in settings.end_activities:
        silences[name] = Silence(-1.0, silences[name].memory_s if name in silences else window_s)
    waited = [
        (-part.filter("went_on")["exposure"].sum(), part["activity"][0]) for part in parts[:MAX_ACTIVITIES]
    ]
    return Layout(
        step_us=step_us,
        resolution_us=int(min(gaps_us[len(gaps_us) // 10], DAY_US)),
        max_jump_us=max_jump_us,
        counted=tuple(part["activity"][0] for part in parts[:COUNTED_ACTIVITIES]),
        watched=tuple(name for total_s, name in sorted(waited)[:WATCHED] if total_s),
        attributes=tuple(attributes),
        silences=silences,
        default_silence=Silence(window_s, default_s),
    )


def _patience_s(ending: Ending, memory_s: float) -> float:
    """The silence after which a case is more likely over than not."""
    if ending.p_done >= LIKELY_DONE:
        return -1.0
    silences_s = np.geomspace(1, max(memory_s, 1), 400)
    return float(silences_s[ending.done_after(silences_s) < LIKELY_DONE].max(initial=0))
