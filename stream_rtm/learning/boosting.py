"""Growing trees with LightGBM. They must beat their starting score on cases held out, or none are kept."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_rtm.learning.forest import Forest

MIN_ROWS = 200
MIN_HELD_OUT = 500
"""Fewer rows than this cannot judge, so they are learned from instead and only the blend judges."""
PARAMETERS = {
    "max_bin": 63,
    "num_leaves": 16,
    "feature_fraction": 0.5,
    "use_missing": False,
    "bin_construct_sample_cnt": 5_000,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


@dataclass(frozen=True)
class Recipe:
    objective: str
    rounds: int
    depth: int
    learning_rate: float
    max_rows: int
    leaf_rows: float = 0.5
    """A leaf holds at least this many times the square root of the number of rows."""
    level: float = 0.5
    """For a quantile."""
    smoothing: float = 0.0
    """LightGBM's `path_smooth`, which makes splits of few rows less attractive."""

    def parameters(self, rows: int) -> dict[str, Any]:
        own = {
            "objective": self.objective,
            "alpha": self.level,
            "max_depth": self.depth,
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": max(20, round(self.leaf_rows * math.sqrt(rows))),
            "lambda_l2": 5,
            "path_smooth": self.smoothing,
        }
        return PARAMETERS | own


def grow(
    recipe: Recipe,
    inputs: NDArray[np.float32],
    columns: list[int],
    target: NDArray,
    start: NDArray,
    weight: NDArray,
    is_held_out: NDArray[np.bool_],
) -> Forest:
    """Boost from the scores `start`, on a random sample of the rows that have weight."""
    import lightgbm  # slow to import, and not needed to forecast

    rows = np.flatnonzero(weight > 1e-3)
    if len(rows) < MIN_ROWS:
        return Forest()
    if len(rows) > recipe.max_rows:
        rows = np.sort(np.random.default_rng(0).choice(rows, recipe.max_rows, replace=False))
    judging = rows[is_held_out[rows]]
    if MIN_HELD_OUT <= len(judging) < len(rows) // 2:
        rows = rows[~is_held_out[rows]]
    else:
        judging = judging[:0]
    parameters = recipe.parameters(len(rows))
    training = lightgbm.Dataset(
        inputs[rows][:, columns], target[rows], weight=weight[rows], init_score=start[rows], params=parameters
    ).construct()
    if not any(training.feature_num_bin(column) for column in range(len(columns))):
        return Forest()
    booster = lightgbm.Booster(parameters, training)
    for _ in range(recipe.rounds):
        booster.update()
    forest = Forest(booster.model_to_string(), columns)

    def loss(scores: NDArray) -> float:
        if recipe.objective == "cross_entropy":
            return weight[judging] @ (np.logaddexp(0, scores) - target[judging] * scores)
        short = target[judging] - scores
        return weight[judging] @ np.maximum(recipe.level * short, (recipe.level - 1) * short)

    return (
        forest if loss(start[judging] + forest.score(inputs[judging])) <= loss(start[judging]) else Forest()
    )


def from_log(scores: NDArray) -> NDArray:
    """Seconds from scores of `log1p(seconds)`."""
    return np.expm1(np.minimum(np.maximum(scores, 0), 25))
