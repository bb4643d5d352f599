"""The interval's calibration."""

import numpy as np
import pytest

from stream_rtm.learning.answers import ANSWER
from stream_rtm.learning.calibration import fit_factors, set_bounds


def answers_of(lower_s, remaining_s, upper_s):
    answers = np.zeros(len(remaining_s), ANSWER)
    answers["raw_lower_s"], answers["remaining_s"], answers["raw_upper_s"] = lower_s, remaining_s, upper_s
    return answers


@pytest.mark.parametrize("lower_factor", [1 / 1.5, 1.0, 1.5])
@pytest.mark.parametrize("upper_factor", [0.5, 1.0, 2.0])
def test_no_factor_closes_either_side_of_an_interval(lower_factor, upper_factor):
    lower, middle, upper = 1e5 * np.exp(np.random.default_rng(0).normal(0, 0.3, (3, 1000)))
    answers = answers_of(lower, middle, upper)
    set_bounds(lower_factor, upper_factor, 1e12, answers)
    assert (answers["lower_s"] > 0).all()
    assert (answers["lower_s"] < answers["remaining_s"]).all()
    assert (answers["upper_s"] > answers["remaining_s"]).all()


@pytest.mark.parametrize("spread", [0.7, 1.4])
def test_calibration_brings_both_ends_nearer_to_their_levels(spread):
    truth_s = 1e5 * np.exp(np.random.default_rng(0).normal(0, 0.3 * spread, 20_000))
    answers = answers_of(*np.tile(1e5 * np.exp([[-0.3 * 1.645], [0], [0.3 * 1.645]]), len(truth_s)))
    factors = fit_factors(answers, answers["remaining_s"], truth_s, np.ones(len(truth_s)))
    set_bounds(*factors, 1e12, answers)
    for name, level in (("lower_s", 0.05), ("upper_s", 0.95)):
        before, after = (abs(np.mean(truth_s < answers[end]) - level) for end in (f"raw_{name}", name))
        assert after < 0.7 * before
