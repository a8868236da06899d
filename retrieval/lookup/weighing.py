"""Weigh an example's probes for the look-up."""

from collections.abc import Mapping

import numpy as np

from indexer.arrays import Array
from indexer.compiled import leaf
from indexer.parts.frames import CORNER, KIND_NAMES
from retrieval.lookup.logit import OTHER_SIZE, PLACE_WEIGHTS, WEIGHED, WeighedProbes, best_logit
from retrieval.lookup.mismatch import EMPTY, MISSING, list_checks
from retrieval.query.example import Example
from retrieval.weights import fitted

#: A sketch is judged by the probe that is this many from its largest, since one may be a fluke.
LARGEST_PROBES = 3
#: What a probe's own logit is the sum of, each times its weight. Counts and lengths enter as logarithms.
PROBE_WEIGHTS = (
    "base",
    "rich",  # its required bits
    "across",  # those that are not along its frame, which a turned or worn page loses first
    "guarded",  # its forbidden bits
    "piecemeal",  # the symbol's size in frame vectors
    "relative",  # the same of its sketch's largest probes, as some symbols have only small ones
    "intricate",  # the symbol's corners, as it then has other probes too
)
#: The logit that the example's own place must have, at least.
OWN_LOGIT = 15.0
#: Much crosses a large symbol, and a page has few places for one. So as an example's side goes through this range of
#: pixels, its candidates of about that size gain up to this logit.
LARGE, LARGE_GAIN = (70.0, 160.0), 10.0
FAMILY_NAMES = ("strokes", "corners")
WEIGHT_NAMES = (*(f"{family}.{name}" for family in FAMILY_NAMES for name in PROBE_WEIGHTS + PLACE_WEIGHTS), *KIND_NAMES)


def apply_weights(example: Example, weights: Mapping[str, float]) -> WeighedProbes:
    """Measure each probe, and give it the logit that does not depend on the posting. It is linear in the weights."""
    probes, template = example.probes, example.template
    frames, weighed = probes.frames, np.empty(len(probes.frames), WEIGHED)
    by_direction = np.bitwise_count(probes.required).astype(float)
    required, cells = by_direction.sum(axis=1), np.bitwise_count(np.bitwise_or.reduce(probes.required, axis=1))
    weighed["blank_cost"] = EMPTY * (cells + 2.0) + MISSING * (required + 2)  # so one bit of a plain probe is not all
    weighed["log_size"] = log_size = np.log(template.size / np.hypot(frames["ux"], frames["uy"]))
    weighed["log_pen"] = log_size + np.log(template.pen / template.size)
    weighed["log_own"] = np.log(template.size / example.layers.zoom) - log_size
    of_largest, family = np.empty(len(frames)), (frames["kind"] == CORNER).astype(int)
    for side in np.unique(frames["sketch"]):
        of_sketch = frames["sketch"] == side
        of_largest[of_sketch] = np.sort(log_size[of_sketch])[:LARGEST_PROBES][-1]
    terms = (
        1.0,
        np.log(required + 1),
        np.log(required - np.where(family, by_direction.max(axis=1), by_direction[:, 0]) + 2),
        np.log(np.bitwise_count(probes.forbidden).sum(axis=1) + 10),
        log_size,
        of_largest * (1 - family),
        np.log(template.corners),
    )

    def by_probe(name: str) -> Array:
        return np.array([weights[f"{each}.{name}"] for each in FAMILY_NAMES])[family]

    weighed["logit"] = sum(by_probe(name) * term for name, term in zip(PROBE_WEIGHTS, terms, strict=True))
    for name in PLACE_WEIGHTS:
        weighed[name] = by_probe(name)
    by_kind = np.array([weights[kind] for kind in KIND_NAMES], float)
    return WeighedProbes(probes, weighed, by_kind, *list_checks(probes.required, probes.forbidden))


@leaf
def _own_logit(weighed: Array, frames: Array) -> float:
    best = -np.inf
    for k, probe in enumerate(weighed):
        if frames[k].own_cells:
            length, pens = (probe.log_own, probe.log_own), (-probe.log_pen, -probe.log_pen)
            best = max(best, best_logit(probe, length, pens, 0.0, int(frames[k].own_cells)))
    return best


def weigh_probes(example: Example) -> WeighedProbes:
    """Apply the fitted weights.

    They would pass over the very place of an example that is plain or lies on hatching, to save work. Its probes at
    its own size are then raised until it has a margin, as its copies are likely to lie in such places too.
    """
    query = apply_weights(example, fitted("lookup"))
    frames = query.probes.frames
    if (own := frames["own_cells"] > 0).any():
        query.weighed["logit"][own] += max(0.0, OWN_LOGIT - _own_logit(query.weighed, frames) - query.by_kind[CORNER])
    gain = np.interp(example.template.size / example.layers.zoom, LARGE, (0, LARGE_GAIN))
    query.weighed["logit"] += gain
    query.weighed["resized"] += gain / OTHER_SIZE
    return query
