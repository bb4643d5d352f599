"""A model: the forecaster, the learner's sample and the tracker's state, and their folder on disk."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest

from stream_rtm.config import Settings
from stream_rtm.errors import StreamRtmError
from stream_rtm.learning import codec
from stream_rtm.learning.coverage import Coverage
from stream_rtm.learning.forecaster import Forecaster
from stream_rtm.learning.screening import Verdict
from stream_rtm.tables import Rows, Snapshot
from stream_rtm.tracking.layout import Layout
from stream_rtm.tracking.state import State

FORMAT = 3
_CASE_IDS, _TABLES, _CHECKSUMS = "case_ids.json", "tables.npz", "checksums.json"


class Summary(msgspec.Struct):
    """What the model was trained on."""

    cases: int
    events: int
    attributes: list[Verdict]


class Manifest(msgspec.Struct):
    format: int
    settings: Settings
    layout: Layout
    history: Summary


class _AnyManifest(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Model:
    """Everything an engine starts from. It is never changed: an engine works on a copy."""

    snapshot: Snapshot

    def __repr__(self) -> str:
        """Not the snapshot, which is long and holds case data."""
        return f"<Model {self.forecaster.version} of the process {self.settings.process}>"

    @cached_property
    def manifest(self) -> Manifest:
        _check_format(self.snapshot.documents["model"])
        return codec.decode(self.snapshot.documents["model"], Manifest)

    @cached_property
    def forecaster(self) -> Forecaster:
        return Forecaster.from_documents(self.snapshot.documents)

    @property
    def settings(self) -> Settings:
        return self.manifest.settings

    @cached_property
    def until_us(self) -> int:
        """When the history ended."""
        return codec.decode(self.snapshot.documents["coverage"], Coverage).until_us

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the folder whole or not at all. It replaces an earlier model, and nothing else."""
        folder = Path(folder).expanduser().resolve()
        check_destination(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            self._write(new)
            if folder.exists():
                folder.rename(old)
            new.rename(folder)

    def _write(self, folder: Path) -> None:
        for name, document in self.snapshot.documents.items():
            (folder / f"{name}.json").write_bytes(document)
        (folder / _CASE_IDS).write_bytes(codec.encode(self.snapshot.case_ids))
        with zipfile.ZipFile(folder / _TABLES, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, rows in self.snapshot.tables.items():
                for part, array in vars(rows).items():
                    with archive.open(f"{name}.{part}.npy", "w", force_zip64=True) as file:
                        np.save(file, array)
        checksums = {path.name: xxh3_64_hexdigest(path.read_bytes()) for path in sorted(folder.iterdir())}
        (folder / _CHECKSUMS).write_bytes(codec.encode(checksums))


def check_destination(folder: Path) -> None:
    """Refuse a place where saving would destroy something other than a model."""
    if not folder.exists():
        return
    own: Collection[str] = ()
    with suppress(OSError, ValueError):
        own = [_CHECKSUMS, *_checksums(folder)]
    if folder.is_file() or any(path.name not in own for path in folder.iterdir()):
        raise StreamRtmError(
            f"{folder} exists and holds something other than a model. Choose another folder."
        )


def load(folder: str | PathLike[str]) -> Model:
    """Open a folder that `Model.save` or `stream-rtm train` wrote.

    If it was saved from an engine, all that the engine had counts as its history, and is not applied again.
    """
    model = load_as_saved(folder)
    if model.snapshot.documents["engine"] == b"{}":
        return model
    coverage = codec.decode(model.snapshot.documents["coverage"], Coverage)
    coverage = coverage.extended_to(State(model.manifest.layout, model.snapshot))
    return Model(model.snapshot | Snapshot({"coverage": codec.encode(coverage)}))


def load_as_saved(folder: str | PathLike[str]) -> Model:
    """Open a folder for a caller that knows where in the stream it was saved, and goes on from there.

    Its checksums must match, since compiled code trusts the row numbers in the tables and trees.
    """
    folder = Path(folder).expanduser()
    if not (folder / "model.json").is_file():
        raise StreamRtmError(
            f"{folder} is not a model: it has no model.json. Make one with `stream-rtm train`."
        )
    try:
        _check_format((folder / "model.json").read_bytes())
        checksums = _checksums(folder)
        files = {name: (folder / name).read_bytes() for name in checksums}
        for name, content in files.items():
            if xxh3_64_hexdigest(content) != checksums[name]:
                raise ValueError(f"{name} is not as it was written")
        snapshot = Snapshot(case_ids=codec.decode(files.pop(_CASE_IDS), dict[int, str | None]))
        with np.load(io.BytesIO(files.pop(_TABLES))) as arrays:
            for name in {key.partition(".")[0] for key in arrays}:
                snapshot.tables[name] = Rows(arrays[f"{name}.index"], arrays[f"{name}.data"])
    except (OSError, ValueError, KeyError) as error:
        raise StreamRtmError(
            f"The model in {folder} is damaged ({error}). Copy or train it again."
        ) from error
    snapshot.documents = {name.removesuffix(".json"): content for name, content in files.items()}
    return Model(snapshot)


def _check_format(manifest: bytes) -> None:
    found = codec.decode(manifest, _AnyManifest).format
    if found != FORMAT:
        remedy = (
            "upgrade stream-rtm" if found > FORMAT else "it predates the first release, so train it again"
        )
        raise StreamRtmError(f"The model has format {found} and this release reads {FORMAT}: {remedy}.")


def _checksums(folder: Path) -> dict[str, str]:
    return codec.decode((folder / _CHECKSUMS).read_bytes(), dict[str, str])
