"""A process's state in Redis. Every change is one run of `write.lua`, which refuses a stale owner.

The keys start with `stream-rtm:{PROCESS}:`; docs/operations.md lists them.
"""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from stream_rtm.errors import StreamRtmError
from stream_rtm.runtime.connection import plain_errors
from stream_rtm.runtime.ledger import Ledger, Plan
from stream_rtm.runtime.outages import OutageError
from stream_rtm.runtime.pages import ranges_by_page, rows_from
from stream_rtm.tables import Snapshot

FORMAT = 3
WAYS_BACK = (
    "Run `stream-rtm state restore BACKUP` to go on from a backup, or "
    "`stream-rtm state rebuild --model MODEL` to start from a model and read the topic again."
)

Operation = tuple[str, str, str | bytes | int, str | bytes | int]


class Stored(NamedTuple):
    snapshot: Snapshot
    ledger: Ledger
    plan: Plan | None = None
    """A batch that was begun and not committed."""


class Keys(NamedTuple):
    head: str
    sizes: str
    documents: str
    cases: str
    models: str
    table: str


class Store:
    def __init__(self, client: Any, process: str) -> None:
        self.client, self.process = client, process
        self.keys = Keys(*(f"stream-rtm:{{{process}}}:{name}" for name in Keys._fields))
        self._script = client.register_script(files(__package__).joinpath("write.lua").read_text())
        self._owner, self._batch = uuid.uuid4().hex, 0

    @plain_errors()
    def exists(self) -> bool:
        found = self.client.hget(self.keys.head, "format")
        if found is not None and int(found) != FORMAT:
            early = "it predates the first release, so run `stream-rtm state rebuild --model MODEL --force`"
            raise StreamRtmError(
                f"The state of {self.process} in Redis has format {int(found)} and this release reads "
                f"{FORMAT}: {'upgrade stream-rtm' if int(found) > FORMAT else early}."
            )
        return found is not None

    def require(self) -> None:
        if not self.exists():
            raise StreamRtmError(
                f"Redis holds no state for the process {self.process}. Check --process and --redis."
            )

    def claim(self) -> Stored:
        """Become the owner, so that no earlier one can write again, and then read the state."""
        self._write("whole", [("set", self.keys.head, "owner", self._owner)])
        return self.read()

    @plain_errors()
    def read(self) -> Stored:
        """The state as of one commit, even while its owner goes on."""
        self.require()
        self._write("whole", [])
        keys, pages = self.keys, []
        while True:
            reading = self.client.pipeline().hkeys(keys.sizes).hgetall(keys.head)
            reading.hgetall(keys.documents).hkeys(keys.cases).hvals(keys.cases)
            for page in (pages := self.client.hkeys(keys.sizes)):
                reading.get(page)
            pages_then, head, documents, rows, ids, *contents = reading.execute()
            if set(pages_then) == set(pages):
                break
        # A large state is converted part by part, and each part let go, so that it is never held thrice.
        case_ids: dict[int, str | None] = dict(zip(map(int, rows), map(bytes.decode, ids), strict=True))
        del rows, ids
        widths = msgspec.json.decode(head[b"widths"])
        by_table: dict[str, dict[int, bytes]] = {name: {} for name in widths}
        for page in reversed(pages):
            _, table, number = page.decode().rsplit(":", 2)
            by_table[table][int(number)] = contents.pop()
        snapshot = Snapshot(
            {name.decode(): document for name, document in documents.items()},
            {name: rows_from(by_table.pop(name), width) for name, width in widths.items()},
            case_ids,
        )
        self._batch = int(head[b"batch"])
        plan = msgspec.msgpack.decode(head[b"plan"], type=Plan) if b"plan" in head else None
        return Stored(snapshot, msgspec.json.decode(head[b"ledger"], type=Ledger), plan)

    def check(self) -> None:
        """Raise what a write would raise."""
        self._write("owner", [])

    def record(self, plan: Plan) -> None:
        self._write("owner", [("set", self.keys.head, "plan", msgspec.msgpack.encode(plan))])

    def commit(self, changes: Snapshot, ledger: Ledger, models: Mapping[str, bytes | None]) -> None:
        """Lay the changes over the state and strike the plan. A model of None is deleted."""
        head = self.keys.head
        closing: list[Operation] = [("set", head, "batch", self._batch + 1), ("unset", head, "plan", "")]
        self._write("owner", chain(self._laying(changes, ledger, models), closing))
        self._batch += 1

    def replace(self, stored: Stored, models: Mapping[str, bytes | None], *, overwrite: bool) -> bool:
        """Write a whole state, which has no owner. False if there is one already and it is to be kept."""
        keys, (snapshot, ledger, plan) = self.keys, stored
        widths = {name: rows.data.shape[1] for name, rows in snapshot.tables.items()}
        head: dict[str, bytes | int] = {"format": FORMAT, "batch": 0, "widths": msgspec.json.encode(widths)}
        if plan:
            head["plan"] = msgspec.msgpack.encode(plan)
        operations: list[Operation] = [("delete_pages", "", "", "")]
        operations += [("delete", key, "", "") for key in keys]
        operations += [("set", keys.head, field, value) for field, value in head.items()]
        operations += self._laying(snapshot, ledger, models)
        return self._write("none" if overwrite else "absent", operations)

    def _laying(
        self, changes: Snapshot, ledger: Ledger, models: Mapping[str, bytes | None]
    ) -> Iterator[Operation]:
        keys = self.keys
        yield "set", keys.head, "ledger", msgspec.json.encode(ledger)
        yield "fields", keys.cases, msgspec.json.encode(changes.case_ids), ""
        for name, document in changes.documents.items():
            yield "set", keys.documents, name, document
        for name, model in models.items():
            yield ("set", keys.models, name, model) if model else ("unset", keys.models, name, "")
        for name, rows in changes.tables.items():
            for page, ranges, data in ranges_by_page(rows):
                yield "ranges", f"{keys.table}:{name}:{page}", ranges, data

    @plain_errors()
    def _write(self, guard: str, operations: Iterable[Operation]) -> bool:
        words = [guard, self._owner, self._batch, *chain.from_iterable(operations)]
        answer = self._script(self.keys[:4], words).decode()
        if answer == "damaged":
            raise StreamRtmError(
                f"Redis has lost part of the state of {self.process}. {WAYS_BACK} Either needs --force."
            )
        if answer in _PASSING:
            raise OutageError(_PASSING[answer])
        return bool(answer == "ok")


_PASSING = {
    "fenced": "Another worker or a `state` command has taken the process over, so this one wrote nothing.",
    "behind": "Redis has lost its latest commits, so the state is read from it again.",
    "missing": "The state is gone from Redis.",
}
