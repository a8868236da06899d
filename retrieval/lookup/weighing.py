"""Weigh an example's probes for the look-up."""

import numpy as np

from indexer.parts.frames import KIND_NAMES
from retrieval.lookup.logit import MEASURES, WeighedProbes, Weights
from retrieval.lookup.mismatch import EMPTY, MISSING, list_checks
from retrieval.lookup.weights import FITTED
from retrieval.query.model import Model
from retrieval.query.probes import Probes

#: A sketch is judged by the probe that is this many from its largest, since one may be a fluke.
LARGEST_PROBES = 3


def weigh_probes(probes: Probes, model: Model, weights: Weights = FITTED) -> WeighedProbes:
    """Measure each probe, and give it the logit that do not depend on the posting."""
    frames, measures = probes.frames, np.empty(len(probes.frames), MEASURES)
    by_direction = np.bitwise_count(probes.required).astype(float)
    required, cells = by_direction.sum(axis=1), np.bitwise_count(np.bitwise_or.reduce(probes.required, axis=1))
    measures["blank_cost"] = EMPTY * (cells + 2.0) + MISSING * (required + 2)  # so one bit of a plain probe is not all
    measures["log_size"] = log_size = np.log(model.size / np.hypot(frames["ux"], frames["uy"]))
    measures["log_pen"] = log_size + np.log(model.pen / model.size)
    of_largest = np.empty(len(frames))
    for side in np.unique(frames["sketch"]):
        of_sketch = frames["sketch"] == side
        of_largest[of_sketch] = np.sort(log_size[of_sketch])[:LARGEST_PROBES][-1]
    measures["logit"] = (
        weights.base
        + weights.rich * np.log(required + 1)
        - weights.across * np.log(required - by_direction[:, 0] + 2)
        + weights.guarded * np.log(np.bitwise_count(probes.forbidden).sum(axis=1) + 10)
        - weights.piecemeal * log_size
        + weights.relative * of_largest
        - weights.intricate * np.log(model.corners)
    )
    return WeighedProbes(
        probes,
        measures,
        np.array([getattr(weights, kind) for kind in KIND_NAMES]),
        weights,
        *list_checks(probes.required, probes.forbidden),
    )
