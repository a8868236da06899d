"""The example as fitting sees it: points along its edges, blank places within it, and a map of distances."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Float64s, Records
from retrieval.query.roles import BODY, LEAD, PAPER, STRAY, TEXT

#: The map reaches this far beyond the body, as a share of its longer side.
MAP_MARGIN = 0.3
#: A lead is fitted up to this share of the size from the body. Further out a page may bend it or lack it.
LEAD_REACH = 0.35
#: An edge point with this share of ink just before it is in the tip of a wedge, which moves far when the pen changes.
WEDGE = 0.46
#: The edge points of an example at most, and its blank places of each kind.
EDGE_POINTS, BLANKS = 256, 20
#: A blank place is this far from any ink, and no further than this outside the body: shares of the size.
BLANK_CLEARANCE, BLANK_REACH = 0.06, 0.25
#: The kinds of blank place: within the body's hull, round it, and where a stroke would be if it ran on.
WITHIN, AROUND, RUN_ON = range(3)
#: Clearance is measured up to this share of the size; an edge with that much faces open paper.
OPEN_CLEARANCE = 0.25

#: A point on an edge: its position and outward normal, the paper before it in pixels, and its role.
EDGE = np.dtype([(name, "f4") for name in ("u", "v", "nu", "nv", "clearance")] + [("role", "i4")])
BLANK = np.dtype([("u", "f4"), ("v", "f4"), ("kind", "i4")])
#: One pixel of the map: distance from the symbol's ink (negative within), and from the body's convex hull (0 within).
FIELD = np.dtype([("distance", "f4"), ("outside", "f4")])


class Template(NamedTuple):
    """Lengths are in the pixels of the example at its working size, positions from its centre."""

    edges: Records  #: EDGE, in order along the outlines
    scattered: Records  #: those that are fitted, ordered so that any first few cover the whole
    blanks: Records  #: BLANK
    field: Records  #: FIELD by (row, column)
    field_u: float  #: where the centre is in the field
    field_v: float
    outline: Float64s  #: (n, 2) convex hull of the symbol's ink, leads included
    body: Float64s  #: (n, 2) convex hull of the body alone
    size: float  #: longer side of the body
    span: float  #: longer side of the whole symbol
    perimeter: float  #: length of the body's edges
    corners: float  #: corners of the outlines, a measure of how unlikely a chance likeness is
    lettered: bool  #: there is lettering within the body's hull
    pen: float
    symmetries: Float64s = np.eye(2)[None]  #: (n, 2, 2) maps about the centre that leave it as it is

    def field_at(self, u: Array, v: Array) -> Array:
        """Return the FIELD at some points, or at the nearest that the map has."""
        rows, columns = self.field.shape
        return self.field[
            (v + self.field_v).astype(int).clip(0, rows - 1), (u + self.field_u).astype(int).clip(0, columns - 1)
        ]


def signed_distance(ink: Array) -> Array:
    """Return each pixel's distance from the edge of a boolean mask, negative within."""
    outside = cv2.distanceTransform((~ink).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)
    inside = cv2.distanceTransform(ink.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)
    return np.where(ink, 0.5 - inside, outside - 0.5).astype(np.float32)


def _hull(mask: Array) -> Array:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.convexHull(np.concatenate(contours))[:, 0]


def _longer_side(hull: Array) -> float:
    return float(max(cv2.minAreaRect(hull)[1])) + 1


def _clearances(ink: Array, points: Array, directions: Array, limit: float) -> Array:
    """Return how far there is paper from each point in its direction, up to `limit`."""
    steps = np.arange(0.75, limit + 2)
    x, y = np.moveaxis((points[:, None] + steps[:, None] * directions[:, None]).astype(np.intp), 2, 0)
    ended = ink[y.clip(0, ink.shape[0] - 1), x.clip(0, ink.shape[1] - 1)]
    ended[:, 0], ended[:, -1] = False, True
    return ended.argmax(axis=1)


def _edge_points(roles: Array, size: float, pen: float) -> tuple[Array, float]:
    """Return EDGEs, positioned in the picture, and the length of edge that each stands for."""
    ink = roles != PAPER
    contours, _ = cv2.findContours(ink.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    pixels = np.concatenate(contours)[:, 0]
    pixels = pixels[np.isin(roles[pixels[:, 1], pixels[:, 0]], (BODY, LEAD))]
    along = np.cumsum(np.hypot(*np.diff(pixels, axis=0, prepend=pixels[:1]).T).clip(1, 1.42))
    count = min(EDGE_POINTS, len(pixels))
    x, y = pixels[np.searchsorted(along, (np.arange(count) + 0.5) * along[-1] / count)].T
    smooth = cv2.GaussianBlur(cv2.distanceTransform((~ink).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3), (0, 0), 1.0)
    normals = np.column_stack([smooth[y, x + 1] - smooth[y, x - 1], smooth[y + 1, x] - smooth[y - 1, x]])
    normals /= np.maximum(np.hypot(*normals.T), 1e-6)[:, None]
    points = np.column_stack([x, y]) + 0.5 + 0.5 * normals * np.abs(normals).max(axis=1, keepdims=True)
    edges = np.empty(count, EDGE)
    (edges["u"], edges["v"]), (edges["nu"], edges["nv"]), edges["role"] = points.T, normals.T, roles[y, x]
    edges["clearance"] = _clearances(ink, points, normals, OPEN_CLEARANCE * size)
    ahead, density = (
        (points + 0.5 * pen * normals).astype(int),
        cv2.blur(ink.view(np.uint8) * np.uint8(255), (round(2 * pen) | 1,) * 2),
    )
    in_wedge = density[ahead[:, 1], ahead[:, 0]] > 255 * WEDGE
    sound = normals.any(axis=1) & ~(in_wedge & (in_wedge.mean() < 0.3))
    return edges[sound] if sound.any() else edges, along[-1] / count


def _count_corners(ink: Array, size: float) -> float:
    contours, _ = cv2.findContours(ink.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return float(
        np.mean([sum(len(cv2.approxPolyDP(line, share * size, True)) for line in contours) for share in (0.02, 0.04)])
    )


def scatter(items: Array) -> Array:
    """Reorder items so that any first few are spread evenly over the original order."""
    return items[np.argsort(np.argsort(np.arange(len(items)) * 0.6180339887 % 1))]


def _blanks(field: Array, ink: Array, edges: Array, size: float, pen: float) -> Records:
    """Return BLANKs, positioned in the picture, as the EDGEs are."""
    clearance, step = BLANK_CLEARANCE * size + pen / 2, max(1, round(size / 24))
    grid = np.indices(field[::step, ::step].shape)[::-1].reshape(2, -1).T * step + 0.5
    normals = edges["nu"] + 1j * edges["nv"]
    middles = edges["u"] + 1j * edges["v"] - normals * pen / 2
    ahead = (middles[:, None] + 2j * clearance * normals[:, None] * [1, -1]).view(float).reshape(-1, 2)
    points = np.concatenate([grid, ahead.clip(0, np.subtract(field.shape[::-1], 1))])
    x, y = points.astype(int).T
    inked, here = cv2.dilate(ink.view(np.uint8), np.ones((round(pen) | 1,) * 2, np.uint8))[y, x], field[y, x]
    blanks = np.empty(len(points), BLANK)
    (blanks["u"], blanks["v"]), blanks["kind"] = points.T, np.where(here["outside"] > 0, AROUND, WITHIN)
    blanks["kind"][len(grid) :] = RUN_ON
    blanks = blanks[(here["distance"] > clearance) & (here["outside"] < BLANK_REACH * size + pen) & (inked == 0)]
    return np.concatenate([scatter(blanks[blanks["kind"] == kind])[:BLANKS] for kind in (WITHIN, AROUND, RUN_ON)])


def make_template(roles: Array, pen: float) -> tuple[Template, Array]:
    """Build the template of a picture of roles. Also return where its centre is in the picture."""
    body_hull = _hull(roles == BODY)
    size = _longer_side(body_hull)
    margin = int(MAP_MARGIN * size + pen) + 3
    roles, body_hull = np.pad(roles, margin), body_hull + margin
    field, beyond_hull = np.empty(roles.shape, FIELD), cv2.fillConvexPoly(np.ones(roles.shape, np.uint8), body_hull, 0)
    field["distance"] = signed_distance((roles != PAPER) & (roles != STRAY))
    field["outside"] = cv2.distanceTransform(beyond_hull, cv2.DIST_L2, cv2.DIST_MASK_3)
    edges, spacing = _edge_points(roles, size, pen)
    if not (edges["role"] == BODY).any():  # a scribble that is all leads
        edges["role"] = BODY
    of_body = edges["role"] == BODY
    near = field["outside"][edges["v"].astype(int), edges["u"].astype(int)] <= LEAD_REACH * size
    centre = np.array([edges["u"][of_body].mean(), edges["v"][of_body].mean()], np.float64)
    blanks = _blanks(field, roles != PAPER, edges[of_body], size, pen)
    for points in (edges, blanks):
        points["u"] -= centre[0]
        points["v"] -= centre[1]
    drawn = (roles == BODY) | (roles == LEAD)
    outline = _hull(drawn)
    corners = (outline[:, None] + [[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(-1, 2).astype(np.int32)
    template = Template(
        edges=edges,
        scattered=scatter(edges[of_body | near]),
        blanks=blanks,
        field=field,
        field_u=centre[0],
        field_v=centre[1],
        outline=cv2.convexHull(corners)[:, 0] - centre,
        body=body_hull + 0.5 - centre,
        size=size,
        span=_longer_side(outline),
        perimeter=float(spacing * of_body.sum()),
        corners=_count_corners(drawn, size),
        lettered=bool((roles == TEXT).any()),
        pen=float(pen),
    )
    return template, centre - margin
