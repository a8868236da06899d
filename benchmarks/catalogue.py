"""Which labelled classes the catalogue of an index finds with no example, and how pure their entries are.

python -m benchmarks.catalogue SET...      (each is indexed and catalogued alone)
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import symspot
from benchmarks.labelled import ALIKE, Truth, label_boxes, read_truth
from retrieval.catalogue.archive import CatalogueEntry, SymbolCatalogue

#: A class with FEWEST instances is found if one of the first ENTRIES holds this share of them, and is this pure.
FEWEST, ENTRIES, HELD, PURE = 10, 40, 0.8, 0.9


def judge(entry: CatalogueEntry, truth: Truth, name: str) -> tuple[int, float]:
    """Return the instances of a class that an entry holds, and their share of it. Look-alikes count neither way."""
    pages = np.repeat(np.arange(len(entry.sheets)), [len(sheet.boxes) for sheet in entry.sheets])
    boxes = np.concatenate([sheet.boxes for sheet in entry.sheets])
    labels, _ = label_boxes(truth, name, [sheet.drawing for sheet in entry.sheets], pages, boxes)
    right = len(np.unique(labels[labels >= 0]))
    return right, right / max(1, int((labels != ALIKE).sum()))


def report(folder: Path, entries: Sequence[CatalogueEntry]) -> list[bool]:
    """Print each class's best entry, and say which are found. A `_small` class and its larger twin are one."""
    truth = {
        drawing: [(name.removesuffix("_small"), box, alike) for name, box, alike in labels]
        for drawing, labels in read_truth(folder).items()
    }
    counts, found = Counter(name for labels in truth.values() for name, _, alike in labels if not alike), []
    for name, count in counts.most_common():
        if count >= FEWEST:
            judged = [(*judge(entry, truth, name), rank) for rank, entry in enumerate(entries[:ENTRIES], 1)]
            right, purity, rank = max(judged, key=lambda one: min(one[0] / count / HELD, one[1] / PURE))
            found.append(right >= HELD * count and purity >= PURE)
            best = f"{right} of {count}" + f" in entry {rank}, {purity:.0%} pure" * bool(right)
            print(f"  {name:22}{'found ' if found[-1] else 'missed'}  {best}")
    print(f"{folder.name}: {sum(found)} of {len(found)} classes, with {len(entries)} entries")
    return found


def main(folders: Sequence[Path]) -> None:
    """Run the benchmark."""
    found = []
    for folder in folders:
        with tempfile.TemporaryDirectory() as index:
            symspot.build(folder / "drawings", index, workers=1)
            catalogue = symspot.shapes(index)
            assert isinstance(catalogue, SymbolCatalogue)
            found += report(folder, catalogue.clusters)
    print(f"in all: {sum(found)} of {len(found)} classes")


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])])
