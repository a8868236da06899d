"""One commit of an index, open for operations."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from indexer.errors import UsageError
from indexer.store.cache import open_index
from indexer.store.manifest import Manifest
from indexer.store.shard import Shard
from retrieval.options import Options
from retrieval.query import supervision
from retrieval.query.memo import Memo
from retrieval.results.gaps import gap_warnings
from retrieval.results.pages import Pages

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
#: A long search goes in batches, so that its first hits come at once. The first has this many shards. Each further one
#: is as large as all before it, up to the second's share of all.
FIRST_BATCH, LARGEST_BATCH = 8, 0.125

_threads = ThreadPoolExecutor(CORES, "symspot")


def spread(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
    """Work like `map`, on all cores. `function` must not call this in turn."""
    items = list(items)
    if work := supervision.current.get():
        function = partial(work.run, function)
    return _threads.map(function, items) if len(items) > 1 else map(function, items)


class Progress(NamedTuple):
    """How far a search in batches is."""

    searched: int
    pages: int

    @property
    def done(self) -> bool:
        """No page is left."""
        return self.searched == self.pages


class Snapshot(Pages):
    """The pages of one commit. It never changes, and may be used from several threads at once."""

    commit: int
    spread = staticmethod(spread)

    def __init__(self, manifest: Manifest, shards: Sequence[Shard]) -> None:
        super().__init__(shards)
        self.manifest, self.commit = manifest, manifest.commit
        self.remember = Memo().remember

    def _apply[Result](
        self, function: Callable[..., Result], args: tuple[Any, ...], numbers: Sequence[int]
    ) -> list[Result]:
        return [function([self.shards[number] for number in numbers], spread, *args)]

    def _pages_under(self, under: str | None) -> dict[int, int]:
        """Return the number of pages under a path, by the number of each shard that has some."""
        if under is None:
            return {number: entry.pages for number, entry in enumerate(self.manifest.shards)}
        covers = Options(under=under).covers
        if not (pages := Counter(at for (drawing, _), (at, _) in self.places.items() if covers(drawing))):
            cause = "; ".join(self.gaps(under)) or "give a path within the archive"
            raise UsageError(f"no drawing of the index is under {under}; {cause}")
        return dict(sorted(pages.items()))

    def each[Result](self, function: Callable[..., Result], *args: Any, under: str | None = None) -> list[Result]:
        """Return `function(shards, spread, *args)` for each machine's share of the shards."""
        return self._apply(function, args, [*self._pages_under(under)])

    def each_in_batch[Result](
        self, batch: int, function: Callable[..., Result], *args: Any, under: str | None = None
    ) -> tuple[list[Result], Progress]:
        """Work like `each` on one batch of the shards, counted from 0. Batches do not depend on the machines."""
        pages, ends = self._pages_under(under), [0, FIRST_BATCH]
        while ends[-1] < len(pages):
            ends.append(ends[-1] + min(ends[-1], max(FIRST_BATCH, int(LARGEST_BATCH * len(pages)))))
        if not 0 <= batch < len(ends) - 1:
            raise UsageError(f"this search has the batches 0 to {len(ends) - 2}, and not {batch}")
        progress = Progress(sum([*pages.values()][: ends[batch + 1]]), sum(pages.values()))
        return self._apply(function, args, [*pages][ends[batch] : ends[batch + 1]]), progress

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


def open_snapshot(index: str) -> Snapshot:
    """Open the last commit of an index on this machine."""
    return Snapshot(*open_index(index))
