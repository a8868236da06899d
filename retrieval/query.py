"""From what the user shows to hits."""

from collections.abc import Sequence

from indexer.reading.page import Box
from indexer.store.shard import Shard
from retrieval.example import ExampleSource, load_example
from retrieval.hits import Hits
from retrieval.options import Options
from retrieval.reporting import collect_hits
from retrieval.search import Spread, search_shards


def answer(
    source: ExampleSource,
    page: int | None,
    box: Box | None,
    shards: Sequence[Shard],
    options: Options,
    spread: Spread = map,
) -> Hits:
    """Search shards for one example."""
    example = load_example(source, page, box)
    return collect_hits(example, shards, search_shards(example, shards, options, spread), options)
