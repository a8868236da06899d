"""Search drawings that are in no index. Each is indexed in memory, searched, and forgotten."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from indexer.arrays import Array
from indexer.errors import DrawingError, UsageError
from indexer.extraction import extract_readable
from indexer.reading.archive import Skipped, list_archive
from indexer.reading.ocr import check_ocr
from indexer.store.shard import Shard, make_shard
from indexer.strokes.sheets import Sheets
from indexer.vocabulary.postings import Postings
from retrieval.options import Options
from retrieval.results.gaps import gap_warnings
from retrieval.results.hits import Hits
from retrieval.search import find_exhaustively, find_places, symbol_hits
from retrieval.symbol import Symbol, kinds_of_hits, settle

#: Drawings under way at once, at most. A large sheet takes a gigabyte.
MOST_THREADS = 4


class Spotted(NamedTuple):
    """The outcome of `spot_examples`."""

    hits: list[Hits]  #: by symbol; their warnings name what was skipped or is missing
    skipped: list[Skipped]
    excluded: list[str]


def spot_examples(
    drawings: Path,
    symbols: Sequence[Symbol],
    options: Options,
    exhaustive: bool,
    progress: Callable[[int, int], None],
    ocr: bool = False,
    annotations: bool = False,
    exclude: Sequence[str] = (),
) -> Spotted:
    """Return the hits of each symbol in a file or folder, and what was not searched."""
    if ocr:
        check_ocr()
    listing = list_archive(drawings, exclude=exclude)
    if not (chosen := [(name, path) for name, path in listing.drawings if options.covers(name)]):
        raise UsageError(f"no drawing is under {options.under}; give a path within {drawings}")

    skipped, incomplete = list(listing.skipped), list[Skipped]()

    def search(drawing: tuple[str, Path]) -> tuple[Shard, list[list[Array]]] | None:
        try:
            extracts, bad_pages, missing = extract_readable(*drawing, ocr, annotations)
        except DrawingError as error:
            skipped.append(Skipped(drawing[0], str(error)))
            return None
        skipped.extend([Skipped(drawing[0], bad_pages)] if bad_pages else [])
        incomplete.extend([Skipped(drawing[0], missing)] if missing else [])
        shard = make_shard(extracts)
        find = partial(find_places, shard=shard, options=options)
        if exhaustive:
            find = partial(find_exhaustively, shard=shard, extracts=extracts)
        found = [settle(symbol, shard, find, options) for symbol in symbols]
        # Hits need the ink for their pictures, and nothing else.
        postings = Postings._make(array[:0].copy() for array in shard.postings)
        sheets = (
            shard.sheets
            if any(len(some) for each in found for some in each)
            else Sheets._make(array[:0].copy() for array in shard.sheets)
        )
        return shard._replace(sheets=sheets, postings=postings), found

    shards, found = [], []
    threads = ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1))
    try:
        for done, outcome in enumerate(threads.map(search, chosen), 1):
            if outcome:
                shards.append(outcome[0])
                found.append(outcome[1])
            progress(done, len(chosen))
    finally:
        threads.shutdown(cancel_futures=True)
    if not shards:
        raise DrawingError(f"{drawings}: no drawing could be read; {skipped[-1].drawing}: {skipped[-1].reason}")
    results = []
    for symbol, matches in zip(symbols, zip(*found, strict=True), strict=True):
        results.append(hits := symbol_hits(symbol, shards, matches, options))
        hits.warnings += kinds_of_hits(symbol, shards, matches, options)
        hits.warnings += gap_warnings(sorted(skipped), sorted(incomplete), options.under)
    return Spotted(results, sorted(skipped), listing.excluded)
