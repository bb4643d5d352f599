"""One run of one program, on topics of its own."""

from __future__ import annotations

import json
import subprocess
import sys
import time
import uuid
import venv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from confluent_kafka.admin import AdminClient

from benchmarks.peers.task import Task
from benchmarks.subject import PROCESS, Subject
from stream_rtm.runtime.connection import connect
from stream_rtm.runtime.kafka import Cluster
from stream_rtm.runtime.outlet import Outlet
from stream_rtm.runtime.store import Store

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ("ours", "ours_learning", "quix_empty", "quix_job", "faust_job", "floor")
WARM_UP_EVENTS = 5000
"""They span a step of the tracker, so that the worker has loaded all its compiled loops."""
PATIENCE_S = 300


@dataclass(frozen=True)
class Services:
    kafka: str
    redis: str


class Stage:
    def __init__(self, subject: Subject, services: Services, folder: Path) -> None:
        self.subject, self.services, self._folder = subject, services, folder
        self.cluster, self.store = Cluster(services.kafka), Store(connect(services.redis), PROCESS)
        name = f"bench-{uuid.uuid4().hex[:8]}"
        self.topic, self.out_topic, self._name = f"{name}.events", f"{name}.forecasts", name
        self.cluster.topic(self.topic)
        self.cluster.topic(self.out_topic, 1, {"message.timestamp.type": "LogAppendTime"})
        self._outlet = Outlet(self.cluster)

    def start(self, program: str) -> None:
        self._group = f"{self._name}.{PROCESS}" if program.startswith("ours") else self._name
        with (self._folder / "log").open("wb") as log:
            self.child = subprocess.Popen(self._command(program), cwd=ROOT, stdout=log, stderr=log)

    def feed(self, start: int, end: int) -> None:
        values, keys = self.subject.messages
        self._outlet.send(self.topic, values[start:end], keys[start:end])
        self._outlet.flush()

    def answered(self) -> int:
        return self.cluster.watermarks(self.out_topic, 1)[0][1]

    def committed(self) -> int:
        return self.cluster.committed(self._group, self.topic).get(0, 0)

    def wait_for(self, count: Callable[[], int], wanted: int) -> None:
        deadline_s = time.monotonic() + PATIENCE_S
        while count() < wanted:
            if self.child.poll() is not None or time.monotonic() > deadline_s:
                raise RuntimeError(
                    f"{self.child.args!r} did not finish:\n{(self._folder / 'log').read_text()}"
                )
            time.sleep(0.02)

    def clear(self) -> None:
        self.child.kill()
        self.child.wait()
        admin = self.cluster.client(AdminClient, {})
        for deletion in admin.delete_topics([self.topic, self.out_topic]).values():
            deletion.result()
        self.store.client.delete(*self.store.client.hkeys(self.store.keys.sizes), *self.store.keys)

    def _command(self, program: str) -> list[str]:
        kafka, subject = self.services.kafka, self.subject
        if program.startswith("ours"):
            return [
                *(sys.executable, "-m", "stream_rtm", "worker", "--model", str(subject.folder)),
                *("--kafka", kafka, "--redis", self.services.redis, "--port", "0", "--group", self._name),
                *("--topic", self.topic, "--out-topic", self.out_topic),
                *(["--no-learn"] if program == "ours" else []),
            ]
        forests, state = subject.write_forests(self._folder), str(self._folder / "state")
        task = json.dumps(
            Task(kafka, self.topic, self.out_topic, self._name, state, forests, subject.forecast_bytes)
        )
        if program.startswith("quix"):
            return [_quix_python(), "-m", "benchmarks.peers.quix", task, program.removeprefix("quix_")]
        return [sys.executable, "-m", f"benchmarks.peers.{program}", task]


@contextmanager
def warmed_up(program: str, subject: Subject, services: Services) -> Iterator[Stage]:
    """The program, running, once it has answered the first events and has come to rest."""
    with TemporaryDirectory(prefix="stream-rtm-bench-") as folder:
        stage = Stage(subject, services, Path(folder))
        stage.feed(0, WARM_UP_EVENTS)
        stage.start(program)
        try:
            stage.wait_for(stage.answered, WARM_UP_EVENTS)
            time.sleep(1)
            yield stage
        finally:
            stage.clear()


@cache
def _quix_python() -> str:
    """Quix Streams needs an older confluent-kafka than ours, and so an environment of its own."""
    folder, wanted = ROOT / ".envs" / "quix", Path(__file__).with_name("peers") / "quix.txt"
    python, stamp = str(folder / "bin" / "python"), folder / "stamp"
    if not stamp.exists() or stamp.read_text() != wanted.read_text():
        print(f"Installing Quix Streams into {folder}.", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", str(wanted)]
        subprocess.run(pip, check=True, stdout=sys.stderr)
        stamp.write_text(wanted.read_text())
    return python
