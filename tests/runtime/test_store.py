"""The state in Redis: what is written, and who is refused."""

import uuid

import pytest

from stream_rtm import Engine, Model, StreamRtmError
from stream_rtm.runtime import pages
from stream_rtm.runtime.connection import check_eviction, connect
from stream_rtm.runtime.ledger import Ledger, Plan
from stream_rtm.runtime.outages import OutageError
from stream_rtm.runtime.store import Store, Stored
from stream_rtm.tables import Snapshot
from tests.runtime.rig import plain
from tests.services import Redis


@pytest.fixture
def store(redis_url, model, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_BYTES", 10_000)
    store = Store(connect(redis_url), uuid.uuid4().hex)
    assert store.replace(Stored(model.snapshot, Ledger()), {}, overwrite=False)
    return store


def test_commits_add_up_to_the_engines_state_and_write_only_what_changed(store, stream):
    engine = Engine(Model(store.claim().snapshot))
    engine.is_delegate_busy = True
    for events in stream[:-1].chunks(300):
        engine.process(events)
        store.commit(engine.changes(), Ledger(), {})
    engine.process({"case": 'a "new"\x00 cäse', "activity": "x", "timestamp": engine.tracker.clock_us})
    changes = engine.changes()
    store.commit(changes, Ledger(offsets={3: 5}), {})
    assert [len(changes.tables[name].index) for name in ("cases", "trail")] == [1, 1]
    assert plain(store.read().snapshot) == plain(engine.model().snapshot)
    assert store.read().ledger.offsets == {3: 5}


def test_a_successor_gets_the_plan_and_the_old_owner_is_refused(store):
    plan, successor = Plan(b"\0\0", {0: 1}, 5), Store(store.client, store.process)
    store.claim()
    store.record(plan)
    assert successor.claim().plan == plan
    for write in (lambda: store.record(plan), lambda: store.commit(Snapshot({"x": b"1"}), Ledger(), {})):
        with pytest.raises(OutageError, match="taken the process over"):
            write()
    successor.commit(Snapshot(), Ledger(), {})
    assert store.read().plan is None and "x" not in store.read().snapshot.documents


def test_an_owner_notices_that_redis_has_lost_commits(store):
    store.claim()
    earlier = store.client.dump(store.keys.head)
    store.commit(Snapshot(), Ledger(), {})
    store.client.restore(store.keys.head, 0, earlier, replace=True)
    with pytest.raises(OutageError, match="lost its latest commits"):
        store.commit(Snapshot(), Ledger(), {})


@pytest.mark.parametrize("key", ["cases", "documents", "sizes", "head", "table:trail:1"])
def test_a_lost_key_is_noticed(store, model, key):
    store.claim()
    assert store.client.delete(store.keys.head.removesuffix("head") + key)
    with pytest.raises(StreamRtmError, match="lost part of the state"):
        store.commit(Snapshot(), Ledger(), {})
    store.replace(Stored(model.snapshot, Ledger()), {}, overwrite=True)
    assert plain(store.read().snapshot) == plain(model.snapshot)


def test_a_replaced_state_keeps_nothing_of_the_old_one(store, model, stream):
    engine = Engine(Model(store.claim().snapshot), learn=False)
    engine.process(stream)
    store.commit(engine.changes(), Ledger(), {})
    store.client.delete(store.keys.sizes)
    store.replace(Stored(model.snapshot, Ledger()), {}, overwrite=True)
    engine = Engine(model, learn=False)
    store.claim()
    engine.process(stream[:300])
    store.commit(engine.changes(), Ledger(), {})
    assert plain(store.read().snapshot) == plain(engine.model().snapshot)


@pytest.mark.parametrize(("found", "remedy"), [(99, "upgrade"), (1, "state rebuild")])
def test_another_format_is_refused(store, found, remedy):
    store.client.hset(store.keys.head, "format", found)
    with pytest.raises(StreamRtmError, match=f"has format {found} .*{remedy}"):
        store.read()


def test_a_redis_that_evicts_is_refused_and_a_full_one_takes_no_part_of_a_commit(model):
    with Redis() as server:
        store = Store(connect(server.address), "p")
        store.replace(Stored(model.snapshot, Ledger()), {}, overwrite=False)
        store.claim()
        store.client.config_set("maxmemory", 1)
        with pytest.raises(OutageError, match="Redis is full"):
            store.commit(Snapshot(case_ids=dict.fromkeys(model.snapshot.case_ids)), Ledger(), {})
        store.client.config_set("maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
        assert plain(store.read().snapshot) == plain(model.snapshot)
        with pytest.raises(StreamRtmError, match="Set it to noeviction"):
            check_eviction(store.client)
