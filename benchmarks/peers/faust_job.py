"""The job as a Faust agent that takes one event at a time, with its state in a table."""

import asyncio
from typing import Any

import faust

from benchmarks.peers.job import Job
from benchmarks.peers.task import Task


async def main(task: Task) -> None:
    app = faust.App(
        task.group,
        broker=f"kafka://{task.kafka}",
        datadir=task.folder,
        topic_partitions=1,
        web_enabled=False,
        loop=asyncio.get_running_loop(),
    )
    job, state, forecasts = Job(task.forests), app.Table("state"), app.topic(task.out_topic)

    @app.agent(app.topic(task.topic, key_serializer="raw"))
    async def forecast(events: Any) -> None:
        async for event in events:
            await forecasts.send(key=event["case"], value=job.forecast(event, state.get, state.__setitem__))

    await app.start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(Task.given()))
