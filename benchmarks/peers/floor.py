"""A bare confluent-kafka and msgspec loop: decode each event, and produce a message of a forecast's size."""

import msgspec
from confluent_kafka import Consumer, Producer

from benchmarks.peers.task import Task


def main(task: Task) -> None:
    reading = {"group.id": task.group, "auto.offset.reset": "earliest", "enable.auto.commit": False}
    consumer = Consumer({"bootstrap.servers": task.kafka, "fetch.queue.backoff.ms": 10, **reading})
    producer = Producer(
        {"bootstrap.servers": task.kafka, "enable.idempotence": True, "delivery.report.only.error": True}
    )
    decode, forecast = msgspec.json.Decoder().decode, b"x" * task.forecast_bytes
    consumer.subscribe([task.topic])
    while True:
        if messages := consumer.consume(20_000, 0.05):
            for message in messages:
                producer.produce(task.out_topic, forecast, decode(message.value() or b"")["case"])
            producer.flush()
            consumer.commit()


if __name__ == "__main__":
    main(Task.given())
