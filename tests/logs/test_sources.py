import gzip
import io
import lzma
import random
import zipfile
from datetime import date, datetime, time

import polars as pl
import pytest

from stream_rtm.errors import StreamRtmError
from stream_rtm.logs.limits import LIMITS
from stream_rtm.logs.read import read_log
from tests.logs.writing import (
    HEADER,
    STAMP,
    as_jsonl,
    as_xlsx,
    events,
    reading,
    refusal,
    utc,
    xes_event,
    xes_log,
    xes_trace,
)

EVENT = {"case": "A", "activity": "Pay", "timestamp": STAMP}
CSV = f"{HEADER}\n" + f"A,Pay,{STAMP}\n" * 3
SHEET = [list(EVENT), *[list(EVENT.values())] * 3]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()


def parquet(records):
    data = io.BytesIO()
    pl.DataFrame(records).write_parquet(data)
    return data.getvalue()


FORMS = {
    "csv": CSV.encode(),
    "xes": xes_log(xes_trace("A", xes_event() * 3)).encode(),
    "jsonl": as_jsonl([EVENT] * 3).encode(),
    "parquet": parquet([EVENT] * 3),
    "xlsx": as_xlsx({"log": SHEET}),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_content_tells_the_format_packed_or_not(tmp_path, form):
    data = FORMS[form]
    with_clutter = {f"out/log.{form}": data, f"__MACOSX/out/._log.{form}": "x", "README.txt": "x"}
    for content in (data, gzip.compress(data), zipped(with_clutter), zipped({"a.gz": gzip.compress(data)})):
        assert events(tmp_path, content, "download [1]").equals(events(tmp_path, CSV))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (gzip.compress(b""), "empty"),
        (b"\n\n", "no events"),
        (HEADER, "no events"),
        (gzip.compress(CSV.encode())[:-12], "cut short"),
        (zipped({"a.csv": CSV})[:-30], "cut short"),
        (zipped({"a.csv": CSV})[:40] + zipped({"a.csv": CSV})[50:], "damaged"),
        (zipped({"a.csv": CSV}, zipfile.ZIP_LZMA), "Unpack it first"),
        (lzma.compress(CSV.encode()), "unpack it first"),
        (zipped({"a.csv": CSV, "b.csv": CSV}), "'a.csv', 'b.csv'"),
        (zipped({"[Content_Types].xml": "<a/>", "word/document.xml": "<a/>"}), "not a spreadsheet"),
        (FORMS["parquet"][:-9], "cut short"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not UTF-8 text"),
        ('[\n  {\n    "case": "A"\n  }\n]', "not JSON Lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_log_is_called_what_it_is(tmp_path, content, cause):
    assert cause in refusal(tmp_path, content)


@pytest.mark.parametrize("form", FORMS)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, form):
    chance, refused = random.Random(1), 0
    for _ in range(25):
        data = bytearray(FORMS[form])
        data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            assert 0 < len(events(tmp_path, bytes(data))) <= 3
        except StreamRtmError:
            refused += 1
    assert refused


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("what", ["events", "columns", "cells", "bytes when unpacked"])
def test_every_format_keeps_to_the_limits(tmp_path, monkeypatch, form, what):
    monkeypatch.setitem(LIMITS, what, 1)
    assert f"limit of 1 {what}" in refusal(tmp_path, gzip.compress(FORMS[form]))


def test_endless_input_is_refused_early(tmp_path):
    assert "one line or XML tag" in refusal(tmp_path, "x" * 5_000_000)
    assert "one line or XML tag" in refusal(tmp_path, '<log a="' + "x" * 20_000_000)
    assert "each packed byte" in refusal(tmp_path, gzip.compress(b"<log>") + gzip.compress(b" " * 2**23) * 40)
    assert "cells in a sheet" in refusal(
        tmp_path, as_xlsx({"log": [*SHEET, *[[]] * 20_000, [None] * 16_000 + [1]]})
    )
    assert "levels of nesting" in refusal(tmp_path, '{"a":' * 100 + "1" + "}" * 100)


@pytest.mark.parametrize(
    "options",
    [
        {"timezone": "Mars"},
        {"encoding": "hex"},
        {"date_order": "dym"},
        {"decimal": ";"},
        {"time_format": "x"},
    ],
)
def test_a_bad_option_is_named(tmp_path, options):
    assert "--" + next(iter(options)).replace("_", "-") in refusal(tmp_path, CSV, **options)


def test_a_source_that_is_no_file_is_refused(tmp_path):
    for source, cause in (
        (tmp_path / "gone.csv", "No such file"),
        (tmp_path, "directory"),
        (7, "path or a data frame"),
    ):
        with pytest.raises(StreamRtmError, match=cause):
            read_log(source)


def test_json_lines_keep_their_types_and_flatten_objects(tmp_path):
    first = {
        **EVENT,
        "case": 7,
        "zip": "1234",
        "cost": None,
        "to": {"city": "Pisa"},
        "tags": ["a", "b"],
    }
    frame = events(tmp_path, as_jsonl([first, {**EVENT, "cost": 2.5, "paid": True}]))
    assert frame.select("case", "zip", "cost", "to.city", "tags", "paid").rows() == [
        ("7", "1234", None, "Pisa", "a, b", None),
        ("A", None, 2.5, None, None, True),
    ]


def test_a_broken_json_line_is_a_bad_row(tmp_path):
    content = as_jsonl([EVENT] * 2) + '\n[1]\n{"case": "A", "act'
    assert "not a JSON object (lines 4, 5)" in refusal(tmp_path, content)
    assert reading(tmp_path, content, skip_bad_rows=True).skipped_rows == 2


@pytest.mark.parametrize("sound", [0, 3])
def test_a_number_that_json_does_not_have_is_named(tmp_path, sound):
    content = as_jsonl([{**EVENT, "cost": float(text)} for text in ("nan", "-inf")] + [EVENT] * sound)
    assert "2 with NaN or Infinity, for which JSON has null (lines 1, 2)" in refusal(tmp_path, content)


@pytest.mark.parametrize("name", ["<id>", "<b>no</b>", "{id}"])
def test_a_first_column_may_look_like_another_format(tmp_path, name):
    assert events(tmp_path, f"{name},{HEADER}\nx,A,Pay,{STAMP}\n")[name].to_list() == ["x"]


def test_spreadsheet_cells_are_read_by_their_values(tmp_path):
    rows = [
        ["Orders"],
        [],
        ["Case", "Activity", "Date", "Time", "cost"],
        [7, "Pay", date(2024, 1, 5), "09:30", 0.1],
    ]
    frame = events(tmp_path, as_xlsx({"Notes": [["read me"]], "Log": rows}, first_row=2, first_column=1))
    assert (frame["case"][0], utc(frame), frame["cost"][0]) == ("7", ["2024-01-05 09:30:00"], 0.1)
    rows = [list(EVENT), ["007", "Pay", datetime(2024, 1, 5, 9, 30, 1)], ["8", "Pay", time(9, 30)]]
    assert "(row 5)" in refusal(tmp_path, as_xlsx({"Log": rows}, first_row=2))


def test_several_sheets_with_a_log_take_an_option(tmp_path):
    book = as_xlsx({"2023": SHEET, "2024": SHEET[:2], "Empty": []})
    assert "--sheet" in refusal(tmp_path, book)
    assert "'2023', '2024'" in refusal(tmp_path, book, sheet="2025")
    assert len(events(tmp_path, book, sheet="2024")) == 1
