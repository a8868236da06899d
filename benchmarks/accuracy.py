"""Accuracy on a labelled set, through a real index and with the defaults.

python -m benchmarks.accuracy SET [--drawings FOLDER --dpi 300] [--per-class] [--hits FILE.jsonl]
"""

import argparse
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import symspot
from benchmarks.labelled import LEAST_OVERLAP, Truth, examples_of, measure, overlaps, read_truth, true_boxes

#: drawing, box, score, accepted
Found = tuple[str, Iterable[float], float, bool]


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


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--drawings", type=Path, help="other copies of the drawings, such as PDFs")
    parser.add_argument("--dpi", type=float, default=72, help="at which the truth was measured on those PDFs")
    parser.add_argument("--per-class", action="store_true")
    parser.add_argument("--hits", type=Path, help="also write the hits, in the truth's units")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as index:
        symspot.build(arguments.drawings or arguments.set / "drawings", index)
        with symspot.connect(index) as client:
            results = {path.stem: client.search(path, near_misses=True) for path in examples_of(arguments.set)}
    zoom = arguments.dpi / 72
    hits: dict[str, list[Found]] = {
        name: [(hit.drawing, [zoom * value for value in hit.box], hit.score, hit.accepted) for hit in found]
        for name, found in results.items()
    }
    if arguments.hits:
        rows = [
            {"query": name, **dict(zip(("drawing", "box", "score", "accepted"), hit, strict=True))}
            for name in hits
            for hit in hits[name]
        ]
        arguments.hits.write_text("".join(json.dumps(row) + "\n" for row in rows))
    means, classes = score_set(read_truth(arguments.set), hits)
    for name in classes if arguments.per_class else ():
        print(f"{name:24} {as_line(classes[name])}")
    print(as_line(means))


if __name__ == "__main__":
    main()
