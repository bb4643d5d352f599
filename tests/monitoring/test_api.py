"""The HTTP API."""

import csv
import io
import json
import re
import socket
import subprocess
import sys
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit
from urllib.request import Request, urlopen

import msgspec
import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

from stream_rtm import Engine
from stream_rtm.logs.simulator import truth
from stream_rtm.monitoring import access, gauges
from stream_rtm.monitoring.api import Api
from stream_rtm.monitoring.feed import Feed
from stream_rtm.monitoring.live import serving_live
from stream_rtm.tracking.corrections import Correction
from tests.runtime.conftest import make_rig  # noqa: F401
from tests.runtime.rig import wait_for, with_settings


def fetch(url, **headers):
    try:
        with urlopen(Request(url, headers=headers), timeout=120) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


def get(live, path):
    status, text = fetch(live.url + path)
    assert status == 200, text
    return json.loads(text)


def test_every_route_is_described_and_answers_in_its_shape(live, pytestconfig):
    described, manual = get(live, "/openapi.json"), (pytestconfig.rootpath / "docs" / "api.md").read_text()
    assert [path for path in described["paths"] if f"`{path}`" not in manual] == []
    assert set(re.findall(r"schemas/(\w+)", json.dumps(described))) == set(described["components"]["schemas"])
    query = {"/api/spectrum": f"?source={quote(truth.RELEASE)}&target={quote(truth.PAY)}"}
    query["/api/belief"] = f"?case={quote(live.odd_case)}"
    for route, path in zip(Api(live.feed).routes, described["paths"], strict=False):
        if route.answer:
            answer = get(live, path.replace("{id}", quote(live.odd_case, safe="")) + query.get(path, ""))
            assert msgspec.convert(answer, route.answer)


def test_pages_cover_the_open_cases_in_order(live):
    expected = live.engine.scene().cases().filter(status="open")
    pages = [get(live, f"/api/cases?limit=7&offset={offset}") for offset in range(0, len(expected), 7)]
    cases = [case for page in pages for case in page["cases"]]
    assert sorted(case["case"] for case in cases) == sorted(expected["case"])
    assert pages[0]["total"] == len(expected)
    assert pl.Series([case["risk"] for case in cases]).diff().max() <= 0.0101
    left_s = [case["remaining_s"] for case in get(live, "/api/cases?sort=due&limit=1000")["cases"]]
    assert left_s == sorted(expected["remaining_s"])


def test_cases_are_filtered_by_activity_risk_and_attribute(live, log):
    def found(query):
        return {case["case"] for case in get(live, f"/api/cases?limit=1000&{query}")["cases"]}

    cases = live.engine.scene().cases().filter(status="open")
    assert found(f"activity={quote(truth.CHECK)}") == set(cases.filter(activity=truth.CHECK)["case"]) != set()
    assert found("at_risk=true") == set(cases.filter(pl.col("risk") >= 0.8)["case"]) != set()
    attributes = log.frame.join(cases.select("case"), on="case")
    for name in ("case:department", "case:amount"):
        value = attributes[name].drop_nulls()[0]
        expected = set(attributes.filter(pl.col(name) == value)["case"])
        assert found(f"attribute={quote(f'{name}={value}')}") == expected
    assert found("activity=nothing") == found("attribute=case:department=nothing") == set()


@pytest.mark.parametrize(
    ("path", "status", "hint"),
    [
        ("/api/cases?limit=0", 400, "limit"),
        ("/api/cases?sort=size", 400, "sort"),
        ("/api/cases?colour=red", 400, "colour"),
        ("/api/cases?attribute=red", 400, "NAME=VALUE"),
        ("/api/cases?attribute=colour=red", 400, "case:amount"),
        ("/api/cases?attribute=case:amount=much", 400, "numbers"),
        ("/api/cases?process=other", 404, "claims"),
        ("/api/cases/nobody", 404, "No such case"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(live, path, status, hint):
    answer = fetch(live.url + path)
    assert (answer[0], hint in json.loads(answer[1])["error"]) == (status, True)


def test_text_stays_text_in_json_csv_and_metrics(live):
    explained = get(live, f"/api/cases/{quote(live.odd_case, safe='')}")
    assert [step["activity"] for step in explained["history"]] == [
        truth.SUBMIT,
        live.odd_activity,
        truth.CHECK,
    ]
    rows = list(csv.DictReader(io.StringIO(fetch(f"{live.url}/api/cases?format=csv")[1])))
    assert len(rows) == get(live, "/api/cases")["total"]
    assert f"'{live.odd_case}" in [row["case"] for row in rows]
    families = text_string_to_metric_families(fetch(f"{live.url}/metrics")[1])
    assert live.odd_activity in {
        sample.labels.get("source") for family in families for sample in family.samples
    }


def test_the_payment_segment_shows_its_batches(live):
    (segment,) = (
        s for s in get(live, "/api/segments") if (s["source"], s["target"]) == truth.PAYMENT_SEGMENT
    )
    assert segment["last_batch_at"] < get(live, "/api/status")[0]["as_of"] < segment["next_batch_at"]
    assert "T17:3" in segment["next_batch_at"]


def test_the_manual_lists_every_metric(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "monitoring.md").read_text()
    assert [name for name in gauges.MEANINGS if f"`{name}`" not in manual] == []


def test_case_data_needs_the_token_and_beyond_loopback_needs_there_to_be_one(live, monkeypatch):
    private = ["/api/status", "/api/cases", "/api/cases/x", "/api/alerts", "/api/events", "/api/segments"]
    with serving_live(live.feed, 0, token="secret") as url:
        assert {
            fetch(url + path, **sent)[0] for path in private for sent in ({}, {"Authorization": "Bearer é"})
        } == {401}
        assert fetch(f"{url}/api/cases", Authorization="Bearer secret", Host="ops.example")[0] == 200
        assert {fetch(url + path)[0] for path in ("/", "/metrics", "/healthz", "/readyz")} == {200}
    assert fetch(f"{live.url}/api/cases", Host="ops.example")[0] == 403
    guard = access.guard  # it is told of an open address, while the server still binds to loopback
    monkeypatch.setattr(access, "guard", lambda _, token: guard("0.0.0.0", token))
    with serving_live(live.feed, 0) as url:
        assert {fetch(url + path)[0] for path in private} == {403}
        assert fetch(f"{url}/metrics")[0] == 200


def test_an_erased_case_leaves_the_list_at_once(model):
    engine, feed = Engine(model, learn=False), Feed()
    with serving_live(feed, 0) as url:
        assert fetch(f"{url}/api/cases")[0] == 503
        feed.catch_up(engine)
        case = json.loads(fetch(f"{url}/api/cases")[1])["cases"][0]["case"]
        engine.correct(Correction("erase", case))
        assert f'"{case}"' not in fetch(f"{url}/api/cases")[1]
        assert fetch(f"{url}/api/cases/{case}")[0] == 404


def test_the_feed_reaches_a_reader_while_another_client_reads_nothing():
    feed = Feed()

    def next_alert(response):
        lines = []
        while not (lines and lines[-1].startswith("data:")):
            lines.append(response.readline().decode().strip())
        return lines[-3].removeprefix("id: "), json.loads(lines[-1].removeprefix("data:"))["n"]

    with serving_live(feed, 0) as url, socket.create_connection(("127.0.0.1", urlsplit(url).port)) as stuck:
        stuck.sendall(b"GET /api/events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert stuck.recv(12) == b"HTTP/1.1 200"
        with urlopen(f"{url}/api/events", timeout=120) as reader:
            for n in range(3):
                feed.on_alerts("p", [{"kind": "deadline", "process": "p", "n": n, "filler": "x" * 8_000_000}])
                number, found = next_alert(reader)
                assert found == n
        with urlopen(
            Request(f"{url}/api/events", headers={"Last-Event-ID": str(int(number) - 1)})
        ) as resumed:
            assert next_alert(resumed) == (number, 2)


def test_a_worker_serves_its_cases_and_alerts(make_rig, model, stream):  # noqa: F811
    rig = make_rig(model=with_settings(model, deadline="2d"))
    rig.feed(stream[:300])
    worker = rig.spawn("worker", "--port", 0, STREAM_RTM_TOKEN="secret")
    url = wait_for(lambda: re.search(r"live page at (\S+)", worker.log.read_text()), "the worker")[1]
    assert fetch(f"{url}/api/cases")[0] == 401
    for path, sign in (("status", '"events":300'), ("alerts", '"deadline"'), ("cases", '"risk"')):
        wait_for(
            lambda path=path, sign=sign: sign in fetch(f"{url}/api/{path}", Authorization="Bearer secret")[1],
            path,
        )


def test_the_demo_serves_the_page_unasked():
    command = [sys.executable, "-m", "stream_rtm", "demo"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as demo:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", demo.stderr.readline())[0]
            assert "Performance spectrum" in fetch(url)[1]
        finally:
            demo.kill()
