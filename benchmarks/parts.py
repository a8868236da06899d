"""Are the parts few enough to index, and do they still reach every symbol?

    python -m benchmarks.parts SET

An instance is reached if some candidate proposes a pose whose box overlaps its own as a hit's must. The table
gives that for all parts and for each family alone.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.labelled import examples_of, label_boxes, load_shard, read_truth
from indexer.arrays import Array
from indexer.parts.frames import FACE, FAMILIES, ISLAND, SPAN
from indexer.store.shard import Shard
from indexer.vocabulary.postings import kinds_of
from retrieval.lookup.candidates import find_candidates
from retrieval.lookup.weighing import weigh_probes
from retrieval.matching.evidence import EVIDENCE
from retrieval.matching.verification import propose, score_proposals
from retrieval.query.example import Example, load_example

CHOICES = {"all parts": (SPAN, FACE, ISLAND), "open parts": (SPAN,), "closed regions": (FACE,), "islands": (ISLAND,)}


def posed_boxes(example: Example, proposals: Array) -> Array:
    """Return the (n, 4) boxes of proposed poses."""
    u, v = example.model.outline.T
    x, y = (
        proposals[axis][:, None] + proposals[axis + "u"][:, None] * u + proposals[axis + "v"][:, None] * v
        for axis in "xy"
    )
    return np.column_stack([x.min(axis=1), y.min(axis=1), x.max(axis=1), y.max(axis=1)])


def measure(folder: Path, shard: Shard, examples: dict[str, Example], families: tuple[int, ...]) -> str:
    """Return a row of the table."""
    postings, truth, pages = shard.postings, read_truth(folder), len(shard.sources)
    kinds = kinds_of(postings)
    chosen = np.isin(FAMILIES[kinds], families)
    reached = instances = 0
    rows = []
    for name, example in examples.items():
        candidates, read = find_candidates(
            weigh_probes(example.probes, example.model), shard.postings, shard.sheets.pages
        )
        proposals = propose(candidates[chosen[candidates["posting"]]], example.probes.frames, postings.frames)
        labels, homes = label_boxes(
            truth,
            name,
            [source.drawing for source in shard.sources],
            proposals["page"],
            posed_boxes(example, proposals),
        )
        scored = score_proposals(example.model, shard.sheets, proposals, example.smallest, 1.0, np.empty(0, EVIDENCE))
        reached, instances = reached + len(np.unique(labels[labels >= 0])), instances + len(homes)
        without = np.setdiff1d(np.arange(pages), homes)
        on_those = np.isin(scored["page"], homes).sum()
        rows.append(
            [
                read / pages,
                len(proposals) / pages,
                on_those / len(homes) if len(homes) else np.nan,
                (len(scored) - on_those) / len(without) if len(without) else np.nan,
            ]
        )
    read_a_page, proposed, an_instance, elsewhere = np.nanmedian(rows, axis=0)
    compared = f"{read_a_page:.0f}" if chosen.all() else ""
    work = f"{compared} | {proposed:.0f} | {an_instance:.1f} | {elsewhere:.1f}"
    return f"{chosen.sum() / pages:.0f} | {reached / instances:.1%} | {work} |"


def main(folder: Path) -> None:
    """Run the benchmark. Work is that of the median example."""
    shard, examples = load_shard(folder), {path.stem: load_example(path) for path in examples_of(folder)}
    print("| | parts a page | reached | blocks compared | candidates | scored an instance | scored elsewhere |")
    print("|---" * 7 + "|")
    for title, families in CHOICES.items():
        print(f"| {title} | {measure(folder, shard, examples, families)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
