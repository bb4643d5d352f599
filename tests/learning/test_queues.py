"""How the watched queues move a forecast."""

from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

import stream_rtm
from stream_rtm.config import Settings
from stream_rtm.learning.labels import Labels
from stream_rtm.learning.queues import Queues
from tests.learning.test_censoring import history_of

PER_CASE_S = 3600


@pytest.fixture(scope="module")
def lesson():
    rng = np.random.default_rng(0)
    days = rng.uniform(0, 200, 900)[:, None] + rng.exponential(3, (900, 3)).cumsum(axis=1)
    cases = [list(zip(("open", "check", "close"), own, strict=True)) for own in days.tolist()]
    engine = stream_rtm.Engine(stream_rtm.train(history_of(cases, 200)))
    return engine.learner.sample.lesson(engine.tracker.state.names, engine.tracker.clock_us)


def fitted(lesson):
    """To cases that take longer by the first watched queue's length while they are in it."""
    labels, names = Labels(lesson, Settings()), lesson.names
    length = lesson.seen.process["queues"]["length"][:, 0]
    is_there = lesson.seen.basics["activity"] == names.activities.index(names.layout.watched[0])
    missed_s = PER_CASE_S * (length - np.median(length[labels.weight > 0.5])) * is_there
    return Queues.fit(labels, missed_s), labels, missed_s


@pytest.mark.parametrize("figure", [None, np.nan, 0.0])
def test_the_effect_of_a_queue_is_found_even_if_its_other_figures_tell_nothing(lesson, figure):
    process = lesson.seen.process.copy()
    if figure is not None:
        process["queues"]["drain_s"] = process["queues"]["recent_wait_s"] = figure
    queues, labels, missed_s = fitted(replace(lesson, seen=replace(lesson.seen, process=process)))
    shifts_s = queues.shifts_s(lesson.seen, lesson.names, labels.state)
    assert np.abs(shifts_s - missed_s).mean() < 0.15 * np.abs(missed_s).mean()


def test_noise_is_not_taken_for_an_effect(lesson):
    labels = fitted(lesson)[1]
    assert Queues.fit(labels, np.random.default_rng(0).normal(0, 1e5, len(labels.state))) is None


def test_queues_are_found_by_name_in_another_tracker(lesson):
    (queues, labels, _), seen = fitted(lesson), lesson.seen
    first, second = queues.watched

    def shifts_s(seen, *watched):
        names = lesson.names._replace(layout=structs.replace(lesson.names.layout, watched=watched))
        return queues.shifts_s(seen, names, labels.state)

    swapped = seen.process.copy()
    swapped["queues"][:, :2] = seen.process["queues"][:, 1::-1]
    assert (shifts_s(replace(seen, process=swapped), second, first) == shifts_s(seen, first, second)).all()
    assert shifts_s(seen, first, second).any()
    assert not shifts_s(seen, "other").any()
