"""Refine a pose: point-to-line ICP of the example's edges onto those of the page's ink, with robust weights."""

import math

import numpy as np

from indexer.arrays import Array, Record
from indexer.compiled import choose, inlined, leading_zeros, leaf, lowest_bit
from indexer.strokes.sheet import LETTERING, Sheet, is_ink, kind_at, pixel_run
from retrieval.matching.pose import Pose, determinant, place, place_normal, scale_of, stretch_of
from retrieval.query.roles import LEAD
from retrieval.query.template import AROUND, RUN_ON, WITHIN, Template

#: How far off an edge may be in the end: pixels, plus a share of the symbol's size.
FINAL_ERROR, FINAL_ERROR_SHARE = 0.9, 0.012
#: Rounds of fitting: the edge points used, and the share of the starting error that is still allowed for.
ROUND_POINTS = (20, 32, 72)
ROUND_ERRORS = (1.0, 0.45, 0.12)
#: A point's loss is its squared distance from an edge over that of the error allowed, 1 at most. A round is
#: given up when the loss is past this share of the points so far, and GRACE more.
ROUND_LOSSES, GRACE = (0.34, 0.32, 0.40), 2.0
#: That share grows by this much for a body of fewer pixels, whose details the threshold loses or makes up.
TINY_LOSS, TINY = 0.14, 22.0
#: The loss of a point buried in ink: a wall or a crossing line may cover it.
BURIED_LOSS = 0.45
#: Expected stretch, as half the logarithm of the ratio of the axes. It steadies the fit of a plain shape.
USUAL_STRETCH = 0.05

#: What `measure_fit` finds. Shares are of the edge points; lengths are in page pixels.
RESIDUALS = (
    "loss",  # the mean, as in fitting
    "lost",  # share on paper with no edge in reach
    "buried",  # the same in ink
    "inked",  # share of the template's blank places within the body, round it, and past the ends of its strokes
    "inked_around",
    "run_on",
    "lead_loss",  # the mean loss of the leads alone
    "worst_loss",  # and of the worst quarter of the body
    "in_words",  # share on what the page's reader took for lettering
    "stretch",  # the logarithm of the ratio of the axes
    "size",  # the logarithms of the body's size, and of its pen over the page's and over the example's
    "pen",
    "swell",
    "wear",  # the page's
)

#: Pixels. The longest search for an edge, which is what one word holds.
LONGEST_REACH = 27

#: Unknowns: shift (2), turn and size (2), stretch (2), swell.
UNKNOWNS = 7
#: A workspace holds their normal equations, and notes on each point. As its sizes are fixed, rows become vectors.
_NOTE = np.dtype([(name, "f8") for name in ("u", "v", "nx", "ny", "offset", "error")])
#: Losses are summed for each quarter of the body, and after those for the leads.
_LEADS = 4
WORKSPACE = np.dtype(
    [("system", "f8", (UNKNOWNS, UNKNOWNS + 1)), ("notes", _NOTE, max(ROUND_POINTS))]
    + [(name, "f8", _LEADS + 1) for name in ("losses", "counts")]
)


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
    template: Template, sheet: Sheet, pose: Pose, proposal: Record, stage: int, workspace: Record
) -> tuple[Pose, bool]:
    """Do one round of fitting from a pose that a PROPOSAL led to, and say whether the pose survived it."""
    flip, count, lost = math.copysign(1.0, determinant(pose)), 0, 0.0
    least_error = (
        FINAL_ERROR + FINAL_ERROR_SHARE * template.size * scale_of(pose) + ROUND_ERRORS[stage] * proposal.error
    )
    growth, allowed, anchor = (
        ROUND_ERRORS[stage] * proposal.growth,
        ROUND_LOSSES[stage] + TINY_LOSS * (template.size * scale_of(pose) < TINY),
        (proposal.anchor_x, proposal.anchor_y),
    )
    for seen in range(min(ROUND_POINTS[stage], len(template.scattered))):
        edge = template.scattered[seen]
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
        u, v, nx, ny, offset = note.u / template.size, flip * note.v / template.size, note.nx, note.ny, note.offset
        weight = 1 / (0.15 * note.error**2 + offset * offset)
        terms = (nx, ny, nx * u + ny * v, ny * u - nx * v, nx * u - ny * v, nx * v + ny * u, 1.0, offset)
        for row in range(UNKNOWNS):
            for column in range(UNKNOWNS + 1):
                system[row, column] += weight * terms[row] * terms[column]
    return _step(pose, template.size, system), True


@inlined
def _inked_share(template: Template, sheet: Sheet, pose: Pose, kind: int) -> float:
    inked = count = 0
    for index in range(len(template.blanks)):
        if template.blanks[index].kind == kind:
            x, y = place(pose, template.blanks[index].u, template.blanks[index].v)
            inked, count = inked + is_ink(sheet, x, y), count + 1
    return inked / (count + 1)


@leaf
def measure_fit(template: Template, sheet: Sheet, pose: Pose, workspace: Record, residuals: Array) -> None:
    """Fill in the RESIDUALS of a pose."""
    size, count = template.size * scale_of(pose), min(max(ROUND_POINTS), len(template.scattered))
    error, loss, lost, buried, in_words = FINAL_ERROR + 2 * FINAL_ERROR_SHARE * size, 0.0, 0, 0, 0
    losses, counts = workspace.losses, workspace.counts
    for group in range(_LEADS + 1):
        losses[group], counts[group] = 0.0, 1.0
    for index in range(count):
        edge = template.scattered[index]
        (x, y), (nx, ny) = place(pose, edge.u, edge.v), place_normal(pose, edge.nu, edge.nv)
        offset = edge_offset(sheet, x + pose.swell * nx, y + pose.swell * ny, nx, ny, error)
        group = _LEADS if edge.role == LEAD else 2 * (edge.u > 0) + (edge.v > 0)
        own = choose(offset == math.inf, BURIED_LOSS, min(1.0, (offset / error) ** 2))
        losses[group], counts[group] = losses[group] + own, counts[group] + 1
        loss, lost, buried = loss + own, lost + (offset == -math.inf), buried + (offset == math.inf)
        in_words += kind_at(sheet, x, y) == LETTERING
    worst, own_pen = 0.0, template.pen * scale_of(pose)
    for group in range(_LEADS):
        worst = max(worst, losses[group] / counts[group])
    pen = max(0.7, own_pen + 2 * pose.swell)
    for column, value in enumerate(
        (
            loss / count,
            lost / count,
            buried / count,
            _inked_share(template, sheet, pose, WITHIN),
            _inked_share(template, sheet, pose, AROUND),
            _inked_share(template, sheet, pose, RUN_ON),
            losses[_LEADS] / counts[_LEADS],
            worst,
            in_words / count,
            stretch_of(pose),
            math.log(size),
            math.log(pen / sheet.pen),
            math.log(pen / own_pen),
            min(sheet.wear, 0.4),
        )
    ):
        residuals[column] = value
