"""Spare a benchmark of accuracy the steps that it would repeat with the same input. Never for timings."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from indexer.arrays import Array
from indexer.reading.page import Page
from indexer.store.shard import Shard
from retrieval.options import Options
from retrieval.query.example import Example, prepare_example
from retrieval.search import find_places


@contextmanager
def remembering() -> Iterator[None]:
    """Prepare each picture once, and find its places once on the same pages of one open index."""
    examples, places = dict[bytes, Example](), dict[object, Array]()

    def prepared(name: str, picture: Page) -> Example:
        if (key := pickle.dumps((name, picture))) not in examples:
            examples[key] = prepare_example(name, picture)
        return examples[key]

    def found(example: Example, shard: Shard, options: Options) -> Array:
        if (key := (id(example), id(shard.sheets), shard.live.tobytes(), options.under)) not in places:
            places[key] = find_places(example, shard, options)
        return places[key].copy()

    with (
        patch("retrieval.query.example.prepare_example", prepared),
        patch("retrieval.search.find_places", found),
        patch("retrieval.takeoff.teaching.find_places", found),
    ):
        yield
