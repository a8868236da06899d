"""Search drawings that are in no index. Each is indexed in memory, searched, and forgotten."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from indexer.arrays import Array
from indexer.errors import DrawingError, UsageError
from indexer.extraction import extract_drawing
from indexer.reading.archive import Skipped, list_archive
from indexer.reading.ocr import check_ocr
from indexer.store.shard import Shard, make_shard
from indexer.strokes.sheets import Sheets
from indexer.vocabulary.postings import Postings
from retrieval.matching.exhaustive import find_exhaustively
from retrieval.options import Options
from retrieval.results.hits import Hits
from retrieval.search import find_symbol, symbol_hits
from retrieval.symbol import Symbol, settle

#: Drawings under way at once, at most. A large sheet takes a gigabyte.
MOST_THREADS = 4


def spot_examples(
    drawings: Path,
    symbols: Sequence[Symbol],
    options: Options,
    exhaustive: bool,
    progress: Callable[[int, int], None],
    ocr: bool = False,
) -> tuple[list[Hits], list[Skipped]]:
    """Return the hits of each symbol in a file or folder, and the drawings that could not be read."""
    if ocr:
        check_ocr()
    listing = list_archive(drawings)
    if not (chosen := [(name, path) for name, path in listing.drawings if options.covers(name)]):
        raise UsageError(f"no drawing is under {options.under}; give a path within {drawings}")

    def search(drawing: tuple[str, Path]) -> tuple[Shard, list[list[Array]]] | Skipped:
        try:
            extracts = extract_drawing(*drawing, ocr)
        except DrawingError as error:
            return Skipped(drawing[0], str(error))
        shard = make_shard(extracts)
        if exhaustive:
            every = [example for symbol in symbols for example in symbol.examples]
            floor = min(symbol.needs(options).floor for symbol in symbols)
            matches = iter(find_exhaustively(every, extracts, shard.sheets, floor))
            found = [
                settle(symbol, shard, [next(matches) for _ in symbol.examples], options.floor) for symbol in symbols
            ]
        else:
            found = [find_symbol(symbol, shard, options) for symbol in symbols]
        # Hits need the ink for their pictures, and nothing else.
        postings = Postings(*(array[:0].copy() for array in shard.postings))
        sheets = (
            shard.sheets
            if any(len(some) for each in found for some in each)
            else Sheets(*(array[:0].copy() for array in shard.sheets))
        )
        return shard._replace(sheets=sheets, postings=postings), found

    shards, found, skipped = [], [], list(listing.skipped)
    threads = ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1))
    try:
        for done, outcome in enumerate(threads.map(search, chosen), 1):
            if isinstance(outcome, Skipped):
                skipped.append(outcome)
            else:
                shards.append(outcome[0])
                found.append(outcome[1])
            progress(done, len(chosen))
    finally:
        threads.shutdown(cancel_futures=True)
    if not shards:
        raise DrawingError(f"{drawings}: no drawing could be read; {skipped[-1].drawing}: {skipped[-1].reason}")
    return [
        symbol_hits(symbol, shards, matches, options)
        for symbol, matches in zip(symbols, zip(*found, strict=True), strict=True)
    ], skipped
