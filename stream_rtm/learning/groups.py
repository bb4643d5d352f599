"""Weighted statistics by group."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

MIN_WEIGHT = 3


def order(group: NDArray[np.int64], by: NDArray | None) -> NDArray[np.int64]:
    """Rows in order of group, then of `by`, then as they are. Sorting 16-bit numbers takes linear time."""
    rows = np.arange(len(group)) if by is None else np.argsort(by, kind="stable")
    return rows[np.argsort(group[rows].astype(np.min_scalar_type(group.max(initial=0))), kind="stable")]


def split(group: NDArray[np.int64], count: int, by: NDArray | None = None) -> list[NDArray[np.int64]]:
    """The rows of each of `count` groups, in order of `by`."""
    return np.split(order(group, by), np.cumsum(np.bincount(group, minlength=count))[:-1])


def quantiles(
    values: NDArray, weights: NDArray, group: NDArray[np.int64], count: int, levels: ArrayLike
) -> NDArray[np.float64]:
    """A row of quantiles for each group. A group with less than `MIN_WEIGHT` gets those of all rows."""
    counted = np.flatnonzero(weights)
    values, weights, group = values[counted], weights[counted], group[counted]
    found = np.array([quantile(values[rows], weights[rows], levels) for rows in split(group, count)])
    found[np.bincount(group, weights, count) < MIN_WEIGHT] = quantile(values, weights, levels)
    return found


def quantile(values: NDArray, weights: NDArray, levels: ArrayLike) -> NDArray[np.float64]:
    if not len(values):
        return np.zeros(np.shape(levels))
    rows = np.argsort(values)
    total = np.cumsum(weights[rows])
    return values[rows[np.searchsorted(total, np.asarray(levels) * total[-1]).clip(max=len(values) - 1)]]
