"""Sightings: what may be the symbols of some pages, each with a picture to search for. No search has tested them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from indexer.arrays import Array
from indexer.store.shard import Shard
from indexer.strokes.sheet import ink_of
from indexer.strokes.sheets import sheet_of
from retrieval.catalogue.consensus import (
    LARGEST_PENS,
    MOST_CUTS,
    MOST_LEADS,
    Consensus,
    find_consensuses,
    is_cut_at_corner,
    is_wired,
    middle_of,
    sides_of,
    voted,
)
from retrieval.catalogue.patches import INK, SIDE, filled, joined, widened
from retrieval.catalogue.recurrence import PAGES_APART, recurring_parts
from retrieval.catalogue.scraps import THUMBNAIL, is_pattern, is_ruled, is_scrap, thumbnail_of, without_lettering
from retrieval.query.supervision import check_wanted
from retrieval.results.pages import Place
from retrieval.results.rendering import encode_png, render

#: The longer side of a symbol is at least so many pixels, and so many pens.
SMALLEST_PIXELS, SMALLEST_PENS = 12.0, 7.0
#: A picture's margin: pixels, and a share of the symbol's size.
MARGIN = (3, 0.12)
#: A group counts for this share if a slanted stroke leaves its symbol, which may be cut through.
TOUCHED_SUPPORT = 0.3
#: A group is passed over once this share of its parts are within so many sightings each.
KNOWN, OFTEN = 0.8, 3
#: Two sightings are of one symbol if their thumbnails correlate this well, and their proportions are within a factor.
SAME_LOOK, SAME_PROPORTIONS = 0.9, 1.3
#: A sighting's turn comes by its support: times the first if it is tangled or cut, over the root of one more than the
#: number of better ones whose thumbnails correlate with it by the second.
DOUBTFUL_SUPPORT, SIMILAR_LOOK = 0.1, 0.75


@dataclass(frozen=True)
class Sighting:
    """A picture that recurs."""

    picture: bytes  #: a PNG file
    thumbnail: bytes  #: of its body, in half-precision floats
    elongation: float  #: the logarithm of the body's longer side over the shorter
    support: float  #: about how many recurring parts are at its places
    tangled: bool  #: more lines leave it than a symbol has leads
    cut: bool  #: a stroke leaves it at a corner
    wired: bool  #: a line leaves it from the middle of a side
    places: list[Place]  #: pages that it was seen on


def _sighting(shards: Sequence[Shard], found: Consensus, support: float) -> Sighting | None:
    """Cut the clearest member out of its page, with the leads that most members have. It may be no symbol."""
    centre, cell, shard, page, _ = found.members[0].tolist()
    sheet, size = sheet_of(shards[shard].sheets, page), abs(cell) * max(sides_of(found.body))
    if not max(SMALLEST_PIXELS, SMALLEST_PENS * sheet.pen) <= size <= LARGEST_PENS * sheet.pen:
        return None
    first = centre + cell * (0.5 - SIDE / 2) * (1 + 1j)
    points, margin = first + cell * (cv2.findNonZero(found.body).reshape(-1, 2) @ [1, 1j]), MARGIN[0] + MARGIN[1] * size
    left, top = (math.floor(axis.min() - margin) for axis in (points.real, points.imag))
    right, bottom = (math.ceil(axis.max() + margin) for axis in (points.real, points.imag))
    start, shape = first - complex(left + 0.5, top + 0.5), (right - left, bottom - top)
    to_page = np.array([[cell.real, -cell.imag, start.real], [cell.imag, cell.real, start.imag]])
    hull, common, tangled = filled(found.body), voted(found.patches, INK), found.leads > MOST_LEADS
    with_leads = widened(hull) if tangled else widened(hull | joined(common, found.body), 2)
    hull, close, with_leads = (cv2.warpAffine(mask, to_page, shape) for mask in (hull, widened(hull), with_leads))
    ink = joined(with_leads & ink_of(sheet, left, top, right, bottom), hull)
    label = ink - (ink := without_lettering(ink, sheet.pen))
    if not (body := ink & close).any() or is_scrap(body, sheet.pen) or is_ruled(ink, sheet.pen, tangled):
        return None
    reach = math.ceil(size)
    if is_pattern(body, ink_of(sheet, left - reach, top - reach, right + reach, bottom + reach), sheet.pen):
        return None
    picture = np.where(
        widened(ink | (hull & filled(ink) if label.any() else hull)), render(sheet, left, top, *shape), 255
    ).astype(np.uint8)
    return Sighting(
        encode_png(picture),
        thumbnail_of(found.body).astype(np.float16).tobytes(),
        abs(math.log(np.divide(*sides_of(found.body)))),
        support * (1.0 if found.cuts <= MOST_CUTS else TOUCHED_SUPPORT),
        bool(tangled),
        is_cut_at_corner(common, found.body),
        is_wired(common, found.body),
        sorted({shards[at].sources[number][:2] for at, number in found.members[["shard", "page"]].tolist()}),
    )


def merged(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Join the sightings that look the same in some quarter turn or mirrored. The most promising come first."""
    kept, repeats = list[Sighting](), list[int]()
    looks, elongations = np.empty((len(sightings), THUMBNAIL**2), np.float32), np.empty(len(sightings))
    for one in sorted(sightings, key=lambda one: (one.tangled, one.cut, -one.support)):
        look = np.frombuffer(one.thumbnail, np.float16).astype(np.float32).reshape(THUMBNAIL, -1)
        poses = np.array([np.rot90(side, turn).ravel() for side in (look, look.T) for turn in range(4)])
        likeness = (looks[: len(kept)] @ poses.T).max(axis=1)
        likeness *= np.abs(elongations[: len(kept)] - one.elongation) <= math.log(SAME_PROPORTIONS)
        if (alike := likeness >= SAME_LOOK).any():
            kept[alike.argmax()] = replace(kept[alike.argmax()], support=kept[alike.argmax()].support + one.support)
        else:
            looks[len(kept)], elongations[len(kept)] = poses[0], one.elongation
            kept.append(one)
            repeats.append(int((likeness >= SIMILAR_LOOK).sum()))
    promises = np.divide(
        [one.support * DOUBTFUL_SUPPORT ** (one.tangled or one.cut) for one in kept], np.sqrt(np.add(repeats, 1))
    )
    return [kept[at] for at in np.argsort(-promises, kind="stable")]


def _in_space(parts: Array, points: Array) -> Array:
    return np.column_stack([points.real, points.imag, parts["page"] * PAGES_APART, parts["shard"] * PAGES_APART])


def find_sightings(shards: Sequence[Shard]) -> list[Sighting]:
    """Return the sightings on the live pages of some shards."""
    parts, groups = recurring_parts(shards)
    tree, seen, sightings = KDTree(_in_space(parts, parts["centre"])), np.zeros(len(parts), int), []
    for group in groups:
        check_wanted()
        for found in find_consensuses(shards, parts[group]) if np.mean(seen[group] >= OFTEN) < KNOWN else ():
            middles = found.members["centre"] + middle_of(found.body) * found.members["vector"]
            radii = min(sides_of(found.body)) / 2 * np.abs(found.members["vector"])
            for near in tree.query_ball_point(_in_space(found.members, middles), radii):
                seen[near] += 1
            sightings.append(_sighting(shards, found, found.share * len(group)))
    return merged([*filter(None, sightings)])
