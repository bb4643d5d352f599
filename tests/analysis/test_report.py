"""The report, written by the command and opened in Chromium."""

import json

import polars as pl
import pytest
from click.testing import CliRunner

from stream_rtm.cli import main
from stream_rtm.logs.simulator import truth
from tests.browser import chromium_page

ODD_NAME = '<b id="odd">Pay</b> "$x^$" & {{ 支払 }}'


def report(frame, folder, *options):
    frame.drop("utc_offset_s").write_parquet(folder / "claims.parquet")
    arguments = ["report", str(folder / "claims.parquet"), "--out", str(folder / "report.html"), *options]
    return CliRunner().invoke(main, arguments)


@pytest.fixture(scope="module")
def written(claims, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    frame = claims.frame.with_columns(pl.col("activity").replace(truth.PAY, ODD_NAME))
    run = report(frame, folder, "--protocol", "holdout", "--json")
    assert run.exit_code == 0, run.output
    return folder / "report.html", json.loads(run.stdout)


@pytest.fixture(scope="module")
def page(written):
    with chromium_page() as page:
        page.goto(written[0].as_uri())
        yield page


def test_each_uncertain_segment_has_its_patterns_and_a_spectrum(page, written):
    segments, cards = written[1]["uncertain_segments"], page.locator("#uncertain article")
    assert cards.count() == len(segments) > 0
    for card, segment in zip(cards.all(), segments, strict=True):
        assert card.locator(".end").all_inner_texts() == [segment["source"], segment["target"]]
        assert card.locator(".tag").all_inner_texts() == segment["patterns"]
        assert card.locator("img").is_visible()


def test_the_page_shows_batches_and_accuracy(page, written):
    assert page.locator("#batches h3").filter(has_text=truth.RELEASE).inner_text().endswith("batch at end")
    assert page.inner_text("#mae") == f"{written[1]['accuracy']['mae_days']:.2f} days"
    page.click("nav >> text=Accuracy")
    assert page.locator("#accuracy h2").bounding_box()["y"] == pytest.approx(0, abs=50)


def test_the_page_needs_nothing_else_and_every_chart_is_drawn(page, written):
    asked, complaints = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto("about:blank")
    page.goto(written[0].as_uri())
    assert [url for url in asked if not url.startswith("data:")] == [written[0].as_uri()]
    assert complaints == []
    assert page.evaluate("document.images.length > 4 && [...document.images].every(i => i.naturalWidth)")
    assert written[0].stat().st_size < 1_500_000


def test_names_from_the_log_stay_text(page):
    assert ODD_NAME in page.inner_text("#segments")
    assert page.locator("#odd").count() == 0


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_log_that_is_too_small_leaves_an_earlier_report_alone(claims, tmp_path):
    (tmp_path / "report.html").write_text("earlier")
    run = report(claims.frame.head(3), tmp_path)
    assert run.exit_code == 1 and "too small for the live protocol" in run.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["claims.parquet", "report.html"]
    assert (tmp_path / "report.html").read_text() == "earlier"


def test_a_plain_process_gets_spectra_although_no_segment_is_uncertain(log_of, tmp_path):
    log = log_of({str(day): [("Open", day), ("Close", day + 2)] for day in range(40)})
    run = report(log.frame, tmp_path, "--protocol", "paper")
    assert "No segment is uncertain" in run.stdout
    assert "Performance spectrum from Open to Close" in (tmp_path / "report.html").read_text("utf-8")


def test_only_the_commonest_of_many_uncertain_segments_get_a_spectrum(log_of, tmp_path):
    steps = [[(f"Step {n}", day + n) for n in range(16)] for day in range(40)]
    run = report(
        log_of(dict(zip(map(str, range(40)), steps, strict=True))).frame, tmp_path, "--protocol", "paper"
    )
    assert run.stdout.count(" -> ") == 14
    text = (tmp_path / "report.html").read_text("utf-8")
    assert text.count("Performance spectrum from") == 12
    assert "the commonest 12 of 14" in text


def test_the_log_cannot_be_overwritten_by_its_report(claims, tmp_path):
    run = report(claims.frame, tmp_path, "--out", str(tmp_path / "claims.parquet"))
    assert run.exit_code == 2 and "must end in .html" in run.stderr
