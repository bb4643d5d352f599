"""Evidence from an attribute's values alone: too few, all alike, all different, or rising with time."""

from __future__ import annotations

import numpy as np

from stream_rtm.learning.screening.readings import Readings, correlation, ranks
from stream_rtm.learning.screening.sample import FEWEST, Sample

LEAST_FILLED, LEAST_FILLED_IF_FIXED = 0.01, 0.03
STATUS_SHARE = 0.98
UNSEEN_SHARE = 0.5
DISTINCT_SHARE = 0.9
EVEN_SPREAD = 0.99
CLOCK_CORRELATION = 0.97
ERAS = 10


def objection_to_form(readings: Readings, sample: Sample) -> str | None:
    for test in (_nearly_empty, _nearly_constant, _clock, _identifier, _export_status, _only_at_the_end):
        if reason := test(readings, sample):
            return reason
    return None


def _nearly_empty(readings: Readings, sample: Sample) -> str | None:
    least = LEAST_FILLED_IF_FIXED if readings.fixed else LEAST_FILLED
    if readings.cases >= max(FEWEST, least * sample.cases):
        return None
    return f"It is nearly empty: {readings.cases:,} of {sample.cases:,} finished cases have a value."


def _nearly_constant(readings: Readings, sample: Sample) -> str | None:
    usual = readings.codes == readings.commonest
    others = len(np.unique(sample.case[readings.rows[~usual]]))
    if others >= FEWEST:
        return None
    value = readings.quote(int(usual.argmax()))
    if others == 0:
        return f"It is constant: its only value in {sample.cases:,} finished cases is {value}."
    return (
        f"It is nearly constant: {others} of {sample.cases:,} finished cases have a value other than {value}."
    )


def _clock(readings: Readings, sample: Sample) -> str | None:
    if not readings.is_number:
        return None
    levels = readings.levels
    strength = max(correlation(levels, ranks(us[readings.rows])) for us in (sample.time_us, sample.start_us))
    if strength < CLOCK_CORRELATION:
        return None
    return f"It is a date or a running number: its rank correlation with time is {strength:.2f}."


def _identifier(readings: Readings, sample: Sample) -> str | None:
    return _serial_number(readings) if readings.is_number else _ever_new(readings, sample)


def _serial_number(readings: Readings) -> str | None:
    """Whole numbers that hardly repeat: with no typical size (hashes), or though packed close (counters).

    Amounts and measurements have a typical size, and are about as often equal as they are one apart.
    One that is spread evenly over its range repeats as often as chance has it, which an identifier avoids.
    """
    numbers = readings.values.to_numpy()[readings.opens_case]
    distinct = np.unique(numbers)
    if len(distinct) < DISTINCT_SHARE * len(numbers) or (distinct != np.round(distinct)).any():
        return None
    even = correlation(distinct / np.abs(distinct).max(), np.linspace(0, 1, len(distinct))) >= EVEN_SPREAD
    repeats = len(numbers) - len(distinct)
    by_chance = len(numbers) ** 2 / 2 / (float(distinct[-1]) - float(distinct[0]) + 1)
    drawn = repeats > 0 and by_chance >= 1 and abs(repeats - by_chance) <= 3 * np.sqrt(by_chance)
    packed = np.sum(distinct[:-1] + 1 == distinct[1:]) >= FEWEST + 5 * repeats
    if not (packed or (even and not drawn)):
        return None
    return f"It is an identifier: {len(distinct):,} distinct whole numbers in {len(numbers):,} cases."


def _ever_new(readings: Readings, sample: Sample) -> str | None:
    """Categories that later cases do not share with earlier ones, so nothing learned about them is of use."""
    era = sample.eras(ERAS)[sample.case[readings.rows]]
    first_era = np.full(readings.distinct, ERAS)
    np.minimum.at(first_era, readings.codes, era)
    later = era >= max(np.median(era), era.min() + 1)
    if later.any():
        unseen = float((first_era[readings.codes] == era)[later].mean())
    else:
        unseen = float((np.bincount(readings.codes)[readings.codes] == 1).mean())
    if unseen < UNSEEN_SHARE:
        return None
    return f"It is an identifier or a date: {unseen:.0%} of its values in later cases are new."


def _export_status(readings: Readings, sample: Sample) -> str | None:
    """A status at the time of the export reads the same for all the cases that were long over by then."""
    if not readings.fixed:
        return None
    older = np.flatnonzero(readings.opens_case & (sample.eras(2)[sample.case[readings.rows]] == 0))
    usual = older[readings.codes[older] == readings.commonest]
    if len(usual) < max(FEWEST, STATUS_SHARE * len(older)):
        return None
    return (
        f"It is fixed for the case and is {readings.quote(int(usual[0]))} in {len(usual) / len(older):.1%} "
        "of the older cases, like a status at the time of the export."
    )


def _only_at_the_end(readings: Readings, sample: Sample) -> str | None:
    first = readings.rows[readings.opens_case]
    share = float((first == sample.last[sample.case[first]]).mean())
    if share < STATUS_SHARE:
        return None
    return f"It marks the end: in {share:.0%} of the cases that have it, it first appears on the last event."
