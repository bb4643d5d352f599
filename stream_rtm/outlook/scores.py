"""Error, bias and interval coverage of the audited forecasts, and of the baseline's.

Over finished cases they come late and flatter short forecasts. In the censored form, a forecast f made a time
c ago, whose truth is y, has the error min(f, c) - min(y, c), which is known even while its case is open.
"""

from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_rtm.outlook.audit import CODES, Outcomes, segment_names

Predictor = Literal["model", "baseline"]
Form = Literal["censored", "finished"]
MAIN_SEGMENTS = 10
FEWEST_FORECASTS = 10
_COLUMNS: dict[Predictor, tuple[str, ...]] = {
    "model": ("lower_s", "remaining_s", "upper_s"),
    "baseline": ("median_lower_s", "median_s", "median_upper_s"),
}


class Score(msgspec.Struct):
    """Over the forecasts of the last window. The baseline is the median of the case's state."""

    predictor: Predictor
    form: Form
    forecasts: int
    error_s: float
    bias_s: float
    """Above 0, forecasts are too long."""
    coverage: float


def overall_scores(outcomes: Outcomes) -> list[Score]:
    return _scores(outcomes, np.ones(len(outcomes.said), np.bool_))


def segment_scores(outcomes: Outcomes, activities: list[str | None]) -> dict[tuple[str, str], list[Score]]:
    """For the segments that were forecast most often."""
    segments = outcomes.said["activity"] * CODES + outcomes.said["next"]
    found, sizes = np.unique(segments, return_counts=True)
    return {
        segment_names(segment, activities): _scores(outcomes, segments == segment)
        for segment in found[np.argsort(-sizes, kind="stable")[:MAIN_SEGMENTS]]
    }


def _scores(outcomes: Outcomes, chosen: NDArray[np.bool_]) -> list[Score]:
    truth_s = np.where(outcomes.is_open, np.inf, outcomes.passed_s)
    forms: dict[Form, tuple[NDArray, NDArray]] = {
        "censored": (chosen, outcomes.age_s),
        "finished": (chosen & ~outcomes.is_open, np.full_like(truth_s, np.inf)),
    }
    return [
        _score(predictor, form, [outcomes.said[name][rows] for name in columns], truth_s[rows], limit_s[rows])
        for form, (rows, limit_s) in forms.items()
        for predictor, columns in _COLUMNS.items()
        if np.count_nonzero(rows) >= FEWEST_FORECASTS
    ]


def _score(
    predictor: Predictor, form: Form, said_s: list[NDArray], truth_s: NDArray, limit_s: NDArray
) -> Score:
    """A bound is judged only where its time has come, since only there a miss would show either way."""
    lower_s, remaining_s, upper_s = said_s
    error_s = np.minimum(remaining_s, limit_s) - np.minimum(truth_s, limit_s)
    missed = sum(
        int((is_miss & is_due).sum()) / max(int(is_due.sum()), 1)
        for is_miss, is_due in (
            (truth_s < lower_s, limit_s >= lower_s),
            (truth_s > upper_s, limit_s > upper_s),
        )
    )
    mean_s, bias_s = float(np.abs(error_s).mean()), float(error_s.mean())
    return Score(predictor, form, len(error_s), mean_s, bias_s, float(max(1 - missed, 0)))
