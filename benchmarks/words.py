"""How often a hit's `text` holds its own reference, and how often another symbol's.

    python -m benchmarks.words DATA/schematics [--ocr] [--every N]

It reads `pdf/`, or with --ocr `drawings/`, and searches for each kind of resistor and capacitor.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.labelled import LEAST_OVERLAP, examples_of, overlaps
from indexer.extraction import extract_drawing
from indexer.store.shard import make_shard
from retrieval.options import Options
from retrieval.query.example import load_example
from retrieval.search import answer
from retrieval.symbol import Symbol


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ocr", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="take every N-th sheet")
    arguments = parser.parse_args()
    coco = json.loads((arguments.folder / "truth.json").read_text())
    classes = {category["name"]: category["id"] for category in coco["categories"]}
    paths = [path for path in examples_of(arguments.folder) if path.stem.startswith(("resistor", "capacitor"))]
    examples, tally = [load_example(path) for path in paths], Counter[str]()
    for image in coco["images"][:: arguments.every]:
        name = Path(image["file_name"])
        path = arguments.folder / ("drawings" / name if arguments.ocr else "pdf" / name.with_suffix(".pdf"))
        shard = make_shard(extract_drawing(path.name, path, arguments.ocr))
        labels = [label for label in coco["annotations"] if label["image_id"] == image["id"]]
        references = {label.get("ref") for label in labels}
        for example in examples:
            hits = answer(Symbol.of(example), [shard], Options())
            boxes = shard.sources[0].to_pixels(np.array([hit.box for hit in hits]).reshape(-1, 4))
            for label in labels:
                if label["category_id"] == classes[Path(example.name).stem] and not label["iscrowd"]:
                    x, y, width, height = label["bbox"]
                    overlap = overlaps(np.array([x, y, x + width, y + height]), boxes)[0][0]
                    found = bool(overlap.max(initial=0) >= LEAST_OVERLAP)
                    words = set(hits[int(overlap.argmax())].text if found else ())
                    other = bool(words & references - {label["ref"]})
                    tally.update(instances=1, found=found, own=label["ref"] in words, other=other)
    print(f"{tally['instances']} resistors and capacitors, {tally['found']} found")
    for key, what in (("own", "its own reference"), ("other", "another's")):
        print(f"{what}: {tally[key] / tally['instances']:.1%} of all, {tally[key] / tally['found']:.1%} of those found")


if __name__ == "__main__":
    main()
