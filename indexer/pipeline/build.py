"""Build an index: plan the shards, run the graph, commit."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from dask.system import CPU_COUNT
from distributed import Client, Future, KilledWorker, as_completed
from distributed.system import MEMORY_LIMIT

from indexer.errors import DrawingError, StoreError, UsageError
from indexer.pipeline import tasks
from indexer.pipeline.local_cluster import local_cluster
from indexer.reading.archive import Listing, Skipped, list_archive, printable
from indexer.store.manifest import ShardEntry, commit, writing

#: A shard's limits. More pages share more representatives, but all are in one worker's memory at once.
SHARD_DRAWINGS, SHARD_FILE_BYTES = 128, 256 << 20
#: Bytes of memory to have for each worker that is started by default.
WORKER_MEMORY = 2 << 30

Batch = list[tuple[str, Path]]
#: Is told the number of drawings done, and of all.
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Report:
    """What a build did."""

    drawings: int  #: indexed
    pages: int
    skipped: list[Skipped]
    other_files: int  #: in the archive, but not drawings


def _plan(listing: Listing) -> list[Batch]:
    batches: list[Batch] = [[]]
    size = 0
    for name, path in listing.drawings:
        if len(batches[-1]) == SHARD_DRAWINGS or size > SHARD_FILE_BYTES:
            batches.append([])
            size = 0
        batches[-1].append((name, path))
        size += os.path.getsize(path) if os.path.exists(path) else 0
    return batches


def _outcome(name: str, future: Future) -> Future | Skipped:
    """Return an extraction for the shard to take up; one that crashed is a skipped drawing."""
    if future.status != "error":
        return future
    error = future.exception()
    if isinstance(error, KilledWorker | MemoryError):
        return Skipped(name, "reading it ran out of memory or crashed the worker; try fewer --workers")
    return Skipped(name, f"symspot failed on it ({type(error).__name__}: {error})")


def _run(
    client: Client, index: Path, batches: list[Batch], ahead: int, progress: Progress
) -> tuple[list[ShardEntry], list[Skipped]]:
    """Extract each drawing in a task of its own, and write a shard as soon as its drawings are done.

    Only `ahead` batches are under way at once, so memory does not grow with the archive.
    """
    total, done = sum(map(len, batches)), 0
    extractions: dict[int, list[Future]] = {}
    writes = []

    def start(number: int) -> None:
        if number < len(batches):
            extractions[number] = client.map(
                tasks.extract, *zip(*batches[number], strict=True), pure=False, priority=-number
            )

    for number in range(ahead):
        start(number)
    for number, batch in enumerate(batches):
        for _ in as_completed(extractions[number], loop=client.loop):
            done += 1
            progress(done, total)
        outcomes = [_outcome(name, future) for (name, _), future in zip(batch, extractions.pop(number), strict=True)]
        writes.append(client.submit(tasks.store, index, *outcomes, pure=False, priority=1))
        client.gather([write for write in writes[-ahead:] if write.status == "error"])  # a full disk ends the job now
        start(number + ahead)
    results = client.gather(writes)
    return [entry for entries, _ in results for entry in entries], [row for _, rows in results for row in rows]


def build_index(archive: Path, index: Path, workers: int | None, progress: Progress) -> Report:
    """Index an archive. An index that is there stays whole and searchable until the new one replaces it."""
    if workers is not None and workers < 1:
        raise UsageError(f"workers must be at least 1, not {workers}")
    listing = list_archive(archive, leave_out=index)
    workers = min(workers or max(1, min(CPU_COUNT, MEMORY_LIMIT // WORKER_MEMORY)), len(listing.drawings))
    try:
        with writing(index):
            tasks.compile_kernels()
            progress(0, len(listing.drawings))
            with local_cluster(workers) as client:
                shards, skipped = _run(
                    client, index.absolute(), _plan(listing), 2 + workers // SHARD_DRAWINGS, progress
                )
            if not shards:
                raise DrawingError(
                    f"{archive}: no drawing could be read; the first, {skipped[0].drawing}: {skipped[0].reason}"
                )
            skipped = listing.skipped + skipped
            commit(index, printable(str(archive.absolute())), shards, skipped)
    except OSError as error:
        raise StoreError(f"{index} cannot be written: {error.strerror or error}") from None
    except KilledWorker:
        raise StoreError(
            f"{index}: a worker died while writing a shard, likely short of memory; try fewer --workers"
        ) from None
    return Report(
        sum(shard.drawings for shard in shards), sum(shard.pages for shard in shards), skipped, listing.other_files
    )
