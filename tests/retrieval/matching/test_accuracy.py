"""A floor under the accuracy on hard generated pages, from seeds that no weight was fitted to."""

import numpy as np

from benchmarks.labelled import ALIKE, measure
from retrieval.options import ACCEPTED, Options
from retrieval.search import find_places
from training.__main__ import SEEDS_A_STEP, STEPS
from training.searches import searches_of

UNSEEN = range(len(STEPS) * SEEDS_A_STEP, len(STEPS) * SEEDS_A_STEP + 12)


def figures_of(search):
    matches = np.sort(find_places(search.example, search.shard, Options()), order="score")[::-1]
    labels = search.label(matches)
    first = np.isin(np.arange(len(labels)), np.unique(labels, return_index=True)[1])
    counted = labels != ALIKE
    return measure((first & (labels >= 0))[counted], matches["score"][counted] >= ACCEPTED, search.instances)


def test_twins_among_clutter_on_plots_and_scans():
    rows = [figures_of(search) for seed in UNSEEN for search in searches_of(seed, 2)]
    means = {key: np.mean([row[key] for row in rows]) for key in ("mAP", "F1")}
    assert len(rows) > 90
    assert means["mAP"] > 0.8 and means["F1"] > 0.7, means
