"""Whether a match is lettered like the example. The lettering is matched as a symbol of its own; nothing is read."""

import numpy as np

from indexer.arrays import Array, Records
from indexer.compiled import kernel
from indexer.strokes.sheets import Sheets
from retrieval.matching.pose import (
    PROPOSAL,
    START_ERROR,
    START_ERROR_GROWTH,
    linear_parts,
    pose_in,
    probability_of,
    scale_of,
    scales_of,
)
from retrieval.matching.scoring import judge_proposals
from retrieval.query.example import Example, lettering_of

#: Lettering may be off its place by this share of the symbol's size, and off its size by this factor.
DISPLACED, RESIZED = 0.07, 1.35

_QUARTER_TURNS = np.array([np.linalg.matrix_power([[0, -1], [1, 0]], turns) for turns in range(4)], float)


def propose_lettering(example: Example, offset: Array, matches: Records) -> Records:
    """Return PROPOSALs for the lettering of MATCHes: turned with the symbol, or upright, but never mirrored."""
    equal, scales = linear_parts(matches)[:, None] @ example.template.symmetries, scales_of(matches)[:, None, None]
    upright = np.broadcast_to(scales[..., None, None] * _QUARTER_TURNS, (*equal.shape[:2], 4, 2, 2))
    linear = np.concatenate([equal[:, :, None], upright], axis=2)
    proposals = np.zeros(linear.shape[:3], PROPOSAL)
    for axis, name in enumerate("xy"):
        proposals[name] = proposals[f"anchor_{name}"] = (matches[name][:, None] + (equal @ offset)[..., axis])[
            ..., None
        ]
        proposals[f"{name}u"], proposals[f"{name}v"] = linear[..., axis, 0], linear[..., axis, 1]
    proposals["error"], proposals["growth"] = (
        START_ERROR + DISPLACED * example.template.size * scales,
        START_ERROR_GROWTH,
    )
    proposals["page"] = matches["page"][:, None, None]
    return proposals[np.linalg.det(linear) > 0]


@kernel
def _best_within(matches: Records, found: Array, logits: Array) -> Array:
    best, pages = np.full(len(matches), -np.inf), np.array([each.page for each in found])
    for index, match in enumerate(matches):
        for k in range(np.searchsorted(pages, match.page), np.searchsorted(pages, match.page + 1)):
            within = match.x0 < found[k].x < match.x1 and match.y0 < found[k].y < match.y1
            if within and 1 / RESIZED < scale_of(pose_in(found[k])) / scale_of(pose_in(match)) < RESIZED:
                best[index] = max(best[index], logits[k])
    return best


def lettered_alike(example: Example, sheets: Sheets, matches: Records) -> Array:
    """Return for MATCHes, which come page by page, the probability that each has the example's lettering or none."""
    logits = matches["lettered_alike"]
    if example.template.lettered and len(matches):
        lettering, offset = lettering_of(example)
        found = judge_proposals(lettering, sheets, propose_lettering(example, offset, matches))
        logits = _best_within(matches, found.matches, found.verdicts)
    return probability_of(logits)
