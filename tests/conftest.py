"""Fixtures for the real services and the real logs, and the settings of the property tests."""

import fcntl
import os
from functools import cache
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, settings

import stream_rtm
from stream_rtm.logs.simulator import Simulation
from tests.services import kafka_service, redis_service

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    print_blob=True,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


WAITING = ("runtime/test_faults", "docs/test_guide", "runtime/test_agents", "runtime/", "services/")


def pytest_collection_modifyitems(items):
    """Tests that wait for services go first, so that no core is idle for them at the end of a run."""
    items.sort(key=lambda item: [not item.nodeid.startswith(f"tests/{start}") for start in WAITING])


def given_or_started(variable, service):
    if address := os.environ.get(variable):
        yield address
    else:
        with service() as address:
            yield address


@pytest.fixture(scope="session")
def kafka():
    """The bootstrap address of a broker that all tests share: use topics and groups of your own."""
    yield from given_or_started("KAFKA_BOOTSTRAP", kafka_service)


@pytest.fixture(scope="session")
def redis_url():
    """The URL of a Redis that all tests share: use keys of your own."""
    yield from given_or_started("REDIS_URL", redis_service)


@pytest.fixture(scope="session")
def real_log():
    """`real_log("Sepsis")` is the path of that public log. The name may have its file ending or not."""

    def find(name):
        folder = os.environ.get("STREAM_RTM_LOGS")
        if not folder:
            problem = "STREAM_RTM_LOGS is not set"
        elif found := sorted([*Path(folder).glob(name), *Path(folder).glob(f"{name}.*")]):
            return found[0].resolve()
        else:
            problem = f"STREAM_RTM_LOGS ({folder}) does not hold it"
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return give_up(f"Needs the log {name}, and {problem}.")

    return find


@pytest.fixture(scope="session")
def real_events(real_log, tmp_path_factory):
    """`real_events("Sepsis")` is that public log, read once for all tests and all their processes."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    @cache
    def read(name):
        path = shared / f"{name}.arrow"
        with path.with_suffix(".busy").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            if not path.exists():
                stream_rtm.read_log(real_log(name)).frame.write_ipc(path)
        return stream_rtm.EventBatch(pl.read_ipc(path))

    return read


@pytest.fixture(scope="session")
def log():
    """Half a year of simulated claims, each run to its end."""
    return Simulation(cases=900, days=180, seed=1).log()


@pytest.fixture(scope="session")
def history(log):
    return log[: len(log) * 7 // 10]


@pytest.fixture(scope="session")
def stream(log, history):
    """The events that follow the history."""
    return log[len(history) :]


@pytest.fixture(scope="session")
def model(history):
    return stream_rtm.train(history, process="claims")


@pytest.fixture
def report(capsys):
    """Show figures whether or not the test passes."""

    def show(figures):
        with capsys.disabled():
            print("".join(f"\n    {name}: {value}" for name, value in figures.items()))

    return show
