"""The example as matching sees it: points along its edges, and a map of its surroundings."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array

#: What a pixel of the example's ink is. A LEAD ends freely and may go on as a wire on a page. A WIRE was
#: cut by the example's border, so a page need not have it. A STRAY line or scrap is not part of the symbol.
PAPER, BODY, LEAD, WIRE, TEXT, STRAY, TIP = range(7)

#: The map reaches this far beyond the body, as a share of its longer side.
MAP_MARGIN = 0.45
#: An edge point with this share of ink just before it is in the tip of a wedge, which moves far when the pen changes.
WEDGE = 0.46
#: Pens. So near a lead's end an edge point is a TIP. It steadies a fit, but is not scored: one program rounds the
#: end of a line, and the next cuts it square.
TIP_PENS = 0.9
#: Clearance is measured up to this share of the size; an edge with that much faces open paper.
OPEN_CLEARANCE = 0.25
#: Edge points of an example at most, and points inside its solid areas.
EDGE_POINTS, FILL_POINTS = 256, 48

#: A point on an edge: its position and outward normal, the paper before it in pixels, its role, and the
#: point opposite it on the other side of the stroke (itself, if it has none).
EDGE = np.dtype([(name, "f4") for name in ("u", "v", "nu", "nv", "clearance")] + [("role", "i2"), ("opposite", "i2")])
#: One pixel of the map: distance from the ink (negative within), and from the body's convex hull (0 within).
#: The latter is negated where a wire may run: along a lead and beyond its tip. Last, the nearest edge point.
FIELD = np.dtype([("distance", "f4"), ("outside", "f4"), ("edge", "i4")])


class Model(NamedTuple):
    """Lengths are in the example's pixels, positions from its centre."""

    edges: Array  #: EDGE, in order along the outlines
    scattered: Array  #: those of body and leads again, ordered so that any first few cover the whole
    fills: Array  #: (n, 2) points well inside solid areas
    fill_area: float
    field: Array  #: FIELD by (row, column)
    field_u: float  #: where the centre is in the field
    field_v: float
    outline: Array  #: (n, 2) convex hull of the symbol's ink, leads included
    body: Array  #: (n, 2) convex hull of the body alone
    size: float  #: longer side of the body
    span: float  #: longer side of the whole symbol
    perimeter: float  #: length of the body's edges
    corners: float  #: corners of the outlines, a measure of how unlikely a chance likeness is
    lettered: bool  #: there is lettering within the body's hull
    pen: float
    symmetries: Array = np.eye(2)[None]  #: (n, 2, 2) maps about the centre that leave it as it is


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


def _run_lengths(ink: Array, points: Array, directions: Array, value: bool, limit: float) -> Array:
    """Return how far the mask keeps `value` from each point in its direction, up to `limit`."""
    steps = np.arange(0.75, limit + 1)
    x, y = np.moveaxis((points[:, None] + steps[:, None] * directions[:, None]).astype(np.intp), 2, 0)
    ended = ink[y.clip(0, ink.shape[0] - 1), x.clip(0, ink.shape[1] - 1)] != value
    ended[:, 0], ended[:, -1] = False, True
    return ended.argmax(axis=1)


def _edge_points(roles: Array, distance: Array, tips: Array, size: float, pen: float) -> tuple[Array, float]:
    """Return EDGEs, positioned in the picture, and the length of edge that each stands for."""
    ink = roles != PAPER
    contours, _ = cv2.findContours(ink.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    pixels = np.concatenate(contours)[:, 0]
    pixels = pixels[roles[pixels[:, 1], pixels[:, 0]] != STRAY]
    along = np.cumsum(np.hypot(*np.diff(pixels, axis=0, prepend=pixels[:1]).T).clip(1, 1.42))
    count = min(EDGE_POINTS, len(pixels))
    x, y = pixels[np.searchsorted(along, (np.arange(count) + 0.5) * along[-1] / count)].T
    smooth = cv2.GaussianBlur(np.maximum(distance, -0.5), (0, 0), 1.0)
    normals = np.column_stack([smooth[y, x + 1] - smooth[y, x - 1], smooth[y + 1, x] - smooth[y - 1, x]])
    normals /= np.maximum(np.hypot(*normals.T), 1e-6)[:, None]
    points = np.column_stack([x, y]) + 0.5 + 0.5 * normals * np.abs(normals).max(axis=1, keepdims=True)
    edges = np.empty(count, EDGE)
    (edges["u"], edges["v"]), (edges["nu"], edges["nv"]), edges["role"] = points.T, normals.T, roles[y, x]
    edges["clearance"] = _run_lengths(ink, points, normals, False, OPEN_CLEARANCE * size)
    ahead = (points + 0.5 * pen * normals).astype(int)
    in_wedge = (
        cv2.GaussianBlur(ink.view(np.uint8) * np.uint8(255), (0, 0), 0.6 * pen)[ahead[:, 1], ahead[:, 0]] > 255 * WEDGE
    )
    sound = normals.any(axis=1) & ~(in_wedge & (in_wedge.mean() < 0.3))
    at_tip = (np.hypot(*(points[:, None] - tips).T) < TIP_PENS * pen).any(axis=0)
    edges["role"][at_tip & (edges["role"] == LEAD)] = TIP
    edges, points, normals, spacing = edges[sound], points[sound], normals[sound], along[-1] / count
    depths = _run_lengths(ink, points, -normals, True, size / 4)
    across = (points - depths[:, None] * normals) @ [1, 1j]
    gaps = np.abs(across.astype(np.complex64)[:, None] - (points @ [1, 1j]).astype(np.complex64))
    opposite = gaps.argmin(axis=1)
    paired = (
        (gaps.min(axis=1) <= spacing + 1) & ((normals * normals[opposite]).sum(axis=1) < -0.7) & (depths <= 2.5 * pen)
    )
    edges["opposite"] = np.where(paired, opposite, np.arange(len(edges)))
    return edges, spacing


def _nearest_edge_points(edges: Array, shape: tuple[int, ...]) -> Array:
    pixels = edges["v"].astype(int), edges["u"].astype(int)
    elsewhere = np.ones(shape, np.uint8)
    elsewhere[pixels] = 0
    _, labels = cv2.distanceTransformWithLabels(elsewhere, cv2.DIST_L2, cv2.DIST_MASK_3, labelType=cv2.DIST_LABEL_PIXEL)
    numbers = np.zeros(len(edges) + 1, np.int32)
    numbers[labels[pixels]] = np.arange(len(edges))
    return np.take(numbers, labels.astype(np.intp))


def _outside(body_hull: Array, leads: Array, wires: Array, shape: tuple[int, ...], pen: float) -> Array:
    beyond_hull = cv2.fillConvexPoly(np.ones(shape, np.uint8), body_hull, 0)
    wired = np.zeros(shape, np.uint8)
    for (root, tip), wire in zip(leads, wires, strict=True):
        onward = tip + (tip - root) / np.hypot(*(tip - root)) * max(shape)
        cv2.line(wired, root.astype(int).tolist(), onward.astype(int).tolist(), 1, round(1.4 * pen) + 1)
        if not wire:
            cv2.circle(
                wired, tip.astype(int).tolist(), round(min(3 * pen, 0.6 * np.hypot(*(tip - root)))), 1, -1
            )  # a junction dot
    return cv2.distanceTransform(beyond_hull, cv2.DIST_L2, cv2.DIST_MASK_3) * (1 - 2.0 * wired)


def _count_corners(ink: Array, size: float) -> float:
    contours, _ = cv2.findContours(ink.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return float(
        np.mean([sum(len(cv2.approxPolyDP(line, share * size, True)) for line in contours) for share in (0.02, 0.04)])
    )


def scatter(items: Array) -> Array:
    """Reorder items so that any first few are spread evenly over the original order."""
    return items[np.argsort(np.argsort(np.arange(len(items)) * 0.6180339887 % 1))]


def make_model(roles: Array, leads: Array, wires: Array, pen: float) -> tuple[Model, Array]:
    """Build the model of a picture of roles. Also return where its centre is in the picture.

    `leads` is (n, 2, 2): the root and the tip of every lead and wire. `wires` says which are wires.
    """
    body_hull = _hull(roles == BODY)
    size = _longer_side(body_hull)
    margin = int(MAP_MARGIN * size + pen) + 3
    roles, body_hull = np.pad(roles, margin), body_hull + margin
    symbol = (roles != PAPER) & (roles != STRAY)
    distance = signed_distance(roles != PAPER)
    field = np.empty(roles.shape, FIELD)
    field["distance"], field["outside"] = distance, _outside(body_hull, leads + margin, wires, roles.shape, pen)

    edges, spacing = _edge_points(roles, distance, leads[:, 1] + margin, size, pen)
    field["edge"] = _nearest_edge_points(edges, roles.shape)
    if not (edges["role"] == BODY).any():  # a scribble that is all leads
        edges["role"] = BODY
    of_body = edges["role"] == BODY
    centre = np.array([edges["u"][of_body].mean(), edges["v"][of_body].mean()], np.float64)
    edges["u"] -= centre[0]
    edges["v"] -= centre[1]
    deep = np.argwhere((distance < -0.5 * pen - 1.5) & (roles == BODY))[:, ::-1] + 0.5 - centre
    outline = _hull(symbol)
    corners = (outline[:, None] + [[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(-1, 2).astype(np.int32)
    model = Model(
        edges=edges,
        scattered=scatter(edges[np.isin(edges["role"], (BODY, LEAD, TIP))]),
        fills=np.ascontiguousarray(scatter(deep)[:FILL_POINTS]),
        fill_area=float(len(deep)),
        field=field,
        field_u=centre[0],
        field_v=centre[1],
        outline=cv2.convexHull(corners)[:, 0] - centre,
        body=body_hull + 0.5 - centre,
        size=size,
        span=_longer_side(outline),
        perimeter=float(spacing * of_body.sum()),
        corners=_count_corners((roles == BODY) | (roles == LEAD), size),
        lettered=bool((field["outside"][roles == TEXT] == 0).any()),
        pen=float(pen),
    )
    return model, centre - margin
