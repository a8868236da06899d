"""The manifest names an index's shards. Creating the next numbered one is the commit."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from indexer.errors import StoreError
from indexer.reading.archive import Skipped

FORMAT = 1
#: An empty file that says the folder is an index. It is also what a writer locks.
MARKER = "symspot-index"


@dataclass(frozen=True)
class ShardEntry:
    """A shard, as the manifest lists it."""

    name: str
    checksum: str
    bytes: int
    drawings: int
    pages: int
    parts: int
    representatives: int


@dataclass(frozen=True)
class Manifest:
    """One whole state of an index."""

    format: int
    commit: int
    created: str
    archive: str
    shards: list[ShardEntry]
    skipped: list[Skipped]


def shard_folder(index: Path, name: str) -> Path:
    """Return where a shard is kept."""
    return index / "shards" / name


def _commits(index: Path) -> list[Path]:
    return sorted((index / "manifests").glob("[0-9]" * 8 + ".json"))


def _fields_of(path: Path) -> dict[str, Any]:
    """Return what a manifest says, nothing if it is damaged. One of a newer format is refused."""
    try:
        fields = dict(json.loads(path.read_bytes()))
        newer = fields["format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        return {}
    if newer:
        raise StoreError(
            f"{path.parent.parent} has format {fields['format']}, and this symspot reads {FORMAT}; upgrade symspot"
        )
    return fields


def read_manifest(index: Path) -> Manifest:
    """Return the last commit."""
    if not (index / MARKER).exists():
        state = "is not an index" if index.exists() else "does not exist"
        raise StoreError(f"{index} {state}; make an index with `symspot index ARCHIVE INDEX`")
    if not (commits := _commits(index)):
        raise StoreError(f"{index} is not finished; wait for `symspot index`, or run it again")
    fields = _fields_of(commits[-1])
    try:
        shards, skipped = [ShardEntry(**row) for row in fields["shards"]], [Skipped(*row) for row in fields["skipped"]]
        fields.update(shards=shards, skipped=skipped)
        return Manifest(**fields)
    except (KeyError, TypeError):
        raise StoreError(f"{commits[-1]} is damaged; run `symspot index` again") from None


@contextmanager
def writing(index: Path) -> Iterator[None]:
    """Hold the right to change an index, creating its folder if need be. No other folder is ever written to."""
    from filelock import FileLock, Timeout  # only a writer pays for the import

    if index.exists() and not (index / MARKER).exists() and (not index.is_dir() or any(index.iterdir())):
        raise StoreError(f"{index} exists and is not an index; name a new or empty folder")
    index.mkdir(parents=True, exist_ok=True)
    (index / MARKER).touch()
    try:
        lock = FileLock(index / "lock").acquire(blocking=False)
    except Timeout:
        raise StoreError(f"{index} is being written by another job; wait for it to end") from None
    with lock:
        for path in _commits(index)[-1:]:
            _fields_of(path)
        (index / "manifests").mkdir(exist_ok=True)
        try:
            yield
        finally:
            _remove_leftovers(index)


def commit(index: Path, archive: str, shards: list[ShardEntry], skipped: list[Skipped]) -> Manifest:
    """Make these shards the index's content. A reader sees all of the change or none."""
    number = max((int(path.stem) for path in _commits(index)), default=0) + 1
    manifest = Manifest(FORMAT, number, datetime.now(UTC).isoformat(timespec="seconds"), archive, shards, skipped)
    draft = index / "manifests" / f"{uuid.uuid4().hex}.draft"
    with draft.open("w", encoding="utf-8") as file:
        json.dump(asdict(manifest), file, indent=1)
        file.flush()
        os.fsync(file.fileno())
    draft.rename(draft.with_name(f"{number:08}.json"))
    return manifest


def _remove_leftovers(index: Path) -> None:
    """Keep the last two commits, the older for readers that are just opening it, and remove all else."""
    kept = _commits(index)[-2:]
    named = {shard["name"] for path in kept for shard in _fields_of(path).get("shards", ())}
    for path in {*_commits(index), *(index / "manifests").glob("*.draft")} - set(kept):
        path.unlink()
    for folder in (index / "shards").glob("[0-9a-f]" * 32):
        if folder.name not in named:
            shutil.rmtree(folder, ignore_errors=True)


def summarize(manifest: Manifest) -> dict[str, Any]:
    """Return what an index holds, as plain values."""
    totals = ("drawings", "pages", "parts", "representatives", "bytes")
    return {
        **{name: getattr(manifest, name) for name in ("archive", "created", "commit", "format")},
        "shards": len(manifest.shards),
        **{name: sum(getattr(shard, name) for shard in manifest.shards) for name in totals},
        "skipped": [row._asdict() for row in manifest.skipped],
    }
