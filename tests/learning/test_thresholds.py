"""An amount that calls for an audit is honest. A number that the audit produced is not."""

import numpy as np
import polars as pl
import pytest

from stream_rtm.events import CORE_SCHEMA, EventBatch
from stream_rtm.learning.screening import screen_attributes
from stream_rtm.learning.screening.thresholds import follow_a_threshold
from stream_rtm.logs.claims import truth
from stream_rtm.logs.simulator import Simulation
from tests.learning.test_screening import AUDITED, LAST, LUCK, NOISE, history, kept

SEEDS = range(40)
AMOUNT = (NOISE.exp() * 300).round(2)


def excused(draw, cases, share):
    """In how many of the seeded samples the outcome is taken to follow a threshold."""
    samples = (draw(np.random.default_rng(seed), cases, share) for seed in SEEDS)
    return sum(follow_a_threshold(values, happens[:, None])[0] for values, happens in samples)


def a_rule(rng, cases, share):
    amount = rng.lognormal(6, 1, cases).round()
    return amount, (amount > np.quantile(amount, 1 - share)) & (rng.random(cases) < 0.9)


def a_rule_for_small_values(rng, cases, share):
    amount, happens = a_rule(rng, cases, share)
    return -amount, happens


def a_score(rng, cases, share):
    score = rng.integers(1, 11, cases).astype(float)
    return score, score >= 7


def a_rounded_amount(rng, cases, share):
    amount = 500 * np.ceil(rng.lognormal(7.5, 0.8, cases) / 500)
    return amount, amount >= 3000


def produced(value):
    def draw(rng, cases, share):
        happens = rng.random(cases) < share
        return value(rng, cases, happens), happens

    return draw


PRODUCED = {
    "a cost or 0": lambda rng, cases, happens: rng.lognormal(6, 1, cases) * happens,
    "a blurred flag": lambda rng, cases, happens: rng.normal(0, 1, cases) + 5 * happens,
    "two ranges": lambda rng, cases, happens: rng.random(cases) + 1.3 * happens,
    "an added fee": lambda rng, cases, happens: rng.lognormal(6, 1, cases) + 1500 * happens,
}


@pytest.mark.parametrize(("cases", "share"), [(400, 0.5), (1000, 0.3), (6000, 0.1)])
def test_rules_are_told_from_what_an_outcome_produces(cases, share):
    assert min(excused(rule, cases, share) for rule in (a_rule, a_rule_for_small_values)) >= 0.9 * len(SEEDS)
    slipped = {name: excused(produced(value), cases, share) for name, value in PRODUCED.items()}
    assert max(slipped.values()) <= 0.05 * len(SEEDS), slipped


COARSELY_PRODUCED = {
    "a count or 0": lambda rng, cases, happens: rng.integers(1, 9, cases) * happens,
    "a rounded blur": lambda rng, cases, happens: (rng.normal(0, 1, cases) + 5 * happens).round(),
    "two lists of codes": lambda rng, cases, happens: rng.integers(5, size=cases) + 10 * happens,
    "adjoining codes": lambda rng, cases, happens: rng.integers(5, size=cases) + 5 * happens,
    "a rounded fee": lambda rng, cases, happens: (rng.lognormal(6, 1, cases) / 500 + 3 * happens).round(),
}


@pytest.mark.parametrize(("cases", "share"), [(1000, 0.2), (4000, 0.3)])
def test_coarse_rules_are_told_from_what_an_outcome_produces(cases, share):
    assert min(excused(rule, cases, share) for rule in (a_score, a_rounded_amount)) >= 0.9 * len(SEEDS)
    slipped = {name: excused(produced(value), cases, share) for name, value in COARSELY_PRODUCED.items()}
    assert max(slipped.values()) <= 0.05 * len(SEEDS), slipped


@pytest.mark.parametrize("seed", range(3))
def test_the_claims_keep_the_amount_that_decides_their_audit(seed):
    assert set(kept(Simulation(cases=3000, days=200, seed=seed).log())) >= set(truth.PREDICTIVE_ATTRIBUTES)


def test_the_guard_leaves_out_what_an_audit_produced():
    columns = {"fee": AMOUNT + 3000 * AUDITED, "blurred": NOISE + 5 * AUDITED, "ranges": LUCK + 1.3 * AUDITED}
    assert kept(history(columns)) == []


@pytest.mark.parametrize(("outcome", "is_kept"), [(AUDITED, True), (LAST == "pay", False)])
def test_only_a_step_on_the_way_may_follow_a_threshold(outcome, is_kept):
    frame = history({"luck": LUCK, "outcome": outcome}, until=1).frame
    place = (pl.col("outcome") + pl.col("luck")).rank("dense").cast(pl.Float64).sqrt()
    (verdict,) = screen_attributes(EventBatch(frame.select(*CORE_SCHEMA, score=place)))
    assert verdict.kept == is_kept
