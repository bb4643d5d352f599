"""Forecasts as of now and deadline risks, in the test periods of two public logs."""

import polars as pl
import pytest

from stream_rtm.events import DAY_S, iso
from tests.monitoring.checks.conftest import SETTINGS

TRUTH_S = pl.col("truth_s")
FEWEST_CASES = 100
"""A row of the reliability table with fewer is shown, and not judged."""


@pytest.mark.parametrize("name", SETTINGS)
def test_a_tenth_less_error_than_counting_down(name, moments, report):
    cases = moments(name).filter(TRUTH_S >= 0).drop_nulls("counted_down_s")
    errors = [((pl.col(said) - TRUTH_S).abs() / DAY_S).mean() for said in ("counted_down_s", "remaining_s")]
    by_moment = cases.group_by("now_us").agg(pl.len(), *errors).sort("now_us")
    counted, ours = cases.select(errors).row(0)
    within = cases.select(TRUTH_S.is_between("lower_s", "upper_s").mean()).item()
    report(
        {"error in days": "cases, counted down, as of now"}
        | {iso(now_us)[:10]: f"{size:,}, {a:.2f}, {b:.2f}" for now_us, size, a, b in by_moment.rows()}
        | {"all": f"{len(cases):,}, {counted:.2f}, {ours:.2f}", "gain": f"{1 - ours / counted:.1%}"}
        | {"within the interval": f"{within:.0%}"}
    )
    assert ours <= 0.9 * counted


@pytest.mark.parametrize("name", SETTINGS)
def test_risks_are_calibrated(name, moments, report):
    missed = (TRUTH_S >= 0) & (pl.col("end_us") > pl.col("deadline").dt.epoch("us"))
    bands = moments(name).filter(status="open").group_by(band=(pl.col("risk") * 5).floor().clip(0, 4) / 5)
    table = bands.agg(pl.len(), pl.col("risk").mean(), missed=missed.mean()).sort("band")
    gaps, sizes = (table["risk"] - table["missed"]).abs(), table["len"]
    mean_gap = gaps.dot(sizes) / sizes.sum()
    report(
        {"risk": "cases, mean risk, missed"}
        | {f"{low:.1f} to {low + 0.2:.1f}": f"{n:,}, {a:.2f}, {b:.2f}" for low, n, a, b in table.rows()}
        | {"mean gap": f"{mean_gap:.3f}"}
    )
    assert mean_gap <= 0.05
    assert gaps.filter(sizes >= FEWEST_CASES).max() <= 0.1
