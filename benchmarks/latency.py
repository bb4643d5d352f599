"""A live stream: from an event's Kafka timestamp to the moment that the broker stores its forecast."""

import time
from contextlib import closing

import numpy as np
from confluent_kafka import Consumer, Producer, TopicPartition
from numpy.typing import NDArray

from benchmarks.stage import WARM_UP_EVENTS, Services, Stage, warmed_up
from benchmarks.subject import Subject
from benchmarks.usage import cpu_s
from stream_rtm.runtime.versions import Versions

EVENTS_PER_S = 1000
SECONDS = {"ours": 15, "ours_learning": 30}


def measure(program: str, subject: Subject, services: Services) -> dict[str, float]:
    count = SECONDS[program] * EVENTS_PER_S
    with warmed_up(program, subject, services) as stage:
        used_s, versions = cpu_s(stage.child.pid), Versions(stage.store)
        refits = versions.ledger().refits
        _feed_steadily(stage, count)
        stage.wait_for(stage.answered, WARM_UP_EVENTS + count)
        cores = (cpu_s(stage.child.pid) - used_s) / SECONDS[program]
        refits = versions.ledger().refits - refits
        latency_ms = _stamps_ms(stage, stage.out_topic, count) - _stamps_ms(stage, stage.topic, count)
    median, p99, most = np.quantile(latency_ms, [0.5, 0.99, 1]).tolist()
    return {"median_ms": median, "p99_ms": p99, "most_ms": most, "cores": cores, "models_installed": refits}


def _feed_steadily(stage: Stage, count: int) -> None:
    """An event is stamped with the moment that it is due, so a feeder that falls behind hides no delay."""
    values, keys = stage.subject.messages
    producer = stage.cluster.client(Producer, {"linger.ms": 1, "enable.idempotence": True})
    producer.list_topics(stage.topic)
    start_s = time.time() + 1
    for number, row in enumerate(range(WARM_UP_EVENTS, WARM_UP_EVENTS + count)):
        due_s = start_s + number / EVENTS_PER_S
        time.sleep(max(due_s - time.time(), 0))
        producer.produce(stage.topic, values[row], keys[row], timestamp=int(due_s * 1000))
    producer.flush()


def _stamps_ms(stage: Stage, topic: str, count: int) -> NDArray[np.int64]:
    with closing(stage.cluster.client(Consumer, {"group.id": "bench-reader"})) as reader:
        reader.assign([TopicPartition(topic, 0, WARM_UP_EVENTS)])
        return np.array([message.timestamp()[1] for message in reader.consume(count, 60)])
