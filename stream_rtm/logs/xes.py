"""XES, streamed through expat. Trace attributes get the prefix `case:`."""

from __future__ import annotations

import codecs
import re
from array import array
from collections import deque
from typing import IO, NoReturn
from xml.parsers import expat

import numpy as np
import polars as pl

from stream_rtm.errors import StreamRtmError
from stream_rtm.events import CASE_PREFIX
from stream_rtm.logs.limits import enforce, enforce_shape
from stream_rtm.logs.options import ReadOptions
from stream_rtm.logs.table import Chunks, Table, listed
from stream_rtm.plurals import counted

WEB_PAGE = "This is a web page, not a log. Download the file itself, not the page that links to it."

_BLOCK = 4 * 2**20
_TRACE_NAME = CASE_PREFIX + "concept:name"
_SIMPLE_TAGS = frozenset({"string", "date", "int", "float", "boolean", "id"})
_NOWHERE = -1
_SPACE_BEFORE_DECLARATION = re.compile(rb"\A(?:\xef\xbb\xbf)?(\s++)(<\?xml[^>]*>)")

Record = dict[str, str | None]


def read_xes(file: IO[bytes], options: ReadOptions) -> Table:
    document = _Document()
    parser = document.parser
    decoder = codecs.getincrementaldecoder(options.encoding)() if options.encoding else None
    stalled = 0
    block = _SPACE_BEFORE_DECLARATION.sub(rb"\2\1", file.read(_BLOCK))  # moved, to keep the line numbers
    try:
        while block:
            before = parser.CurrentByteIndex
            parser.Parse(decoder.decode(block) if decoder else block, False)
            stalled = stalled + len(block) if parser.CurrentByteIndex == before else 0
            enforce("characters in one line or XML tag", stalled)
            document.flush(keep=1)
            block = file.read(_BLOCK)
        try:
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise StreamRtmError(
                f"The XML ends early, at line {error.lineno}: the file is cut short."
            ) from None
    except UnicodeError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise StreamRtmError(f"The XML cannot be read: {error}.{_advice(str(error))}") from None
    return document.table()


def _advice(error: str) -> str:
    encoding = " If the file is not in the encoding it declares, give --encoding."
    if "invalid token" in error:
        return f" Look there for a control character, or a & or < not written as &amp; or &lt;.{encoding}"
    return encoding if "encoding" in error else ""


class _Document:
    """Collects one record for each trace and each event as the parser walks through the elements."""

    def __init__(self) -> None:
        self._open: deque[str] = deque()  # the tags of the open elements, the innermost first
        self.parser = expat.ParserCreate()
        self.parser.ordered_attributes = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._open.remove
        self.parser.StartDoctypeDeclHandler = self._doctype
        self.parser.EntityDeclHandler = self._entity
        self._record: Record = {}
        self._record_depth = _NOWHERE  # the depth of the open trace's or event's own attributes
        self._trace = _NOWHERE
        self._in_event = False
        self._nest: dict[int, tuple[str, str]] = {}  # by depth, the tag and key of a list or container
        self._events: list[Record] = []
        self._traces: list[Record] = []
        self._event_chunks, self._trace_chunks = Chunks(), Chunks()
        self._lines, self._trace_of = array("q"), array("q")
        self._classifiers: dict[str, list[str]] = {}
        self._foreign: dict[str, int] = {}  # the first line of each tag that XES does not have

    def _start(self, tag: str, fields: list[str]) -> None:
        """`fields` are names and values in turn. Nearly every element is a simple attribute or an event."""
        self._open.appendleft(tag)
        depth = len(self._open)
        if depth == self._record_depth and tag in _SIMPLE_TAGS:
            match fields:
                case ["key", key, "value", value] if self._record.setdefault(key, value) == value:
                    return
        if depth < self._record_depth:
            self._leave_record(depth)
        if (tag := tag.rpartition(":")[2]) == "event":
            self._open_event(depth)
        elif tag == "trace":
            self._open_trace(depth)
        else:
            self._open_other(tag, dict(zip(fields[::2], fields[1::2], strict=True)), depth)

    def _leave_record(self, depth: int) -> None:
        """An element has begun outside the last event, and perhaps outside the last trace."""
        self._in_event = False
        if depth > 2:
            self._record, self._record_depth = self._traces[-1], 3
        else:
            self._trace = self._record_depth = _NOWHERE

    def _open_event(self, depth: int) -> None:
        if self._in_event or depth != (2 if self._trace == _NOWHERE else 3):
            self._refuse("an <event> belongs directly in a <trace> or the <log>")
        self._record, self._record_depth, self._in_event = {}, depth + 1, True
        self._events.append(self._record)
        self._lines.append(self.parser.CurrentLineNumber)
        self._trace_of.append(self._trace)

    def _open_trace(self, depth: int) -> None:
        if depth != 2:
            self._refuse("a <trace> belongs directly in the <log>")
        self._trace = self._trace_chunks.rows + len(self._traces)
        self._record, self._record_depth = {}, 3
        self._traces.append(self._record)

    def _open_other(self, tag: str, fields: dict[str, str], depth: int) -> None:
        enforce("levels of nesting", depth)
        if depth == 1 and tag != "log":
            other = f"This is XML but not XES: its root is <{tag}>, not <log>."
            raise StreamRtmError(WEB_PAGE if tag.lower() == "html" else other)
        if tag == "classifier" and fields.get("scope", "event") == "event":
            keys = re.findall(r"'([^']*)'|(\S+)", fields.get("keys", ""))
            self._classifiers[fields.get("name", "")] = [quoted or bare for quoted, bare in keys]
        elif depth == self._record_depth and tag in _SIMPLE_TAGS:
            key, value = fields.get("key"), fields.get("value")
            if key is not None and value is not None and self._record.setdefault(key, value) != value:
                self._refuse(f"the attribute {key!r} has two values")
        elif self._record_depth != _NOWHERE:
            self._open_nested(tag, fields, depth)

    def _open_nested(self, tag: str, fields: dict[str, str], depth: int) -> None:
        """A container's members become `container.member`, and a list becomes its values joined by commas.

        Attributes of a simple attribute describe that attribute, not the event, and are passed over.
        """
        key, value = fields.get("key", ""), fields.get("value")
        self._nest.pop(depth, None)
        if depth > self._record_depth:
            if self._open[1].rpartition(":")[2] in _SIMPLE_TAGS or depth - 1 not in self._nest:
                return
            within, outer = self._nest[depth - 1]
            key = f"{outer}.{key}" if within == "container" else outer
            tag = "list" if within == "list" and value is None else tag
        if tag in ("list", "container"):
            self._nest[depth] = tag, key
        elif value is not None:
            earlier = self._record.get(key)
            self._record[key] = value = value if earlier is None else f"{earlier}, {value}"
            enforce("characters in one list", len(value))
        elif depth == self._record_depth:
            self._foreign.setdefault(tag, self.parser.CurrentLineNumber)

    def _doctype(self, name: str, system_id: str | None, *_: object) -> None:
        if name.lower() == "html":
            raise StreamRtmError(WEB_PAGE)
        if system_id is not None:
            self._refuse("it refers to an external DTD, and external entities are never resolved")

    def _entity(self, name: str, is_parameter: int, value: str | None, *_: str | None) -> None:
        if value is None or is_parameter:
            self._refuse(
                f"it declares the entity {name!r}; external and parameter entities are never resolved"
            )

    def _refuse(self, cause: str) -> NoReturn:
        raise StreamRtmError(f"The XES cannot be read at line {self.parser.CurrentLineNumber}: {cause}.")

    def flush(self, keep: int) -> None:
        """Move the records into columns, but for the last `keep`, which may still be open."""
        for records, chunks in ((self._events, self._event_chunks), (self._traces, self._trace_chunks)):
            done = max(len(records) - keep, 0)
            chunks.add(records[:done])
            del records[:done]

    def table(self) -> Table:
        self.flush(keep=0)
        lines = pl.Series(np.asarray(self._lines))
        table = Table("XES", self._event_chunks.frame(), lines, classifiers=self._classifiers)
        if self._foreign:
            table.warnings.append(
                "Elements that XES does not have are left out, with all that is in them: "
                f"{listed(self._foreign, 5)} (first at {table.where(list(self._foreign.values()))})."
            )
        if self._trace_chunks.rows and len(lines):
            trace_of = pl.Series(np.asarray(self._trace_of)).replace(_NOWHERE, None)
            _add_traces(table, self._trace_chunks, trace_of)
        return table


def _add_traces(table: Table, chunks: Chunks, trace_of: pl.Series) -> None:
    traces = chunks.frame().rename(lambda key: CASE_PREFIX + key)
    enforce_shape(len(trace_of), table.frame.width + traces.width)
    if _TRACE_NAME not in traces.columns and _TRACE_NAME not in table.frame.columns:
        numbers = pl.int_range(1, chunks.rows + 1, eager=True).cast(pl.String)
        traces = pl.DataFrame([*traces, numbers.alias(_TRACE_NAME)])
        table.warnings.append("The traces have no concept:name, so they are numbered from 1.")
    if empty := chunks.rows - trace_of.drop_nulls().n_unique():
        table.warnings.append(f"{counted(empty, 'trace')} without events left out.")
    names = traces.get_column(_TRACE_NAME, default=pl.Series(dtype=pl.String)).drop_nulls()
    if len(shared := names.filter(names.is_duplicated()).unique(maintain_order=True)):
        table.warnings.append(
            f"Traces that share an id are one case: {counted(len(shared), 'id')} ({listed(shared, 5)})."
        )
    columns = table.frame.to_dict()
    for column in traces:
        spread = column.gather(trace_of)
        columns[column.name] = spread.fill_null(columns[column.name]) if column.name in columns else spread
    table.frame = pl.DataFrame(columns)
