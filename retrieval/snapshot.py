"""One commit of an index, open for operations."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from indexer.errors import UsageError
from indexer.store.cache import open_index
from indexer.store.manifest import Manifest
from indexer.store.shard import Shard
from retrieval.options import Options
from retrieval.query import supervision
from retrieval.results.gaps import gap_warnings
from retrieval.results.pages import Pages, Result

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
#: A snapshot keeps this many results of `remember`, the last used.
MOST_REMEMBERED = 16

_threads = ThreadPoolExecutor(CORES, "symspot")


def spread(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
    """Work like `map`, on all cores. `function` must not call this in turn."""
    items = list(items)
    if work := supervision.current.get():
        function = partial(work.run, function)
    return _threads.map(function, items) if len(items) > 1 else map(function, items)


def apply_under(
    shards: Sequence[Shard], function: Callable[..., Result], args: tuple[Any, ...], under: str | None
) -> list[Result]:
    """Call a function on the shards that have a drawing under a path. Return its result in a list, or none."""
    if under is not None:
        covers = Options(under=under).covers
        shards = [
            shard
            for shard in shards
            if any(covers(source.drawing) and shard.live[number] for number, source in enumerate(shard.sources))
        ]
    return [function(shards, spread, *args)] if shards else []


class Snapshot(Pages):
    """The pages of one commit. It never changes, and may be used from several threads at once."""

    commit: int
    spread = staticmethod(spread)

    def __init__(self, manifest: Manifest, shards: Sequence[Shard]) -> None:
        super().__init__(shards)
        self.manifest, self.commit = manifest, manifest.commit
        self._remembered: dict[Hashable, tuple[threading.Lock, list[Any]]] = {}
        self._remembering = threading.Lock()

    def _apply(self, function: Callable[..., Result], args: tuple[Any, ...], under: str | None) -> list[Result]:
        return apply_under(self.shards, function, args, under)

    def each(self, function: Callable[..., Result], *args: Any, under: str | None = None) -> list[Result]:
        """Return `function(shards, spread, *args)` for each machine's share of the shards."""
        if not (parts := self._apply(function, args, under)):
            cause = "; ".join(self.gaps(under)) or "give a path within the archive"
            raise UsageError(f"no drawing of the index is under {under}; {cause}")
        return parts

    def check(self, *options: Options) -> None:
        """Refuse options that this index cannot honour."""
        if self.manifest.format == 1 and any(one.colour == "same" for one in options):
            raise UsageError("this index is of format 1, which holds no colour; `symspot index` brings it up to date")

    def gaps(self, under: str | None = None) -> list[str]:
        """Return the warnings that every answer about the drawings under a path must carry."""
        return gap_warnings(self.manifest.skipped, self.manifest.incomplete, under)

    def locate(self, drawing: str, page: int) -> tuple[Shard, int]:
        """Return the shard that holds a page, and its number there. Work that goes page by page can stop here."""
        supervision.check_wanted()
        return super().locate(drawing, page)

    def remember(self, key: Hashable, make: Callable[[], Result]) -> Result:
        """Return what `make` gives, calling it once for a key however many threads ask."""
        with self._remembering:
            making, made = self._remembered[key] = self._remembered.pop(key, (threading.Lock(), []))
            if len(self._remembered) > MOST_REMEMBERED:
                del self._remembered[next(iter(self._remembered))]
        with making:
            if not made:
                made.append(make())
            return made[0]


def open_snapshot(index: str) -> Snapshot:
    """Open the last commit of an index on this machine."""
    return Snapshot(*open_index(index))
