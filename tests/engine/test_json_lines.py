"""The compiled writer's JSON says what the records hold."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stream_rtm import Engine
from stream_rtm.json_lines import CHUNK_BYTES, NO_MOMENT, Kind, Writer, record_of

SHAPE = {"text": Kind.TEXT, "inner": {"count": Kind.COUNT, "number": Kind.NUMBER}, "moment": Kind.MOMENT}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def written(*rows):
    records = np.array([(place, row[1:3], row[3]) for place, row in enumerate(rows)], record_of(SHAPE))
    return list(map(json.loads, Writer(SHAPE).objects(records, {"text": [row[0] for row in rows]})))


@given(
    st.lists(
        st.tuples(
            st.none() | st.text(),
            st.integers(0, 2**63 - 1),
            st.integers(-(10**14), 10**14).map(lambda n: n / 1e6)
            | st.integers(0, 10**15).map(lambda n: n / 1e3),
            st.datetimes(timezones=st.just(UTC)),
        )
    )
)
@example([('"\n\\' * CHUNK_BYTES, 0, 0.000001, EPOCH.replace(2000, 2, 29)), ("", 10, 1e18, EPOCH)])
def test_values_are_read_back_as_they_were(rows):
    found = written(*((*row[:3], (row[3] - EPOCH) // timedelta(microseconds=1)) for row in rows))
    assert [(o["text"], *o["inner"].values(), datetime.fromisoformat(o["moment"])) for o in found] == rows


@pytest.mark.parametrize("number", [np.nan, np.inf, -1e300])
def test_what_json_cannot_hold_is_null(number):
    assert written((None, 1, number, NO_MOMENT)) == [
        {"text": None, "inner": {"count": 1, "number": None}, "moment": None}
    ]


def test_rounding_carries_and_a_far_year_has_a_sign():
    found = written(("", 1, 9.9999999, int(np.datetime64("10000-01-02", "us").view(np.int64))))[0]
    assert (found["inner"]["number"], found["moment"]) == (10, "+10000-01-02T00:00:00+00:00")


def test_messages_and_dicts_say_what_the_table_says(model, stream):
    forecasts = Engine(model, learn=False).process(stream)
    frame = forecasts.frame
    assert list(map(json.loads, forecasts.to_json())) == list(
        map(json.loads, frame.write_ndjson().splitlines())
    )
    assert forecasts.to_dicts() == frame.to_dicts()
    assert forecasts.cases == frame["case"].to_list()
    assert forecasts.latest(50).equals(frame.tail(50))
