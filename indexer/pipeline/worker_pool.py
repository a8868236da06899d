"""The coordinator's side of the workers. The cluster is started only if there is work for it."""

import contextlib
import os
import queue
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Any

from indexer.errors import ClusterError, UsageError
from indexer.pipeline import tasks
from indexer.pipeline.cluster_file import read_cluster
from indexer.pipeline.draft import Draft, Held
from indexer.pipeline.packing import batches_of, groups_of
from indexer.reading.archive import File, Skipped
from indexer.store.verifying import READING_THREADS

if TYPE_CHECKING:
    from distributed import Client

#: Is told the number of drawings done, and of all.
Progress = Callable[[int, int], None]
#: Seconds between looks at the workers, and seconds without any after which the job gives up.
WATCH_SECONDS, LONGEST_ALONE = 0.5, 600


def in_threads(function: Callable[[File], str], files: Sequence[File]) -> list[str]:
    """Map a function that mostly waits for files."""
    with ThreadPoolExecutor(READING_THREADS) as threads:
        return list(threads.map(function, files))


class WorkerPool(contextlib.ExitStack):
    """The workers of one job."""

    def __init__(self, job: tasks.Job, cluster: str | os.PathLike[str] | None, workers: int | None) -> None:
        super().__init__()
        self._job, self._cluster, self._workers, self._settings = job, cluster, workers, read_cluster(cluster)
        self._is_local = self._settings["kind"] == "local"
        if workers is not None and workers < 1:
            raise UsageError(f"workers must be at least 1, not {workers}")
        if workers is not None and not self._is_local:
            raise UsageError("a number of workers is for this machine; a cluster has its own")

    @cached_property
    def _client(self) -> Client:
        from indexer.pipeline.clusters import open_cluster  # a night without changes does without Dask

        client = self.enter_context(open_cluster(self._cluster, self._workers))
        self.callback(self._dismiss, client)
        client.run(tasks.check_worker, self._job)
        return client

    def _dismiss(self, client: Client) -> None:
        if client.status == "running":
            with contextlib.suppress(OSError):
                client.run(tasks.end_job, self._job.name, on_error="ignore")

    def spread(self, function: Callable[[File], str], files: Sequence[File]) -> Iterable[str]:
        """Map a light function over files, where the files are near."""
        if self._is_local:
            return in_threads(function, files)
        batches = batches_of(files, self._threads())
        found = self._run(lambda batch: [function(file) for file in batch], [(batch,) for batch in batches])
        return [value for values in found for value in values]

    def _threads(self) -> int:
        """Return how many tasks the cluster will run at once, counting workers that are still in a queue."""
        ordered = self._settings.get("jobs", 0) * self._settings.get("cores", 0) or self._settings.get("workers", 0)
        return int(max(1, 0 if self._is_local else ordered, sum(self._client.nthreads().values())))

    def _run(self, function: Any, calls: Sequence[tuple[Any, ...]], tick: Callable[[], None] = lambda: None) -> Any:
        """Return the results of tasks, in order. The first that fails ends the job."""
        from distributed import KilledWorker

        client, last_company = self._client, time.monotonic()
        try:
            pending = {client.submit(function, *call, pure=False): number for number, call in enumerate(calls)}
            ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
            for future in pending:
                future.add_done_callback(ended.put)
            results = [None] * len(calls)
            while pending:
                with contextlib.suppress(queue.Empty):
                    future = ended.get(timeout=WATCH_SECONDS)
                    results[pending.pop(future)] = future.result()
                    future.release()  # or Dask would do the task again when its worker is lost
                tick()
                if client.nthreads():
                    last_company = time.monotonic()
                elif time.monotonic() - last_company > LONGEST_ALONE:
                    raise ClusterError("the cluster has lost all its workers; the finished work is kept")
            return results
        except (KilledWorker, CancelledError) as error:
            lost = "workers died again and again" if isinstance(error, KilledWorker) else "the scheduler was lost"
            raise ClusterError(f"{lost}; the finished work is kept, so run the job again") from None

    def read(self, files: Sequence[File], draft: Draft, progress: Progress) -> list[Skipped]:
        """Read drawings into new shards, add those to `draft`, and return the drawings that failed."""
        if not files:
            return []
        done: set[str] = set()
        progress(0, len(files))
        self._client.subscribe_topic(self._job.name, lambda event: done.add(event[1]))
        calls = [(self._job, batch) for batch in batches_of(files, self._threads())]
        skipped = _take(self._run(tasks.index_files, calls, lambda: progress(len(done), len(files))), draft)
        progress(len(files), len(files))
        return skipped

    def rewrite(self, drawings: Sequence[Held], draft: Draft) -> None:
        """Pack drawings that are in shards already into new ones, and add those to `draft`."""
        calls = [
            (self._job, group, {held.shard: draft.entries[held.shard] for held in group})
            for group in groups_of(drawings)
        ]
        if calls:
            _take(self._run(tasks.rewrite, calls), draft)


def _take(results: Iterable[tuple[list[tasks.Written], list[Skipped]]], draft: Draft) -> list[Skipped]:
    failed = []
    for written, skipped in results:
        for entry, records in written:
            draft.add_shard(entry, records)
        failed += skipped
    return failed
