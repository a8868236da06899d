"""Check an index against its checksums."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from indexer.errors import StoreError
from indexer.locations import cause_of, shown
from indexer.store.manifest import DamageError, last_commit, read_manifest
from indexer.store.shard_folders import clear_damage, find_damage, note_damage, noted_damage, stored_shards

#: Shards that are read at once, to keep a disk or a network busy.
READING_THREADS = 8


@dataclass(frozen=True)
class Verdict:
    """What `verify` found."""

    commit: int
    shards: int  #: checked
    damage: list[str]  #: a sentence for each file; none if the index is whole
    leftovers: int  #: shards that the commit does not name, which the next job takes up or removes
    damaged_copies: int = 0  #: in this machine's cache; they are removed, and the next search makes them again


def verify_index(index: str) -> Verdict:
    """Read every file of the last commit. Damaged shards are noted in the index, for the next job to rebuild."""
    from indexer.store.cache import drop_damaged  # a night without changes does without numba

    try:
        manifest = read_manifest(index)
    except DamageError as error:
        return Verdict(last_commit(index), 0, [str(error).partition(";")[0]], 0)
    with ThreadPoolExecutor(READING_THREADS) as threads:
        found = list(threads.map(partial(find_damage, index), manifest.shards))
    damage = [sentence for sentences in found for sentence in sentences]
    if damage and last_commit(index) != manifest.commit:  # a job may have replaced those shards
        return verify_index(index)
    noted = noted_damage(index)
    try:
        for entry, sentences in zip(manifest.shards, found, strict=True):
            if sentences:
                note_damage(index, entry.name)
            elif entry.name in noted:  # restored from a backup
                with contextlib.suppress(OSError):
                    clear_damage(index, entry.name)
    except OSError as error:
        raise StoreError(
            f"{'; '.join(damage)}. That cannot be noted in {shown(index)} ({cause_of(error)}); "
            "verify as a user who may write there, then run `symspot index`"
        ) from None
    leftovers = stored_shards(index).keys() - {entry.name for entry in manifest.shards}
    return Verdict(manifest.commit, len(manifest.shards), damage, len(leftovers), drop_damaged(manifest))
