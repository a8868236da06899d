"""Compare the accepted hits of the index with those of the exhaustive search, and time the latter.

python -m benchmarks.exhaustive SET [EVERY]      (every EVERY-th sheet)
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from benchmarks.labelled import LEAST_OVERLAP, drawings_of, examples_of, overlaps
from indexer.extraction import extract_drawing
from indexer.store.shard import make_shard
from retrieval.matching.exhaustive import find_exhaustively
from retrieval.matching.verification import boxes_of
from retrieval.options import ACCEPTED, Options
from retrieval.query.example import Example, load_example
from retrieval.search import find_matches


def compare(path: Path, examples: list[Example]) -> list[float]:
    """Return a sheet's hits through the index, exhaustively and both ways; then CPU seconds alone and shared."""
    extracts = extract_drawing(path.name, path)
    shard, started = make_shard(extracts), time.thread_time()
    find_exhaustively([examples[len(examples) // 2]], extracts, shard.sheets, ACCEPTED)
    one = time.thread_time() - started
    exhaustive = find_exhaustively(examples, extracts, shard.sheets, ACCEPTED)
    everything = time.thread_time() - started - one
    indexed = [find_matches(example, shard, Options()) for example in examples]
    both = sum(
        (overlaps(boxes_of(a), boxes_of(b))[0] >= LEAST_OVERLAP).any(axis=1).sum()
        for a, b in zip(indexed, exhaustive, strict=True)
    )
    return [sum(map(len, indexed)), sum(map(len, exhaustive)), both, one, everything / len(examples)]


def main(folder: Path, every: int) -> None:
    """Run the benchmark."""
    cv2.setNumThreads(1)
    examples = [load_example(path) for path in examples_of(folder)]
    with ThreadPoolExecutor(2) as threads:
        rows = np.array(list(threads.map(lambda path: compare(path, examples), drawings_of(folder)[::every])))
    indexed, exhaustive, both = rows[:, :3].sum(axis=0)
    print(f"{len(rows)} sheets: {indexed:.0f} hits through the index, {exhaustive:.0f} exhaustively")
    print(
        f"the index has {both / exhaustive:.1%} of the exhaustive hits, which have {both / indexed:.1%} of the index's"
    )
    alone, shared = np.median(rows[:, 3:], axis=0)
    print(f"CPU seconds a sheet, median: {alone:.2f} for one example alone, {shared:.2f} each for all at once")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1)
