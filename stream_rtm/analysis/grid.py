"""The grid of bucketings, encodings and learners from the literature, each with the three inputs.

These are reference models with a squared error, frozen at the cut. They need the `grid` extra.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestRegressor
from xgboost import XGBRegressor

from stream_rtm import progress
from stream_rtm.analysis import scores
from stream_rtm.analysis.comparison import INPUTS, PREDICTED
from stream_rtm.analysis.encodings import ENCODINGS, Prefixes, stacked
from stream_rtm.analysis.evaluation import LONG_PREFIX, Evaluation
from stream_rtm.analysis.uncertainty import judge, progression

BUCKETINGS = ("prefix", "cluster", "single")
CLUSTERS = 5
TREES = 100
FOREST_ROWS = 10_000
"""The most rows drawn for one tree of a random forest."""

LEARNERS: dict[str, Callable[[int], Any]] = {
    "xgboost": lambda rows: XGBRegressor(n_estimators=TREES, max_depth=5, random_state=0, n_jobs=1),
    "random_forest": lambda rows: RandomForestRegressor(
        TREES,
        min_samples_leaf=5,
        max_features=0.3,
        max_samples=min(rows, FOREST_ROWS),
        random_state=0,
        n_jobs=-1,
    ),
}


def compare_grid(evaluation: Evaluation) -> dict[str, Any]:
    """The uncertain segments that the stacked inputs describe, and each model's error with each input."""
    split, truth_s = evaluation.split, evaluation.split.rows["truth_s"].to_numpy()
    segments, _ = judge(progression(evaluation.validation.tested))
    uncertain = segments.filter("uncertain").select("source", "target")
    inputs, prefixes = stacked(evaluation, uncertain.rows()), Prefixes(evaluation)
    training, test = (
        np.flatnonzero(split.mask(cases & split.prefixes)) for cases in (split.known, split.tested)
    )
    buckets = _buckets(split.rows["k"].to_numpy(), prefixes.activity_counts(), training)
    models = []
    with progress.bar("Fitting the grid", len(ENCODINGS) * len(BUCKETINGS) * len(LEARNERS), "models") as bar:
        for encoding in ENCODINGS:
            encoded = prefixes.encoded(encoding)
            matrices = {name: np.hstack([encoded, columns]) for name, columns in inputs.items()}
            for bucketing, learner in product(BUCKETINGS, LEARNERS):
                rows = evaluation.scored.with_columns(
                    pl.Series(
                        name, _fit_and_forecast(learner, matrix, truth_s, buckets[bucketing], training, test)
                    )
                    for name, matrix in matrices.items()
                )
                errors = {name: scores.against(rows, name, PREDICTED) for name in INPUTS}
                models.append({"bucketing": bucketing, "encoding": encoding, "learner": learner, **errors})
                bar.update()
    return {"uncertain_segments": uncertain.to_dicts(), "models": models}


def _buckets(k: NDArray, counts: NDArray, training: NDArray) -> dict[str, NDArray]:
    """Each event's bucket under each bucketing. No bucket is without training rows."""
    lengths = np.unique(k[training].clip(max=LONG_PREFIX))
    kinds, weights = np.unique(counts[training], axis=0, return_counts=True)
    clusters = KMeans(min(CLUSTERS, len(kinds)), n_init=3, random_state=0).fit(kinds, sample_weight=weights)
    return {
        "prefix": np.searchsorted(lengths, k).clip(max=len(lengths) - 1),
        "cluster": clusters.predict(counts),
        "single": np.zeros(len(k), np.int64),
    }


def _fit_and_forecast(
    learner: str, matrix: NDArray, truth_s: NDArray, bucket: NDArray, training: NDArray, test: NDArray
) -> NDArray[np.float64]:
    forecasts_s = np.zeros(len(test))
    for number in np.unique(bucket[test]):
        rows, is_asked = training[bucket[training] == number], bucket[test] == number
        model = LEARNERS[learner](len(rows)).fit(matrix[rows], truth_s[rows])
        forecasts_s[is_asked] = model.predict(matrix[test[is_asked]])
    return forecasts_s.clip(0)
