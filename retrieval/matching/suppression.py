"""Non-maximum suppression among the poses of one example."""

import numpy as np

from indexer.arrays import Array, Record, Records
from indexer.compiled import kernel, leaf
from retrieval.matching.pose import Pose, bounds, inverse, place, pose_in
from retrieval.matching.squares import add_to, first_in, make_squares, squares_near
from retrieval.query.template import Template

#: Two matches are at one place if their bodies' boxes, turned with them, overlap by this share of their union.
SAME_PLACE = 0.3


@leaf
def _overlap(template: Template, better: Record, worse: Record) -> float:
    """Return the intersection over union of two matches' bodies, as boxes in the better one's frame."""
    if min(better.x1, worse.x1) < max(better.x0, worse.x0) or min(better.y1, worse.y1) < max(better.y0, worse.y0):
        return 0.0
    back = inverse(pose_in(better))
    x, y = place(back, worse.x, worse.y)
    xu, xv = back.xu * worse.xu + back.xv * worse.yu, back.xu * worse.xv + back.xv * worse.yv
    yu, yv = back.yu * worse.xu + back.yv * worse.yu, back.yu * worse.xv + back.yv * worse.yv
    one = bounds(Pose(0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0), template.body)
    other = bounds(Pose(x, y, xu, xv, yu, yv, 0.0), template.body)
    wide, tall = min(one[2], other[2]) - max(one[0], other[0]), min(one[3], other[3]) - max(one[1], other[1])
    shared = max(0.0, wide) * max(0.0, tall)
    return shared / (
        (one[2] - one[0]) * (one[3] - one[1]) + (other[2] - other[0]) * (other[3] - other[1]) - shared + 1e-9
    )


@kernel
def _suppress(template: Template, ranked: Array, most: int, same_place: float) -> Array:
    kept, squares = np.zeros(len(ranked), np.bool_), make_squares(len(ranked))
    for index, match in enumerate(ranked):
        if index and match.page != ranked[index - 1].page:
            squares.latest[:] = -1
        left, top, right, bottom = squares_near(match.x, match.y, max(match.x1 - match.x0, match.y1 - match.y0))
        ahead = 0
        for row in range(top, bottom):
            for column in range(left, right):
                better = first_in(squares, column, row)
                while better >= 0 and ahead < most:
                    ahead, better = (
                        ahead + (_overlap(template, ranked[better], match) >= same_place),
                        squares.earlier[better],
                    )
        if ahead < most:
            kept[index] = True
            add_to(squares, index, match.x, match.y)
    return kept


def best_of_each_place(
    template: Template, matches: Records, merits: Array, most: int = 1, same_place: float = SAME_PLACE
) -> Array:
    """Return the indices of the MATCHes that fewer than `most` better ones overlap, page by page and best first."""
    order = np.lexsort((-merits, matches["page"]))
    return order[_suppress(template, matches[order], most, same_place)]
