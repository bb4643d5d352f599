"""Lengths of time in words."""

from stream_rtm.events import DAY_S

_UNITS = (("day", DAY_S), ("hour", 3600), ("minute", 60))


def span(seconds: float) -> str:
    """In the largest unit that fits, with a decimal below ten of it: `1.5 hours`, `12 days`."""
    unit, unit_s = next((pair for pair in _UNITS if seconds >= pair[1]), ("second", 1))
    count = f"{seconds / unit_s:,.{int(seconds < 10 * unit_s)}f}".removesuffix(".0")
    return f"{count} {unit}{'s' * (count != '1')}"
