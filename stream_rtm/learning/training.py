"""Training: the history is streamed through the tracker, with refits along the way as in live use.

So the inputs that one model takes from another, and the record that the experts are weighed by, are all
forecasts that were made before their outcomes were known.
"""

import logging
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
from xxhash import xxh3_64_hexdigest

from stream_rtm import progress
from stream_rtm.config import Settings
from stream_rtm.errors import StreamRtmError
from stream_rtm.events import EventBatch, iso
from stream_rtm.learning import codec
from stream_rtm.learning.coverage import Coverage
from stream_rtm.learning.forecaster import Forecaster, unanswered
from stream_rtm.learning.learner import Learner
from stream_rtm.learning.model import FORMAT, Manifest, Model, Summary
from stream_rtm.learning.screening import screen_attributes
from stream_rtm.learning.size import TOO_SMALL
from stream_rtm.learning.survey import survey
from stream_rtm.logs.timestamps import parse_timestamps
from stream_rtm.tables import Snapshot, Table
from stream_rtm.tracking.layout import Attribute
from stream_rtm.tracking.records import AUDITED
from stream_rtm.tracking.tracker import Tracker

logger = logging.getLogger(__name__)

STAGES = 12
"""The history is cut into this many parts with as many events each, and a review follows every one."""
REFITS_AFTER = (4, 7, 10, STAGES)


def train(given: EventBatch, settings: Settings, *, finished: bool = False) -> Model:
    """Learn from events in time order. Unless `finished`, any case may still be going on."""
    history = _without_misdated(given)
    _check(history, settings)
    verdicts = screen_attributes(history, settings.include_attributes, settings.exclude_attributes)
    layout = survey(history, [Attribute(v.name, v.kind) for v in verdicts if v.kept], settings)
    tracker, learner = Tracker(layout, settings), Learner(layout, settings)
    forecaster: Forecaster | None = None
    time_us, start = history.time_us, 0
    with progress.bar("Training", len(history)) as bar:
        for stage in range(1, STAGES + 1):
            end = len(history) * stage // STAGES
            end = int(np.searchsorted(time_us, time_us[end])) if stage < STAGES else end
            part, start = history[start:end], end
            for seen in tracker.follow(part, tracker.read_clock(part.time_us), learner.sample.thin):
                kept = seen.take(learner.sample.wanted(seen))
                learner.keep(
                    kept, forecaster.answer(kept, tracker.state.names) if forecaster else unanswered(kept)
                )
            is_whole = finished and stage == STAGES
            homework = learner.homework(
                tracker.state.names, tracker.clock_us, stage in REFITS_AFTER, is_whole
            )
            if homework and stage < STAGES:
                forecaster = homework.rehearse(forecaster)
            elif homework:
                update = homework.do()
            bar.update(len(part))
    forecaster = update.applied_to(forecaster)
    if not forecaster.trees:
        logger.warning(TOO_SMALL)
    tracker.close_history()
    forecaster = replace(forecaster, version=xxh3_64_hexdigest(b"".join(forecaster.documents().values()))[:8])
    summary = Summary(given.frame["case"].n_unique(), len(given), verdicts)
    documents = forecaster.documents() | {
        "model": codec.encode(Manifest(FORMAT, settings, layout, summary)),
        "coverage": codec.encode(Coverage.of(given, tracker.clock_us)),
        "engine": b"{}",
        "prospects": codec.encode(update.prospects),
        "drift": b"{}",
    }
    return Model(
        Snapshot(documents, {"audit": Table(AUDITED).contents()})
        | tracker.state.contents()
        | learner.contents()
    )


def _without_misdated(history: EventBatch) -> EventBatch:
    """They would set the time scales, or the clock, for the model's life."""
    is_misdated = history.is_misdated()
    if is_misdated.any():
        logger.warning(
            "Warning: events dated far from all the others are not learned from: %s of them, such as %s.",
            f"{is_misdated.sum():,}",
            iso(int(history.time_us[is_misdated][0])),
        )
    return history[~is_misdated]


def _check(history: EventBatch, settings: Settings) -> None:
    if history.frame["case"].n_unique() == len(history):
        raise StreamRtmError(
            "There is nothing to learn from: no case in the history has more than one event."
        )
    if (name := settings.deadline_attribute) and (
        name not in history.attributes or not parse_timestamps(history.frame[name])[0].count()
    ):
        raise StreamRtmError(
            f"The deadline {name!r} is neither a length of time, such as 30d, 48h or 10wd for working days, "
            f"nor an attribute with dates. The attributes are: {', '.join(history.attributes) or 'none'}."
        )
    activities = history.frame["activity"].unique().sort().to_list()
    for name in settings.end_activities:
        if name not in activities:
            closest = ", ".join(map(repr, get_close_matches(name, activities, cutoff=0)))
            raise StreamRtmError(
                f"The end activity {name!r} is not in the history. The closest are {closest}."
            )
