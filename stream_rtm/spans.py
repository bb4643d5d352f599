"""Lengths of time in words: one by itself, or many in a unit that they share."""

from __future__ import annotations

from typing import NamedTuple

from stream_rtm.plurals import counted


class Unit(NamedTuple):
    """A unit in which to show results, which come in days."""

    name: str
    seconds: float

    @staticmethod
    def fitting(seconds: float) -> Unit:
        """The largest that fits. No time at all is no reason to leave days."""
        return next((unit for unit in _UNITS if seconds >= unit.seconds), _UNITS[-1]) if seconds else DAY

    @property
    def plural(self) -> str:
        return f"{self.name}s"

    def of(self, days: float) -> float:
        return days * (DAY.seconds / self.seconds)

    def figure(self, days: float, sign: str = "") -> str:
        """With two decimals, and no minus before a zero. A `sign` of `+` marks a difference."""
        text = f"{self.of(days):{sign},.2f}"
        return "0.00" if text == "-0.00" else text

    def amount(self, days: float) -> str:
        return f"{self.figure(days)} {self.plural}"

    def moment(self, iso: str) -> str:
        """The date of an ISO 8601 time, with the time of day if the unit is less than a day."""
        return iso[:10] if self == DAY else f"{iso[:10]} {iso[11:19]}"


DAY, SECOND = Unit("day", 86_400), Unit("second", 1)
_UNITS = (DAY, Unit("hour", 3600), Unit("minute", 60), SECOND, Unit("millisecond", 0.001))


def span(seconds: float) -> str:
    """In the largest unit that fits, with a decimal below ten of it: `1.5 hours`, `12 days`."""
    unit = Unit.fitting(seconds) if seconds >= 1 else SECOND
    decimals = 3 if seconds < 0.1 else int(seconds < 10 * unit.seconds)
    return counted(round(seconds / unit.seconds, decimals), unit.name)
