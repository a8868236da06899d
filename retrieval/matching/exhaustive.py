"""Find an example among all poses on a page, with no parts, and verify what comes up as usual."""

from collections.abc import Sequence

import numpy as np

from indexer.arrays import Array
from indexer.extraction import Extract
from indexer.strokes.paths import IN_WORD
from indexer.strokes.sheets import Sheets
from retrieval.matching.branch_and_bound import (
    DIRECTIONS,
    FEATURE,
    Target,
    distance_table,
    root_regions,
    search_regions,
)
from retrieval.matching.verification import PROPOSAL, verify
from retrieval.query.example import Example
from retrieval.query.model import BODY, LEAD, Model, scatter

#: Points on the example's strokes, and blank places within it.
POINTS, BLANKS = 24, 6
#: Radians that an edge turns, over a few points, at a corner.
CORNER_TURN = 0.5
#: A lead counts up to this share of the symbol's size from its body; further out a page may bend or lack it.
LEAD_REACH = 0.5
#: Regions whose middle pose is worse than usual for a true instance by more than this factor are not verified.
WORST_COST = 1.55


def make_target(model: Model) -> Target:
    """Sample the middles of an example's strokes, and the blank places farthest from them and each other."""
    edges, normals = model.edges, model.edges["nu"] + 1j * model.edges["nv"]
    straight = np.abs(np.roll(normals, 2) - np.roll(normals, -2)) < CORNER_TURN  # small corners round off
    own = (edges["role"] == BODY) | (edges["role"] == LEAD)
    edges = scatter(edges[own & straight] if (own & straight).sum() >= 2 * POINTS else edges[own])
    middles = np.column_stack([edges["u"] - edges["nu"] * model.pen / 2, edges["v"] - edges["nv"] * model.pen / 2])
    columns, rows = (middles + np.array([model.field_u, model.field_v])).astype(int).T
    chosen = np.flatnonzero(np.abs(model.field["outside"][rows, columns]) <= LEAD_REACH * model.size)[:POINTS]
    points = np.zeros(len(chosen), FEATURE)
    points["u"], points["v"] = middles[chosen].T
    points["direction"] = np.rint(np.arctan2(edges["nu"], -edges["nv"])[chosen] / np.pi * DIRECTIONS)
    room = np.where(model.field["outside"] == 0, model.field["distance"], 0)
    down, across = np.indices(room.shape) + 0.5
    blanks = np.zeros(BLANKS, FEATURE)
    for blank in blanks:
        widest = np.unravel_index(room.argmax(), room.shape)
        blank["u"], blank["v"], blank["clearance"] = (
            across[widest] - model.field_u,
            down[widest] - model.field_v,
            model.field["distance"][widest],
        )
        room = np.minimum(room, np.hypot(across - across[widest], down - down[widest]) / 2)
    for features in (points, blanks):
        features["radius"] = np.hypot(features["u"], features["v"])
    return Target(points, blanks, float(points["radius"].max()))


def _proposals(example: Example, table: Array, page: int) -> Array:
    target, (height, width, _) = make_target(example.model), table.shape
    mirrorings = int((np.linalg.det(example.model.symmetries) < 0).sum())
    turns = {2: 2, 4: 4}.get(len(example.model.symmetries) - mirrorings, 1)
    scales = example.smallest, max(1.5 * example.smallest, min(width, height) / example.model.size)
    regions = search_regions(
        target, table, root_regions(target, width, height, scales, turns, mirrorings == 0), WORST_COST
    )
    regions = regions[np.argsort(regions["cost"], kind="stable")]
    linear, proposals = np.exp(regions["scale"] + 1j * regions["angle"]), np.zeros(len(regions), PROPOSAL)
    proposals["xu"], proposals["yu"] = linear.real, linear.imag
    proposals["xv"], proposals["yv"] = -linear.imag * regions["flip"], linear.real * regions["flip"]
    proposals["x"] = proposals["anchor_x"] = regions["x"]
    proposals["y"] = proposals["anchor_y"] = regions["y"]
    proposals["anchor_size"], proposals["page"] = np.minimum(10, np.abs(linear) * target.radius), page
    return proposals


def find_exhaustively(
    examples: Sequence[Example], extracts: Sequence[Extract], sheets: Sheets, floor: float
) -> list[Array]:
    """Return each example's MATCHes on some pages, whose Sheets are given too."""
    found: list[list[Array]] = [[] for _ in examples]
    for page, extract in enumerate(extracts):
        strokes = extract.segments[extract.segments["marks"] & IN_WORD == 0]  # small symbols fit anywhere in words
        table = distance_table(strokes, extract.sheet.width, extract.sheet.height)
        for matches, example in zip(found, examples, strict=True):
            matches.append(verify(example.model, sheets, _proposals(example, table, page), example.smallest, floor))
    return [np.concatenate(matches) for matches in found]
