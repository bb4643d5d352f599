"""Does the attribute's first value settle how the case will end, or which activities are still to come?"""

from __future__ import annotations

import numpy as np

from stream_rtm.learning.screening.readings import FEW_VALUES, Readings, ranks
from stream_rtm.learning.screening.sample import FEWEST, Ints, Mask, Sample
from stream_rtm.learning.screening.tally import Expectation, Tally, describe_class, doubt, sums, value_classes
from stream_rtm.learning.screening.thresholds import follow_a_threshold

MOST_ACTIVITIES = 300
MOST_ERAS = 8
CASES_PER_ERA = 100
DURATION_BANDS = 20
SETTLED = 0.85
"""The share of the doubt about an outcome that a value must remove to give it away."""
CLOSING_PLACE = 0.8
"""An activity is part of how a case closes when it comes, on average, this far through the case."""
FEWEST_MISSING = 25
MOST_EXCEPTIONS = 0.06
BEYOND_DURATION = 0.4
LARGE_SHARE = 0.5
CLOSING_SHARE = 0.08


class OutcomeTest:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._era = sample.eras(min(MOST_ERAS, max(1, sample.cases // CASES_PER_ERA)))
        duration_us = sample.time_us[sample.last] - sample.time_us[sample.first]
        self._band = (ranks(duration_us) * DURATION_BANDS).astype(np.int64)
        endings = _common(sample.activity[sample.last])
        self._ends_with = sample.activity[sample.last][:, None] == endings
        activities = _common(sample.activity)
        self._latest_row = _latest_rows(sample, activities)
        self._outcomes = [f"end with {sample.activity_names[each]!r}" for each in endings]
        self._outcomes += [f"go on to {sample.activity_names[each]!r}" for each in activities]
        place = (sample.position + 1) / (sample.last - sample.first + 1)[sample.case]
        mean_place = np.bincount(sample.activity, place) / np.bincount(sample.activity)
        self._closing = np.append(np.ones(len(endings), np.bool_), mean_place[activities] >= CLOSING_PLACE)

    def objection(self, readings: Readings) -> str | None:
        """Judge the classes of value, and then filled against empty where gaps show from the first event."""
        if not self._outcomes:
            return None
        sample = self._sample
        rows, by_value = readings.rows[readings.opens_case], value_classes(readings)
        from_the_start = readings.fixed or (rows == sample.first[sample.case[rows]]).all()
        empty = np.delete(sample.first, sample.case[rows]) if from_the_start else rows[:0]
        judged = ~self._decided_by(readings)
        for classes in (by_value, np.zeros_like(by_value)) if len(empty) else (by_value,):
            count = classes.max() + 1
            tally = self._tally(np.append(rows, empty), np.append(classes, np.full(len(empty), count)))
            # Many categories, such as departments, can honestly fix a route between them.
            if (readings.is_number or count <= FEW_VALUES) and (reason := self._settles(tally, judged)):
                return reason
            if readings.fixed and (reason := self._rules_out(tally, judged, readings)):
                return reason
        return None

    def _happens(self, rows: Ints) -> Mask:
        case = self._sample.case[rows]
        return np.hstack([self._ends_with[case], self._latest_row[case] > rows[:, None]])

    def _decided_by(self, readings: Readings) -> Mask:
        """The steps on the way that follow a threshold of the number. How a case closes is never excused."""
        decided = np.zeros_like(self._closing)
        if readings.is_number:
            values = readings.values.to_numpy()[readings.opens_case]
            happens = self._happens(readings.rows[readings.opens_case])
            decided[~self._closing] = follow_a_threshold(values, happens[:, ~self._closing])
        return decided

    def _tally(self, rows: Ints, classes: Ints) -> Tally:
        sample, happens = self._sample, self._happens(rows)
        case = sample.case[rows]
        by_era = Expectation(happens, sample.activity[rows] * MOST_ERAS + self._era[case], classes)
        by_duration = Expectation(happens, self._band[case], classes)
        return Tally(classes, np.bincount(classes)[:, None], sums(happens, classes), by_era, by_duration)

    def _settles(self, tally: Tally, judged: Mask) -> str | None:
        before, left = tally.by_era.doubt, doubt(tally.seen, tally.size)
        telling = judged & (before >= FEWEST / 2) & (left <= tally.by_duration.doubt)
        removed = np.where(telling, 1 - left / np.maximum(before, 1), 0)
        outcome = removed.argmax()
        if removed[outcome] < SETTLED:
            return None
        return (
            f"It gives away whether a case will {self._outcomes[outcome]}: "
            f"its first value removes {removed[outcome]:.0%} of the doubt."
        )

    def _rules_out(self, tally: Tally, judged: Mask, readings: Readings) -> str | None:
        """One-sided evidence: a value with which an outcome all but never comes, or all but never fails to.

        Honest attributes bar some routes too, such as an approval that small amounts never need. So the
        outcome has to be part of how cases close, or else one that most of the peers have.
        """
        seen, expected, as_long = (
            np.stack([count, tally.size - count])
            for count in (tally.seen, tally.by_era.count, tally.by_duration.count)
        )
        matters = judged & (expected >= tally.size * np.where(self._closing, CLOSING_SHARE, LARGE_SHARE))
        beyond_duration = as_long - seen >= BEYOND_DURATION * (expected - seen)
        missing = (expected - seen) * (matters & beyond_duration & (seen <= MOST_EXCEPTIONS * expected))
        if missing.max() < FEWEST_MISSING:
            return None
        at = fails, value_class, outcome = np.unravel_index(missing.argmax(), missing.shape)
        return (
            f"It is fixed for the case and looks written afterwards: of {tally.size[value_class, 0]:,} cases "
            f"{describe_class(readings, tally.classes == value_class)}, {seen[at]:,.0f} "
            f"{'do not ' if fails else ''}{self._outcomes[outcome]}, where {expected[at]:,.0f} were expected."
        )


def _common(activities: Ints) -> Ints:
    counts = np.bincount(activities)
    commonest = np.argsort(-counts, kind="stable")[:MOST_ACTIVITIES]
    return commonest[counts[commonest] >= FEWEST]


def _latest_rows(sample: Sample, activities: Ints) -> Ints:
    """For each case and each of the activities, the last event at which it occurs, or -1."""
    column = np.full(len(sample.activity_names), len(activities))
    column[activities] = np.arange(len(activities))
    latest = np.full((sample.cases, len(activities) + 1), -1)
    np.maximum.at(latest, (sample.case, column[sample.activity]), np.arange(len(sample.case)))
    return latest[:, :-1]
