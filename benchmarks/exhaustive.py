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
from retrieval.matching.pose import boxes_of
from retrieval.options import ACCEPTED, Options
from retrieval.query.example import Example, load_example
from retrieval.search import find_exhaustively, find_places


def compare(path: Path, examples: list[Example]) -> list[float]:
    """Return a sheet's hits through the index, exhaustively and both ways; then the median CPU seconds."""
    extracts, counts, seconds = extract_drawing(path.name, path), np.zeros(3), []
    shard = make_shard(extracts)
    for example in examples:
        started = time.thread_time()
        exhaustive = find_exhaustively(example, shard, extracts)
        seconds.append(time.thread_time() - started)
        one, other = (
            boxes_of(some[some["score"] >= ACCEPTED]) for some in (find_places(example, shard, Options()), exhaustive)
        )
        counts += [len(one), len(other), int((overlaps(one, other)[0] >= LEAST_OVERLAP).any(axis=1).sum())]
    return [*counts, float(np.median(seconds))]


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
    print(f"CPU seconds for a sheet and an example, median: {np.median(rows[:, 3]):.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1)
