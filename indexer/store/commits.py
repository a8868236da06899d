"""Change an index: take the right to write, commit, and remove what is no longer named.

On a disk a lock keeps a second job out. An object store has none that ends with its holder, so there both jobs run
and the later commit fails. A job removes only shards that a commit calls dropped, and a commit fails if another
came after the one that it built on. So no commit can name a shard that another job removes.
"""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from indexer.errors import StoreError
from indexer.locations import cause_of, create, exists, files_under, is_url, is_vacant, remove, shown, write
from indexer.store.manifest import (
    FORMAT,
    MARKER,
    DamageError,
    Manifest,
    encode,
    last_commit,
    manifest_location,
    read_manifest,
)
from indexer.store.shard_folders import clear_damage, shard_location, stored_shards

#: Commits whose manifests are kept, so that a job that is about to commit finds its number taken.
KEPT_MANIFESTS = 3


def starting_point(index: str) -> Manifest:
    """Return the commit that a job builds on: an empty one for a new index, or if the last is damaged."""
    if not exists(f"{index}/{MARKER}") and not is_vacant(index):
        raise StoreError(f"{shown(index)} exists and is not an index; name a new or empty folder")
    if number := last_commit(index):
        with contextlib.suppress(DamageError):
            return read_manifest(index)
    return Manifest(commit=number)


@contextlib.contextmanager
def _locked(index: str) -> Iterator[None]:
    from filelock import FileLock, Timeout  # only a writer pays for the import

    try:
        lock = contextlib.nullcontext() if is_url(index) else FileLock(f"{index}/lock").acquire(blocking=False)
    except Timeout:
        raise StoreError(f"{shown(index)} is being written by another job; wait for it to end") from None
    with lock:
        yield


@contextlib.contextmanager
def writing(index: str) -> Iterator[Manifest]:
    """Hold the right to change an index, creating it if need be, and give the commit to build on."""
    try:
        if not starting_point(index).commit:
            write(f"{index}/{MARKER}", b"")
        with _locked(index):
            base = starting_point(index)
            _remove_dropped(index, base)  # the last job may have been stopped before it did
            yield base
    except OSError as error:
        raise StoreError(
            f"{shown(index)} cannot be written: {cause_of(error)}; the last commit and the finished work are kept"
        ) from None


def commit(index: str, manifest: Manifest) -> Manifest:
    """Make a manifest the one after the commit whose number it has. A reader sees all of the change or none."""
    named, stored = {entry.name for entry in manifest.shards}, stored_shards(index)
    dropped = sorted(stored.keys() - named)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    following = replace(manifest, format=FORMAT, commit=manifest.commit + 1, created=now, dropped=dropped)
    try:
        if last_commit(index) != manifest.commit:
            raise FileExistsError
        create(manifest_location(index, following.commit), encode(following))
    except FileExistsError:
        raise StoreError(f"{shown(index)} was changed by another job meanwhile; run this one again") from None
    _remove_dropped(index, following)
    return following


def _remove_dropped(index: str, manifest: Manifest) -> None:
    for name in manifest.dropped:
        clear_damage(index, name)
        remove(shard_location(index, name))
    for name in files_under(f"{index}/manifests"):
        ours = re.fullmatch(r"(\d{8,})\.json(\.\w+\.draft)?", name)
        if ours and (ours[2] or int(ours[1]) <= manifest.commit - KEPT_MANIFESTS):
            remove(f"{index}/manifests/{name}")
