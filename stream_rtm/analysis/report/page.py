"""Filling the report's template from the findings."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from stream_rtm.analysis.report import charts
from stream_rtm.analysis.report.findings import BATCH_PATTERNS, SEGMENT, Findings
from stream_rtm.analysis.scores import too_few
from stream_rtm.events import DAY_US, SECOND_US
from stream_rtm.learning.patterns import Pattern
from stream_rtm.plurals import counted
from stream_rtm.spans import span

MOST_LINES = 1_000
FEWEST_LINES = 100
WAITS_ACROSS = 15
"""A spectrum is about this many of its segment's longer waits wide, so that the lines have a slope."""
MOST_SPECTRA = 12
STAND_INS = 3
MOST_BATCH_CHARTS = 3
MOST_TABLE_ROWS = 200
FEWEST_CASES = 20
"""Prefix lengths with fewer cases are left off the chart, unless all have fewer."""


def render(findings: Findings, title: str) -> str:
    """The page. With no uncertain segment, it shows the spectra of the commonest ones."""
    zone = ZoneInfo(findings.settings.zone)
    log, accuracy, unit = findings.log, findings.accuracy, findings.unit
    uncertain = findings.segments.filter("uncertain")
    shown = uncertain if len(uncertain) else findings.segments.drop_nulls("observations").head(STAND_INS)
    period_us = _with_margin(log.time_us[0], log.time_us[-1])
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "count": "{:,.0f}".format,
        "counted": lambda count, noun: counted(round(count), noun),
        "in_unit": lambda days: f"{unit.of(days):,.1f}" if abs(unit.of(days)) >= 100 else unit.figure(days),
        "percent": "{:.0%}".format,
        "duration": span,
        "date": lambda time_us: unit.moment(datetime.fromtimestamp(time_us / SECOND_US, zone).isoformat()),
    }
    batched = _batched(findings)
    common_prefixes = [group for group in accuracy["by_prefix"] if group["cases"] >= FEWEST_CASES]
    return environment.get_template("report.html").render(
        title=title,
        zone=zone.key,
        unit=unit,
        colours=charts.COLOURS,
        log={
            "events": len(log),
            "cases": log.frame["case"].n_unique(),
            "period_us": log.time_us[[0, -1]].tolist(),
        },
        uncertain=len(uncertain),
        needed=np.ceil(findings.needed),
        validation_cases=findings.progression["case"].n_unique(),
        spectra=[
            segment | _spectrum(findings, segment, zone) for segment in shown.head(MOST_SPECTRA).to_dicts()
        ],
        segments=findings.segments.to_dicts(),
        most_rows=MOST_TABLE_ROWS,
        batched=batched,
        batch_charts=[
            charts.batch_sizes(part["batches"], period_us, zone) for part in batched[:MOST_BATCH_CHARTS]
        ],
        accuracy=accuracy,
        too_few=too_few(accuracy["cases"]),
        prefix_chart=charts.error_by_prefix(common_prefixes or accuracy["by_prefix"], unit),
        calibration_chart=charts.calibration(accuracy["p_done"]["calibration"]),
    )


def _spectrum(findings: Findings, segment: dict[str, Any], zone: ZoneInfo) -> dict[str, Any]:
    """The middle of the validation period, with the other cases that passed then."""
    name = {key: segment[key] for key in SEGMENT}
    judged = findings.progression.filter(**name)
    arrived_us, left_us = judged.select("arrived_us", "left_us").to_numpy().T
    away_us = np.abs(arrived_us - np.median(arrived_us))
    reach_us = max(
        WAITS_ACROSS / 2 * np.quantile(left_us - arrived_us, 0.75), np.sort(away_us)[:FEWEST_LINES][-1]
    )
    is_near = away_us <= reach_us
    last_us = max(arrived_us[is_near].max(), np.quantile(left_us[is_near], 0.9))
    first_us, last_us = period_us = _with_margin(arrived_us[is_near].min(), last_us)
    lines = findings.passages.rows.filter(
        pl.col("left_us") >= first_us, pl.col("arrived_us") <= last_us, **name
    ).join(judged.select("case", "k", "drae"), ["case", "k"], "left", maintain_order="left")
    drawn = lines.sample(min(len(lines), MOST_LINES), seed=0)
    return {"chart": charts.spectrum(drawn, period_us, zone), "drawn": len(drawn), "in_period": len(lines)}


def _batched(findings: Findings) -> list[dict[str, Any]]:
    """The tracker's batches wherever a segment has that pattern, the commonest segment first."""
    found: dict[tuple[str, str | None], dict[str, Any]] = {}
    for segment in findings.segments.iter_rows(named=True):
        for pattern in BATCH_PATTERNS:
            if pattern in segment["patterns"] and len(batches := findings.batches(segment, pattern)):
                time_us, size = pl.col("time_us"), pl.col("size")
                facts = batches.select(
                    pl.first(*SEGMENT),
                    count=pl.len(),
                    median_size=size.median(),
                    largest=size.max(),
                    median_gap_s=time_us.diff().median() / SECOND_US,
                    last_us=time_us.max(),
                ).row(0, named=True)
                found[facts["source"], facts["target"]] = facts | {
                    "at_end": pattern == Pattern.BATCH_AT_END,
                    "batches": batches,
                }
    return list(found.values())


def _with_margin(first_us: float, last_us: float) -> tuple[int, int]:
    margin_us = (last_us - first_us or DAY_US) / 100
    return int(first_us - margin_us), int(last_us + margin_us)
