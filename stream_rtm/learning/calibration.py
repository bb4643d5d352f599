"""Calibrating the interval by the recent misses of each end.

One factor scales the lower end, and one the distance to the upper. Neither end moves more than half way to
the forecast, so a narrow interval, as before a batch, is not closed to make up for wide ones elsewhere.
"""

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled
from stream_rtm.learning import groups
from stream_rtm.learning.paths import LEVELS

MOST_LOWER, MOST_UPPER = 1.5, 2.0
"""No factor is greater than this, or less than its inverse."""
LEAST_ROOM = 0.01
"""Before calibration, each end lies at least this part of the forecast away from it."""


def fit_factors(said: NDArray, forecast_s: NDArray, truth_s: NDArray, weight: NDArray) -> tuple[float, float]:
    """The upper end goes only half way: the present model has already learned from earlier long misses."""
    room_s = np.maximum(said["raw_upper_s"] - forecast_s, LEAST_ROOM * forecast_s)
    lower = groups.quantile((truth_s + 1) / (said["raw_lower_s"] + 1), weight, LEVELS[0])
    upper = np.sqrt(groups.quantile(np.maximum(truth_s - forecast_s, 0) / (room_s + 1), weight, LEVELS[2]))
    return float(lower.clip(1 / MOST_LOWER, MOST_LOWER)), float(upper.clip(1 / MOST_UPPER, MOST_UPPER))


@compiled
def set_bounds(lower_factor: float, upper_factor: float, longest_s: float, answers: NDArray) -> None:
    for i in range(len(answers)):
        answer, forecast_s = answers[i], answers[i].remaining_s
        lower_s = min(answer.raw_lower_s, (1 - LEAST_ROOM) * forecast_s)
        answer.lower_s = min(lower_factor * lower_s, (lower_s + forecast_s) / 2)
        room_s = upper_factor * max(answer.raw_upper_s - forecast_s, LEAST_ROOM * forecast_s)
        answer.upper_s = max(min(forecast_s + room_s, longest_s), forecast_s)
