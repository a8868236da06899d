"""How much a few decisions a class improve a search, and whether one can do harm.

    python -m benchmarks.learning SET INDEX [--decisions 10] [--per-class]

A simulated user, who knows the truth, decides in each round the two hits nearest to the threshold, one on each side,
and the symbol learns. An error is an instance that is missed, or an accepted hit that is wrong. "Without learning" has
the same decisions put right only their own places. Then each of them is learned alone, to see what it costs.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import symspot
from benchmarks.accuracy import as_found, judge
from benchmarks.labelled import ALIKE, WRONG, Truth, examples_of, label_boxes, lettering_of_classes, read_truth
from benchmarks.remembering import remembering
from retrieval.takeoff.legend import Shown

#: A decision does harm if it costs more than this share of a class's right hits.
HARM = 0.05


def _verdicts(hits: symspot.Hits, truth: Truth, name: str) -> list[symspot.Decision]:
    """Return the right decision on each hit, less those on look-alikes."""
    drawings, pages = np.unique([drawing for drawing, _ in hits.places()], return_inverse=True)
    labels, _ = label_boxes(truth, name, drawings.tolist(), pages, hits.boxes())
    return [
        symspot.Decision(hit.drawing, hit.page, hit.box, bool(label != WRONG))
        for hit, label in zip(hits, labels, strict=True)
        if label != ALIKE
    ]


def review(
    client: symspot.Client, search: Callable[[Shown], symspot.Hits], example: Path, truth: Truth, most: int
) -> tuple[Shown, list[symspot.Decision]]:
    """Return a symbol after a review, and the decisions."""
    symbol: Shown = example
    made: list[symspot.Decision] = []
    while len(made) < most:
        hits = search(symbol)
        sides = hits.accepted(), hits[len(hits.accepted()) :]
        above, below = ([one for one in _verdicts(some, truth, example.stem) if one not in made] for some in sides)
        if not (chosen := (above[-1:] + below + above[-2::-1])[: min(2, most - len(made))]):
            break
        made += chosen
        symbol = client.learn(symbol, decisions=chosen)
    return symbol, made


def tally(hits: symspot.Hits, truth: Truth, name: str) -> tuple[int, int]:
    """Return the right hits, and the errors."""
    right, _ = judge(as_found(hits.accepted(), truth, name, snap=True), truth, name)
    instances = sum(one == name and not alike for labels in truth.values() for one, _, alike in labels)
    return int(right.sum()), int((~right).sum() + instances - right.sum())


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("index")
    parser.add_argument("--decisions", type=int, default=10)
    parser.add_argument("--per-class", action="store_true")
    arguments = parser.parse_args()
    truth, lettering, errors, losses = read_truth(arguments.set), lettering_of_classes(arguments.set), [], []
    with symspot.connect(arguments.index) as client, remembering():
        for example in examples_of(arguments.set):
            search = partial(client.search, near_misses=True, lettering=lettering[name := example.stem])
            (symbol, made), before = review(client, search, example, truth, arguments.decisions), search(example)
            tallies = [tally(hits, truth, name) for hits in (before, before.review(made), search(symbol))]
            errors.append([wrong for _, wrong in tallies])
            alone = [tally(search(client.learn(example, decisions=[one])), truth, name)[0] for one in made]
            losses += [1 - right / tallies[0][0] for right in alone if tallies[0][0]]
            if arguments.per_class:
                print(f"{name:24} errors {errors[-1]}; right {tallies[0][0]}, after one decision {alone}", flush=True)
    print("errors: {} before, {} without learning, {} with it".format(*np.sum(errors, axis=0)))
    print(f"{np.sum(np.array(losses) > HARM)} of {len(losses)} decisions do harm; the worst costs {max(losses):.1%}")


if __name__ == "__main__":
    main()
