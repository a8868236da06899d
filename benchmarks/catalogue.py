"""Which labelled classes the catalogue of an index finds with no example, and how pure their entries are.

python -m benchmarks.catalogue SET [INDEX]      (without an index, one is built)
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

import symspot
from benchmarks.labelled import ALIKE, Truth, label_boxes, read_truth
from retrieval.catalogue.archive import CatalogueEntry, SymbolCatalogue

#: A class is found if one of the first ENTRIES is this pure, and holds this share of its instances.
ENTRIES, PURE, MOST = 40, 0.95, 0.5


def judge(entry: CatalogueEntry, truth: Truth, name: str) -> tuple[int, float]:
    """Return the instances of a class that an entry holds, and their share of it. Look-alikes count neither way."""
    pages = np.repeat(np.arange(len(entry.sheets)), [len(sheet.boxes) for sheet in entry.sheets])
    boxes = np.concatenate([sheet.boxes for sheet in entry.sheets])
    labels, _ = label_boxes(truth, name, [sheet.drawing for sheet in entry.sheets], pages, boxes)
    right = len(np.unique(labels[labels >= 0]))
    return right, right / max(1, int((labels != ALIKE).sum()))


def main(folder: Path, index: str) -> None:
    """Run the benchmark. A `_small` class and its larger twin are one."""
    truth = {
        drawing: [(name.removesuffix("_small"), box, alike) for name, box, alike in labels]
        for drawing, labels in read_truth(folder).items()
    }
    counts = Counter(name for labels in truth.values() for name, _, alike in labels if not alike)
    started = time.perf_counter()
    found = symspot.shapes(index)
    assert isinstance(found, SymbolCatalogue)
    print(f"{len(found.clusters)} entries from {found.pages} pages in {time.perf_counter() - started:.1f} s")
    successes = []
    for name, count in counts.most_common():
        judged = [judge(entry, truth, name) for entry in found.clusters[:ENTRIES]]
        rank = max(range(len(judged)), key=lambda rank: judged[rank][0])
        right, purity = judged[rank]
        successes.append(purity >= PURE and right >= MOST * count)
        print(
            f"{name:22}" + (f"entry {rank + 1:2}: {right} of {count}, {purity:.1%} pure" if right else f"0 of {count}")
        )
    print(f"found: {sum(successes)} of {len(successes)} classes, {sum(successes[:10])} of the 10 commonest")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) < 3:
            symspot.build(Path(sys.argv[1], "drawings"), scratch)
        main(Path(sys.argv[1]), (*sys.argv[2:], scratch)[0])
