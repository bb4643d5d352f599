"""Where a process's state comes from: Redis, a model or a backup. A state that would be wrong is refused."""

from __future__ import annotations

import logging

from stream_rtm.errors import StreamRtmError
from stream_rtm.learning.model import Model, load
from stream_rtm.runtime import versions
from stream_rtm.runtime.config import Process
from stream_rtm.runtime.kafka import Cluster, Topic
from stream_rtm.runtime.ledger import Ledger
from stream_rtm.runtime.store import WAYS_BACK, Store, Stored
from stream_rtm.tables import Snapshot

logger = logging.getLogger(__name__)

_PAST_THE_GAP = (
    "Run `stream-rtm state rebuild --skip-gap` to keep the open cases and go on with what Kafka still has, "
    "or train on a fresh export and run `stream-rtm state rebuild --model MODEL --force`."
)


def take_over(store: Store, cluster: Cluster, process: Process, group: str) -> Stored:
    """Claim the state, which is made from the process's model if this is the first start."""
    topic, shown = cluster.topic(process.topic), cluster.committed(group, process.topic)
    if not store.exists():
        if any(shown.values()):
            raise StreamRtmError(
                f"Redis has lost its data, or --redis names another: it holds no state for {process.name}, "
                f"but Kafka's group {group} has already read {process.topic}. {WAYS_BACK}"
            )
        if not process.model:
            raise StreamRtmError(f"Redis holds no state for {process.name} yet. Give --model to start from.")
        restore(store, Stored(load(process.model).snapshot, Ledger()), overwrite=False)
    elif process.model:
        logger.info(
            "%s: going on from the state and the model in Redis, not from %s.", process.name, process.model
        )
    stored = store.claim()
    ledger = stored.ledger
    if gaps := _gaps(ledger, cluster, process.topic, topic):
        gap = next(iter(gaps.values()))
        raise StreamRtmError(
            f"Kafka no longer holds the stored offsets of {process.name}: {gap}. {_PAST_THE_GAP}"
        )
    if behind := sum(max(offset - ledger.offsets.get(p, 0), 0) for p, offset in shown.items()):
        logger.warning(
            "%s: the state is %d messages behind what was committed before, as after a restore or a crash of "
            "Redis. They are read again, and with learning their forecasts may differ from the first ones.",
            *(process.name, behind),
        )
    ledger.topic, ledger.topic_id = process.topic, topic.id
    return stored


def skip_gap(store: Store, cluster: Cluster, topic: str) -> list[str]:
    """Read each partition whose offset is gone from its beginning, and say what was wrong with those."""
    store.require()
    found = cluster.topic(topic)
    ledger = store.claim().ledger
    gaps = _gaps(ledger, cluster, topic, found)
    ledger.offsets = {p: offset for p, offset in ledger.offsets.items() if p not in gaps}
    ledger.topic, ledger.topic_id = topic, found.id
    store.commit(Snapshot(), ledger, {})
    return list(dict.fromkeys(gaps.values()))


def restore(store: Store, stored: Stored, *, overwrite: bool) -> bool:
    """Write a whole state, whose current model is then the only version. False if one is there and stays."""
    model, ledger = Model(stored.snapshot), stored.ledger
    if model.settings.process != store.process:
        raise StreamRtmError(f"The model is of the process {model.settings.process}, not {store.process}.")
    origin, ledger.versions = ledger.versions[-1].origin if ledger.versions else "trained", []
    ledger.refits = max(ledger.refits, int(model.forecaster.version.partition(".")[2] or 0))
    return store.replace(stored, versions.enter(ledger, model.forecaster, origin), overwrite=overwrite)


def _gaps(ledger: Ledger, cluster: Cluster, name: str, topic: Topic) -> dict[int, str]:
    """What is wrong with each partition whose stored offset cannot be read from."""
    if ledger.topic != name:
        return dict.fromkeys(ledger.offsets, f"they are of the topic {ledger.topic}, not {name}")
    if ledger.topic_id != topic.id:
        return dict.fromkeys(ledger.offsets, f"the topic {name} was deleted and made again")
    held = cluster.watermarks(name, topic.partitions)
    return {
        p: f"partition {p} of {name} is to be read from {offset}, but runs from {held[p][0]} to {held[p][1]}"
        for p, offset in ledger.offsets.items()
        if not held[p][0] <= offset <= held[p][1]
    }
