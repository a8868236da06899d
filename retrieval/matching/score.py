"""The one match score. Each fault is divided by its limit, and the squares are summed.

A sum of 1 is the threshold of acceptance, so one fault at its limit or several below theirs reject a hit.
"""

import math

import numpy as np

from indexer.arrays import Array
from indexer.compiled import leaf
from indexer.strokes.sheet import Sheet
from retrieval.matching.edge_check import check_edges
from retrieval.matching.evidence import CIRCUMSTANCES, CLUTTER, FAULTS, WORDING, Bench
from retrieval.matching.ink_check import check_ink
from retrieval.matching.limits import LIMITS
from retrieval.matching.line_check import check_lines
from retrieval.matching.placement import make_placement
from retrieval.matching.pose import Pose, stretch_of
from retrieval.options import ACCEPTED
from retrieval.query.model import Model

#: Past this, the sum for clutter grows only as its logarithm: a whole symbol under a scrawl is still a near miss.
CLUTTER_KNEE = 1.5
#: The sum for different lettering only approaches this: it ranks equal shapes, but never rejects one by itself.
WORDING_CEILING = 0.65

_FIRST_CLUTTER, _PAST_CLUTTER, _FIRST_WORDING = CLUTTER.start, CLUTTER.stop, WORDING.start
_LIMITS = np.array([LIMITS[fault][0] for fault in FAULTS])
_POWERS = np.array([LIMITS[fault][1:] for fault in FAULTS])
_FAULTS, _CIRCUMSTANCES = len(FAULTS), len(CIRCUMSTANCES)


@leaf
def score_of(values: Array) -> float:
    total = clutter = wording = 0.0
    for fault in range(_FAULTS):
        if values[fault] > 0:
            leeway = 0.0
            for circumstance in range(_CIRCUMSTANCES):
                leeway += _POWERS[fault, circumstance] * values[_FAULTS + circumstance]
            term = (values[fault] / _LIMITS[fault] * math.exp(-leeway)) ** 2
            if _FIRST_CLUTTER <= fault < _PAST_CLUTTER:
                clutter += term
            elif fault >= _FIRST_WORDING:
                wording += term
            else:
                total += term
    total += CLUTTER_KNEE * math.log1p(clutter / CLUTTER_KNEE) + wording / (1 + wording / WORDING_CEILING)
    return 1 / (1 + total * (1 / ACCEPTED - 1))


@leaf
def score_pose(model: Model, sheet: Sheet, pose: Pose, floor: float, bench: Bench) -> float:
    """Return a pose's score, from 0 to 1, or 0 once it is sure to be under `floor`. The evidence stays on the bench."""
    bench.values[:] = 0.0
    placed, found = make_placement(model, pose), bench.evidence[0]
    foreign = bench.foreign[: check_lines(model, sheet, placed, bench.foreign, found)]
    misfit, rough = check_edges(model, sheet, placed, foreign, bench, found)
    found.misfit, found.stretch = misfit / math.sqrt(placed.size), max(0.0, stretch_of(pose) - 1 / placed.size)
    found.odd_pen, found.boldness = abs(math.log(placed.pen / sheet.pen)), placed.pen / placed.size
    # Each circumstance is measured from a middling value, and levels off where more makes no difference.
    found.roughness, found.looseness = math.log((rough + 0.1) / 0.3), math.log((found.misfit + 0.02) / 0.07)
    found.size, found.wear = math.log(min(placed.size, 130.0) / 40), min(sheet.wear, 0.35) / 0.2 - 1
    found.corners, found.length = (
        math.log(min(model.corners, 60.0) / 20),
        math.log(min(model.perimeter / model.size, 20.0) / 7),
    )
    if score_of(bench.values) < floor:
        return 0.0
    check_ink(model, sheet, placed, rough, foreign, bench, found)
    return score_of(bench.values)
