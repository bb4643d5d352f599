"""Reading a case, the segments or a segment's passages out of a scene."""

import math
from collections.abc import Collection
from typing import Any

import msgspec
import numpy as np
import polars as pl

from stream_rtm.events import SECOND_US, iso
from stream_rtm.monitoring.shapes import Case, Explained, Passage, Segment, Step
from stream_rtm.outlook.reasons import reasons
from stream_rtm.outlook.scene import Scene, name_of
from stream_rtm.tracking.layout import TRAIL_EVENTS, WINDOW_STEPS

MOST_PASSAGES = 600


def as_cases(frame: pl.DataFrame) -> list[Case]:
    return msgspec.convert(frame.to_dicts(), list[Case])


def explain(scene: Scene, case_id: str) -> Explained | None:
    state = scene.state
    row = state.case_rows.get(case_id)
    rows, cases = scene.rows(row, row + 1) if row is not None else scene.rows(0, 0)
    frame = scene.frame(rows, cases, scene.look_ahead(cases))
    if frame["case"].to_list() != [case_id]:
        return None
    steps = sorted(state.trail_of(rows[0], TRAIL_EVENTS), key=lambda step: step[0])  # ties stay as they came
    history = [Step(name_of(state.names.activities, code), iso(time_us)) for time_us, code in steps]
    values = scene.names.values
    attributes = {
        attribute.name: values[attribute.name][int(value)] if attribute.name in values else float(str(value))
        for attribute, value in zip(state.layout.attributes, state.attributes.rows[row], strict=True)
        if not math.isnan(value)
    }
    return Explained(iso(scene.now_us), as_cases(frame)[0], history, attributes, reasons(scene, cases))


def segments(scene: Scene, drifting: Collection[tuple[str, str]]) -> list[Segment]:
    """Those with the longest queues first."""

    def moment(later_s: float) -> str | None:
        return None if math.isnan(later_s) else iso((scene.now_us // SECOND_US + round(later_s)) * SECOND_US)

    records, views, _ = scene.views
    found = []
    for source, view in zip(records["source"], views, strict=True):
        pair = name_of(scene.names.activities, source), name_of(scene.names.activities, int(view["to"]))
        decimals = {"queue_age_s": 3, "mean_wait_s": 3, "last_wait_s": 3, "batch_size": 1}
        figures: dict[str, Any] = {
            name: None if math.isnan(view[name]) else round(float(view[name]), places)
            for name, places in decimals.items()
        }
        found.append(
            Segment(
                *pair,
                share=round(float(view["share"]), 4),
                queue=round(float(view["queue"]), 1),
                **figures,
                last_batch_at=moment(-view["since_last_batch_s"]),
                next_batch_at=moment(view["next_batch_in_s"]),
                is_drifting=pair in drifting,
            )
        )
    return sorted(found, key=lambda segment: (-segment.queue, -segment.share, segment.source, segment.target))


def passages(scene: Scene, source: str, target: str) -> list[Passage]:
    """An even sample of the last window's passages, and of the cases that wait at the source."""
    activities, state = scene.names.activities, scene.state
    if source not in activities or target not in activities:
        return []
    trail, cases = state.trail.rows, state.cases.rows
    since_us, code = scene.now_us - WINDOW_STEPS * state.layout.step_us, activities.index(source)
    exits = trail.take(np.flatnonzero(trail["activity"] == activities.index(target)))
    entries = trail.take(exits["earlier"], mode="clip")
    is_passage = (exits["earlier"] > 0) & (entries["activity"] == code) & (exits["time_us"] >= since_us)
    waiting_us = cases["last_us"][(cases["activity"] == code) & (cases["queued"] > 0)]
    entered_us = np.append(entries["time_us"][is_passage], waiting_us)
    left_us = np.append(exits["time_us"][is_passage], np.zeros_like(waiting_us))
    chosen = np.argsort(entered_us)[:: len(entered_us) // MOST_PASSAGES + 1]
    return [
        Passage(iso(entered), iso(left) if left else None)
        for entered, left in zip(entered_us[chosen].tolist(), left_us[chosen].tolist(), strict=True)
    ]
