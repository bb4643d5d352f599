"""Scores of forecasts against the truth. The rows have a `weight`; results are in days, in JSON's types."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from stream_rtm.analysis.live import GOES_ON
from stream_rtm.events import DAY_S
from stream_rtm.learning import groups
from stream_rtm.learning.paths import LEVELS
from stream_rtm.plurals import counted

RESAMPLES = 1_000
CONFIDENCE = (0.025, 0.975)
FEWEST_CASES = 30
"""Resampling fewer gives intervals that are too narrow, and with one case they have no width."""
MISSES = 2 * LEVELS[0]
"""The part of the truths that an interval is meant to miss."""
CHANCE_BINS = 10

TRUTH, WEIGHT = pl.col("truth_s"), pl.col("weight")


def error_s(column: str) -> pl.Expr:
    return (pl.col(column) - TRUTH).abs()


def mean(value: pl.Expr) -> pl.Expr:
    return (value * WEIGHT).sum() / WEIGHT.sum()


def bootstrap(rows: pl.DataFrame, values_s: Mapping[str, pl.Expr]) -> dict[str, dict[str, float]]:
    """The mean of each value, and its 95% interval from resampling whole cases."""
    totals = (value.mul(WEIGHT).sum().alias(name) for name, value in values_s.items())
    cases = rows.group_by("case", maintain_order=True).agg(WEIGHT.sum(), *totals).drop("case").to_numpy()
    rng, count = np.random.default_rng(0), len(cases)
    draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    sums = np.array([cases.sum(axis=0), *(np.einsum("c,cv->v", draw, cases) for draw in draws)])
    days = sums[:, 1:] / sums[:, :1] / DAY_S
    bounds = np.quantile(days[1:], CONFIDENCE, axis=0)
    return {
        name: {"days": float(value), "low": float(low), "high": float(high)}
        for name, value, low, high in zip(values_s, days[0], *bounds, strict=True)
    }


def too_few(cases: int) -> str | None:
    """A warning, if that many cases are too few for `bootstrap`."""
    if cases >= FEWEST_CASES:
        return None
    return (
        f"These figures rest on only {counted(cases, 'case')}. "
        f"With fewer than {FEWEST_CASES}, the 95% intervals understate how uncertain they are."
    )


def against(rows: pl.DataFrame, column: str, reference: str) -> dict[str, Any]:
    """A forecast's error, and how much greater it is than that of `reference` on the same cases."""
    errors = {"mae": error_s(column), "difference": error_s(column) - error_s(reference)}
    return bootstrap(rows, errors)


def errors_by(rows: pl.DataFrame, key: pl.Expr, columns: Mapping[str, str]) -> pl.DataFrame:
    errors = {name: mean(error_s(column)) / DAY_S for name, column in columns.items()}
    return rows.group_by(key).agg(rows=pl.len(), cases=pl.col("case").n_unique(), **errors)


def radius_s(rows: pl.DataFrame) -> float:
    """The error that nine in ten forecasts stayed within, among those of cases that went on."""
    errors_s, weights = rows.filter(GOES_ON).select(error_s("remaining_s"), WEIGHT).to_numpy().T
    return float(groups.quantiles(errors_s, weights, np.zeros(len(weights), np.int64), 1, 1 - MISSES)[0])


def intervals(rows: pl.DataFrame, constant_s: float | None) -> dict[str, Any]:
    """The model's interval beside one of constant radius. Both are for a case that goes on."""
    rows, middle = rows.filter(GOES_ON), pl.col("remaining_s")
    result = {"level": 1 - MISSES, **_interval(rows, pl.col("lower_s"), pl.col("upper_s")), "constant": None}
    if constant_s is not None:
        constant = _interval(rows, (middle - constant_s).clip(0), middle + constant_s)
        result["constant"] = {"radius_days": constant_s / DAY_S, **constant}
    return result


def _interval(rows: pl.DataFrame, lower: pl.Expr, upper: pl.Expr) -> dict[str, Any]:
    missed_by = (lower - TRUTH).clip(0) + (TRUTH - upper).clip(0)
    return rows.select(
        coverage=mean(missed_by == 0),
        width_days=mean(upper - lower) / DAY_S,
        score_days=mean(upper - lower + 2 / MISSES * missed_by) / DAY_S,
    ).row(0, named=True)


def endings(rows: pl.DataFrame) -> dict[str, Any]:
    """How well `p_done` tells a case's last event, beside the rate for its activity."""
    p_done, was_last = pl.col("p_done"), (~GOES_ON).cast(pl.Float64)
    return rows.select(
        rows=pl.len(),
        brier=(p_done - was_last).pow(2).mean(),
        rate_brier=(pl.col("end_rate") - was_last).pow(2).mean(),
    ).row(0, named=True) | {"calibration": calibration(rows, p_done, was_last).to_dicts()}


def calibration(rows: pl.DataFrame, chance: pl.Expr, came: pl.Expr) -> pl.DataFrame:
    """For each tenth of `chance` that has rows: its mean, and how often the thing `came`."""
    bins = rows.group_by(bin=(chance * CHANCE_BINS).floor().clip(0, CHANCE_BINS - 1))
    return bins.agg(pl.len().alias("rows"), chance.mean(), observed=came.mean()).sort("bin").drop("bin")
