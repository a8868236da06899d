"""Probes of strokes: the example's open and closed parts, as pages of several resolutions would show them."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array, Records, UInt64s
from indexer.compiled import kernel
from indexer.parts.find import find_frames
from indexer.parts.frames import FAMILIES
from indexer.parts.signature import example_signatures
from indexer.strokes.solids import solid_radius
from indexer.strokes.vectorize import vectorize
from retrieval.query.template import Template, signed_distance

#: The example is redrawn with these longer sides, in pixels, since small strokes merge and lose corners.
SKETCH_SIDES = (22.0, 38.0, 68.0, 130.0)
#: A sketch stands for symbols up to this factor smaller or larger.
SKETCH_RANGE = 1.5
#: A sketch's pen: at least this many pixels, as on a page, and at most this share of its side.
FINEST_PEN, BOLDEST_PEN = 2.2, 0.03
#: Ink whose depth is between a pen and this many solid radii may be a stroke on one page and solid on the next.
SURELY_SOLID = 1.8
#: Frames that differ by less than this share of their size are the same.
SAME_FRAME = 0.1
#: Ink within this share of the symbol's size round its hull speaks against a posting.
SURROUND = 0.16

#: A frame in the template's coordinates, mirrored if `flip` is -1. It fits page frames from `shortest` to
#: `longest` pixels. `sketch` is the longer side of the sketch that it comes from. If it is a part of the example
#: at its own size, `own_cells` counts the cells in which that part has strokes, clutter included.
PROBE = np.dtype(
    [(name, "f4") for name in ("x", "y", "ux", "uy", "flip", "shortest", "longest", "sketch", "own_cells")]
    + [("kind", "i4")]
)

_MARGIN = 3
_NEVER_SOLID = 16


class Probes(NamedTuple):
    """Parts of an example, with the bits that a matching part must have and should not have."""

    frames: Records  #: PROBE
    required: UInt64s
    forbidden: UInt64s


@kernel
def distinct(probes: Array, symmetries: Array) -> Array:
    """Say which probes are not an earlier one over again, be it through a symmetry."""
    keep, kept = np.ones(len(probes), np.bool_), np.empty(len(probes), np.int64)
    count = 0
    for index, probe in enumerate(probes):
        close = (SAME_FRAME * math.hypot(probe.ux, probe.uy)) ** 2
        for k in range(len(symmetries)):
            a, b, c, d = symmetries[k, 0, 0], symmetries[k, 0, 1], symmetries[k, 1, 0], symmetries[k, 1, 1]
            x, y, ux, uy = (
                a * probe.x + b * probe.y,
                c * probe.x + d * probe.y,
                a * probe.ux + b * probe.uy,
                c * probe.ux + d * probe.uy,
            )
            for earlier in range(count):
                other = probes[kept[earlier]]
                apart = (other.x - x) ** 2 + (other.y - y) ** 2 + (other.ux - ux) ** 2 + (other.uy - uy) ** 2
                if (
                    apart < close
                    and other.flip * probe.flip * (a * d - b * c) > 0
                    and FAMILIES[other.kind] == FAMILIES[probe.kind]
                ):
                    keep[index] = False
        kept[count] = index
        count += keep[index]
    return keep


def _surround(template: Template) -> Array:
    ring = SURROUND * template.size * np.exp(2j * np.pi * np.arange(8) / 8)
    points = (template.body[:, None] + np.column_stack([ring.real, ring.imag])).reshape(-1, 2)
    return cv2.approxPolyDP(cv2.convexHull(points.astype(np.float32)), 0.02 * template.size, True)[:, 0]


class _Sketcher:
    """Redraws one example at any size."""

    def __init__(self, bare: Array, centre: Array, template: Template) -> None:
        padding = int(template.span * FINEST_PEN / SKETCH_SIDES[0])
        self._distance, self._centre = signed_distance(np.pad(bare, padding)), centre + padding
        self._template, self._surround = template, _surround(template)

    def _pen(self, side: float) -> float:
        return max(FINEST_PEN, min(self._template.pen * side / self._template.span, BOLDEST_PEN * side))

    def solid_radii(self, side: float) -> list[int]:
        usual, depth = solid_radius(self._pen(side)), -self._distance.min() * side / self._template.span
        return [usual - 1, _NEVER_SOLID] if usual - 1 <= depth < SURELY_SOLID * usual else [usual]

    def probes(self, side: float, radius: int) -> Probes:
        zoom = side / self._template.span
        shift = (zoom - 1) / 2 + _MARGIN
        size = [round(length * zoom) + 2 * _MARGIN for length in self._distance.shape[::-1]]
        distance = cv2.warpAffine(self._distance, np.array([[zoom, 0, shift], [0, zoom, shift]]), size, borderValue=1e3)
        sketch = (distance <= max(0.0, FINEST_PEN / zoom - self._template.pen) / 2).view(np.uint8) * np.uint8(255)
        strokes = vectorize(sketch, self._pen(side), radius)
        found = find_frames(strokes, for_example=True)
        frames = np.tile(found[np.argsort(found["kind"], kind="stable")], 4)  # either way round, mirrored or not
        for name in ("ux", "uy"):
            frames[name] *= np.repeat([1, -1, 1, -1], len(found))
        origin = self._centre * zoom + _MARGIN
        probes = np.zeros(len(frames), PROBE)
        probes["x"], probes["y"] = (frames["x"] - origin[0]) / zoom, (frames["y"] - origin[1]) / zoom
        probes["ux"], probes["uy"], probes["kind"] = frames["ux"] / zoom, frames["uy"] / zoom, frames["kind"]
        probes["flip"], probes["sketch"] = np.repeat([1, 1, -1, -1], len(found)), side
        keep = distinct(probes, self._template.symmetries)
        flips = probes["flip"][keep].astype(np.float64)
        return Probes(
            probes[keep], *example_signatures(frames[keep], flips, strokes.segments, self._surround * zoom + origin)
        )


def stroke_probes(bare: Array, centre: Array, template: Template, smallest: float) -> Probes:
    """Return the probes of the mask `bare` for every size from the scale `smallest` up."""
    smallest *= template.span
    sketcher = _Sketcher(bare, centre, template)
    sides = [side for side in SKETCH_SIDES[:-1] if side * SKETCH_RANGE > smallest] + [SKETCH_SIDES[-1]]
    sketches = [sketcher.probes(side, radius) for side in sides for radius in sketcher.solid_radii(side)]
    probes = Probes(*map(np.concatenate, zip(*sketches, strict=True)))
    frames, side = probes.frames, probes.frames["sketch"]
    usual = np.hypot(frames["ux"], frames["uy"]) * side / template.span
    frames["shortest"] = usual * np.maximum(smallest / side, (side > SKETCH_SIDES[0]) / SKETCH_RANGE)
    frames["longest"] = np.where(side < SKETCH_SIDES[-1], usual * SKETCH_RANGE, np.inf)
    return probes
