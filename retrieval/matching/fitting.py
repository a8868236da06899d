"""Refine a pose: pull the example's edges onto the page's, by robust least squares."""

import math

import numpy as np

from indexer.arrays import Array, Record
from indexer.compiled import choose, inlined, leading_zeros, leaf, lowest_bit
from indexer.strokes.sheet import Sheet, pixel_run, worn
from retrieval.matching.pose import Pose, determinant, place, place_normal, scale_of
from retrieval.query.model import Model

#: How far off a proposed pose may be: pixels, plus a share of the distance from the part that proposed it.
START_ERROR, START_ERROR_GROWTH = 1.2, 0.07
#: Pixels that the end of a frame may be off, which turns and resizes the pose.
KEY_POINT_ERROR = 0.6
#: How far off an edge may be in the end: pixels, plus a share of the symbol's size.
FINAL_ERROR, FINAL_ERROR_SHARE = 0.9, 0.012
#: Rounds of fitting: the edge points used, and the share of the starting error that is still allowed for.
ROUND_POINTS = (20, 32, 72)
ROUND_ERRORS = (1.0, 0.45, 0.12)
#: A point's loss is its squared distance from an edge over that of the error allowed, 1 at most. A round is
#: given up when the loss is past this share of the points so far, and GRACE more.
ROUND_LOSSES, GRACE = (0.19, 0.18, 0.24), 2.0
#: That share grows by this much on a worn page, and where a loose fit is asked for.
WORN_LOSS = 0.19
#: The loss of a point buried in ink: a wall or a crossing line may cover it.
BURIED_LOSS = 0.5
#: Expected stretch, as half the logarithm of the ratio of the axes. It steadies the fit of a plain shape.
USUAL_STRETCH = 0.05

#: Pixels. The longest search for an edge, which is what one word holds.
LONGEST_REACH = 27

#: Unknowns: shift (2), turn and size (2), stretch (2), swell.
UNKNOWNS = 7
#: A workspace holds their normal equations, and notes on each point. As its sizes are fixed, rows become vectors.
_NOTE = np.dtype([(name, "f8") for name in ("u", "v", "nx", "ny", "offset", "error")])
WORKSPACE = np.dtype([("system", "f8", (UNKNOWNS, UNKNOWNS + 1)), ("notes", _NOTE, max(ROUND_POINTS))])


@inlined
def edge_offset(sheet: Sheet, x: float, y: float, nx: float, ny: float, reach: float) -> float:
    """Return how far along the normal the nearest step from ink to paper is.

    With none in reach, return infinity if the point lies in ink, and minus infinity if on paper.
    The search runs along the row or column nearest to the normal, whose pixels come as one word.
    """
    vertical = abs(ny) > abs(nx)
    along, across = choose(vertical, y, x), choose(vertical, x, y)
    slope, sideways = choose(vertical, ny, nx), choose(vertical, nx, ny)
    steps, here, lane = min(LONGEST_REACH, int(1.2 * reach) + 1), math.floor(along), math.floor(across)
    first = (here - steps) & ~7
    run = pixel_run(
        sheet, choose(vertical, lane, first), choose(vertical, first, lane), vertical, (2 * steps + 15) >> 3
    )
    after, bit = run >> np.uint64(1), here - first
    edges = (run ^ after) & choose(slope > 0, run, after)  # bit k: between pixels k and k + 1
    ahead, behind = lowest_bit(edges >> np.uint64(bit)), leading_zeros(edges << np.uint64(64 - bit))
    to_ahead, to_behind = here + 1 + ahead - along, along - here + behind
    offset = choose(to_ahead < to_behind, to_ahead, -to_behind) * slope + (lane + 0.5 - across) * sideways
    lost = choose(run >> np.uint64(bit) & np.uint64(1) != 0, math.inf, -math.inf)
    return choose((min(ahead, behind) < steps) & (abs(offset) <= reach), offset, lost)


@inlined
def _solve(system: Array) -> None:
    """Solve normal equations. The last column becomes the solution."""
    for pivot in range(UNKNOWNS):
        reciprocal = 1 / system[pivot, pivot]
        for row in range(pivot + 1, UNKNOWNS):
            factor = system[pivot, row] * reciprocal
            for column in range(UNKNOWNS + 1):
                system[row, column] -= factor * system[pivot, column]
    for row in range(UNKNOWNS - 1, -1, -1):
        for column in range(row + 1, UNKNOWNS):
            system[row, UNKNOWNS] -= system[row, column] * system[column, UNKNOWNS]
        system[row, UNKNOWNS] /= system[row, row]


@inlined
def _step(pose: Pose, size: float, system: Array) -> Pose:
    """Return the pose moved by the solution of the system, to which the priors are added."""
    flip, scale = math.copysign(1.0, determinant(pose)), scale_of(pose)
    for unknown in range(UNKNOWNS):
        system[unknown, unknown] += 0.5 if unknown == 6 else 0.3 / (1 + 0.03 * scale * size) ** 2
    firmness = 1 / (USUAL_STRETCH * scale * size) ** 2
    for unknown, stretch in ((4, (pose.xu - flip * pose.yv) / 2), (5, (flip * pose.xv + pose.yu) / 2)):
        system[unknown, unknown] += firmness
        system[unknown, UNKNOWNS] -= firmness * stretch * size
    _solve(system)
    a, b = system[2, UNKNOWNS] / size, system[3, UNKNOWNS] / size
    c, d = system[4, UNKNOWNS] / size, system[5, UNKNOWNS] / size
    x, y, swell = pose.x + system[0, UNKNOWNS], pose.y + system[1, UNKNOWNS], pose.swell + system[6, UNKNOWNS]
    return Pose(x, y, pose.xu + a + c, pose.xv + flip * (d - b), pose.yu + b + d, pose.yv + flip * (a - c), swell)


@leaf
def refine(
    model: Model,
    sheet: Sheet,
    pose: Pose,
    anchor: tuple[float, float, float],
    stage: int,
    loose: bool,
    workspace: Record,
) -> tuple[Pose, bool]:
    """Do one round of fitting, and say whether the pose survived it.

    `anchor` is where on the page the pose is surest, and the length of the frame that it came from.
    """
    flip, count = math.copysign(1.0, determinant(pose)), 0
    lost, least_error = (
        0.0,
        FINAL_ERROR + FINAL_ERROR_SHARE * model.size * scale_of(pose) + ROUND_ERRORS[stage] * START_ERROR,
    )
    growth = ROUND_ERRORS[stage] * (START_ERROR_GROWTH + KEY_POINT_ERROR / anchor[2])
    allowed = ROUND_LOSSES[stage] + WORN_LOSS * max(loose, worn(sheet.wear))
    for seen in range(min(ROUND_POINTS[stage], len(model.scattered))):
        edge = model.scattered[seen]
        x, y = place(pose, edge.u, edge.v)
        nx, ny = place_normal(pose, edge.nu, edge.nv)
        error = least_error + growth * math.sqrt((x - anchor[0]) ** 2 + (y - anchor[1]) ** 2)
        offset = edge_offset(sheet, x + pose.swell * nx, y + pose.swell * ny, nx, ny, error)
        lost += choose(offset == math.inf, BURIED_LOSS, min(1.0, (offset / error) ** 2))
        if lost > GRACE + allowed * seen:
            return pose, False
        note = workspace.notes[count]
        note.u, note.v, note.nx, note.ny, note.offset, note.error = edge.u, edge.v, nx, ny, offset, error
        count += abs(offset) <= error
    system = workspace.system
    for row in range(UNKNOWNS):
        for column in range(UNKNOWNS + 1):
            system[row, column] = 0.0
    for index in range(count):
        note = workspace.notes[index]
        u, v, nx, ny, offset = note.u / model.size, flip * note.v / model.size, note.nx, note.ny, note.offset
        weight = 1 / (0.15 * note.error**2 + offset * offset)
        terms = (nx, ny, nx * u + ny * v, ny * u - nx * v, nx * u - ny * v, nx * v + ny * u, 1.0, offset)
        for row in range(UNKNOWNS):
            for column in range(UNKNOWNS + 1):
                system[row, column] += weight * terms[row] * terms[column]
    return _step(pose, model.size, system), True
