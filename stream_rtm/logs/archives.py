"""Getting a log out of gzip and zip archives."""

import gzip
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import IO

from stream_rtm.errors import StreamRtmError
from stream_rtm.logs.limits import enforce
from stream_rtm.logs.table import listed

ARCHIVE_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError)
"""Reading from an archive may raise these at any point."""
ZIP = b"PK\x03\x04"
_LOG_SUFFIXES = {".xes", ".xml", ".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".gz"}
_MOST_PACKINGS = 3


def unpacked(file: IO[bytes], name: str) -> tuple[IO[bytes], str]:
    """The innermost file, at its start, and its name. A spreadsheet is a zip file too, and stays whole."""
    for _ in range(_MOST_PACKINGS + 1):
        head = file.read(len(ZIP))
        file.seek(0)
        if head.startswith(b"\x1f\x8b"):
            file, name = gzip.GzipFile(fileobj=file), name.removesuffix(".gz")  # type: ignore[assignment]
        elif head == ZIP and not _is_workbook(archive := zipfile.ZipFile(file)):
            member = _only_log(archive)
            file, name = archive.open(member), member.filename
        else:
            file.seek(0)
            return file, name
    raise StreamRtmError(f"The log is past the limit of {_MOST_PACKINGS} archives inside each other.")


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


def _only_log(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    files = [m for m in archive.infolist() if not m.is_dir() and PurePosixPath(m.filename).name[:1] != "."]
    logs = [m for m in files if PurePosixPath(m.filename).suffix.lower() in _LOG_SUFFIXES] or files
    if len(logs) != 1:
        names = listed(member.filename for member in logs) or "no file"
        raise StreamRtmError(f"The archive should hold one log, but holds {names}. Unpack the one to read.")
    if logs[0].flag_bits & 1:
        raise StreamRtmError("The archive has a password. Unpack it first.")
    if logs[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise StreamRtmError("The archive is packed by another method than zip's usual one. Unpack it first.")
    if logs[0].header_offset < 0:
        raise zipfile.BadZipFile("its directory points outside the file")
    enforce("bytes when unpacked", logs[0].file_size)
    return logs[0]
