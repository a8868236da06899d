"""From a part that recurs to the whole symbol: lay its patches on each other, and keep the strokes that most have."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.parts.frames import FACE, RING
from indexer.store.shard import Shard
from retrieval.catalogue.patches import (
    INK,
    LABELLED,
    LINE_LENGTH,
    SIDE,
    STROKE,
    cut_patches,
    filled,
    flagged,
    joined,
    numbered,
    ruled,
    widened,
)
from retrieval.catalogue.recurrence import FEWEST_INSTANCES
from retrieval.catalogue.shapes.textures import find_faces
from retrieval.query.template import scatter

#: A patch reaches this many frame vectors from its part. Each is tried in turn, until the symbol stands clear.
REACHES = (3.2, 5.5, 10.0)
#: Pixels. A shorter frame vector counts as this long, so that a cell is not much finer than the page.
SHORTEST_UNIT = 8.0
#: Pens. The longer side of a symbol is at most the first, and so a patch need be no wider than the second.
LARGEST_PENS, WIDEST_PATCH = 200.0, 700.0
#: The members of a group that vote, and the share of them that must have ink within a cell of a place.
VOTERS, MAJORITY = 12, 0.7
#: Open strokes belong together across a gap of this share of their size, as the plates of a capacitor do.
GAP = 0.25
#: A piece is lettering if this share of it is labelled so, unless it is a face of this many pens in radius.
MOSTLY_LABELLED, LARGE_FACE = 0.6, 6.0
#: A further piece is taken if this share of the members have ink exactly on it. Lettering and hatching vary more.
FIRM = 0.6
#: A closed part's outline is within this many frame vectors of its centre.
FACE_REACH = 1.3
#: A member shows the symbol if it has this share of its strokes.
SHOWN = 0.85
#: Pens. What is no broader than this at the symbol's edge is a lead.
LEAD_WIDTH = 2.2
#: A stem, such as that of a valve's actuator, is at most this share of the symbol's breadth long.
LONGEST_STEM = 0.7
#: Two boxes agree if their sides differ by at most this factor.
SAME_BOX = 1.18
#: What leaves a symbol is measured in a band round it, of this share of its size.
BAND = 0.3
#: What leaves a symbol this share of its size wide is no lead, but the solid area that it was cut from.
SOLID = 0.45
#: A stroke leaves at a corner if it is this share of the way from the middle to the ends of both sides.
CORNER = 0.65
#: A symbol stands clear if at most so many straight strokes leave it, and so many others.
MOST_LEADS, MOST_CUTS = 4.5, 0.6
#: With up to this many others it may still be whole, and touched by a slanted leader.
ONE_LEADER = 1.5


class Consensus(NamedTuple):
    """A symbol as the members of a group show it."""

    body: Array  #: a mask of its strokes, less its leads
    members: Array  #: the PARTs of those that show it, as `cut_patches` gives them, the clearest first
    patches: Array  #: theirs
    share: float  #: of the group, the parts that are each at a place of the symbol
    leads: float  #: the straight strokes that leave one of the clearer members
    cuts: float  #: the other strokes that do


def middle_of(mask: Array) -> complex:
    """Return the middle of a mask's box, in cells from that of its patch."""
    left, top, width, height = cv2.boundingRect(mask)
    return complex(2 * left + width - SIDE, 2 * top + height - SIDE) / 2


def sides_of(mask: Array) -> tuple[int, int]:
    """Return the width and the height of a mask's box."""
    _, _, width, height = cv2.boundingRect(mask)
    return width, height


def voted(patches: Array, flag: int) -> Array:
    """Return a mask of where most patches have a flag."""
    masks = flagged(patches, flag)
    near, exact = (some.sum(axis=0, dtype=np.uint8) for some in (widened(masks), masks))
    return np.asarray((near >= MAJORITY * len(masks)) & (exact > MAJORITY * len(masks) / 2)).view(np.uint8)


def is_wired(ink: Array, body: Array) -> bool:
    """Say whether a stroke leaves a body from the middle of a side. Lettering only stands along a line."""
    for mask, own in ((ink, body), (ink.T, np.ascontiguousarray(body.T))):
        left, top, width, height = cv2.boundingRect(own)
        inked, reach = mask[top + height // 4 : top + height - height // 4].any(axis=0), max(width, height) // 2
        if any(len(side) == reach and side.all() for side in (inked[:left][-reach:], inked[left + width :][:reach])):
            return True
    return False


def is_cut_at_corner(ink: Array, body: Array) -> bool:
    """Say whether a stroke leaves a body at a corner of its box, as where a piece was cut out of something larger."""
    left, top, width, height = cv2.boundingRect(body)
    near = widened(filled(body), 2)
    exits = cv2.connectedComponentsWithStats(joined(ink, body) & (widened(near) - near))[3][1:]
    offsets = np.abs(2 * (exits + 0.5 - (left, top)) / (width, height) - 1)
    return bool((offsets.min(axis=1) > CORNER).any())


def _gathered(patches: Array, radius: float, pen: float, closed: bool) -> Array:
    """Return the common strokes that reach within a radius of the middle, and those close to them, but no lettering."""
    count, labels = numbered(strokes := voted(patches, STROKE))
    on, near = strokes > 0, cv2.circle(np.zeros_like(strokes), (SIDE // 2,) * 2, math.ceil(radius), 1, -1)
    cells, taken = np.bincount(labels[on], minlength=count), np.zeros(count, np.uint8)
    inked, labelled = (
        np.bincount(labels[on], flagged(patches[:, on], flag).mean(axis=0), count) for flag in (INK, LABELLED)
    )
    drawn = (labelled < MOSTLY_LABELLED * inked) & (inked >= FIRM * cells)
    if len(within := labels[(near & strokes) > 0]):
        own = np.bincount(within).argmax()
        large = closed and radius >= LARGE_FACE * pen
        lettering = labelled[own] >= MOSTLY_LABELLED * inked[own]
        drawn[own] = large or not lettering or is_wired(voted(patches, INK), (labels == own).view(np.uint8))
    while new := [piece for piece in np.unique(labels[(near & strokes) > 0]) if drawn[piece] and not taken[piece]]:
        taken[new] = 1
        hull = cv2.convexHull(cv2.findNonZero(taken.take(labels)))
        gap = max(GAP * max(sides_of(hull)) * (not closed), pen + 1)
        cv2.polylines(cv2.fillConvexPoly(near, hull, 1), [hull], True, 1, 2 * round(gap))
    return np.asarray(taken.take(labels))


def _enclosed(patches: Array, radius: float, pen: float) -> Array:
    """Return the common ink of the closed shape in the middle, without what touches it from outside."""
    ink, middle = voted(patches, INK), np.zeros((SIDE, SIDE), np.uint8)
    solid, middle[SIDE // 2, SIDE // 2] = ink.copy(), 1
    for face in find_faces(ink):
        if np.abs(face + 0.5 - SIDE / 2).max() <= FACE_REACH * radius:
            cv2.fillPoly(solid, [face], 1)
    side = round(LEAD_WIDTH * pen + 2) | 1
    core = joined(
        cv2.morphologyEx(solid, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))), middle
    )
    return np.asarray(ink & widened(core) * (max(sides_of(core)) >= radius))


def _without_leads(body: Array, pen: float) -> Array:
    """Cut a body down to the columns, and the rows, in which its ink is spread wider than one stroke.

    A short run of narrow ones is a stem, and stays. What is beyond a long one belongs to something else.
    """
    kept, beside = body.copy(), np.ones((1, 2 * math.ceil(pen) + 1), np.uint8)
    for mask in (kept, kept.T):
        near = cv2.dilate(mask, beside)  # a zigzag is narrow in any one column
        spread = near.any(axis=0) * (SIDE - near.argmax(axis=0) - near[::-1].argmax(axis=0))
        spread = cv2.erode(spread[None].astype(np.uint8), beside)[0]
        if not len(broad := np.flatnonzero(spread > LEAD_WIDTH * pen + 1)):
            return np.zeros_like(body)
        runs = np.split(broad, np.flatnonzero(np.diff(broad) > LONGEST_STEM * spread.max() + pen) + 1)
        own = min(runs, key=lambda run: np.abs(run - SIDE / 2).min())
        mask[:, : own[0]] = mask[:, own[-1] + 1 :] = 0
    return kept


def _fits(body: Array) -> bool:
    """Say whether a patch shows all round a body, and whether its straight strokes were too short to be lines."""
    left, top, width, height = cv2.boundingRect(body)
    size = max(width, height)
    return 0 < size <= 1.3 * LINE_LENGTH and min(left, top, SIDE - left - width, SIDE - top - height) >= GAP * size


def _leaving(patches: Array, body: Array, pen: float) -> tuple[Array, Array]:
    """Return for each patch about how many straight strokes leave a body, and how many others."""
    width, away = max(3, round(BAND * max(sides_of(body)))), cv2.distanceTransform(1 - filled(body), cv2.DIST_C, 3)
    ink = joined(flagged(patches, INK) & (away <= width + 2), body)
    straight = widened(ruled(flagged(patches, INK).reshape(-1, SIDE), width + round(pen) + 2)).reshape(ink.shape)
    band, rim = (away > 2), (away == width + 2).view(np.uint8)
    widths = [cv2.connectedComponentsWithStats(one)[2][1:, cv2.CC_STAT_AREA] for one in ink & straight & rim]
    solid = np.array([some.max(initial=0) > SOLID * max(sides_of(body)) for some in widths])
    return np.array([*map(len, widths)]), (ink & ~straight)[:, band].sum(axis=1) / (width * (pen + 0.5)) + 2 * solid


def _distinct(members: Array, body: Array) -> Array:
    """Say which members are not at the place of an earlier one, as two parts of a symmetric symbol are."""
    centres, pages = members["centre"] + middle_of(body) * members["vector"], members[["shard", "page"]]
    close = np.abs(centres[:, None] - centres) < min(sides_of(body)) / 2 * np.abs(members["vector"])
    return np.asarray(~np.tril(close & (pages[:, None] == pages), -1).any(axis=1))


def _measured(body: Array, members: Array, patches: Array, pen: float) -> Consensus | None:
    """Find the members that show a body, if there are enough."""
    if not _fits(body):
        return None
    ink, voters = flagged(patches, INK), len(members)
    shown = widened(ink)[:, body > 0].mean(axis=1)
    kept = np.flatnonzero(shown >= SHOWN)
    if len(kept := kept[_distinct(members[kept], body)]) < FEWEST_INSTANCES:
        return None
    clutter = ink[kept][:, filled(body) > widened(body)].sum(axis=1) / body.sum()
    leads, cuts = _leaving(patches[kept], body, pen)
    order = np.argsort(clutter / 2 + cuts / 5 + leads / 50 - shown[kept], kind="stable")
    leads, cuts = (np.sort(some)[len(kept) // 3] for some in (leads, cuts))
    return Consensus(body, members[kept[order]], patches[kept[order]], len(kept) / voters, leads, cuts)


def _completed(found: Consensus, pen: float) -> Consensus | None:
    """Take one member's own strokes for the body, if most members go on beyond the consensus and equally far.

    The votes for a zigzag or a coil agree only in its middle, as its parts lie on each other at any period.
    """
    bodies = [_without_leads(own | found.body, pen) for own in joined(flagged(found.patches, STROKE), found.body)]
    sides = np.log1p([*map(sides_of, bodies)])
    agreeing = (np.abs(sides[:, None] - sides) <= math.log(SAME_BOX)).all(axis=2)
    usual = int(agreeing.sum(axis=1).argmax())
    if not _fits(body := bodies[usual]) or agreeing[usual].sum() < max(FEWEST_INSTANCES, len(bodies) / 2):
        return None
    order = np.append(usual, np.setdiff1d(np.flatnonzero(agreeing[usual]), usual))
    leads, cuts = _leaving(found.patches[[usual]], body, pen)
    return Consensus(
        body, found.members[order], found.patches[order], found.share * agreeing[usual].mean(), *leads, *cuts
    )


def find_consensuses(shards: Sequence[Shard], group: Array) -> Iterator[Consensus]:
    """Yield the symbols that a group of PARTs may belong to: a closed part alone, and all that recurs with it."""
    _, vector, shard, page, kind = group[0].tolist()
    for reach in REACHES:
        step, closed = reach * 2 / SIDE * max(abs(vector), SHORTEST_UNIT), kind in (FACE, RING)
        if step * SIDE > WIDEST_PATCH * shards[shard].sheets.pages["pen"][page]:
            return
        patches, members = cut_patches(shards, scatter(group)[:VOTERS], step)
        radius, pen = abs(vector) / step, max(1.0, shards[shard].sheets.pages["pen"][page] / step)
        if closed and reach == REACHES[0] and radius >= LARGE_FACE * pen:
            face = _measured(_enclosed(patches, radius, pen), members, patches, pen)
            yield from [face] if face and face.cuts <= MOST_CUTS else []
        if not (body := _without_leads(_gathered(patches, radius, pen, closed), pen)).any():
            return
        found = _measured(body, members, patches, pen)
        if found and found.cuts > MOST_CUTS and (whole := _completed(found, pen)) and whole.cuts <= MOST_CUTS:
            found = whole
        if found and found.cuts <= ONE_LEADER:
            yield found
            clear = found.cuts <= MOST_CUTS and not is_cut_at_corner(voted(found.patches, INK), found.body)
            if clear and (found.leads == 0 or reach > REACHES[0]):
                return
