"""Open an index and search it."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from indexer.errors import UsageError
from indexer.reading.page import Box
from indexer.store.cache import open_shards
from indexer.store.manifest import read_manifest, summarize
from indexer.store.shard import Shard
from retrieval.example import ExampleSource
from retrieval.hits import Hits
from retrieval.options import Options
from retrieval.query import answer


class Client:
    """One commit of an index. It keeps answering from that commit when the index is rebuilt.

    It may be used from several threads at once.
    """

    def __init__(self, index: Path) -> None:
        self._manifest = read_manifest(index)
        self._shards: list[Shard] = open_shards(index, self._manifest)
        self._threads = ThreadPoolExecutor(os.cpu_count(), "symspot")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the index. Hits that were returned stay usable."""
        self._threads.shutdown(cancel_futures=True)
        self._shards = []

    def info(self) -> dict[str, Any]:
        """Return what the index holds."""
        return summarize(self._manifest)

    def search(
        self,
        example: ExampleSource,
        *,
        page: int | None = None,
        box: Box | None = None,
        near_misses: bool = False,
        top: int | None = None,
        min_score: float | None = None,
        scale: float | tuple[float, float] | None = None,
        angles: Sequence[float] | None = None,
        under: str | None = None,
    ) -> Hits:
        """Return every instance of an example, best first, at any angle and size, mirrored or not.

        Args:
            example: A path, the bytes of a file, or an array of pixels.
            page: The page of `example` that shows the symbol, from 1.
            box: x0, y0, x1, y1 round the symbol on that page, in the file's own units.
            near_misses: Also return the doubtful hits, with `accepted` false.
            top: Return only this many.
            min_score: Return the hits from this score up, accepted or not.
            scale: Only this size relative to the example, or only from the first size to the second.
            angles: Only these angles, in degrees anticlockwise.
            under: Only this folder or drawing of the archive.
        """
        options = Options(
            near_misses=near_misses, top=top, min_score=min_score, scale=scale, angles=angles, under=under
        )
        if not (shards := self._shards):
            raise UsageError("this client is closed; connect again")
        if under is not None:
            shards = [shard for shard in shards if any(options.covers(source.drawing) for source in shard.sources)]
            if not shards:
                raise UsageError(f"no drawing of the index is under {under}; give a path within the archive")
        return answer(example, page, box, shards, options, self._threads.map if len(shards) > 1 else map)
