"""The manual says what the code does."""

import re

import pytest

from stream_rtm import Engine
from stream_rtm.tracking import features
from tests.docs.pages import PAGES, ROOT


def test_every_feature_has_its_declared_meaning():
    page = (ROOT / "docs/features.md").read_text()
    process = *features.QUEUE_FEATURES, *features.TIMETABLE_FEATURES
    for name, meaning, _ in (*features.CASE_FEATURES, *features.SEGMENT_FEATURES, *process):
        assert f"| `{name}` | {meaning} |" in page


def test_every_field_of_a_forecast_is_described(model, stream):
    page, frame = (ROOT / "docs/forecasts.md").read_text(), Engine(model).process(stream[:1]).frame
    for name in (*frame.columns, *frame["inter_case"].struct.fields):
        assert f"`{name}`" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(#([^)]*))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
