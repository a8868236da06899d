"""Are the parts few enough to index, and do they still reach every symbol?

    python -m benchmarks.parts SET...

An instance is reached if a candidate's pose settles on it. The examples are the set's own, and four instances of each
class in careless boxes. The work is that of the median example, for each million pixels of the drawings.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from indexer.parts.frames import CORNER
from indexer.vocabulary.postings import kinds_of
from retrieval.lookup.rounds import all_candidates
from retrieval.matching.scoring import fit_poses
from retrieval.search import proposals_of
from training.searches import labelled_searches


def measure(folder: Path) -> str:
    """Return a row of the table."""
    reached, work = defaultdict[str, list[np.ndarray]](list), []
    for search in labelled_searches(folder, sys.maxsize):
        example, postings, sheets = search.example, search.shard.postings, search.shard.sheets
        candidates = all_candidates(example, search.shard)
        corner, shares = kinds_of(postings)[candidates["posting"]] == CORNER, []
        for chosen in (candidates[~corner], candidates[corner], candidates):
            poses = fit_poses(example, sheets, proposals_of(example, search.shard, chosen))
            shares.append(np.isin(np.arange(search.instances), search.label(poses.matches)).sum())
        reached[search.name] += [np.divide(shares, search.instances)] if search.instances else []
        area = (sheets.pages["width"] / 1e6 * sheets.pages["height"]).sum()
        work.append(np.array([len(postings.frames), len(candidates), len(poses.matches)]) / area)
    means = np.mean([np.mean(rows, axis=0) for rows in reached.values() if rows], axis=0)
    cells = [folder.name, *(f"{share:.1%}" for share in means), *(f"{one:,.0f}" for one in np.median(work, axis=0))]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| set | reached by strokes | by corners | by both | parts | candidates | settled poses |")
    print("|---" * 7 + "|")
    for name in sys.argv[1:]:
        print(measure(Path(name)), flush=True)
