"""A signal that comes just as a process has started does not leave that process running."""

import signal
import subprocess
from contextlib import nullcontext

import pytest

from tests.services import Redis
from tests.services import __main__ as wrapper
from tests.services.signals import SIGNALS


@pytest.fixture
def started(monkeypatch):
    """The processes that the test starts. SIGTERM comes before `Popen` returns each."""
    processes, handlers, start = (
        [],
        {number: signal.getsignal(number) for number in SIGNALS},
        subprocess.Popen,
    )

    def start_and_signal(*arguments, **options):
        processes.append(start(*arguments, **options))
        signal.raise_signal(signal.SIGTERM)
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", start_and_signal)
    yield processes
    for number, handler in handlers.items():
        signal.signal(number, handler)
    for process in processes:
        process.kill()


def test_the_command_gets_it(started, monkeypatch):
    for service in ("redis_service", "kafka_service"):
        monkeypatch.setattr(wrapper, service, lambda: nullcontext("unused"))
    assert wrapper.run_beside_services(["sleep", "60"]) == 128 + signal.SIGTERM
    assert [process.returncode for process in started] == [-signal.SIGTERM]


def test_a_server_and_its_watchdog_are_ended(redis_url, started):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), Redis():
        pass
    assert [process.returncode for process in started] == [-signal.SIGKILL] * 2
