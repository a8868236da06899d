"""How drawings are grouped into shards, when they are first read and when shards are merged."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from indexer.pipeline.draft import Draft, Held
from indexer.reading.archive import File

#: A shard's limits. More pages make longer posting lists, but all are in one process's memory at once.
SHARD_DRAWINGS, SHARD_PARTS = 128, 1_000_000
#: Batches for each worker, so that all end together and a stopped job loses little, and the least drawings in one.
BATCHES_PER_WORKER, SMALLEST_BATCH = 4, 32
#: A shard is small under this share of both limits. They are merged when there are more than a number of them,
#: and more than a share of all, as each costs a search a little.
SMALL, MOST_SMALL, MOST_SMALL_SHARE = 0.5, 4, 0.1
#: A shard is rewritten when this share of its parts is deleted, since a search still reads those.
MOST_DELETED = 0.2


def batches_of(files: Sequence[File], workers: int) -> list[Sequence[File]]:
    """Cut files into runs of equal length, a whole number of them for each worker."""
    rounds = max(
        min(BATCHES_PER_WORKER, len(files) // SMALLEST_BATCH // workers), -(-len(files) // SHARD_DRAWINGS // workers)
    )
    cuts = np.linspace(0, len(files), rounds * workers + 1).round().astype(int).tolist()
    return [files[start:end] for start, end in pairwise(cuts) if start < end]


def is_full(drawings: int, parts: int, share: float = 1.0) -> bool:
    """Say whether a shard has reached a share of either limit."""
    return drawings >= share * SHARD_DRAWINGS or parts >= share * SHARD_PARTS


def groups_of(drawings: Sequence[Held]) -> list[list[Held]]:
    """Pack drawings that are in shards already into new ones, so that each old shard is read few times."""
    groups: list[list[Held]] = []
    parts = 0
    for held in sorted(drawings):
        if not groups or is_full(len(groups[-1]), parts):
            groups.append([])
            parts = 0
        groups[-1].append(held)
        parts += held.record.parts
    return groups


def due_for_compaction(draft: Draft, thorough: bool) -> list[Held]:
    """Return the drawings of the shards that should be rewritten: all that would gain, or those that gain enough."""
    shards, stale, small = draft.by_shard(), set(), set()
    for name, present in shards.items():
        records, written = [held.record for held in present], draft.written[name]
        parts, all_parts = (sum(record.parts + 1 for record in some) for some in (records, written))
        if set(records) != set(written) if thorough else parts < (1 - MOST_DELETED) * all_parts:
            stale.add(name)
        if not is_full(len(records), parts, SMALL):
            small.add(name)
    merge = len(small | stale) > 1 if thorough else len(small) > max(MOST_SMALL, MOST_SMALL_SHARE * len(shards))
    return [held for name in (stale | small if merge else stale) for held in shards[name]]
