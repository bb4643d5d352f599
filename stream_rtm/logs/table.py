"""A log as its format's reader found it: rows and columns that have no meaning yet."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import polars as pl

from stream_rtm.logs.limits import enforce_shape
from stream_rtm.plurals import counted

CHUNK_ROWS = 20_000
_SHOWN = 5


@dataclass(slots=True)
class Table:
    format: str
    frame: pl.DataFrame
    lines: pl.Series
    """Where each row starts in the source, in the source's `unit`."""
    unit: str = "line"
    declared_text: set[str] = field(default_factory=set)
    """Columns that the source says are text, however much they look like numbers."""
    decimal: str | None = "."
    """The format's own decimal mark, or None if it depends on who saved the file."""
    classifiers: dict[str, list[str]] = field(default_factory=dict)
    broken: dict[str, list[int]] = field(default_factory=dict)
    """Rows that could not be split into columns: their lines, by cause."""
    warnings: list[str] = field(default_factory=list)

    def where(self, lines: Sequence[int] | pl.Series) -> str:
        """The first few places, as in `lines 4, 9, 12`."""
        shown = ", ".join(map(str, lines[:_SHOWN])) + (", ..." if len(lines) > _SHOWN else "")
        return f"{self.unit}{'s' * (len(lines) > 1)} {shown}"

    def quote(self, column: pl.Series, row: int) -> str:
        return f"{column[row]!r} at {self.where([self.lines[row]])}"

    def warn(self, what: str, rows: pl.Series) -> None:
        """Note something about the rows marked true, if there are any."""
        if len(lines := self.lines.filter(rows)):
            self.warnings.append(f"{counted(len(lines), 'row')} {what} ({self.where(lines)}).")


class Chunks:
    """Gathers rows of text into columns a chunk at a time, so that few Python objects are alive at once."""

    def __init__(self) -> None:
        self._frames: list[pl.DataFrame] = []
        self._names: set[str] = set()
        self.rows = 0

    def add(self, records: Sequence[dict[str, str | None]]) -> None:
        names = dict.fromkeys(chain.from_iterable(records), pl.String)
        self._names.update(names)
        self.rows += len(records)
        enforce_shape(self.rows, len(self._names))
        self._frames.append(pl.from_dicts(records, names) if names else pl.DataFrame(height=len(records)))

    def frame(self) -> pl.DataFrame:
        return pl.concat(self._frames, how="diagonal") if self._frames else pl.DataFrame()


def listed(names: Iterable[str], most: int = 30) -> str:
    quoted = [repr(name[:60]) for name in names]
    return ", ".join(quoted[:most]) + (", ..." if len(quoted) > most else "")


def unused(name: str, taken: Container[str]) -> str:
    """`name`, or `name (2)` and so on if it is taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    return candidate
