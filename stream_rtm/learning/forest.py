"""A LightGBM model, kept as its own text and scored by compiled loops that the processor runs eight abreast.

Each split that a row passes to the right rules out the leaves to its left, and the row's leaf is the
leftmost that remains. So the splits can be tried in any order, with no branch.
"""

import re
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inner

MAX_LEAVES = 32
BLOCK = 256
"""Rows at a time."""
GROUP = 5
"""Splits at a time: as many as have their limits and masks in registers."""


class Splits(NamedTuple):
    """A row for each tree, padded to whole groups with splits that rule nothing out."""

    used: NDArray[np.uint32]
    """The columns of the inputs that any split asks about."""
    groups: NDArray[np.int64]
    column: NDArray[np.uint32]
    """A place in `used`."""
    limit: NDArray[np.float32]
    left_leaves: NDArray[np.uint32]
    """A bit for each leaf, from the left."""
    leaf: NDArray[np.float32]


class Forest(msgspec.Struct, dict=True):
    """Trees over some columns of the input matrix, which holds no NaN. With no text, every score is 0."""

    text: str = ""
    columns: list[int] = []

    def score(
        self, inputs: NDArray[np.float32], rows: NDArray[np.int64] | None = None
    ) -> NDArray[np.float32]:
        """The sum of the trees for each row, or for each of `rows`, without the starting score."""
        scores = np.zeros(len(inputs if rows is None else rows), np.float32)
        if self.text and len(scores):
            splits = self._splits
            block = np.empty((len(splits.used), min(len(scores), BLOCK)), np.float32)
            rows = np.arange(len(scores)) if rows is None else rows
            _score(*splits, inputs, rows, block, np.empty(BLOCK, np.uint32), scores)
        return scores

    def __reduce__(self) -> tuple[Any, ...]:
        """A forest that a refit hands to the stream comes with its text already read."""
        return Forest, (self.text, self.columns), {"_splits": self._splits} if self.text else None

    @cached_property
    def _splits(self) -> Splits:
        leaves = self._numbers("num_leaves", np.int64)
        if leaves.max() > MAX_LEAVES:
            raise ValueError(f"A tree has {leaves.max()} leaves, and the most is {MAX_LEAVES}.")
        groups = -((1 - leaves) // GROUP)
        is_split = np.arange(groups.max() * GROUP) < leaves[:, None] - 1

        def by_tree(values: NDArray, dtype: type) -> NDArray:
            table = np.zeros(is_split.shape, dtype)
            table[is_split] = values
            return table

        used, column = np.unique(self._numbers("split_feature", np.int64), return_inverse=True)
        exact = self._numbers("threshold", np.float64)
        limit = exact.astype(np.float32)
        splits = Splits(
            np.array(self.columns, np.uint32)[used],
            groups,
            by_tree(column, np.uint32),
            by_tree(np.where(limit > exact, np.nextafter(limit, -np.inf), limit), np.float32),
            np.zeros(is_split.shape, np.uint32),
            np.zeros((len(leaves), MAX_LEAVES), np.float32),
        )
        left, right = (
            by_tree(self._numbers(f"{side}_child", np.int64), np.int64) for side in ("left", "right")
        )
        values, spans = self._numbers("leaf_value", np.float64), np.empty((2, MAX_LEAVES), np.int64)
        _order_leaves(leaves, left, right, values, spans[0], spans[1], splits.left_leaves, splits.leaf)
        return splits

    def _numbers(self, key: str, dtype: type) -> NDArray:
        """The values of one key, of all the trees in turn."""
        return np.array(" ".join(re.findall(f"\n{key}=(.*)", self.text)).split(), dtype)


@compiled
def _order_leaves(
    leaves: NDArray,
    left: NDArray,
    right: NDArray,
    values: NDArray,
    below: NDArray,
    first: NDArray,
    left_leaves: NDArray,
    leaf: NDArray,
) -> None:
    """Number each tree's leaves from the left. In LightGBM a split follows its parent, and leaf n is ~n."""
    start = 0
    for tree in range(len(leaves)):
        leaf[tree, 0], first[0] = values[start], 0
        for node in range(leaves[tree] - 2, -1, -1):
            below[node] = _leaves_below(below, left[tree, node]) + _leaves_below(below, right[tree, node])
        for node in range(leaves[tree] - 1):
            count = _leaves_below(below, left[tree, node])
            left_leaves[tree, node] = ((1 << count) - 1) << first[node]
            for child, place in ((left[tree, node], first[node]), (right[tree, node], first[node] + count)):
                if child < 0:
                    leaf[tree, place] = values[start + ~child]
                else:
                    first[child] = place
        start += leaves[tree]


@inner
def _leaves_below(below: NDArray, child: int) -> int:
    return 1 if child < 0 else below[child]


@compiled
def _score(
    used: NDArray,
    groups: NDArray,
    column: NDArray,
    limit: NDArray,
    left_leaves: NDArray,
    leaf: NDArray,
    inputs: NDArray,
    rows: NDArray,
    block: NDArray,
    ruled_out: NDArray,
    scores: NDArray,
) -> None:
    for start in range(0, len(rows), BLOCK):
        totals = scores[start : start + BLOCK]
        out = ruled_out[: len(totals)]
        _transpose(inputs, rows[start : start + BLOCK], used, block)
        for tree in range(len(groups)):
            for i in range(len(out)):
                out[i] = 0
            for first in range(0, groups[tree] * GROUP, GROUP):
                _rule_out(block, column[tree, first:], limit[tree, first:], left_leaves[tree, first:], out)
            values = leaf[tree]
            for i in range(len(out)):
                first_left: int = trailing_zeros(np.uint64(out[i]) + np.uint64(1))  # type: ignore[call-arg]
                totals[i] += values[first_left]


@inner
def _transpose(inputs: NDArray, rows: NDArray, used: NDArray, block: NDArray) -> None:
    for first in range(0, len(rows), 16):  # so that the rows stay in the cache from one column to the next
        some = rows[first : first + 16]
        for j in range(len(used)):
            column, into = used[j], block[j, first:]
            for i in range(len(some)):
                into[i] = inputs[np.uint64(some[i]), column]


@inner
def _rule_out(block: NDArray, column: NDArray, limit: NDArray, left_leaves: NDArray, out: NDArray) -> None:
    """Try the first `GROUP` splits on each row."""
    a, b, c, d, e = block[column[0]], block[column[1]], block[column[2]], block[column[3]], block[column[4]]
    limits = limit[0], limit[1], limit[2], limit[3], limit[4]
    masks = left_leaves[0], left_leaves[1], left_leaves[2], left_leaves[3], left_leaves[4]
    for i in range(len(out)):
        out[i] |= (
            masks[0] * (a[i] > limits[0])
            | masks[1] * (b[i] > limits[1])
            | masks[2] * (c[i] > limits[2])
            | masks[3] * (d[i] > limits[3])
            | masks[4] * (e[i] > limits[4])
        )
