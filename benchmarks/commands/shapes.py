"""Generated logs of four shapes. The same call always gives the same events."""

from collections.abc import Callable

import numpy as np
import polars as pl

from stream_rtm.events import DAY_US, TIMESTAMP
from stream_rtm.logs.simulator import Simulation

ACTIVITIES, ATTRIBUTES = 400, 100


def claims(cases: int) -> pl.DataFrame:
    return Simulation(cases=cases, days=365, seed=7).log().frame.drop("event_id", "utc_offset_s")


def many_activities(cases: int) -> pl.DataFrame:
    """Each case hops forward through the activities, and now and then back. Each has a wait of its own."""
    random, longest = np.random.default_rng(0), 80
    hops = random.geometric(0.08, (cases, longest)) * random.choice([1, -1], (cases, longest), p=[0.9, 0.1])
    step = np.abs(hops.cumsum(axis=1))
    usual_days = random.lognormal(-1, 1, ACTIVITIES)
    days = random.exponential(usual_days[step % ACTIVITIES]).cumsum(axis=1)
    days += random.uniform(0, 730, (cases, 1))
    is_kept = np.maximum.accumulate(step, axis=1) < ACTIVITIES
    events = pl.DataFrame({"case": is_kept.nonzero()[0], "step": step[is_kept], "days": days[is_kept]})
    return events.sort("days").select(
        "case",
        activity=pl.format("Step {}", "step"),
        timestamp=((pl.col("days") + 19_000) * DAY_US).cast(pl.Int64).cast(TIMESTAMP),
    )


def many_attributes(cases: int) -> pl.DataFrame:
    """Claims with noise: numbers and categories, of the case and of the event, some of them often empty."""
    random, events = np.random.default_rng(0), claims(cases)
    case = events["case"].rank("dense").to_numpy() - 1
    for number in range(ATTRIBUTES - (events.width - 3)):
        of_case, is_category = number % 2, number % 4 < 2
        values = pl.Series(random.lognormal(number % 5, 1, cases if of_case else len(events)).round(2))
        values = values.set(pl.Series(random.random(len(values)) < number % 3 / 3), None)
        values = "kind " + values.sqrt().cast(pl.Int32).cast(pl.String) if is_category else values
        column = values.gather(case).alias(f"case:a{number}") if of_case else values.alias(f"a{number}")
        events = events.with_columns(column)
    return events


SHAPES: dict[str, Callable[[float], pl.DataFrame]] = {
    "small": lambda scale: claims(int(400 * scale)),
    "large": lambda scale: claims(int(8_000 * scale)),
    "activities": lambda scale: many_activities(int(400 * scale)),
    "attributes": lambda scale: many_attributes(int(1_500 * scale)),
}
