"""Categories as numbers: how much later than their peers the cases with each value finish."""

import numpy as np
from numpy.typing import NDArray

from stream_rtm.learning import groups
from stream_rtm.learning.labels import Labels

MIN_VALUE_CASES = 20
PRIOR_CASES = 30
PEERS = 300
"""An event's rank is among at least this many events of its state from about the same time."""


def fit_effects(labels: Labels) -> dict[str, dict[str, float]]:
    """For each common value of each category, in ranks."""
    seen, names, rank = labels.lesson.seen, labels.lesson.names, _ranks(labels)
    weight = labels.weight * ~labels.is_held_out
    return {
        attribute.name: _effects(
            seen.attributes[:, column], names.values[attribute.name], labels.case, rank, weight
        )
        for column, attribute in enumerate(names.layout.attributes)
        if attribute.kind == "category"
    }


def _effects(
    codes: NDArray, values: list[str | None], case: NDArray, rank: NDArray, weight: NDArray
) -> dict[str, float]:
    rows = np.flatnonzero((codes > 0) & (weight > 0))
    code = codes[rows].astype(np.int64)
    cases = np.bincount(np.unique(case[rows] * len(values) + code) % len(values), minlength=len(values))
    mean = np.bincount(code, (rank[rows] - 0.5) * weight[rows], len(values)) / np.bincount(
        code, weight[rows], len(values)
    ).clip(1e-9)
    shrunk = mean * cases / (cases + PRIOR_CASES)
    return dict(sorted((values[c] or "", float(shrunk[c])) for c in np.flatnonzero(cases >= MIN_VALUE_CASES)))


def _ranks(labels: Labels) -> NDArray[np.float64]:
    """Where each remaining time lies among those of its peers, from 0 to 1."""
    rank = np.full(len(labels.state), 0.5)
    for rows in groups.split(labels.state, len(labels.states), labels.age_s):
        rows = rows[labels.weight[rows] > 1e-3]
        for peers in np.array_split(rows, int(np.clip(len(rows) // PEERS, 1, 40))) if len(rows) else ():
            _, place = np.unique(labels.remaining_s[peers], return_inverse=True)
            weight = np.bincount(place, labels.weight[peers])
            rank[peers] = ((np.cumsum(weight) - weight / 2) / weight.sum())[place]
    return rank
