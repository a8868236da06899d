"""How much a few decisions a class improve a search on sheets that they were not made on.

    python -m benchmarks.learning SET INDEX [--decisions 10] [--per-class]

A simulated user, who knows the truth, reviews every second sheet. In each round they decide the two hits nearest to the
threshold, one on each side, and the symbol learns. It is tested on the other sheets; then the halves change places.
An error is an instance that is missed, or an accepted hit that is wrong.
"""

import argparse
from pathlib import Path

import numpy as np

import symspot
from benchmarks.accuracy import judge
from benchmarks.labelled import ALIKE, WRONG, Truth, examples_of, label_boxes, read_truth
from retrieval.takeoff.legend import Shown


def _labelled(hits: symspot.Hits, truth: Truth, name: str, drawings: list[str]) -> list[tuple[symspot.Hit, bool]]:
    """Return the hits on some drawings, less those on look-alikes, and whether each is right."""
    pages = np.array([drawings.index(drawing) if drawing in drawings else -1 for drawing, _ in hits.places()])
    labels, _ = label_boxes(truth, name, drawings, pages, hits.boxes())
    return [
        (hit, label != WRONG)
        for hit, page, label in zip(hits, pages, labels, strict=True)
        if page >= 0 and label != ALIKE
    ]


def taught(client: symspot.Client, example: Path, truth: Truth, drawings: list[str], decisions: int) -> Shown:
    """Return a symbol after a review of some drawings."""
    symbol: Shown = example
    seen: set[tuple[str, tuple[float, ...]]] = set()
    while len(seen) < decisions:
        hits = _labelled(client.search(symbol, near_misses=True), truth, example.stem, drawings)
        fresh = [(hit, right) for hit, right in hits if (hit.drawing, hit.box) not in seen]
        above, below = ([pair for pair in fresh if pair[0].accepted == side] for side in (True, False))
        if not (chosen := (above[-1:] + below + above[-2::-1])[: min(2, decisions - len(seen))]):
            break
        seen |= {(hit.drawing, hit.box) for hit, _ in chosen}
        accept, reject = ([hit for hit, right in chosen if right == side] for side in (True, False))
        symbol = client.learn(symbol, accept=accept, reject=reject)
    return symbol


def tally(hits: symspot.Hits, truth: Truth, name: str, drawings: list[str]) -> np.ndarray:
    """Return the right hits, the wrong ones and the missed instances on some drawings."""
    right, _ = judge([(hit.drawing, hit.box, hit.score, True) for hit in hits if hit.drawing in drawings], truth, name)
    labels = [label for drawing in drawings for label in truth.get(Path(drawing).stem, ())]
    return np.array(
        [right.sum(), (~right).sum(), sum(one == name and not alike for one, _, alike in labels) - right.sum()]
    )


def _f1(tallies: np.ndarray) -> np.ndarray:
    return np.asarray(1 - tallies[:, 1:].sum(axis=1) / np.maximum(tallies @ [2, 1, 1], 1))


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("index")
    parser.add_argument("--decisions", type=int, default=10)
    parser.add_argument("--per-class", action="store_true")
    arguments = parser.parse_args()
    truth, examples = read_truth(arguments.set), examples_of(arguments.set)
    drawings = sorted(path.name for path in (arguments.set / "drawings").iterdir())
    before, after = np.zeros((2, len(examples), 3), int)
    with symspot.connect(arguments.index) as client:
        for number, example in enumerate(examples):
            before[number] = tally(client.search(example), truth, example.stem, drawings)
            for half in (0, 1):
                symbol = taught(client, example, truth, drawings[half::2], arguments.decisions)
                after[number] += tally(client.search(symbol), truth, example.stem, drawings[1 - half :: 2])
            if arguments.per_class:
                print(f"{example.stem:24} right, wrong, missed {before[number]} -> {after[number]}", flush=True)
    changes = _f1(after) - _f1(before)
    for title, tallies in (("before", before), ("after", after)):
        _, wrong, missed = tallies.sum(axis=0)
        print(f"{title}: {wrong + missed} errors ({wrong} wrong, {missed} missed), mean F1 {_f1(tallies).mean():.3f}")
    worse = [
        f"{example.stem} {change:.3f}" for example, change in zip(examples, changes, strict=True) if change < -0.01
    ]
    print(f"F1 falls by more than 0.01: {', '.join(worse) or 'nowhere'}")


if __name__ == "__main__":
    main()
