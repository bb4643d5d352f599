"""Writing forecasts to a file, which appears whole or not at all."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from stream_rtm.csv_text import AS_TEXT, ISO_8601
from stream_rtm.errors import StreamRtmError
from stream_rtm.files import replacing
from stream_rtm.forecasts import Forecasts

PART_ROWS = 100_000

Write = Callable[[Forecasts], None]


@contextmanager
def _json_lines(path: Path) -> Iterator[Write]:
    with path.open("wb") as file:
        yield lambda forecasts: file.writelines(message + b"\n" for message in forecasts.to_json())


@contextmanager
def _csv(path: Path) -> Iterator[Write]:
    """`inter_case` becomes a column per field. Text that a spreadsheet would run gets an apostrophe first."""
    with path.open("wb") as file:

        def write(forecasts: Forecasts) -> None:
            flat = forecasts.frame.unnest("inter_case", separator=".").with_columns(AS_TEXT)
            flat.write_csv(file, include_header=not file.tell(), datetime_format=ISO_8601)

        yield write


@contextmanager
def _parquet(path: Path) -> Iterator[Write]:
    """Parquet cannot be appended to, so the forecasts wait in parts beside it."""
    held: list[pl.DataFrame] = []
    parts: list[Path] = []
    with TemporaryDirectory(prefix=f"{path.name}.", dir=path.parent) as folder:

        def spill() -> None:
            parts.append(Path(folder, f"{len(parts)}.arrow"))
            pl.concat(held).write_ipc(parts[-1])
            held.clear()

        def write(forecasts: Forecasts) -> None:
            if sum(map(len, held)) >= PART_ROWS or len(held) >= 100:
                spill()
            held.append(forecasts.frame)

        yield write
        spill()
        pl.scan_ipc(parts, glob=False).sink_parquet(path)


_FORMATS = {".parquet": _parquet, ".jsonl": _json_lines, ".csv": _csv}


def check_forecast_file(path: Path) -> None:
    if re.search("[\ud800-\udfff]", str(path.expanduser().resolve())):  # how Python holds undecodable bytes
        raise StreamRtmError(f"Cannot write forecasts to {str(path)!r}: the path is not UTF-8.")
    if path.suffix.lower() not in _FORMATS or path.is_dir():
        raise StreamRtmError(
            f"Cannot write forecasts to {path}: name a file that ends in {', '.join(_FORMATS)}."
        )


@contextmanager
def forecast_file(path: Path) -> Iterator[Write]:
    """Yield a function that takes batches of forecasts, at least one. Memory stays bounded."""
    check_forecast_file(path)
    path = path.expanduser().resolve()  # polars reads a leading `~` or `file:` in a way of its own
    with replacing(path) as scratch, _FORMATS[path.suffix.lower()](scratch) as write:
        yield write
