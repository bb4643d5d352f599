"""JSON Lines: one event object on each line."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterable

import msgspec
import numpy as np
import polars as pl

from stream_rtm.errors import StreamRtmError
from stream_rtm.logs.table import CHUNK_ROWS, Chunks, Table
from stream_rtm.logs.values import as_text, flattened

_DECODER = msgspec.json.Decoder(dict)
_NO_OBJECT = "text that is not a JSON object"
_NO_NUMBER = "NaN or Infinity, for which JSON has null"


def read_jsonl(text: Iterable[str]) -> Table:
    chunks, lines = Chunks(), array("q")
    broken: dict[str, list[int]] = {_NO_OBJECT: [], _NO_NUMBER: []}
    records: list[dict[str, str | None]] = []
    not_text: set[str] = set()
    first_error = ""
    for number, line in enumerate(text, 1):
        if line.isspace() or not line:
            continue
        try:
            record = flattened(_DECODER.decode(line))
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            first_error = first_error or f"line {number}: {error}"
            broken[_NO_NUMBER if re.search(r"[:,\[]\s*(NaN|-?Infinity)", line) else _NO_OBJECT].append(number)
            continue
        for key, value in record.items():
            if type(value) is not str and value is not None:
                not_text.add(key)
                record[key] = as_text(value)
        records.append(record)
        lines.append(number)
        if len(records) == CHUNK_ROWS:
            chunks.add(records)
            records = []
    chunks.add(records)
    if len(broken[_NO_OBJECT]) > len(lines):
        raise StreamRtmError(
            f"This is not JSON Lines, which has one whole event object on each line ({first_error}). "
            "`jq -c '.[]'` turns a JSON array into that."
        )
    table = Table("JSON Lines", chunks.frame(), pl.Series(np.asarray(lines)), broken=broken)
    table.declared_text = set(table.frame.columns) - not_text
    return table
