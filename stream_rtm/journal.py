"""Which rows of a table have been written, at a cost that does not grow with the table.

A journal is one array of zeros to begin with: a count, the head of a linked list, and a link for each row.
"""

import numpy as np
from numpy.typing import NDArray

from stream_rtm.compiled import compiled, inner

COUNT, HEAD, FIRST_LINK = 0, 1, 2
Journal = NDArray[np.int32]


def blank(rows: int) -> Journal:
    return np.zeros(FIRST_LINK + rows, np.int32)


def drain(journal: Journal) -> NDArray[np.int64]:
    """The rows noted since the last call, in order."""
    rows = np.empty(journal[COUNT], np.int64)
    if len(rows):
        _unlink(journal, rows)
        rows.sort()
    return rows


@inner
def note(journal: Journal, row: int) -> None:
    if journal[FIRST_LINK + row] == 0:
        journal[FIRST_LINK + row] = journal[HEAD] + 1  # so that a link to row 0 is not taken for none
        journal[HEAD] = row
        journal[COUNT] += 1


@compiled
def note_all(journal: Journal, rows: NDArray) -> int:
    """Return the highest of the rows, or -1."""
    highest = -1
    for row in rows:
        note(journal, row)
        highest = max(highest, row)
    return highest


@compiled
def _unlink(journal: Journal, rows: NDArray) -> None:
    row = journal[HEAD]
    for i in range(len(rows)):
        rows[i] = row
        row, journal[FIRST_LINK + rows[i]] = journal[FIRST_LINK + row] - 1, 0
    journal[COUNT] = 0
