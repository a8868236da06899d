"""How far a take-off is from the truth of a labelled set.

    python -m benchmarks.counting SET INDEX [--halves]

The error is summed over sheets and symbols, as a share of the instances. A class `X_small` is added to `X`, and
what is counted on an unlabelled look-alike is left out. `--halves` also counts with four random halves of the legend.
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import symspot
from benchmarks.labelled import (
    LEAST_OVERLAP,
    Truth,
    examples_of,
    lettering_of_classes,
    overlaps,
    read_truth,
    true_boxes,
)
from benchmarks.remembering import remembering
from retrieval.options import Sameness
from retrieval.takeoff.counting import count
from retrieval.takeoff.document import document_of
from retrieval.takeoff.legend import read_legend

#: Intersection over union at which a hit is on an instance of its twin, whose leads are of another length.
TWIN_OVERLAP = 0.3


def family_of(name: str) -> str:
    """Return the class that a class is added to."""
    return name.removesuffix("_small")


def _is_look_alike(truth: Truth, hit: symspot.Hit, name: str) -> bool:
    box, family = np.array(hit.box), family_of(name)
    instances = np.concatenate([true_boxes(truth, hit.drawing, twin) for twin in (family, f"{family}_small")])
    alike = overlaps(box, true_boxes(truth, hit.drawing, name, alike=True))[1] >= LEAST_OVERLAP
    return bool(alike.any() and not (overlaps(box, instances)[0] >= TWIN_OVERLAP).any())


def count_error(truth: Truth, results: Iterable[symspot.Hits]) -> tuple[int, int]:
    """Return the summed absolute error of some symbols' hits, and the number of their instances."""
    found = {Path(hits.query).stem: hits for hits in results}
    counts = Counter(
        (Path(hit.drawing).stem, family_of(name))
        for name, hits in found.items()
        for hit in hits
        if not _is_look_alike(truth, hit, name)
    )
    true = Counter(
        (drawing, family_of(name))
        for drawing, labels in truth.items()
        for name, _, alike in labels
        if name in found and not alike
    )
    return (counts - true).total() + (true - counts).total(), true.total()


def _counted(client: symspot.Client, legend: list[Path], lettering: dict[str, Sameness]) -> list[symspot.Hits]:
    """Count as a take-off does in which each symbol has its own setting."""
    document = client.run(document_of, legend=read_legend(legend))
    for symbol in document.symbols.values():
        symbol.lettering = lettering[symbol.name]
    return client.run(count, legend=document).hits


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("index")
    parser.add_argument("--halves", action="store_true")
    arguments = parser.parse_args()
    truth, examples, rng = read_truth(arguments.set), examples_of(arguments.set), np.random.default_rng(0)
    lettering = lettering_of_classes(arguments.set)
    families = sorted({family_of(path.stem) for path in examples})
    halves = [rng.permutation(families)[: len(families) // 2] for _ in range(4 * arguments.halves)]
    legends = {
        "whole legend": [examples],
        "half": [[one for one in examples if family_of(one.stem) in half] for half in halves],
    }
    with symspot.connect(arguments.index) as client, remembering():
        searched = {path: client.search(path, lettering=lettering[path.stem]) for path in examples}
        for title, some in filter(lambda item: item[1], legends.items()):
            ways = {
                "separate searches": [[searched[path] for path in legend] for legend in some],
                "count": [_counted(client, legend, lettering) for legend in some],
            }
            sums = {way: np.sum([count_error(truth, one) for one in results], axis=0) for way, results in ways.items()}
            print(f"{title}:", ", ".join(f"{way} {error / total:.1%}" for way, (error, total) in sums.items()))


if __name__ == "__main__":
    main()
