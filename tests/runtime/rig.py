"""One process with topics and keys of its own, and ways to feed it, run it and see what came of it."""

import io
import json
import os
import subprocess
import sys
import time
import uuid
from contextlib import closing, contextmanager
from threading import Event, Thread

import msgspec
import polars as pl
from click.testing import CliRunner
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from stream_rtm import Engine, Model
from stream_rtm.cli import main
from stream_rtm.hooks import Hooks
from stream_rtm.learning import codec
from stream_rtm.runtime.config import Process, Service
from stream_rtm.runtime.connection import connect
from stream_rtm.runtime.feeder import feed
from stream_rtm.runtime.kafka import Cluster
from stream_rtm.runtime.outlet import Outlet
from stream_rtm.runtime.store import Store
from stream_rtm.runtime.versions import Versions
from stream_rtm.runtime.worker import Worker
from stream_rtm.tables import Snapshot

PATIENCE_S = 180
SESSION_S = 45
"""So long that a busy machine does not make a worker give up its processes in the middle of a test."""
TAKE_OVER_S = 3
"""The session timeout for tests that wait for it to run out."""


def wait_for(condition, what="the condition"):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline_s, f"Gave up waiting for {what}."
        time.sleep(0.02)
    return found


def with_settings(model, **changes):
    settings = msgspec.structs.replace(model.settings, **changes)
    manifest = msgspec.structs.replace(model.manifest, settings=settings)
    return Model(model.snapshot | Snapshot({"model": codec.encode(manifest)}))


def as_lines(forecasts):
    """Each forecast's message by its event id."""
    return dict(zip(forecasts.frame["event_id"], map(bytes.decode, forecasts.to_json()), strict=True))


def plain(snapshot):
    """A snapshot in a form that compares by value."""
    tables = {name: (rows.index.tolist(), rows.data.tobytes()) for name, rows in snapshot.tables.items()}
    return snapshot.documents, tables, snapshot.case_ids


class Rig:
    """`settings` are those of a process in the configuration file."""

    def __init__(self, kafka, redis_url, folder, model, partitions=1, **settings):
        name = f"p{uuid.uuid4().hex[:10]}"
        self.name, self.folder, self.model = name, folder / name, with_settings(model, process=name)
        self.model.save(self.folder / "model")
        self.process = Process(**{"model": str(self.folder / "model"), "learn": False} | settings).named(name)
        self.service = Service(
            kafka=kafka, redis=redis_url, group=name, session_timeout_s=SESSION_S, processes=[self.process]
        )
        self.cluster, self.store = Cluster(kafka), Store(connect(redis_url), name)
        self.cluster.topic(self.process.topic, partitions)
        self.children = []

    def feed(self, events):
        return feed([events], self.service.kafka, self.process.topic)

    def send(self, *values, partition=0):
        """Send dicts as JSON, and anything else as it is."""
        outlet = Outlet(self.cluster)
        for value in values:
            value = json.dumps(value).encode() if isinstance(value, dict) else value
            outlet.send_one(self.process.topic, value, b"key", partition=partition)
        outlet.flush()

    def run(self, hooks=None):
        """Run a worker here until it has caught up."""
        Worker(self.service, hooks or Hooks(), until_idle=True).run(Event())

    @contextmanager
    def running(self, hooks=None):
        stop = Event()
        thread = Thread(target=Worker(self.service, hooks or Hooks()).run, args=(stop,))
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def config(self):
        """The service's settings as a file."""

        def entries(table):
            return [
                f"{json.dumps(key)} = "
                + ("{" + ", ".join(entries(value)) + "}" if isinstance(value, dict) else json.dumps(value))
                for key, value in table.items()
                if value is not None
            ]

        top = msgspec.to_builtins(self.service)
        processes = [line for process in top.pop("process") for line in ("[[process]]", *entries(process))]
        path = self.folder / f"{uuid.uuid4().hex}.toml"
        path.write_text("\n".join([*entries(top), *processes]))
        return str(path)

    def cli(self, *words, status=0):
        result = CliRunner().invoke(
            main, [*map(str, words), "--config", self.config()], catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result.stdout if status == 0 else result.output

    def spawn(self, *words, module="stream_rtm", **variables):
        """Start a command as a process. Its output goes to the file `log`."""
        log = self.folder / f"{len(self.children)}.log"
        with log.open("wb") as output:
            command = [sys.executable, "-m", module, *map(str, words), "--config", self.config()]
            child = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | variables)
        child.log = log
        self.children.append(child)
        return child

    def close(self):
        for child in self.children:
            child.kill()
            child.wait()
            print(f"--- {child.args[3:]}, status {child.returncode}\n{child.log.read_text()}")

    def messages(self, topic):
        """All that a topic holds now."""
        ends = self.cluster.watermarks(topic, self.cluster.topic(topic).partitions)
        count, found = sum(high - low for low, high in ends), []
        with closing(
            self.cluster.client(Consumer, {"group.id": "reader", "fetch.wait.max.ms": 20})
        ) as reader:
            reader.assign([TopicPartition(topic, p, OFFSET_BEGINNING) for p in range(len(ends))])

            def has_all():
                found.extend(reader.consume(min(count - len(found), 100_000), 0.5) if count else ())
                return len(found) >= count

            wait_for(has_all, f"the messages of {topic}")
        return found

    def forecasts(self):
        """Each forecast's message by its event id. It fails if an id has two that differ."""
        found = {}
        for message in self.messages(self.process.out_topic):
            line = message.value().decode()
            assert found.setdefault(json.loads(line)["event_id"], line) == line
        return found

    def frame(self):
        return pl.read_ndjson(io.StringIO("\n".join(self.forecasts().values())), infer_schema_length=None)

    def expected(self, events):
        """The in-process engine's forecasts, and the state that it ends with."""
        engine = Engine(self.model, learn=False)
        return as_lines(engine.process(events)), plain(engine.model().snapshot)

    def state(self):
        return plain(self.store.read().snapshot)

    def ledger(self):
        return Versions(self.store).ledger()

    def done(self):
        """How many messages are committed."""
        return sum(self.ledger().offsets.values()) if self.store.exists() else 0

    def wait_until_done(self, count):
        """It gives up only if the worker stands still."""
        while (before := self.done()) < count:
            wait_for(lambda: self.done() != before, f"more than {before} messages to be committed")
