"""Where timetables and queues tell nearly everything, the forecasts come near the best possible."""

import pytest

from benchmarks.known.processes import PROCESSES
from benchmarks.known.scoring import score


@pytest.mark.parametrize("name", PROCESSES)
def test_most_of_what_can_be_known_is_used(name):
    found = score(name, cases=2400, seed=1, learn=False)
    margin = 0.3 if "queue" in name else 0.1  # the queue's best knows the work to come
    assert found.ours < found.best + margin < 0.5
    assert found.coverage > 0.8
