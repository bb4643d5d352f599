"""Running a bare tracker and reading its features by name."""

import math

from stream_rtm.config import Settings
from stream_rtm.events import DAY_US, SECOND_US
from stream_rtm.tracking.layout import Attribute, Layout, Silence
from stream_rtm.tracking.tracker import Tracker
from tests.making import DAY_S

ZONE = "Europe/Rome"
LAYOUT = Layout(
    step_us=DAY_US,
    resolution_us=60 * SECOND_US,
    max_jump_us=400 * DAY_US,
    counted=("open", "queue", "call"),
    watched=("queue", "call"),
    attributes=(Attribute("amount", "number"), Attribute("team", "category")),
    silences={"file": Silence(-1, 5 * DAY_S), "call": Silence(2 * DAY_S, 30 * DAY_S)},
    default_silence=Silence(15 * DAY_S, 18 * DAY_S),
)


def new_tracker(stored=None, layout=LAYOUT, **settings):
    return Tracker(layout, Settings(timezone=ZONE, **settings), stored)


def features(tracker, *batches):
    """For each accepted event's id, its case features and the features of its candidate segments."""
    found = {}
    for events in batches:
        ids = events.frame["event_id"].to_list()
        for seen in tracker.follow(events, tracker.read_clock(events.time_us), lambda: None):
            found |= {ids[seen.row[i]]: _named(seen, i, tracker.state.names) for i in range(len(seen))}
    return found


def _named(seen, i, names):
    def name(code, known=names.activities):
        return None if math.isnan(code) else known[int(code)]

    def record(values, *coded):
        fields = {field: values[field].tolist() for field in values.dtype.names}
        return fields | {field: name(fields[field]) for field in coded}

    attributes = [
        name(value, names.values[attribute.name])
        if attribute.kind == "category"
        else None
        if math.isnan(value)
        else value
        for attribute, value in zip(names.layout.attributes, seen.attributes[i].tolist(), strict=True)
    ]
    return record(seen.basics[i], "activity", "previous") | {
        "counts": seen.counts[i].tolist(),
        "ages_s": seen.ages_s[i].tolist(),
        "attributes": attributes,
        "segments": [
            record(view, "to") for view in seen.segments[seen.view[i]] if not math.isnan(view["to"])
        ],
        "queues": list(map(record, seen.process[seen.view[i]]["queues"])),
        "timetables": [record(view, "source", "target") for view in seen.process[seen.view[i]]["timetables"]],
    }


def exactly(found):
    """A form in which NaN equals NaN and nothing else is forgiven."""
    return {event_id: repr(values) for event_id, values in found.items()}
