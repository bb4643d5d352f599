import pytest

from stream_rtm.outlook.spans import span


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "0 seconds"), (60, "1 minute"), (5400, "1.5 hours"), (86_400 * 1234.5678, "1,235 days")],
)
def test_a_span_is_given_in_the_largest_unit_that_fits(seconds, text):
    assert span(seconds) == text
