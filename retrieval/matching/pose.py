"""A pose places the example on a page: an affine map, and how much bolder the page's pen is."""

import math
from typing import NamedTuple

import numpy as np

from indexer.arrays import Array, Record, Records
from indexer.compiled import inlined, kernel
from indexer.parts.frames import CORNER

#: How far off the pose of a pair of parts may be: pixels, plus a share of the distance from the part.
START_ERROR, START_ERROR_GROWTH = 1.2, 0.07
#: Pixels that the end of a frame may be off, which turns and resizes the pose; frames that a corner part may be off.
KEY_POINT_ERROR, CORNER_ERROR = 0.6, 0.2


class Pose(NamedTuple):
    """Takes (u, v), measured from the example's centre, to (x + xu * u + xv * v, y + yu * u + yv * v)."""

    x: float
    y: float
    xu: float
    xv: float
    yu: float
    yv: float
    swell: float  #: pixels by which the page's edges lie outside those of the posed example


@inlined
def place(pose: Pose, u: float, v: float) -> tuple[float, float]:
    """Return where a point of the example falls on the page."""
    return pose.x + pose.xu * u + pose.xv * v, pose.y + pose.yu * u + pose.yv * v


@inlined
def determinant(pose: Pose) -> float:
    """Return the factor by which areas grow; it is negative for a mirror image."""
    return pose.xu * pose.yv - pose.xv * pose.yu


@inlined
def scale_of(pose: Pose) -> float:
    """Return the mean factor by which lengths grow."""
    return math.sqrt(abs(determinant(pose)))


@inlined
def stretch_of(pose: Pose) -> float:
    """Return the logarithm of the most that lengths grow over the least; 0 for a true copy."""
    plain = math.sqrt((pose.xu + pose.yv) ** 2 + (pose.yu - pose.xv) ** 2)
    mirrored = math.sqrt((pose.xu - pose.yv) ** 2 + (pose.yu + pose.xv) ** 2)
    return math.log((plain + mirrored) / max(abs(plain - mirrored), 1e-9))


@inlined
def place_normal(pose: Pose, nu: float, nv: float) -> tuple[float, float]:
    """Return the unit normal, on the page, of an edge whose normal in the example is (nu, nv)."""
    nx, ny = pose.yv * nu - pose.yu * nv, pose.xu * nv - pose.xv * nu
    factor = math.copysign(1 / math.sqrt(nx * nx + ny * ny + 1e-18), determinant(pose))
    return nx * factor, ny * factor


@inlined
def inverse(pose: Pose) -> Pose:
    """Return the map from the page back to the example."""
    area = determinant(pose)
    ux, uy, vx, vy = pose.yv / area, -pose.xv / area, -pose.yu / area, pose.xu / area
    return Pose(-ux * pose.x - uy * pose.y, -vx * pose.x - vy * pose.y, ux, uy, vx, vy, 0.0)


@inlined
def bounds(pose: Pose, points: Array) -> tuple[float, float, float, float]:
    """Return the box on the page round (n, 2) points of the example."""
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for k in range(len(points)):
        x, y = place(pose, points[k, 0], points[k, 1])
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return left, top, right, bottom


@inlined
def between_frames(source: Record, flip: float, target: Record) -> Pose:
    """Return the pose that lays a frame of the example, mirrored if `flip` is -1, on a frame of the page."""
    squared = np.float64(source.ux * source.ux + source.uy * source.uy)
    c, s = source.ux / squared, source.uy / squared
    xu, xv = target.ux * c + flip * target.uy * s, target.ux * s - flip * target.uy * c
    yu, yv = target.uy * c - flip * target.ux * s, target.uy * s + flip * target.ux * c
    return Pose(target.x - xu * source.x - xv * source.y, target.y - yu * source.x - yv * source.y, xu, xv, yu, yv, 0.0)


@inlined
def pose_in(record: Record) -> Pose:
    """Return the pose that a record with the same fields holds."""
    return Pose(record.x, record.y, record.xu, record.xv, record.yu, record.yv, record.swell)


@inlined
def store_pose(record: Record, pose: Pose) -> None:
    """Write a pose into a record with the same fields."""
    record.x, record.y, record.xu, record.xv, record.yu, record.yv, record.swell = pose


POSE_FIELDS = [(name, "f8") for name in Pose._fields]
#: A pose to try, the page point where it is surest, its error there in pixels, and how that grows with the distance.
PROPOSAL = np.dtype(
    [*POSE_FIELDS, *((name, "f8") for name in ("anchor_x", "anchor_y", "error", "growth")), ("page", "i8")]
)
#: A fitted pose, with its box in page pixels. `lettered_alike` is the logit that its lettering is the example's, and
#: `difference` sums the measures of the edges that one of the two lacks.
MATCH = np.dtype(
    [
        *POSE_FIELDS,
        *((name, "f8") for name in ("x0", "y0", "x1", "y1", "score", "lettered_alike", "difference")),
        ("page", "i8"),
    ]
)


@kernel
def propose(candidates: Records, probes: Array, postings: Array) -> Records:
    """Return the PROPOSAL of each candidate: the pose that lays its probe on its posting."""
    proposals = np.empty(len(candidates), PROPOSAL)
    for index, candidate in enumerate(candidates):
        probe, posting, proposal = probes[candidate.probe], postings[candidate.posting], proposals[index]
        store_pose(proposal, between_frames(probe, probe.flip, posting))
        proposal.anchor_x, proposal.anchor_y, proposal.page = posting.x, posting.y, posting.page
        length, is_corner = math.hypot(posting.ux, posting.uy), probe.kind == CORNER
        proposal.error = START_ERROR + CORNER_ERROR * (length - 4) * is_corner
        proposal.growth = START_ERROR_GROWTH + KEY_POINT_ERROR / length * (not is_corner)
    return proposals


def boxes_of(matches: Records) -> Array:
    """Return the (n, 4) boxes of MATCHes."""
    return np.column_stack([matches[name] for name in ("x0", "y0", "x1", "y1")])


def linear_parts(matches: Records) -> Array:
    """Return the (n, 2, 2) matrices of the poses of MATCHes."""
    return np.stack([matches[name] for name in ("xu", "xv", "yu", "yv")], axis=1).reshape(-1, 2, 2)


def logit_of(scores: Array | float) -> Array:
    """Return the logits of probabilities."""
    scores = np.clip(scores, 1e-9, 1 - 1e-9)
    return np.asarray(np.log(scores / (1 - scores)))


def probability_of(logits: Array) -> Array:
    """Return the probabilities of logits."""
    return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30).astype(float))))


def scales_of(matches: Records) -> Array:
    """Return each MATCH's page pixels to one pixel of the template."""
    return np.asarray(np.sqrt(np.abs(matches["xu"] * matches["yv"] - matches["xv"] * matches["yu"])))
