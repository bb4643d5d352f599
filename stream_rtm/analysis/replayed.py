"""The error of a replay, scored as the `live` protocol does."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from stream_rtm.analysis.live import LiveSplit
from stream_rtm.events import DAY_S


def replay_error(
    split: LiveSplit, first: int, remaining_s: NDArray[np.float64], until_us: int
) -> dict[str, float | None]:
    """Score the forecasts for the log's events from `first` on, by a model whose history ends at `until_us`.

    The baseline learns from the log's cases that ended within that history, so there may be none.
    """
    split = split if first else replace(split, cut_us=until_us + 1)
    rows = np.flatnonzero(split.is_scored[first:] & ~np.isnan(remaining_s))
    truth_s = split.rows["truth_s"].to_numpy()[first:][rows]
    has_baseline = split.rows.select(split.known.any()).item()

    def error_days(forecast_s: NDArray[np.float64]) -> float | None:
        return float(np.abs(forecast_s[rows] - truth_s).mean() / DAY_S) if len(rows) else None

    return {
        "rows": len(rows),
        "mae_days": error_days(remaining_s),
        "median_mae_days": error_days(split.median_s()[first:]) if has_baseline else None,
    }
