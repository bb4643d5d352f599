"""Faults to put a service through, and what must hold afterwards. `scripts/soak` runs the long form."""

import os
import random
import signal
import time
from datetime import date
from threading import Event, Thread

from stream_rtm.logs.simulator import Simulation
from stream_rtm.runtime.feeder import as_json
from stream_rtm.runtime.outages import OutageError
from stream_rtm.runtime.outlet import Outlet
from tests.runtime.rig import TAKE_OVER_S, wait_for
from tests.runtime.victim import STEPS

DURABLE = {"appendonly": "yes", "appendfsync": "always"}


def later_events(cases):
    """Claims that start after the history of the `model` fixture."""
    return Simulation(cases=cases, seed=2, start=date(2023, 6, 5)).log()


class Faults:
    """Each fault starts and ends with no worker running."""

    def __init__(self, rig, seed):
        self.rig, self.random = rig, random.Random(seed)

    def kill_at_each_step(self):
        for step in STEPS:
            victim = self._victim(step, "SIGKILL")
            assert wait_for(victim.poll, f"a crash {step}") == -signal.SIGKILL

    def kill_at_random(self, times):
        for _ in range(times):
            worker = self._working()
            time.sleep(self.random.uniform(0, 0.3))
            worker.kill()
            worker.wait()

    def pause_past_the_session_timeout(self):
        """The owner stops with a batch planned. It wakes up to send it after its successor has gone on."""
        sleeper = self._victim("after the plan", "SIGSTOP")
        assert os.WIFSTOPPED(os.waitpid(sleeper.pid, os.WUNTRACED)[1])
        successor = self._working()
        sleeper.send_signal(signal.SIGCONT)
        wait_for(lambda: "this one wrote nothing" in sleeper.log.read_text(), "the old owner to be refused")
        self._stop(successor)
        self._await_progress()
        self._stop(sleeper)

    def add_and_remove_workers(self):
        first, second = self._working(), self.rig.spawn("worker")
        wait_for(lambda: "Standing by" in second.log.read_text(), "the second worker to join")
        self._stop(first)
        self._await_progress()
        self._stop(second)

    def restart(self, server, down_s):
        worker = self._working()
        server.kill()
        time.sleep(down_s)
        server.start()
        self._await_progress()
        self._stop(worker)

    def _victim(self, step, name):
        return self.rig.spawn("worker", module="tests.runtime.victim", FAULT_STEP=step, FAULT_SIGNAL=name)

    def _working(self):
        worker = self.rig.spawn("worker")
        self._await_progress()
        return worker

    def _await_progress(self):
        def done():
            try:
                return self.rig.done() + 1
            except OutageError:
                return 0

        before = wait_for(done, "Redis")
        wait_for(lambda: done() > before, "a commit")

    def _stop(self, worker):
        worker.terminate()
        assert worker.wait(90) == 0


def check_preloaded(rig, events, disturb):
    """Without learning, the forecasts and the final state are those of an undisturbed run."""
    rig.service.session_timeout_s = TAKE_OVER_S
    rig.feed(events)
    disturb()
    disturbed = rig.done()
    assert 0 < disturbed < len(events)
    rig.process.max_batch = 20_000
    rig.run()
    forecasts, state = rig.forecasts(), rig.state()
    repeats = len(rig.messages(rig.process.out_topic)) - len(events)
    assert repeats > 0
    assert forecasts == rig.expected(events)[0]
    rig.cli("state", "rebuild", "--force")
    rig.run()
    assert state == rig.state()
    return {"events": len(events), "committed during the faults": disturbed, "repeated forecasts": repeats}


def check_live(rig, events, disturb):
    """With learning and a live feed, no event is lost and none gets two different forecasts."""
    rig.service.session_timeout_s = TAKE_OVER_S
    enough, fed = Event(), []

    def feed():
        outlet = Outlet(rig.cluster)
        for chunk in events.chunks(40):
            while not _has_sent(outlet, rig.process.topic, chunk):
                pass
            fed.extend(chunk.frame["event_id"])
            if enough.wait(0.1):
                return

    feeder = Thread(target=feed)
    feeder.start()
    try:
        first = rig.spawn("worker")
        wait_for(lambda: rig.done() and rig.ledger().refits, "the first refit")
        first.kill()
        disturb()
    finally:
        enough.set()
        feeder.join()
    assert len(fed) < len(events)
    rig.run()
    frame = rig.frame()
    assert set(frame["event_id"]) == set(fed)
    assert frame["model"].n_unique() > 1
    repeats = len(rig.messages(rig.process.out_topic)) - len(frame)
    return {"events": len(frame), "models": frame["model"].n_unique(), "repeated forecasts": repeats}


def _has_sent(outlet, topic, chunk):
    """A chunk is sent again after an outage, so some of its events may be duplicates."""
    try:
        outlet.send(topic, as_json(chunk), chunk.frame["case"].to_list())
        outlet.flush()
    except OutageError:
        return False
    return True
