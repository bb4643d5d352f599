"""Patterns of segments whose discipline is known by construction."""

import numpy as np
import pytest

from stream_rtm.learning.patterns import Pattern, classify

DAY = 86_400.0
NO_SHARES = np.zeros(0)
rng = np.random.default_rng(0)
STEADY = np.sort(rng.uniform(0, 200 * DAY, 4000))
WEEKLY = np.ceil(STEADY / (7 * DAY)) * 7 * DAY
SCATTER = rng.lognormal(0, 0.7, len(STEADY)) * DAY
IS_HURRIED = rng.random(len(STEADY)) < 0.4

SEGMENTS = {
    "fixed term": (STEADY, STEADY + 3 * DAY, [Pattern.CONSTANT_TIME]),
    "queue": (STEADY, STEADY + (5 + 4 * np.sin(STEADY / (20 * DAY))) * DAY, [Pattern.FIFO]),
    "each alone": (STEADY, STEADY + SCATTER, [Pattern.UNORDERED]),
    "weekly run": (STEADY, WEEKLY + rng.uniform(0, 60, len(STEADY)), [Pattern.BATCH_AT_END]),
    "weekly delivery": (WEEKLY, WEEKLY + SCATTER, [Pattern.BATCH_AT_START]),
    "weekly run that some skip": (
        STEADY,
        np.where(IS_HURRIED, STEADY + SCATTER, WEEKLY),
        [Pattern.BATCH_AT_END, Pattern.UNORDERED],
    ),
}


@pytest.mark.parametrize("every", [1, 5])
@pytest.mark.parametrize("name", SEGMENTS)
def test_a_segment_and_a_sample_of_it_have_the_pattern_built_in(name, every):
    arrived_s, left_s, expected = SEGMENTS[name]
    rows = np.random.default_rng(1).permutation(len(arrived_s))[::every]
    assert classify(arrived_s[rows], (left_s - arrived_s)[rows], NO_SHARES) == expected


@pytest.mark.parametrize(("share", "is_batch"), [(0.95, True), (0.6, False)])
def test_a_slow_run_is_a_batch_only_if_the_tracker_has_nearly_every_case_in_one(share, is_batch):
    wait_s = WEEKLY - STEADY + np.random.default_rng(1).uniform(0, DAY / 2, len(STEADY))
    assert (Pattern.BATCH_AT_END in classify(STEADY, wait_s, np.full(len(STEADY), share))) == is_batch


def test_cases_that_never_wait_together_are_not_called_a_queue():
    arrived_s = np.arange(100) * 30 * DAY
    assert classify(arrived_s, SCATTER[:100], NO_SHARES) == [Pattern.UNORDERED]


def test_a_few_passages_show_no_pattern():
    assert classify(STEADY[:5], np.full(5, DAY), NO_SHARES) == [Pattern.UNORDERED]
