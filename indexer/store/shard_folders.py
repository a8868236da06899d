"""A shard's folder: its files and their checksums. `shard.json` lists them, and is written last."""

import contextlib
import hashlib
import json
import re
import uuid
from collections import Counter
from collections.abc import Iterable

from indexer.errors import StoreError
from indexer.locations import cause_of, files_under, read, remove, shown, write
from indexer.store.manifest import DamageError, ShardEntry

CONTENTS = "shard.json"


def shard_location(index: str, name: str) -> str:
    """Return where a shard is kept."""
    return f"{index}/shards/{name}"


def digest_of(content: bytes) -> str:
    """Return a checksum."""
    return hashlib.sha256(content).hexdigest()


def _entry(name: str, contents: bytes) -> ShardEntry:
    counts = json.loads(contents)["counts"]
    return ShardEntry(name, digest_of(contents), **counts | {"bytes": counts["bytes"] + len(contents)})


def write_folder(index: str, files: dict[str, bytes], counts: dict[str, int]) -> ShardEntry:
    """Store the files of a new shard, and return what the manifest should say of it."""
    name, checksums = uuid.uuid4().hex, {path: digest_of(content) for path, content in files.items()}
    contents = json.dumps({"counts": counts | {"bytes": sum(map(len, files.values()))}, "files": checksums}).encode()
    try:
        for path, content in (files | {CONTENTS: contents}).items():
            write(f"{shard_location(index, name)}/{path}", content)
    except OSError:
        with contextlib.suppress(OSError):  # on a full disk, give the room back
            remove(shard_location(index, name))
        raise
    return _entry(name, contents)


def _checked(index: str, name: str, path: str, checksum: str) -> bytes:
    location = f"{shard_location(index, name)}/{path}"
    try:
        content = read(location)
    except FileNotFoundError:
        raise DamageError(f"{shown(location)} is missing, so its shard is damaged") from None
    except OSError as error:
        raise StoreError(f"{shown(location)} cannot be read: {cause_of(error)}") from None
    if digest_of(content) != checksum:
        raise DamageError(f"{shown(location)} is damaged")
    return content


def read_folder(index: str, entry: ShardEntry, only: Iterable[str] | None = None) -> dict[str, bytes]:
    """Return a shard's files, or some. Each is checked, because Zarr would read a lost chunk as blank paper."""
    checksums = json.loads(_checked(index, entry.name, CONTENTS, entry.checksum))["files"]
    return {path: _checked(index, entry.name, path, checksums[path]) for path in only or checksums}


def find_damage(index: str, entry: ShardEntry) -> list[str]:
    """Check every file of a shard, and return a sentence for each that is not as it was written."""
    damage = []
    try:
        checksums = json.loads(_checked(index, entry.name, CONTENTS, entry.checksum))["files"]
    except DamageError as error:
        return [str(error)]
    for path, checksum in checksums.items():
        try:
            _checked(index, entry.name, path, checksum)
        except DamageError as error:
            damage.append(str(error))
    return damage


def stored_shards(index: str) -> dict[str, int]:
    """Return the bytes in each shard's folder, whether or not a commit names it."""
    sizes: Counter[str] = Counter()
    for path, state in files_under(f"{index}/shards").items():
        if re.match(r"[0-9a-f]{32}/", path):
            sizes[path[:32]] += state.size
    return sizes


def finished_shard(index: str, name: str) -> ShardEntry | None:
    """Return the entry of a shard that no commit names, if its writer got to the end."""
    try:
        return _entry(name, read(f"{shard_location(index, name)}/{CONTENTS}"))
    except FileNotFoundError, ValueError, KeyError, TypeError:
        return None


def note_damage(index: str, name: str) -> None:
    """Ask the next job to check a shard in full. Otherwise it goes by the sizes of the files."""
    write(f"{index}/damaged/{name}", b"")


def noted_damage(index: str) -> set[str]:
    """Return the shards that were found damaged."""
    return set(files_under(f"{index}/damaged"))


def clear_damage(index: str, name: str) -> None:
    """Take back `note_damage`."""
    remove(f"{index}/damaged/{name}")
