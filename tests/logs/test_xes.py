import pytest

from stream_rtm.logs import xes
from tests.logs.writing import events, reading, refusal, xes_attribute, xes_event, xes_log, xes_trace

ONE = xes_trace("A", xes_event())


def read(folder, body, prolog="", **options):
    return reading(folder, xes_log(body, prolog), "log.xes", **options)


def test_trace_attributes_reach_every_event_wherever_they_stand(tmp_path):
    first = xes_trace(
        "A", xes_event(more=xes_attribute("amount", 1)) + xes_attribute("amount", 9.5) + xes_event()
    )
    frame = read(tmp_path, first + xes_trace("B", xes_event())).events.frame
    assert frame.select("case", "amount", "case:amount").rows() == [
        ("A", 1, 9.5),
        ("A", None, 9.5),
        ("B", None, None),
    ]


def test_where_the_file_is_cut_into_blocks_changes_nothing(tmp_path, monkeypatch):
    body = "".join(
        xes_trace(f"é{n}", xes_event(more=xes_attribute(f"x{n % 3}", n)) * (n % 4)) for n in range(12)
    )
    whole = read(tmp_path, body).events.frame
    monkeypatch.setattr(xes, "_BLOCK", 37)
    assert read(tmp_path, body).events.frame.equals(whole)
    assert whole.height == 18


def test_an_attribute_s_fields_may_stand_in_any_order(tmp_path):
    more = '<string value="x" key="note"/><int key="n" value="2" unit="kg"/><string key="bare"/>'
    row = read(tmp_path, xes_trace("A", xes_event(more=more))).events.frame.row(0, named=True)
    assert dict(list(row.items())[5:]) == {"note": "x", "n": 2}


def test_what_follows_a_list_or_an_event_is_not_taken_for_a_part_of_it(tmp_path):
    tags = '<list key="tags"><string key="t" value="a"/></list>'
    described = '<string key="note" value="x"><string key="t" value="b"/></string>'
    body = xes_trace("A", xes_event(more=tags + described) + tags + described) + '<int key="n" value="1"/>'
    row = read(tmp_path, body).events.frame.row(0, named=True)
    assert dict(list(row.items())[5:]) == {"tags": "a", "note": "x", "case:tags": "a", "case:note": "x"}


def test_a_global_never_stands_in_for_a_missing_value(tmp_path):
    declared = '<global scope="event"><date key="time:timestamp" value="1970-01-01T00:00:00Z"/>'
    declared += '<string key="org:resource" value="UNKNOWN"/></global>'
    body = declared + xes_trace("A", xes_event() + xes_event(timestamp=None))
    assert "no timestamp (line 4)" in refusal(tmp_path, xes_log(body))
    assert read(tmp_path, body, skip_bad_rows=True).events.attributes == []


def test_a_classifier_is_used_on_request_or_when_events_have_no_name(tmp_path):
    classifier = """<classifier name="By kind" keys="'the kind' lifecycle:transition"/>"""
    more = xes_attribute("the kind", "Call") + xes_attribute("lifecycle:transition", "start")
    named, nameless = (classifier + xes_trace("A", xes_event(name, more=more)) for name in ("Pay", None))
    assert read(tmp_path, named).events.frame["activity"][0] == "Pay"
    assert read(tmp_path, named, activity="By kind").events.frame["activity"][0] == "Call+start"
    assert read(tmp_path, nameless).events.frame["activity"][0] == "Call+start"


def test_nested_attributes_never_replace_the_event_s_own(tmp_path):
    more = """<string key="note" value="x"><string key="concept:name" value="inner"/></string>
        <list key="tags"><values>
          <string key="concept:name" value="a"/><int key="t" value="2"/></values></list>
        <container key="address"><string key="city" value="Pisa"/>
          <list key="lines"><string key="line" value="up"/></list></container>
        <string key="after" value="y"/>"""
    statistics = '<int key="total" value="1"><int key="concept:name" value="1"/></int>'
    row = read(tmp_path, statistics + xes_trace("A", xes_event(more=more))).events.frame.row(0, named=True)
    assert row["activity"] == "Pay"
    assert dict(list(row.items())[5:]) == {
        "note": "x",
        "tags": "a, 2",
        "address.city": "Pisa",
        "address.lines": "up",
        "after": "y",
    }


def test_entities_and_namespace_prefixes_are_resolved(tmp_path):
    content = xes_log(ONE.replace("Pay", "&firm; &amp; caf&#233;"), '<!DOCTYPE log [<!ENTITY firm "Acme">]>')
    for tag in ("log", "trace", "event", "string", "date"):
        content = content.replace(f"<{tag}", f"<x:{tag}").replace(f"</{tag}", f"</x:{tag}")
    assert events(tmp_path, content)["activity"][0] == "Acme & café"


@pytest.mark.parametrize(
    "doctype", ['log [<!ENTITY e SYSTEM "{}">]', 'log SYSTEM "{}"', 'log [<!ENTITY % p SYSTEM "{}"> %p;]']
)
def test_external_entities_are_never_resolved(tmp_path, doctype):
    (other := tmp_path / "other.txt").write_text("elsewhere")
    content = xes_log(ONE.replace("Pay", "&e;"), f"<!DOCTYPE {doctype.format(other.as_uri())}>")
    assert "never resolved" in refusal(tmp_path, content)


def test_entities_that_multiply_are_refused(tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    content = xes_log(ONE.replace("Pay", "&e9;"), f'<!DOCTYPE log [<!ENTITY e0 "text">{entities}]>')
    assert "amplification" in refusal(tmp_path, content)


@pytest.mark.parametrize(
    ("encoding", "given"), [("utf-16", None), ("iso-8859-1", None), ("shift_jis", "shift_jis")]
)
def test_the_declared_or_the_given_encoding_is_used(tmp_path, encoding, given):
    content = xes_log(ONE.replace("Pay", "§"), f'<?xml version="1.0" encoding="{encoding}"?>').encode(
        encoding
    )
    assert events(tmp_path, content, "log.xes", encoding=given)["activity"][0] == "§"


def test_a_misspelt_event_is_not_lost_silently(tmp_path):
    (warning,) = read(
        tmp_path, xes_trace("A", xes_event() + xes_event().replace("event>", "Event>"))
    ).warnings
    assert "'Event' (first at line 4)" in warning


def test_odd_traces_are_pointed_out(tmp_path):
    empty, shared = read(tmp_path, ONE + ONE + xes_trace("B", "")).warnings
    assert empty == "1 trace without events left out."
    assert "share an id" in shared
    nameless = read(tmp_path, xes_trace(None, xes_event()) * 2)
    assert nameless.events.frame["case"].to_list() == ["1", "2"]
    assert "numbered" in nameless.warnings[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n<!DOCTYPE html><html><body>Sign in<br></body></html>", "web page"),
        ('<?xml version="1.0"?><!-- saved --><html><head></head></html>', "web page"),
        ("<WorkflowLog/>", "not XES"),
        (xes_log(""), "no events"),
        (xes_log(ONE)[:-20], "cut short"),
        (xes_log(ONE.replace("Pay", "R&D")), "line 3"),
        (xes_log(ONE.replace("Pay", "<b>")), "not written as &amp; or &lt;"),
        (xes_log(ONE + xes_event(), '\ufeff\n\n<?xml version="1.0"?>'), "no case (line 7)"),
        (xes_log(ONE + xes_event(), "\n\n"), "no case (line 7)"),
        (xes_log(ONE.replace("Pay", "é")).encode("cp1252"), "--encoding"),
        (xes_log(ONE + xes_event()), "no case (line 5)"),
        (xes_log(ONE + xes_trace(None, xes_event())), "no case (line 6)"),
        (xes_log(xes_trace("A", ONE)), "<trace> belongs"),
        (xes_log(xes_trace("A", xes_event(more=xes_event()))), "<event> belongs"),
        (xes_log(xes_trace("A", xes_event(more=xes_attribute("concept:name", "Ship")))), "two values"),
        (xes_log(xes_trace("A", xes_event(more='<list key="a">' * 100))), "64 levels of nesting"),
    ],
)
def test_a_bad_document_is_refused_with_its_cause(tmp_path, content, cause):
    assert cause in refusal(tmp_path, content, "log.xes")
