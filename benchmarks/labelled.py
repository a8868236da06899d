"""Labelled sets: `drawings/`, `queries/` with one example a class, and `truth.json` in COCO form."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from indexer.arrays import Array
from indexer.extraction import extract_drawing
from indexer.reading.drawings import open_drawing
from indexer.reading.page import Page
from indexer.store.shard import Shard, make_shard
from indexer.vocabulary.clustering import new_representatives
from indexer.vocabulary.representatives import NO_VOCABULARY
from retrieval.options import Sameness

#: A hit is right at this intersection over union, and on a look-alike at this share of its own area.
LEAST_OVERLAP = 0.5
#: A box holds an instance if it covers this share of it, and has at most this many times its area.
HELD_SHARE, LOOSEST_BOX = 0.7, 3.0
#: A careless box has a margin of up to this share of the size.
WIDEST_MARGIN = 0.15
WRONG, ALIKE = -1, -2

Box = Sequence[float]
#: By drawing: class, box, and whether it is only a look-alike, which counts neither way.
Truth = dict[str, list[tuple[str, Box, bool]]]


def read_truth(folder: Path) -> Truth:
    """Return the labels by the stem of each drawing's name."""
    coco = json.loads((folder / "truth.json").read_text())
    stems = {image["id"]: Path(image["file_name"]).stem for image in coco["images"]}
    classes = {category["id"]: category["name"] for category in coco["categories"]}
    truth: Truth = defaultdict(list)
    for label in coco["annotations"]:
        x, y, width, height = label["bbox"]
        entry = classes[label["category_id"]], (x, y, x + width, y + height), bool(label.get("iscrowd"))
        truth[stems[label["image_id"]]].append(entry)
    return truth


def lettering_of_classes(folder: Path) -> dict[str, Sameness]:
    """Return the value of the option `lettering` that each class is searched for with."""
    categories = json.loads((folder / "truth.json").read_text())["categories"]
    return defaultdict(lambda: "any", {one["name"]: one["lettering"] for one in categories if "lettering" in one})


def write_truth(folder: Path, truth: Truth) -> None:
    """Write `truth.json` from labels by file name."""
    classes = sorted({name for labels in truth.values() for name, _, _ in labels})
    labels = [
        {
            "image_id": image,
            "category_id": classes.index(name),
            "bbox": [x0, y0, x1 - x0, y1 - y0],
            "iscrowd": int(alike),
        }
        for image, entries in enumerate(truth.values())
        for name, (x0, y0, x1, y1), alike in entries
    ]
    coco = {
        "images": [{"id": number, "file_name": name} for number, name in enumerate(truth)],
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes)],
        "annotations": [{"id": number, **label} for number, label in enumerate(labels)],
    }
    (folder / "truth.json").write_text(json.dumps(coco))


def examples_of(folder: Path) -> list[Path]:
    """Return the examples in order of name."""
    return sorted((folder / "queries").iterdir())


def drawings_of(folder: Path) -> list[Path]:
    """Return the drawings in order of name."""
    return sorted((folder / "drawings").iterdir())


def overlaps(boxes: Array, others: Array) -> tuple[Array, Array]:
    """Return for every pair the intersection over the union, and over the first box's area."""
    first, second = boxes.reshape(-1, 1, 4), others.reshape(1, -1, 4)
    shared = (
        (np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])).clip(0).prod(axis=2)
    )
    one, other = ((box[..., 2:] - box[..., :2]).prod(axis=2) for box in (first, second))
    return shared / np.maximum(one + other - shared, 1e-9), shared / np.maximum(one, 1e-9)


def true_boxes(truth: Truth, drawing: str, name: str, alike: bool = False) -> Array:
    """Return the (n, 4) boxes of a class on a drawing: its instances, or its look-alikes."""
    return np.array(
        [box for label, box, crowd in truth.get(Path(drawing).stem, ()) if label == name and crowd == alike]
    ).reshape(-1, 4)


def snapped(boxes: Array, instances: Array) -> Array:
    """Replace each box by the instance that it holds, if any. A wide margin leaves longer leads in a hit's box."""
    if not len(boxes) or not len(instances):
        return boxes
    (agreement, of_hit), of_instance = overlaps(boxes, instances), overlaps(instances, boxes)[1].T
    held = (of_instance >= HELD_SHARE) & (of_hit * LOOSEST_BOX >= of_instance)
    return np.where(held.any(axis=1, keepdims=True), instances[(agreement * held).argmax(axis=1)], boxes)


def label_boxes(truth: Truth, name: str, drawings: Sequence[str], pages: Array, boxes: Array) -> tuple[Array, Array]:
    """Return for each box the number of the instance that it is on, or WRONG or ALIKE; and each instance's page."""
    labels = np.full(len(boxes), WRONG)
    homes: list[int] = []
    for page, drawing in enumerate(drawings):
        here, instances = np.flatnonzero(pages == page), true_boxes(truth, drawing, name)
        labels[
            here[(overlaps(boxes[here], true_boxes(truth, drawing, name, alike=True))[1] >= LEAST_OVERLAP).any(axis=1)]
        ] = ALIKE
        if len(instances):
            agreement = overlaps(snapped(boxes[here], instances), instances)[0]
            right = agreement.max(axis=1) >= LEAST_OVERLAP
            labels[here[right]] = len(homes) + agreement.argmax(axis=1)[right]
        homes += [page] * len(instances)
    return labels, np.array(homes, int)


def measure(right: Array, accepted: Array, instances: int) -> dict[str, float]:
    """Return the figures of one example's hits, which come best first."""
    found = (right & accepted).sum()
    return {
        "mAP": float((right * np.cumsum(right) / np.arange(1, len(right) + 1)).sum() / instances),
        "precision": float(found / max(accepted.sum(), 1)),
        "recall": float(found / instances),
        "F1": float(2 * found / (accepted.sum() + instances)),
    }


def load_shard(folder: Path, most: int | None = None) -> Shard:
    """Index a set's drawings in memory, or the first of them."""
    pages = [page for path in drawings_of(folder)[:most] for page in extract_drawing(path.name, path)]
    return make_shard(pages, partial(new_representatives, NO_VOCABULARY))


def careless_box(box: Box | Array, rng: np.random.Generator) -> tuple[float, float, float, float]:
    """Return a box as a person would draw it round a symbol: each side 2 pixels to 15% of its size away."""
    margins = 2 + rng.uniform(0, WIDEST_MARGIN * max(box[2] - box[0], box[3] - box[1]), 4)
    x0, y0, x1, y1 = np.rint(box + margins * [-1, -1, 1, 1]).clip(0).tolist()
    return x0, y0, x1, y1


def careless_examples(
    paths: Sequence[Path], truth: Truth, count: int, rng: np.random.Generator
) -> Iterator[tuple[str, Page]]:
    """Yield up to `count` instances of each class on some drawings, each in a careless box, with the class."""
    instances = [(name, path, box) for path in paths for name, box, alike in truth[path.stem] if not alike]
    chosen, counts = defaultdict[Path, list[Any]](list), Counter[str]()
    for name, path, box in (instances[k] for k in rng.permutation(len(instances))):
        counts[name] += 1
        chosen[path] += [(name, careless_box(box, rng))] * (counts[name] <= count)
    for path, boxes in chosen.items():
        page = open_drawing(path).page(0) if boxes else None
        yield from ((name, page.cut(box)) for name, box in boxes if page)
