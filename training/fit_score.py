"""Fit the last step of the score, which turns all features into a probability. It learns from labelled sets too."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.labelled import ALIKE, WRONG
from indexer.arrays import Array
from retrieval.matching.lettering import lettered_alike
from retrieval.matching.scoring import FEATURES, OF_EXAMPLE, in_context
from retrieval.search import judge_places
from training.searches import searches_of
from training.workers import in_processes

SETS, PAGES = 150, 64
#: The shares in the loss of the drawn sets, of the real ones, and of the other labelled ones.
SHARES = (0.1, 0.7, 0.2)
#: Right places weigh this much more. The drawn and simulated sets have far more near twins than real drawings do.
RIGHT_WEIGHT = 14.0
#: By these the perceptron would know the classes that it was fitted to, and do worse on others.
UNUSED = (*OF_EXAMPLE, "size", "pen", "swell", "wear", "darkness", "sharpness", "same_lettering")
#: So many perceptrons are averaged, each with so many hidden units and this decay of its weights.
MEMBERS, HIDDEN, DECAY = 4, 8, 1.5e-3


class Places(NamedTuple):
    """What one search came to."""

    name: str
    instances: int
    features: Array
    labels: Array
    matches: Array


def judged_places(source: int | Path) -> list[Places]:
    """Return the places of each search of a drawn or a labelled set."""
    found = []
    for search in searches_of(source, PAGES):
        poses = in_context(search.example, judge_places(search.example, search.shard, search.shard.live))
        if search.same_lettering:  # the score is of the symbol alone, so other lettering counts neither way
            poses.matches["lettered_alike"] = poses.features[:, FEATURES.index("same_lettering")]
            poses = poses.take(lettered_alike(search.example, search.shard.sheets, poses.matches) > 0.5)
        found.append(Places(search.name, search.instances, poses.features, search.label(poses.matches), poses.matches))
    return found


def gather_places(seeds: range, sets: list[Path], effort: float) -> tuple[list[Places], dict[Path, list[Places]]]:
    """Return the places of the drawn sets, and of each labelled one."""
    gathered = [*in_processes(judged_places, [*sets, *seeds[: 2 + int(SETS * effort)]], 1)]
    return [places for some in gathered[len(sets) :] for places in some], dict(zip(sets, gathered, strict=False))


def _rows(searches: list[Places], share: float) -> tuple[Array, Array, Array]:
    """Return features, truth and weights. A search with few instances counts about as much as one with many."""
    weights = np.concatenate([(row.labels != ALIKE) / (row.instances + 4) for row in searches])
    right = np.concatenate([(row.labels != WRONG) for row in searches])
    return np.concatenate([row.features for row in searches]), right, weights * share / len(searches)


def fit_score(drawn: list[Places], real: list[list[Places]], others: list[list[Places]]) -> dict[str, Array]:
    """Return the perceptron, which is the mean of several."""
    from training.perceptrons import fit_perceptron  # the workers need no PyTorch

    groups = zip(([drawn], real, others), SHARES, strict=True)
    rows = [_rows(searches, share / len(sets)) for sets, share in groups for searches in sets]
    features, right, weights = map(np.concatenate, zip(*rows, strict=True))
    used, weights = ~np.isin(FEATURES, UNUSED), weights * np.where(right, RIGHT_WEIGHT, 1)
    members = [fit_perceptron(features * used, right, weights, HIDDEN, DECAY, seed) for seed in range(MEMBERS)]
    joined = {
        name: np.concatenate([each[name] for each in members], axis=-1) for name in ("hidden", "hidden_bias", "output")
    }
    means = {name: np.mean([each[name] for each in members], axis=0) for name in ("direct", "bias")}
    scaled = {"output": joined["output"] / MEMBERS, "hidden": joined["hidden"] * used[:, None]}
    return joined | means | scaled | {"direct": means["direct"] * used}
