"""A part's signature: which directions of stroke occur in which cells around its frame.

There are 64 cells in rings and 4 directions, so a signature is four 64-bit words. A page marks every cell
and direction that a stroke comes near; an example only those it lies in. Clutter can only add bits, so the
example is there if its bits are contained in the page's, whatever else is drawn.
"""

import math

import numpy as np

from indexer.arrays import Array, Record, Records
from indexer.compiled import kernel, leaf
from indexer.parts.frames import ISLAND
from indexer.strokes.paths import clip_to_range

#: Directions of stroke, each with a word of its own.
WORDS = 4
#: The rings of cells: radius, in frame vectors, and number of cells. A signature ends at RADIUS.
RINGS = ((0.0, 1), (0.45, 8), (0.9, 12), (1.37, 14), (1.9, 14), (2.48, 15))
RADIUS = 2.7
#: How far a stroke may be from where the example has it: frame vectors, at the centre and more per unit out.
#: It is kept small. A symbol has many parts and needs only one to agree, while slack lets everything agree.
SLACK, SLACK_GROWTH = 0.01, 0.02
#: Pixels that a key point may be off. In small frames this adds to the slack, in steps of SLACK_STEP.
KEY_POINT_ERROR, SLACK_STEP, SLACK_LEVELS = 0.25, 0.02, 7
#: Radians that a stroke's direction may be off, beyond what its own length and the frame's explain.
DIRECTION_SLACK = 0.04
#: Pixels. The side of a bucket of segments.
BUCKET = 64

_GRID = 72
_STEP = 0.15
_CENTRES = np.concatenate([radius * np.exp(2j * np.pi * (np.arange(cells) + 0.25) / cells) for radius, cells in RINGS])
_COSINES, _SINES = np.cos(np.arange(WORDS) * np.pi / WORDS), np.sin(np.arange(WORDS) * np.pi / WORDS)


def _cell_masks() -> Array:
    """Return [level, y, x]: the cells that a point marks. Level 0 has no slack."""
    axis = (np.arange(_GRID) + 0.5) / _GRID * 2 * RADIUS - RADIUS
    points = axis + 1j * axis[:, None]
    distances = np.abs(points[..., None] - _CENTRES)
    excess, radius = distances - distances.min(axis=2, keepdims=True), np.abs(points)
    usual = SLACK + SLACK_GROWTH * radius
    slacks = [0 * radius] + [usual + level * SLACK_STEP * (0.7 + 0.3 * radius) for level in range(SLACK_LEVELS)]
    marked = np.array([(excess <= 2 * slack[..., None]) & (radius <= RADIUS)[..., None] for slack in slacks])
    marked[0] &= (radius <= 0.92 * RADIUS)[..., None]
    return np.packbits(marked, axis=3, bitorder="little").view("<u8")[..., 0].copy()


_CELLS = _cell_masks()


@leaf
def _mark_segment(frame: Record, flip: float, segment: Record, leeway: int, signature: Array) -> None:
    """Add a segment to a signature, with no slack, the usual (`leeway` 1) or twice that.

    `flip` is -1 for the mirror image of the frame.
    """
    squared = frame.ux * frame.ux + frame.uy * frame.uy
    c, s = frame.ux / squared, frame.uy / squared
    px, py, qx, qy = segment.x0 - frame.x, segment.y0 - frame.y, segment.x1 - segment.x0, segment.y1 - segment.y0
    x, y, dx, dy = c * px + s * py, flip * (c * py - s * px), c * qx + s * qy, flip * (c * qy - s * qx)
    low, high = clip_to_range(y, dy, -RADIUS, RADIUS, clip_to_range(x, dx, -RADIUS, RADIUS, (0.0, 1.0)))
    if low >= high:
        return
    length = math.sqrt(dx * dx + dy * dy)
    steps = 1 + int(length * (high - low) / _STEP)
    cells, unit = np.uint64(0), math.sqrt(squared)
    level = min(SLACK_LEVELS, 2 * leeway - 1 + round(KEY_POINT_ERROR / SLACK_STEP / unit)) if leeway else 0
    for k in range(steps):
        t = low + (high - low) * (k + 0.5) / steps
        column, row = (x + t * dx + RADIUS) * (_GRID / 2 / RADIUS), (y + t * dy + RADIUS) * (_GRID / 2 / RADIUS)
        cells |= _CELLS[level, min(int(row), _GRID - 1), min(int(column), _GRID - 1)]
    spread = math.pi / 2 / WORDS + (DIRECTION_SLACK + KEY_POINT_ERROR * (1 / length + 0.7) / unit) * leeway
    least = length * (1 - min(spread, 0.8) ** 2 / 2)  # the cosine, nearly
    for word in range(WORDS):
        signature[word] |= cells if abs(dx * _COSINES[word] + dy * _SINES[word]) >= least else np.uint64(0)


@kernel
def _buckets(segments: Records, columns: int, rows: int) -> tuple[Array, Array]:
    """Return, for the squares of a grid, the segments that pass through: starts and members."""
    starts, members = np.zeros(columns * rows + 2, np.int32), np.empty(0, np.int32)
    for filling in (False, True):
        for index, segment in enumerate(segments):
            dx, dy = segment.x1 - segment.x0, segment.y1 - segment.y0
            steps, last = 1 + int(math.hypot(dx, dy) * 4 / BUCKET), -1
            for k in range(steps + 1):
                square = (
                    int(segment.y0 + dy * k / steps) // BUCKET * columns + int(segment.x0 + dx * k / steps) // BUCKET
                )
                if square != last:
                    if filling:
                        members[starts[square + 1]] = index
                    starts[square + 2 - filling] += 1
                    last = square
        if not filling:
            starts = np.cumsum(starts).astype(np.int32)
            members = np.empty(starts[-1], np.int32)
    return starts, members


@kernel
def page_signatures(frames: Array, segments: Records, components: Records, width: int, height: int) -> Array:
    """Return the (n, WORDS) signatures of a page's parts."""
    columns, rows = width // BUCKET + 1, height // BUCKET + 1
    starts, members = _buckets(segments, columns, rows)
    signatures, seen_by = np.zeros((len(frames), WORDS), np.uint64), np.full(len(segments), -1, np.int32)
    owners = np.empty(len(segments), np.int32)
    for index, segment in enumerate(segments):
        owners[index] = segment.component if components[segment.component].letters else -1
    for part, frame in enumerate(frames):
        unit, signature = math.hypot(frame.ux, frame.uy), signatures[part]
        reach = RADIUS * unit
        left, right = max(0, int(frame.x - reach) // BUCKET), min(columns - 1, int(frame.x + reach) // BUCKET)
        for row in range(max(0, int(frame.y - reach) // BUCKET), min(rows - 1, int(frame.y + reach) // BUCKET) + 1):
            for member in range(starts[row * columns + left], starts[row * columns + right + 1]):
                index = members[member]
                if (owners[index] < 0 or owners[index] == frame.component) and seen_by[index] != part:
                    seen_by[index] = part
                    _mark_segment(frame, 1.0, segments[index], 1, signature)
    return signatures


@kernel
def example_signatures(frames: Array, flips: Array, segments: Records, hull: Array) -> tuple[Array, Array]:
    """Return two (n, WORDS) arrays: the bits that a page must have round each frame, and those it should not.

    The latter are the cells within the (m, 2) convex `hull` that no stroke of the example comes near.
    """
    required, forbidden = np.zeros((2, len(frames), WORDS), np.uint64)
    for part, frame in enumerate(frames):
        for segment in segments:
            if frame.kind != ISLAND or segment.component == frame.component:
                _mark_segment(frame, flips[part], segment, 0, required[part])
            _mark_segment(frame, flips[part], segment, 2, forbidden[part])
        inside = np.uint64(0)
        for cell, centre in enumerate(_CENTRES):
            x = frame.x + centre.real * frame.ux - flips[part] * centre.imag * frame.uy
            y = frame.y + centre.real * frame.uy + flips[part] * centre.imag * frame.ux
            within = True
            for k in range(len(hull)):
                within &= (hull[k, 0] - hull[k - 1, 0]) * (y - hull[k, 1]) >= (hull[k, 1] - hull[k - 1, 1]) * (
                    x - hull[k, 0]
                )
            inside |= np.uint64(within) << np.uint64(cell)
        for word in range(WORDS):
            forbidden[part, word] = inside & ~forbidden[part, word]
    return required, forbidden
