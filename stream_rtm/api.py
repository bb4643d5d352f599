"""Learning from Python."""

from dataclasses import fields
from difflib import get_close_matches
from typing import Any

import msgspec

from stream_rtm.belief.graph import Graph, transition_system
from stream_rtm.belief.network import Network
from stream_rtm.config import Settings
from stream_rtm.engine import Engine
from stream_rtm.errors import StreamRtmError
from stream_rtm.events import EventBatch
from stream_rtm.learning import traces, training
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.model import Model
from stream_rtm.logs.options import ReadOptions
from stream_rtm.logs.read import read_log

_OF_READING = {field.name for field in fields(ReadOptions)}


def train(history: Any, **settings: Any) -> Model:
    """Learn from a history, which may hold unfinished cases: a path, a data frame or what `read_log` returns.

    The keywords are the fields of `Settings`, such as `timezone` and `end_activities`, and those
    of `read_log`.
    """
    chosen = _checked(settings)
    return training.train(_in_order(history, settings), chosen)


def belief_network(history: Any, *, finished: bool = False, **settings: Any) -> Network:
    """Learn the belief network alone, from what `train` takes. Unless `finished`, any case may go on."""
    chosen = _checked(settings)
    log = _in_order(history, settings)
    return Network.fit(traces.of_log(log, traces.usable_attributes(log, chosen), chosen, finished))


def belief_graph(source: Any) -> Graph:
    """The transition system of a history, or of the cases that a model learns from."""
    if not isinstance(source, Model):
        return transition_system(traces.of_log(_in_order(source, {}), [], Settings(), finished=True))
    engine = Engine(source, learn=False)
    lesson = engine.learner.sample.lesson(engine.tracker.state.names, engine.tracker.clock_us, finished=True)
    return transition_system(traces.of_lesson(Labels(lesson, source.settings)))


def _in_order(history: Any, keywords: dict[str, Any]) -> EventBatch:
    if not isinstance(history, EventBatch):
        history = read_log(history, **{name: keywords[name] for name in _OF_READING & keywords.keys()})
    return EventBatch(history.frame.sort("timestamp", maintain_order=True))


def _checked(keywords: dict[str, Any]) -> Settings:
    """A wrong type, such as one name where a list is wanted, would otherwise fail far from its cause."""
    known = _OF_READING.union(Settings.__struct_fields__)
    for name in sorted(keywords.keys() - known):
        (closest,) = get_close_matches(name, known, n=1, cutoff=0)
        raise StreamRtmError(f"There is no setting {name!r}. The closest is {closest!r}.")
    settings = {name: keywords[name] for name in keywords.keys() & Settings.__struct_fields__}
    try:
        return msgspec.convert(msgspec.structs.asdict(Settings(**settings)), Settings)
    except msgspec.ValidationError as error:
        raise StreamRtmError(f"A setting has the wrong type: {error}") from error
