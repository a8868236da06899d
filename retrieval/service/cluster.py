"""A commit whose shards are spread over Dask workers."""

import dataclasses
import hashlib
import threading
import time
import uuid
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from functools import partial
from typing import Any

from distributed import Client, Future, KilledWorker

from indexer.errors import ClusterError
from indexer.pipeline.clusters import open_cluster
from indexer.store.cache import open_shards
from indexer.store.manifest import Manifest, read_manifest
from indexer.store.shard import Shard
from retrieval.query.supervision import StoppedError, Supervision, check_wanted, current
from retrieval.results.pages import Place, live_places
from retrieval.search import Spread
from retrieval.snapshot import Snapshot, spread

#: Seconds that a search waits for a worker, when the cluster has none, and between looks at that.
PATIENCE, LOOK_INTERVAL = 10.0, 1.0
#: A worker keeps this many shares mapped: its own of two commits, and those of workers that were lost.
MOST_SHARES = 8

_open_shares: dict[Any, Sequence[Shard]] = {}
_opening = threading.Lock()
_under_way: weakref.WeakValueDictionary[str, Supervision] = weakref.WeakValueDictionary()


def _share_of(manifest: Manifest, numbers: Sequence[int]) -> Manifest:
    return dataclasses.replace(
        manifest, shards=[manifest.shards[number] for number in numbers], skipped=[], incomplete=[]
    )


def _on_worker[Result](
    index: str,
    share: Manifest,
    function: Callable[..., Result],
    args: tuple[Any, ...],
    chosen: list[int],
    request: str | None,
) -> Result:
    work = _under_way.setdefault(request, Supervision()) if request else None
    key = index, share.commit, *(entry.name for entry in share.shards)
    with _opening:
        shards = _open_shares[key] = _open_shares.pop(key, ()) or open_shards(index, share)
        if len(_open_shares) > MOST_SHARES:
            del _open_shares[next(iter(_open_shares))]
    call = partial(function, [shards[k] for k in chosen], spread, *args)
    return work.run(call) if work else call()


def _stop(request: str) -> None:
    if work := _under_way.get(request):
        work.stop()


def _places_of(shards: Sequence[Shard], _: Spread) -> list[dict[Place, int]]:
    return [live_places(shard) for shard in shards]


def deal(manifest: Manifest, workers: Sequence[str]) -> dict[str, list[int]]:
    """Give each worker about as many pages, and mostly the shards that it had before, which it has cached.

    Each shard ranks the workers by a hash, and goes to the first that has room for half of it.
    """
    fair = sum(entry.pages for entry in manifest.shards) / len(workers)
    loads = dict.fromkeys(workers, 0)
    shares: dict[str, list[int]] = {}
    for number, entry in enumerate(manifest.shards):
        worker = min(
            workers,
            key=lambda worker: (
                max(0, loads[worker] + entry.pages / 2 - fair),
                hashlib.sha256((entry.name + worker).encode()).digest(),
            ),
        )
        loads[worker] += entry.pages
        shares.setdefault(worker, []).append(number)
    return shares


class _ShardsOnDemand(Sequence[Shard]):
    """This machine opens only the shards that it is asked for a picture of."""

    def __init__(self, index: str, manifest: Manifest) -> None:
        self._index, self._manifest = index, manifest
        self._open: dict[int, Shard] = {}
        self._opening = threading.Lock()

    def __len__(self) -> int:
        return len(self._manifest.shards)

    def __getitem__(self, number: Any) -> Any:
        with self._opening:
            if number not in self._open:
                [self._open[number]] = open_shards(self._index, _share_of(self._manifest, [number]))
            return self._open[number]


class Cluster:
    """Dask workers, joined again whenever their scheduler has been lost."""

    def __init__(self, location: str) -> None:
        self._location, self._joined, self._joining = location, ExitStack(), threading.Lock()
        self._client: Client | None = None

    def close(self) -> None:
        """Leave the cluster, and stop it if it was started for us."""
        self._joined.close()

    def client(self) -> Client:
        """Return a client that is connected."""
        with self._joining:
            if self._client is None or self._client.status != "running":
                self.close()
                self._client = self._joined.enter_context(open_cluster(self._location))
            return self._client


def _workers_of(client: Client) -> list[str]:
    deadline = time.monotonic() + PATIENCE
    while client.status == "running":
        if workers := sorted(client.nthreads()):
            return workers
        if time.monotonic() > deadline:
            raise ClusterError("the cluster has no workers; start some, and search again")
        time.sleep(LOOK_INTERVAL)
    raise ClusterError("the cluster's scheduler was lost; start it, and search again")


def _result_of(future: Future) -> Any:
    while True:
        try:
            return future.result(LOOK_INTERVAL)
        except TimeoutError:
            if future.status == "error":  # the task's own
                raise
            check_wanted()
            _workers_of(future.client)


class ClusterSnapshot(Snapshot):
    """The last commit of an index. An answer comes from all shards, or is an error."""

    def __init__(self, index: str, cluster: Cluster) -> None:
        manifest = read_manifest(index)
        super().__init__(manifest, _ShardsOnDemand(index, manifest))
        self._index, self._cluster = index, cluster
        self._dealt: tuple[list[str], dict[str, list[int]]] = [], {}
        places: dict[int, dict[Place, int]] = {}
        for numbers, found in self._gather(_places_of, (), range(len(manifest.shards))):  # and fills workers' caches
            places.update(zip(numbers, found, strict=True))
        self._places = [places[number] for number in range(len(places))]

    def _places_by_shard(self) -> list[dict[Place, int]]:
        return self._places

    def _gather[Result](
        self, function: Callable[..., Result], args: tuple[Any, ...], wanted: Sequence[int]
    ) -> list[tuple[list[int], Result]]:
        """Return each share with wanted shards, and their result. Dask gives the task of a lost worker to another."""
        request = uuid.uuid4().hex if current.get() else None
        try:
            client = self._cluster.client()
            workers, (before, shares) = _workers_of(client), self._dealt
            if workers != before:
                shares = deal(self.manifest, workers)
                self._dealt = workers, shares
            among = set(wanted)
            shares = {worker: numbers for worker, numbers in shares.items() if among.intersection(numbers)}
            futures = [
                client.submit(
                    _on_worker,
                    *(self._index, _share_of(self.manifest, numbers), function, args),
                    *([k for k, number in enumerate(numbers) if number in among], request),
                    workers=[worker],
                    allow_other_workers=True,
                    pure=False,
                )
                for worker, numbers in shares.items()
            ]
            return list(zip(shares.values(), map(_result_of, futures), strict=True))
        except StoppedError:
            client.cancel(futures)
            client.run(_stop, request, on_error="ignore")
            raise
        except (KilledWorker, CancelledError, OSError) as error:
            raise ClusterError(f"the cluster failed ({type(error).__name__}: {error}); check its workers") from None

    def _apply[Result](
        self, function: Callable[..., Result], args: tuple[Any, ...], numbers: Sequence[int]
    ) -> list[Result]:
        return [result for _, result in self._gather(function, args, numbers)]
