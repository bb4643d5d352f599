"""A local server program with a folder of its own, which outlives neither its `with` block nor its owner."""

import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

from tests.services.signals import signals_put_off

HOST = "127.0.0.1"
START_TIMEOUT_S = 120
STOP_TIMEOUT_S = 60
# The read ends when the owner's end of the pipe closes, which even SIGKILL of the owner brings about.
WATCHDOG = 'read -r _; kill -9 "$1"; sleep 1; rm -rf "$2"'

_ports_given: set[int] = set()


class ServiceError(Exception):
    """A service did not start."""


def free_port() -> int:
    """A port below those that outgoing connections take, so that it stays free while its server is down."""
    for port in random.SystemRandom().sample(range(15_000, 32_000), 500):
        if port in _ports_given:
            continue
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
        _ports_given.add(port)
        return port
    raise ServiceError(f"Found no free port on {HOST}.")


class Server(ABC):
    """`with` starts the server, and at the end kills it and deletes its data.

    In between, `kill` or `stop` and then `start` bring it back on the same port with the same data.
    `settings` are read at each start.
    """

    name: str
    ready_line: str

    def __init__(self, settings: dict[str, object] | None) -> None:
        self.settings = dict(settings or {})
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix=f"stream-rtm-{self.name.lower()}-"))
        self.log = self.folder / "server.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._watchdog: subprocess.Popen[bytes] | None = None

    @property
    @abstractmethod
    def address(self) -> str:
        """What a client is given to connect to."""

    @abstractmethod
    def prepare(self) -> list[str]:
        """Write what the server needs into its folder, and return its command line."""

    def start(self) -> None:
        """Start the server and wait until it serves."""
        if self._process is not None:
            raise ServiceError(f"{self.name} is already running.")
        command = self.prepare()
        # Sessions of their own keep Ctrl-C from them, so that clients can shut down in order first.
        with signals_put_off(), self.log.open("wb") as log:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
            self._watchdog = subprocess.Popen(
                ["sh", "-c", WATCHDOG, "watchdog", str(self._process.pid), str(self.folder)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._await_ready(self._process)

    def _await_ready(self, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + START_TIMEOUT_S
        while self.ready_line not in self.log.read_text(errors="replace"):
            if process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                ending = "\n".join(self.log.read_text(errors="replace").splitlines()[-30:])
                raise ServiceError(f"{self.name} did not start. Its log ends:\n{ending}")
            time.sleep(0.05)

    def kill(self) -> None:
        """Crash the server: what it has not written is lost."""
        self._end(signal.SIGKILL)

    def stop(self) -> None:
        """Shut the server down in order."""
        self._end(signal.SIGTERM)

    def _end(self, number: signal.Signals) -> None:
        if self._process is not None:
            self._process.send_signal(number)
            self._process.wait(STOP_TIMEOUT_S)
            self._process = None
        if self._watchdog is not None:
            with self._watchdog:
                self._watchdog.kill()
            self._watchdog = None

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
