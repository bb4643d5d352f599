"""A backup: a folder with a process's state as a model, and its place in the topic."""

from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from stream_rtm.errors import StreamRtmError
from stream_rtm.learning.model import Model, load_as_saved
from stream_rtm.runtime.ledger import Ledger, Plan
from stream_rtm.runtime.store import FORMAT, Store, Stored


class _Position(msgspec.Struct):
    format: int
    ledger: Ledger
    plan: Plan | None


def back_up(store: Store, folder: Path) -> Stored:
    """Write a new folder, whole or not at all."""
    if folder.exists():
        raise StreamRtmError(f"{folder} exists. Each backup needs a new folder.")
    stored = store.read()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
        new = Path(scratch, "new")
        Model(stored.snapshot).save(new / "model")
        (new / "position.json").write_bytes(
            msgspec.json.encode(_Position(FORMAT, stored.ledger, stored.plan))
        )
        new.rename(folder)
    return stored


def read_backup(folder: Path) -> Stored:
    try:
        position = msgspec.json.decode((folder / "position.json").read_bytes(), type=_Position)
    except (OSError, ValueError) as error:
        raise StreamRtmError(f"{folder} is not a folder that `state backup` wrote ({error}).") from None
    if position.format != FORMAT:
        raise StreamRtmError(f"The backup has format {position.format} and this release reads {FORMAT}.")
    return Stored(load_as_saved(folder / "model").snapshot, position.ledger, position.plan)
