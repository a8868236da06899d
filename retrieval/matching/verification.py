"""Verify proposed poses on the page's own ink, and keep one hit a place."""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Record
from indexer.compiled import inlined, kernel, leaf
from indexer.strokes.sheet import Sheet, worn
from indexer.strokes.sheets import Sheets, sheet_of
from retrieval.matching.evidence import EVIDENCE, Bench, make_bench
from retrieval.matching.fitting import ROUND_POINTS, WORKSPACE, refine
from retrieval.matching.pose import (
    POSE_FIELDS,
    Pose,
    between_frames,
    bounds,
    inverse,
    place,
    pose_in,
    scale_of,
    store_pose,
)
from retrieval.matching.score import score_pose
from retrieval.options import ACCEPTED
from retrieval.query.model import Model

#: A pose to try, and the page point where it is surest, with the length of the frame that gave it.
PROPOSAL = np.dtype([*POSE_FIELDS, ("anchor_x", "f8"), ("anchor_y", "f8"), ("anchor_size", "f8"), ("page", "i8")])
#: A verified pose, with its box in page pixels.
MATCH = np.dtype([*POSE_FIELDS, *((name, "f8") for name in ("x0", "y0", "x1", "y1", "score")), ("page", "i8")])

#: A pose is not refined further once it is this near one that was scored: pixels plus a share of the symbol's
#: size. Near an accepted one the share is larger, as nothing better is to be had there.
SAME_POSE_PIXELS, SAME_POSE_SHARE, SAME_HIT_SHARE = 1.0, 0.02, 0.1
#: Near one with this score it is larger still, and takes in most proposals before any fitting.
SURE, SAME_SURE_SHARE = 0.95, 0.3
#: A rejected pose with the first score is fitted once more. The new pose must have the second, which a twin
#: does not get by chance.
SECOND_FIT, CLEARLY_RIGHT = 0.6, 0.9
#: The most that a pose scores if only a loose fit led to it.
BEST_LOOSE = ACCEPTED - 0.001
#: Except on a scan, of the proposals that agree to this share of the symbol's size only the likeliest is tried.
REPEAT_SHARE = 0.08
#: Two matches are at one place if their bodies' boxes, turned with them, overlap by this share of their union.
SAME_PLACE = 0.3

_SQUARES, _SQUARE_SIDE = 32, 64


class _Scored(NamedTuple):
    """The poses scored so far, with those of the present page chained by the square of the page that they are in."""

    matches: Array  #: MATCH
    latest: Array  #: by square, its last match or -1
    earlier: Array  #: by match, the one before it in its square


@inlined
def _square(column: int, row: int) -> int:
    return (row & _SQUARES - 1) * _SQUARES + (column & _SQUARES - 1)


@inlined
def _turned_from(pose: Pose, other: Record, symmetries: Array) -> float:
    """Return how much two poses' linear parts differ, taking the nearest of the equal poses of a symmetric symbol."""
    least = math.inf
    for k in range(len(symmetries)):
        a, b, c, d = symmetries[k, 0, 0], symmetries[k, 0, 1], symmetries[k, 1, 0], symmetries[k, 1, 1]
        across = abs(other.xu - pose.xu * a - pose.xv * c) + abs(other.xv - pose.xu * b - pose.xv * d)
        down = abs(other.yu - pose.yu * a - pose.yv * c) + abs(other.yv - pose.yu * b - pose.yv * d)
        least = min(least, across + down)
    return least


@inlined
def _was_scored(pose: Pose, model: Model, scored: _Scored) -> bool:
    extent = model.size * scale_of(pose)
    reach = min(SAME_POSE_PIXELS + SAME_SURE_SHARE * extent, _SQUARES * _SQUARE_SIDE / 2)
    for row in range(int((pose.y - reach) / _SQUARE_SIDE), int((pose.y + reach) / _SQUARE_SIDE) + 1):
        for column in range(int((pose.x - reach) / _SQUARE_SIDE), int((pose.x + reach) / _SQUARE_SIDE) + 1):
            index = scored.latest[_square(column, row)]
            while index >= 0:
                other, index = scored.matches[index], scored.earlier[index]
                share = (
                    SAME_SURE_SHARE
                    if other.score >= SURE
                    else SAME_HIT_SHARE
                    if other.score >= ACCEPTED
                    else SAME_POSE_SHARE
                )
                leeway = SAME_POSE_PIXELS + share * extent - abs(other.x - pose.x) - abs(other.y - pose.y)
                # Equal poses sample other edge points. So where one was rejected, the others still get their turn.
                symmetries = model.symmetries[: len(model.symmetries) if other.score >= ACCEPTED else 1]
                if leeway > 0 and _turned_from(pose, other, symmetries) * model.size / 3 < leeway:
                    return True
    return False


@inlined
def _is_repeat(proposal: Record, size: float, tried: Array) -> bool:
    """Say whether a proposal falls in the same cell of poses as a recent one of its page, and remember it."""
    scale = math.sqrt(proposal.xu**2 + proposal.yu**2)
    band = math.floor(math.log(scale * size) / REPEAT_SHARE / 2)
    cell = 1 + REPEAT_SHARE * math.exp(band * REPEAT_SHARE * 2)
    key = int(proposal.xu * proposal.yv > proposal.xv * proposal.yu)
    for value in (
        float(band),
        proposal.x / cell,
        proposal.y / cell,
        proposal.xu / scale / REPEAT_SHARE / 2 + 0.5,
        proposal.yu / scale / REPEAT_SHARE / 2 + 0.5,
    ):
        key = key * 1_000_003 + math.floor(value)
    slot = (key ^ key >> 17) & (len(tried) - 1)
    repeat, tried[slot] = tried[slot] == key, key
    return bool(repeat)


@leaf
def _settle(
    model: Model, sheet: Sheet, proposal: Record, smallest: float, loose: bool, scored: _Scored, workspace: Record
) -> tuple[Pose, bool]:
    """Refine a proposal. Say whether it came to a legible pose that is worth scoring and is not scored yet."""
    pose, anchor = pose_in(proposal), (proposal.anchor_x, proposal.anchor_y, proposal.anchor_size)
    swell = min(0.5, max(-0.5, (sheet.pen - model.pen * scale_of(pose)) / 4))
    pose = Pose(pose.x, pose.y, pose.xu, pose.xv, pose.yu, pose.yv, swell)
    for stage in range(len(ROUND_POINTS)):
        if _was_scored(pose, model, scored):
            return pose, False
        pose, survived = refine(model, sheet, pose, anchor, stage, loose, workspace)
        if not survived:
            return pose, False
    return pose, scale_of(pose) >= 0.9 * smallest


@leaf
def _judge(model: Model, sheet: Sheet, pose: Pose, floor: float, bench: Bench, workspace: Record) -> tuple[Pose, float]:
    """Return a settled pose and its score. One that just fails is fitted again, as the fit may not have converged."""
    score = score_pose(model, sheet, pose, min(floor, SECOND_FIT), bench)
    if not SECOND_FIT <= score < ACCEPTED:
        return pose, score
    again, anchor = pose, (pose.x, pose.y, model.size * scale_of(pose))
    for stage in range(len(ROUND_POINTS)):
        again = refine(model, sheet, again, anchor, stage, False, workspace)[0]
    second = score_pose(model, sheet, again, CLEARLY_RIGHT, bench)
    if second >= CLEARLY_RIGHT:
        return again, second
    return pose, score_pose(model, sheet, pose, 0.0, bench)  # for its evidence


@leaf
def _overlap(model: Model, better: Record, worse: Record) -> float:
    """Return the intersection over union of two matches' bodies, as boxes in the better one's frame."""
    if min(better.x1, worse.x1) < max(better.x0, worse.x0) or min(better.y1, worse.y1) < max(better.y0, worse.y0):
        return 0.0
    back = inverse(pose_in(better))
    x, y = place(back, worse.x, worse.y)
    xu, xv = back.xu * worse.xu + back.xv * worse.yu, back.xu * worse.xv + back.xv * worse.yv
    yu, yv = back.yu * worse.xu + back.yv * worse.yu, back.yu * worse.xv + back.yv * worse.yv
    one, other = (
        bounds(Pose(0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0), model.body),
        bounds(Pose(x, y, xu, xv, yu, yv, 0.0), model.body),
    )
    shared = max(0.0, min(one[2], other[2]) - max(one[0], other[0])) * max(
        0.0, min(one[3], other[3]) - max(one[1], other[1])
    )
    return shared / (
        (one[2] - one[0]) * (one[3] - one[1]) + (other[2] - other[0]) * (other[3] - other[1]) - shared + 1e-9
    )


@kernel
def _stand_alone(model: Model, ranked: Array) -> Array:
    kept, count, first = np.empty(len(ranked), np.int64), 0, 0
    for index, match in enumerate(ranked):
        if index and match.page != ranked[index - 1].page:
            first = count
        alone = True
        for better in kept[first:count]:
            alone = alone and _overlap(model, ranked[better], match) < SAME_PLACE
        kept[count] = index
        count += alone
    return kept[:count]


@kernel
def score_proposals(
    model: Model, sheets: Sheets, proposals: Array, smallest: float, floor: float, evidence: Array
) -> Array:
    """Return a MATCH for each distinct pose that the PROPOSALs settle at. They come page by page, likeliest first.

    The evidence of each is copied to the rows of `evidence`, as far as it has any.
    """
    scored = _Scored(
        np.empty(2 * len(proposals), MATCH), np.empty(_SQUARES**2, np.int32), np.empty(2 * len(proposals), np.int32)
    )
    workspaces, bench = np.empty(1, WORKSPACE), make_bench()
    tried = np.empty(2048, np.int64)
    count = index = 0
    while index < len(proposals):
        page, first = proposals[index].page, index
        sheet, scored.latest[:] = sheet_of(sheets, page), -1
        while index < len(proposals) and proposals[index].page == page:
            index += 1
        # Near misses get a second, looser turn. It accepts nothing, so the accepted hits do not depend on it.
        for turn in range(1 + (floor < ACCEPTED and worn(sheet.wear) < 1)):
            tried[:], loose = -1, turn > 0
            for number in range(first, index):
                if worn(sheet.wear) < 1 and _is_repeat(proposals[number], model.size, tried):
                    continue
                pose, settled = _settle(model, sheet, proposals[number], smallest, loose, scored, workspaces[0])
                if not settled:
                    continue
                pose, score = _judge(model, sheet, pose, floor, bench, workspaces[0])
                match, square = scored.matches[count], _square(int(pose.x / _SQUARE_SIDE), int(pose.y / _SQUARE_SIDE))
                scored.earlier[count], scored.latest[square] = scored.latest[square], count
                store_pose(match, pose)
                match.page, match.score = page, min(score, BEST_LOOSE) if loose else score
                match.x0, match.y0, match.x1, match.y1 = bounds(pose, model.outline)
                if count < len(evidence):
                    evidence[count] = bench.evidence[0]
                count += 1
    return scored.matches[:count]


def boxes_of(matches: Array) -> Array:
    """Return the (n, 4) boxes of MATCHes."""
    return np.column_stack([matches[name] for name in ("x0", "y0", "x1", "y1")])


def scales_of(matches: Array) -> Array:
    """Return each MATCH's page pixels to one pixel of the model."""
    return np.asarray(np.sqrt(np.abs(matches["xu"] * matches["yv"] - matches["xv"] * matches["yu"])))


def best_of_each_place(model: Model, matches: Array) -> Array:
    """Return the indices of the MATCHes that no better one overlaps, page by page and best first."""
    order = np.lexsort((-matches["score"], matches["page"]))
    return order[_stand_alone(model, matches[order])]


def verify(model: Model, sheets: Sheets, proposals: Array, smallest: float, floor: float) -> Array:
    """Return the MATCHes that score at least `floor`, one a place."""
    scored = score_proposals(model, sheets, proposals, smallest, floor, np.empty(0, EVIDENCE))
    scored = scored[scored["score"] >= floor]
    return scored[best_of_each_place(model, scored)]


@kernel
def propose(candidates: Array, probes: Array, postings: Array) -> Array:
    """Return the PROPOSAL of each candidate: the pose that lays its probe on its posting."""
    proposals = np.empty(len(candidates), PROPOSAL)
    for index, candidate in enumerate(candidates):
        probe, posting, proposal = probes[candidate.probe], postings[candidate.posting], proposals[index]
        store_pose(proposal, between_frames(probe, probe.flip, posting))
        proposal.anchor_x, proposal.anchor_y, proposal.anchor_size = (
            posting.x,
            posting.y,
            math.hypot(posting.ux, posting.uy),
        )
        proposal.page = posting.page
    return proposals
