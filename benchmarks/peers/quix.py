"""Quix Streams with its default settings: `empty` only decodes and produces, and `job` does the job."""

import sys
from typing import Any

from quixstreams import Application

from benchmarks.peers.task import Task


def main(task: Task, kind: str) -> None:
    app = Application(
        task.kafka, consumer_group=task.group, auto_offset_reset="earliest", state_dir=task.folder
    )
    events = app.dataframe(app.topic(task.topic, value_deserializer="json"))
    if kind == "empty":
        forecast = b"x" * task.forecast_bytes
        events.apply(lambda _: forecast).to_topic(app.topic(task.out_topic, value_serializer="bytes"))
    else:
        from benchmarks.peers.job import Job

        job = Job(task.forests)

        def forecast_for(event: dict[str, Any], state: Any) -> dict[str, Any]:
            return job.forecast(event, state.get, state.set)

        # State belongs to a key, and segments span cases. On one partition this costs no second topic.
        forecasts = events.group_by(lambda _: "process", name="process").apply(forecast_for, stateful=True)
        forecasts.to_topic(app.topic(task.out_topic), key=lambda forecast: forecast["case"])
    app.run()


if __name__ == "__main__":
    main(Task.given(), sys.argv[2])
