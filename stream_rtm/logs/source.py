"""Opening a file: tell its format from its content, and hand it to that format's reader."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from stream_rtm import progress
from stream_rtm.errors import StreamRtmError
from stream_rtm.logs.archives import ARCHIVE_ERRORS, ZIP, unpacked
from stream_rtm.logs.frames import read_parquet
from stream_rtm.logs.grid import read_delimited
from stream_rtm.logs.jsonl import read_jsonl
from stream_rtm.logs.limits import LIMITS, enforce
from stream_rtm.logs.options import ReadOptions
from stream_rtm.logs.table import Table
from stream_rtm.logs.workbook import read_workbook
from stream_rtm.logs.xes import WEB_PAGE, read_xes

_BLOCK = 2**20
# Neither matches a table whose first column is called `<id>` or `{id}`.
_XML = re.compile(r"<(?![\w ]+>\t?[^<\s])")
_JSON = re.compile(r"""\{\s*["'}]|\[\s*[{\]]""")


def read_file(path: Path, options: ReadOptions) -> Table:
    try:
        with path.open("rb") as opened:
            file = opened if opened.seekable() else io.BytesIO(opened.read())
            size = file.seek(0, io.SEEK_END)
            file.seek(0)
            enforce("bytes when unpacked", size)
            with progress.bar(f"Reading {path.name}", size, "bytes") as bar:

                def on_read(count: int) -> None:
                    enforce("bytes when unpacked", count)
                    enforce("bytes unpacked from each packed byte", count / max(file.tell(), _BLOCK // 8))
                    bar.update(max(file.tell() - bar.n, 0))

                inner, name = unpacked(file, path.name)
                return _read(io.BufferedReader(_Metered(inner, on_read), _BLOCK), name.lower(), options)
    except UnicodeError as error:
        raise StreamRtmError(_not_decodable(options, str(error))) from None
    except ARCHIVE_ERRORS as error:
        raise StreamRtmError(f"The archive is cut short, damaged or of an unusual kind: {error}.") from None
    except OSError as error:
        raise StreamRtmError(f"{error.strerror or error}.") from None


def _read(file: io.BufferedReader, name: str, options: ReadOptions) -> Table:
    head = file.peek()[:4096]
    if head.startswith(b"PAR1"):
        return read_parquet(file.read())
    if head.startswith((ZIP, b"\xd0\xcf\x11\xe0")):
        return read_workbook(file.read(), options)
    start = head.decode(options.encoding or "utf-8", "ignore").lstrip("\ufeff \t\r\n").lower()
    if not head:
        raise StreamRtmError("The file is empty.")
    if start.startswith(("<!doctype html", "<html")):
        raise StreamRtmError(WEB_PAGE)
    if start.startswith("version https://git-lfs"):
        raise StreamRtmError("This is a Git LFS pointer, not the log itself. Run `git lfs pull`.")
    if _XML.match(start) or (name.endswith(".xes") and "<" in start):
        return read_xes(file, options)
    if "\0" in start:
        raise StreamRtmError(_not_decodable(options, "it holds NUL bytes"))
    lines = _lines(io.TextIOWrapper(file, options.encoding or "utf-8", newline=""))
    if _JSON.match(start) or name.endswith((".jsonl", ".ndjson")):
        return read_jsonl(lines)
    return read_delimited(lines, options)


def _lines(text: IO[str]) -> Iterator[str]:
    longest = LIMITS["characters in one line or XML tag"]
    while line := text.readline(longest + 1):
        if len(line) > longest:
            enforce("characters in one line or XML tag", len(line))
        yield line.removeprefix("\ufeff")


def _not_decodable(options: ReadOptions, detail: str) -> str:
    return (
        f"This is not {options.encoding or 'UTF-8'} text ({detail}). If it is text, name its encoding with "
        "--encoding: Windows programs mostly write cp1252 or utf-16. If it is an archive other than gzip or "
        "zip, such as tar, xz or 7z, unpack it first."
    )


class _Metered(io.RawIOBase):
    """Reports how many bytes have been read so far."""

    def __init__(self, file: IO[bytes], on_read: Callable[[int], None]) -> None:
        self._file, self._on_read, self._count = file, on_read, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._count += len(data)
        self._on_read(self._count)
        return len(data)
