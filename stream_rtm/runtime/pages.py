"""A table as Redis strings. Each holds a page of rows side by side, so a changed row is written in place."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled
from stream_rtm.tables import Rows

PAGE_BYTES = 16 * 2**20


def ranges_by_page(rows: Rows) -> Iterator[tuple[int, bytes, bytes]]:
    """For each page with changes: its number, the offset and length of each run of rows, and their bytes."""
    width = rows.data.shape[1]
    if not rows.data.size:
        return
    runs, start = np.empty((len(rows.index), 2), "<u4"), 0
    while start < len(rows.index):
        page, count, end = _runs(rows.index, start, PAGE_BYTES // width, width, runs)
        yield page, runs[:count].tobytes(), rows.data[start:end].tobytes()
        start = end


@compiled
def _runs(index: NDArray, start: int, page_rows: int, width: int, runs: NDArray) -> tuple[int, int, int]:
    """Fill in the runs of the page that row `start` is on. Return it, their count and the next row."""
    page, count, end = index[start] // page_rows, 0, start
    while end < len(index) and index[end] < (page + 1) * page_rows:
        if end == start or index[end] > index[end - 1] + 1:
            runs[count, 0], runs[count, 1] = (index[end] - page * page_rows) * width, 0
            count += 1
        runs[count - 1, 1] += width
        end += 1
    return page, count, end


def rows_from(pages: Mapping[int, bytes], width: int) -> Rows:
    """The rows that are not blank."""
    index, data = [np.zeros(0, np.int64)], [np.zeros((0, width), np.uint8)]
    for page in sorted(pages):
        rows = np.frombuffer(pages[page], np.uint8).reshape(-1, width)
        filled = np.flatnonzero(rows.any(axis=1))
        index.append(filled + page * (PAGE_BYTES // width))
        data.append(rows[filled])
    return Rows(np.concatenate(index), np.concatenate(data))
