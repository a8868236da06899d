"""Fit each proposed pose to the page's ink, and keep the distinct poses that they settle at."""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Float32s, Record, Records
from indexer.compiled import inlined, kernel, leaf
from indexer.strokes.sheet import Sheet
from indexer.strokes.sheets import Sheets, sheet_of
from retrieval.matching.fitting import RESIDUALS, ROUND_POINTS, WORKSPACE, measure_fit, refine
from retrieval.matching.pose import MATCH, Pose, bounds, pose_in, scale_of, store_pose, stretch_of
from retrieval.matching.squares import Squares, add_to, first_in, make_squares, squares_near
from retrieval.query.template import Template

#: A pose is not refined further once it is this near one that has settled: pixels plus a share of the symbol's size.
SAME_POSE_PIXELS, SAME_POSE_SHARE = 1.0, 0.04
#: Near one that fits with less than this loss the share is larger, as nothing better is to be had there.
CLOSE_FIT, SAME_FIT_SHARE = 0.12, 0.25
#: Of the proposals that agree to this share of the symbol's size only the likeliest is tried.
REPEAT_SHARE = 0.06
#: The logarithm of the ratio of a pose's axes, at most. Past it the symbol is another.
MOST_STRETCH = 0.55

_RESIDUALS = len(RESIDUALS)


class Settled(NamedTuple):
    """A row for each pose."""

    matches: Records  #: MATCH, with no score yet
    residuals: Float32s  #: (n, RESIDUALS)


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
def _has_settled(pose: Pose, template: Template, settled: Settled, squares: Squares) -> bool:
    extent = template.size * scale_of(pose)
    left, top, right, bottom = squares_near(pose.x, pose.y, SAME_POSE_PIXELS + SAME_FIT_SHARE * extent)
    for row in range(top, bottom):
        for column in range(left, right):
            index = first_in(squares, column, row)
            while index >= 0:
                other, share = (
                    settled.matches[index],
                    SAME_FIT_SHARE if settled.residuals[index, 0] < CLOSE_FIT else SAME_POSE_SHARE,
                )
                leeway = SAME_POSE_PIXELS + share * extent - abs(other.x - pose.x) - abs(other.y - pose.y)
                if leeway > 0 and _turned_from(pose, other, template.symmetries) * template.size / 2 < leeway:
                    return True
                index = squares.earlier[index]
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
    template: Template, sheet: Sheet, proposal: Record, settled: Settled, squares: Squares, workspace: Record
) -> tuple[Pose, bool]:
    """Refine a proposal, and say whether it came to a pose that is not known yet."""
    pose = pose_in(proposal)
    swell = min(0.5, max(-0.5, (sheet.pen - template.pen * scale_of(pose)) / 4))
    pose = Pose(pose.x, pose.y, pose.xu, pose.xv, pose.yu, pose.yv, swell)
    for stage in range(len(ROUND_POINTS)):
        if _has_settled(pose, template, settled, squares):
            return pose, False
        pose, survived = refine(template, sheet, pose, proposal, stage, workspace)
        if not survived:
            return pose, False
    return pose, stretch_of(pose) < MOST_STRETCH


@kernel
def settle_poses(template: Template, sheets: Sheets, proposals: Records, smallest: float) -> Settled:
    """Fit PROPOSALs, which come page by page and likeliest first. Poses under the scale `smallest` are dropped."""
    settled = Settled(np.zeros(len(proposals), MATCH), np.empty((len(proposals), _RESIDUALS), np.float32))
    workspaces, squares, tried = np.empty(1, WORKSPACE), make_squares(len(proposals)), np.empty(2048, np.int64)
    count = index = 0
    while index < len(proposals):
        page = proposals[index].page
        sheet, squares.latest[:], tried[:] = sheet_of(sheets, page), -1, -1
        while index < len(proposals) and proposals[index].page == page:
            proposal, index = proposals[index], index + 1
            if _is_repeat(proposal, template.size, tried):
                continue
            pose, is_new = _settle(template, sheet, proposal, settled, squares, workspaces[0])
            if is_new and scale_of(pose) >= 0.9 * smallest:
                match = settled.matches[count]
                store_pose(match, pose)
                match.page, (match.x0, match.y0, match.x1, match.y1) = page, bounds(pose, template.outline)
                measure_fit(template, sheet, pose, workspaces[0], settled.residuals[count])
                add_to(squares, count, pose.x, pose.y)
                count += 1
    return Settled(settled.matches[:count].copy(), settled.residuals[:count].copy())
