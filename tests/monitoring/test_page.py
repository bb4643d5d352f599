"""The live page, in Chromium."""

import pytest

from stream_rtm.logs.simulator import truth
from stream_rtm.monitoring.live import serving_live
from tests.browser import chromium_page


@pytest.fixture(scope="module")
def token_url(live):
    with serving_live(live.feed, 0, token="secret") as url:
        yield url


@pytest.fixture(scope="module")
def browser_page(token_url):
    """It comes after the servers, which cannot start or stop while Playwright's event loop runs."""
    with chromium_page() as page:
        page.set_default_timeout(120_000)
        yield page


@pytest.fixture
def page(browser_page, live):
    errors = []
    browser_page.on("pageerror", lambda error: errors.append(error))
    browser_page.set_viewport_size({"width": 1280, "height": 720})
    browser_page.goto(live.url)
    browser_page.wait_for_selector("#case svg")
    yield browser_page
    assert errors == []


def test_every_panel_is_drawn_from_this_server_alone(page, live):
    asked = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert asked and all(url.startswith(live.url) for url in asked)
    status = live.feed.reports["claims"].status
    assert page.locator(".tile b").all_inner_texts()[:2] == [str(status.open_cases), str(status.at_risk)]
    assert page.locator("#cases tbody tr").first.locator(".late").count() == 1
    for part in ("#case .band", "#case line.deadline", "#errors .model[points]", "#errors .baseline[points]"):
        assert page.locator(part).count() == 1
    assert page.locator("#spectrum .passage").count() > 20
    assert "likely to miss" in page.inner_text("#alerts")
    assert "NaN" not in page.content()


def test_the_first_spectrum_is_that_of_the_largest_batch(page, live):
    batched = [segment for segment in live.feed.reports["claims"].segments if segment.next_batch_at]
    largest = max(batched, key=lambda segment: segment.batch_size)
    assert page.locator("#spectrum text.due").all_text_contents() == [largest.source, largest.target]


def test_choosing_a_case_an_activity_or_a_segment_shows_it(page):
    row = page.locator("#cases tbody tr").nth(3)
    case = row.locator("td").first.inner_text()
    row.click()
    page.wait_for_selector(f"#case h2:has-text('{case}')")
    assert "silent for" in page.inner_text("#reasons")
    page.locator("#segments tr", has_text=f"{truth.BOOK} → {truth.RELEASE}").click()
    page.wait_for_selector(f"#spectrum text:text-is('{truth.BOOK}')")
    page.click("#later")
    page.wait_for_selector("#range:has-text('11–')")  # noqa: RUF001
    page.select_option("#activity", truth.CHECK)
    page.wait_for_selector("#range:text-matches('^1–')")  # noqa: RUF001
    assert set(page.locator("#cases td:nth-child(2)").all_inner_texts()) == {truth.CHECK}
    with page.expect_download() as download:
        page.click("#csv")
    assert download.value.path().read_text().startswith("case,activity,")


def test_text_stays_text(page, live):
    page.fill("#case-id", live.odd_case)
    page.press("#case-id", "Enter")
    page.wait_for_selector("#case h2:has-text('<img')")
    assert live.odd_case in page.inner_text("#case h2")
    assert live.odd_activity in page.text_content("#case details")
    assert live.odd_activity in page.text_content("#segments")
    assert page.locator("#odd").count() == 0


def test_it_asks_for_the_token(browser_page, token_url):
    browser_page.goto(token_url)
    browser_page.fill("#token", "secret")
    assert browser_page.locator("main").is_hidden()
    browser_page.click("#login button")
    browser_page.wait_for_selector("#case svg")


@pytest.mark.parametrize("width", [400, 1100])
def test_long_activities_do_not_push_the_risk_out_of_view(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    hidden = page.evaluate("""() => {
        document.querySelector("#cases td:nth-child(2)").textContent = "Approve the declaration ".repeat(9);
        const box = document.querySelector("#cases .scroll");
        return box.scrollWidth - box.clientWidth;
    }""")
    assert hidden == 0


def test_a_deadline_that_has_passed_is_not_given_as_a_chance(page, live):
    page.fill("#case-id", live.odd_case)
    page.press("#case-id", "Enter")
    page.wait_for_selector("#case h2:has-text('<img')")
    assert page.inner_text("#case .tag") == "past its deadline"


def test_a_quick_process_keeps_its_short_times_and_its_seconds(page):
    said = page.evaluate("""async () => {
        const source = document.querySelector("script[src]").src;
        const { locale, span, when } = await import(new URL("parts.js", source));
        const usual = when(locale.now);
        locale.isQuick = true;
        return [span(0.02), usual, when(locale.now)];
    }""")
    assert said[0] == "0.02 s"
    assert [text.count(":") for text in said[1:]] == [1, 2]


def test_it_follows_the_stream_without_a_reload(page, live):
    live.engine.process(live.later[:100])
    live.feed.catch_up(live.engine)
    page.wait_for_selector(f".tile:has-text('{live.engine.counts.accepted:,} events')")
    assert page.inner_text("#link") == "live"
