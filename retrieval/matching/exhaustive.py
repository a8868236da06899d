"""Find an example among all poses on a page, with no parts. What comes up is scored as usual."""

from collections.abc import Sequence

import numpy as np

from indexer.arrays import Array, Records
from indexer.extraction import Extract
from indexer.strokes.paths import IN_WORD
from retrieval.matching.branch_and_bound import (
    DIRECTIONS,
    FEATURE,
    Target,
    distance_table,
    root_regions,
    search_regions,
)
from retrieval.matching.pose import KEY_POINT_ERROR, PROPOSAL, START_ERROR, START_ERROR_GROWTH
from retrieval.query.example import Example
from retrieval.query.template import Template, scatter

#: Points on the example's strokes, and blank places within it.
POINTS, BLANKS = 24, 6
#: Radians that an edge turns, over a few points, at a corner.
CORNER_TURN = 0.5
#: A lead counts up to this share of the symbol's size from its body; further out a page may bend or lack it.
LEAD_REACH = 0.5
#: Regions whose middle pose is worse than usual for a true instance by more than this factor are not verified.
WORST_COST = 1.55


def make_target(template: Template) -> Target:
    """Sample the middles of an example's strokes, and the blank places farthest from them and each other."""
    edges, normals = template.edges, template.edges["nu"] + 1j * template.edges["nv"]
    straight = np.abs(np.roll(normals, 2) - np.roll(normals, -2)) < CORNER_TURN  # small corners round off
    edges = scatter(edges[straight] if straight.sum() >= 2 * POINTS else edges)
    middles = np.column_stack(
        [edges["u"] - edges["nu"] * template.pen / 2, edges["v"] - edges["nv"] * template.pen / 2]
    )
    chosen = np.flatnonzero(template.field_at(*middles.T)["outside"] <= LEAD_REACH * template.size)[:POINTS]
    points = np.zeros(len(chosen), FEATURE)
    points["u"], points["v"] = middles[chosen].T
    points["direction"] = np.rint(np.arctan2(edges["nu"], -edges["nv"])[chosen] / np.pi * DIRECTIONS)
    room = np.where(template.field["outside"] == 0, template.field["distance"], 0)
    down, across = np.indices(room.shape) + 0.5
    blanks = np.zeros(BLANKS, FEATURE)
    for blank in blanks:
        widest = np.unravel_index(room.argmax(), room.shape)
        blank["u"], blank["v"], blank["clearance"] = (
            across[widest] - template.field_u,
            down[widest] - template.field_v,
            template.field["distance"][widest],
        )
        room = np.minimum(room, np.hypot(across - across[widest], down - down[widest]) / 2)
    for features in (points, blanks):
        features["radius"] = np.hypot(features["u"], features["v"])
    return Target(points, blanks, float(points["radius"].max()))


def _proposals(example: Example, table: Array, page: int) -> Array:
    target, (height, width, _) = make_target(example.template), table.shape
    mirrorings = int((np.linalg.det(example.template.symmetries) < 0).sum())
    turns = {2: 2, 4: 4}.get(len(example.template.symmetries) - mirrorings, 1)
    scales = example.smallest, max(1.5 * example.smallest, min(width, height) / example.template.size)
    regions = search_regions(
        target, table, root_regions(target, width, height, scales, turns, mirrorings == 0), WORST_COST
    )
    regions = regions[np.argsort(regions["cost"], kind="stable")]
    linear, proposals = np.exp(regions["scale"] + 1j * regions["angle"]), np.zeros(len(regions), PROPOSAL)
    proposals["xu"], proposals["yu"] = linear.real, linear.imag
    proposals["xv"], proposals["yv"] = -linear.imag * regions["flip"], linear.real * regions["flip"]
    proposals["x"] = proposals["anchor_x"] = regions["x"]
    proposals["y"] = proposals["anchor_y"] = regions["y"]
    proposals["error"], proposals["page"] = START_ERROR, page
    proposals["growth"] = START_ERROR_GROWTH + KEY_POINT_ERROR / np.minimum(10, np.abs(linear) * target.radius)
    return proposals


def with_all_poses(proposals: Records, example: Example, extracts: Sequence[Extract]) -> Records:
    """Return some PROPOSALs, and after those of each page all that branch and bound finds on it."""
    found = []
    for page, extract in enumerate(extracts):
        strokes = extract.segments[extract.segments["marks"] & IN_WORD == 0]  # small symbols fit anywhere in words
        table = distance_table(strokes, extract.sheet.width, extract.sheet.height)
        found += [proposals[proposals["page"] == page], _proposals(example, table, page)]
    return np.concatenate(found)
