"""What can be tested without labels: an example finds itself, and a turned or resampled sheet gives the same hits.

    python -m benchmarks.invariance DRAWING...

The examples are careless boxes round closed regions of each first page, chosen at random. So they are symbols, parts
of symbols, letters and table cells alike. Agreement is the F1 of one list of hits against the other.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks.labelled import LEAST_OVERLAP, careless_box, overlaps
from indexer.arrays import Array
from indexer.errors import ExampleError
from indexer.extraction import extract_page
from indexer.reading.drawings import open_drawing
from indexer.reading.page import Page
from indexer.store.shard import Shard, make_shard
from retrieval.matching.pose import boxes_of
from retrieval.options import Options
from retrieval.query.example import prepare_example
from retrieval.query.working import resized
from retrieval.search import find_symbol
from retrieval.symbol import Symbol

#: The examples of a page, and the pixels along a region that may be one.
EXAMPLES, SIDES = 10, (24, 160)
ZOOMS = (0.75, 1.5)


def _shard(grey: Array) -> Shard:
    return make_shard([extract_page("", 1, Page(np.ascontiguousarray(grey), "px", 1.0, 1.0))])


def _regions(grey: Array) -> Array:
    """Return the boxes of the closed regions that have the size of a symbol."""
    left, top, width, height, _ = cv2.connectedComponentsWithStats((grey > 160).view(np.uint8), connectivity=4)[2].T
    longer, shorter = np.maximum(width, height), np.minimum(width, height)
    fitting = (longer >= SIDES[0]) & (longer <= SIDES[1]) & (3 * shorter >= longer)
    return np.asarray(np.column_stack([left - 3, top - 3, left + width + 3, top + height + 3])[fitting])


def _agreement(some: Array, others: Array) -> float:
    same = overlaps(some, others)[0] >= LEAST_OVERLAP
    return float((same.any(axis=0).sum() + same.any(axis=1).sum() + 1e-9) / (len(some) + len(others) + 1e-9))


def measure(path: Path) -> Array:
    """Return a row for each example: whether it finds itself, and the agreement when turned and at each zoom."""
    page, rng, rows = open_drawing(path).page(0), np.random.default_rng(0), []
    grey = page.grey
    shards = [_shard(one) for one in (grey, np.rot90(grey), *(resized(grey, zoom) for zoom in ZOOMS))]
    for region in rng.permutation(_regions(grey))[:EXAMPLES]:
        try:
            example = prepare_example("", Page(grey, "px", 1.0, 1.0).cut(box := careless_box(region, rng)))
        except ExampleError:
            rows.append([0, *[np.nan] * (len(shards) - 1)])
            continue
        plain, turned, *zoomed = (boxes_of(find_symbol(Symbol.of(example), one, Options())[0]) for one in shards)
        turned = turned[:, [3, 0, 1, 2]] * [-1, 1, -1, 1] + [grey.shape[1], 0] * 2
        others = [turned, *(boxes / zoom for boxes, zoom in zip(zoomed, ZOOMS, strict=True))]
        itself = (overlaps(plain, np.array(box))[1] >= 0.8).any()
        rows.append([float(itself), *(_agreement(plain, boxes) for boxes in others)])
    return np.array(rows, float).reshape(-1, len(shards))


def _line(title: str, rows: Array) -> str:
    return f"| {title} | {len(rows)} | {' | '.join(f'{share:.0%}' for share in np.nanmean(rows, axis=0))} |"


if __name__ == "__main__":
    print("| drawing | examples | finds itself | turned |", " | ".join(f"at {zoom}" for zoom in ZOOMS), "|")
    measured = []
    for name in sys.argv[1:]:
        if len(found := measure(Path(name))):
            measured.append(found)
            print(_line(Path(name).name, found), flush=True)
    print(_line("all", np.concatenate(measured)))
