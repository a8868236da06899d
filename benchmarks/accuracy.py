"""Accuracy on a labelled set, through a real index and with the defaults.

python -m benchmarks.accuracy SET [--boxed] [--seed N] [--drawings FOLDER --dpi 300] [--per-class] [--hits FILE.jsonl]

With --boxed, up to six instances of each class are examples too, each in a careless box. "any" is their mean F1, and
"itself" the share that are accepted at their own place. A box that holds an instance then counts as that instance's.
"""

import argparse
import json
import tempfile
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np

import symspot
from benchmarks.labelled import (
    LEAST_OVERLAP,
    Truth,
    careless_box,
    drawings_of,
    examples_of,
    lettering_of_classes,
    measure,
    overlaps,
    read_truth,
    snapped,
    true_boxes,
)

#: drawing, box, score, accepted
Found = tuple[str, Iterable[float], float, bool]
BOXED_EXAMPLES = 6
SCORE_BANDS = (0.3, 0.5, 0.75, 0.9, 0.99, 1.01)


def judge(hits: list[Found], truth: Truth, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return which hits are right and which accepted, best first and wrong ones first among equals.

    A hit takes the free instance that it overlaps most. One on a look-alike is left out.
    """
    taken: set[tuple[str, int]] = set()
    verdicts = []
    for drawing, corners, score, accepted in sorted(hits, key=lambda hit: -hit[2]):
        box = np.array(corners)
        free = [
            (value, number)
            for number, value in enumerate(overlaps(box, true_boxes(truth, drawing, name))[0][0])
            if (drawing, number) not in taken
        ]
        value, number = max(free, default=(0.0, 0))
        if value >= LEAST_OVERLAP:
            taken.add((drawing, number))
        if (
            value >= LEAST_OVERLAP
            or not (overlaps(box, true_boxes(truth, drawing, name, alike=True))[1] >= LEAST_OVERLAP).any()
        ):
            verdicts.append((-score, value >= LEAST_OVERLAP, accepted))
    _, right, accepted = np.array(sorted(verdicts)).reshape(-1, 3).T.astype(bool)
    return right, accepted


def score_set(truth: Truth, hits: dict[str, list[Found]]) -> tuple[dict[str, float], dict[str, dict[str, float]]]:
    """Return the means over the classes that occur, the phantoms of the others, and each class's figures."""
    classes, phantoms = {}, []
    for name, found in hits.items():
        right, accepted = judge(found, truth, name)
        if instances := sum(label == name and not alike for labels in truth.values() for label, _, alike in labels):
            classes[name] = measure(right, accepted, instances)
        else:
            phantoms.append(accepted.sum())
    means = {
        key: float(np.mean([row[key] for row in classes.values()])) for key in ("mAP", "precision", "recall", "F1")
    }
    return means | {"phantoms": float(np.mean(phantoms or [0]))}, classes


def as_line(figures: dict[str, float]) -> str:
    """Return figures for printing."""
    return "  ".join(f"{key} {value:.3f}" for key, value in figures.items())


def calibration(truth: Truth, hits: dict[str, list[Found]]) -> str:
    """Return how many of the hits in each band of scores are right."""
    cells = []
    for low, high in pairwise(SCORE_BANDS):
        marked = {name: [(*hit[:3], low <= hit[2] < high) for hit in found] for name, found in hits.items()}
        right, within = np.concatenate([judge(found, truth, name) for name, found in marked.items()], axis=1)
        cells.append(f"from {low}: {(right & within).sum()} of {within.sum()}")
    return "right, by score: " + ", ".join(cells)


def as_found(hits: symspot.Hits, truth: Truth, name: str, snap: bool, zoom: float = 1.0) -> list[Found]:
    """Return hits in the truth's units."""
    found: list[Found] = []
    for hit in hits:
        box = zoom * np.array([hit.box])
        box = snapped(box, true_boxes(truth, hit.drawing, name)) if snap else box
        found.append((hit.drawing, box[0].tolist(), hit.score, hit.accepted))
    return found


def score_boxed(client: symspot.Client, folder: Path, name: str, rng: np.random.Generator) -> dict[str, float]:
    """Return the figures of a class when its own instances are the examples."""
    truth, lettering, rows = read_truth(folder), lettering_of_classes(folder)[name], []
    instances = [(path, box) for path in drawings_of(folder) for box in true_boxes(truth, path.name, name)]
    for path, box in (instances[k] for k in rng.permutation(len(instances))[:BOXED_EXAMPLES]):
        try:
            found = as_found(client.search(path, box=careless_box(box, rng), lettering=lettering), truth, name, True)
        except symspot.ExampleError:
            found = []
        here = np.array([corners for drawing, corners, _, _ in found if drawing == path.name])
        itself = (overlaps(box, here)[0] >= LEAST_OVERLAP).any()
        rows.append((measure(*judge(found, truth, name), len(instances))["F1"], float(itself)))
    return dict(zip(("any", "itself"), np.mean(rows, axis=0).tolist(), strict=True))


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--boxed", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--drawings", type=Path, help="other copies of the drawings, such as PDFs")
    parser.add_argument("--dpi", type=float, default=72, help="at which the truth was measured on those PDFs")
    parser.add_argument("--per-class", action="store_true")
    parser.add_argument("--hits", type=Path, help="also write the hits, in the truth's units")
    arguments = parser.parse_args()
    truth, lettering = read_truth(arguments.set), lettering_of_classes(arguments.set)
    hits, rng = dict[str, list[Found]](), np.random.default_rng(arguments.seed)
    with tempfile.TemporaryDirectory() as index:
        symspot.build(arguments.drawings or arguments.set / "drawings", index)
        with symspot.connect(index) as client:
            for path in examples_of(arguments.set):
                found = client.search(path, near_misses=True, lettering=lettering[path.stem])
                hits[path.stem] = as_found(found, truth, path.stem, arguments.boxed, arguments.dpi / 72)
            means, classes = score_set(truth, hits)
            for name in classes if arguments.boxed else ():
                classes[name] |= score_boxed(client, arguments.set, name, rng)
    for key in ("any", "itself") if arguments.boxed else ():
        means[key] = float(np.mean([row[key] for row in classes.values()]))
    if arguments.hits:
        rows = [
            {"query": name, **dict(zip(("drawing", "box", "score", "accepted"), hit, strict=True))}
            for name in hits
            for hit in hits[name]
        ]
        arguments.hits.write_text("".join(json.dumps(row) + "\n" for row in rows))
    for name in classes if arguments.per_class else ():
        print(f"{name:24} {as_line(classes[name])}")
    print(calibration(truth, hits))
    print(as_line(means))


if __name__ == "__main__":
    main()
