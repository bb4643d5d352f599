"""Rows of cells under a header, as in delimited text and in a spreadsheet."""

from __future__ import annotations

import csv
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np
import polars as pl

from stream_rtm.errors import StreamRtmError
from stream_rtm.logs.columns import roles_named
from stream_rtm.logs.limits import enforce, enforce_shape
from stream_rtm.logs.options import ReadOptions
from stream_rtm.logs.table import CHUNK_ROWS, Table, unused
from stream_rtm.plurals import counted

HEADER_WITHIN = 100
_DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}

Row = tuple[int, list[str]]


def header_score(cells: Sequence[str], options: ReadOptions) -> tuple[int, int]:
    """Highest for the header: it names the most roles or, if no row names any, is the first of the widest."""
    enforce("columns", sum(map(bool, cells)))
    roles = roles_named(cells, options)
    return roles, 0 if roles else sum(map(bool, cells))


def read_delimited(lines: Iterator[str], options: ReadOptions) -> Table:
    head = list(islice(lines, HEADER_WITHIN))

    def score(choice: tuple[int, str]) -> tuple[int, int]:
        try:
            return header_score(next(csv.reader([head[choice[0]]], delimiter=choice[1]), []), options)
        except csv.Error:
            return 0, 0

    choices = ((index, delimiter) for index in range(len(head)) for delimiter in _DELIMITERS)
    titles, delimiter = max(choices, key=score, default=(0, ","))
    rows = _split(chain(head[titles:], lines), delimiter, first_line=titles + 1)
    table = tabulate(rows, f"CSV, {_DELIMITERS[delimiter]}-separated", "line")
    table.decimal = None if delimiter == ";" else "."
    note_titles(table, sum(bool(line.strip(f"{delimiter} \r\n")) for line in head[:titles]))
    return table


def _split(lines: Iterable[str], delimiter: str, first_line: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        raise StreamRtmError(
            f"The row at line {line} cannot be split into cells ({error}). Look for a quotation mark that is "
            "not closed, or not doubled inside a quoted cell."
        ) from None


def note_titles(table: Table, count: int) -> None:
    if count:
        table.format += f", {counted(count, 'title row')} above the header"


def tabulate(rows: Iterator[Row], format_name: str, unit: str) -> Table:
    """The table whose header is the first row. Empty rows and repeats of the header are not events."""
    header = next(rows, (0, list[str]()))[1]
    while header and not header[-1].strip():
        header.pop()
    enforce("columns", len(header))
    schema: dict[str, type[pl.String]] = {}
    for index, cell in enumerate(header):
        schema[unused(cell.strip() or f"Unnamed: {index}", schema)] = pl.String
    width = len(header)
    frames, chunk = [], []
    lines, short, long = array("q"), [], []
    for line, cells in rows:
        if not (cells and cells[0].strip()) and not "".join(cells).strip():
            continue
        if len(cells) > width:
            if "".join(cells[width:]).strip():
                long.append(line)
                continue
            del cells[width:]
        elif len(cells) < width:
            short.append(line)
            cells += [""] * (width - len(cells))
        if cells != header:
            lines.append(line)
            chunk.append(cells)
        if len(chunk) == CHUNK_ROWS:
            enforce_shape(len(lines), width)
            frames.append(pl.DataFrame(chunk, schema, orient="row"))
            chunk = []
    enforce_shape(len(lines), width)
    frames.append(pl.DataFrame(chunk, schema, orient="row"))
    table = Table(format_name, pl.concat(frames), pl.Series(np.asarray(lines)), unit)
    table.broken["more cells than the header"] = long
    table.warn("with fewer cells than the header, the last taken as empty", table.lines.is_in(short))
    return table
