"""Thin strokes to centre lines one pixel wide, drop whiskers, and close the breaks of a poor scan.

The kernels work on a flattened mask with a margin of paper of at least MARGIN pixels.
"""

import math

import numpy as np

from indexer.arrays import Array
from indexer.compiled import count_bits, inlined, kernel, leaf, lowest_bit
from indexer.strokes.cleanup import ink_pixels

#: Pixels of paper that a broken line may skip.
LONGEST_BREAK = 2
#: Pixels. How far a bridge reaches at most, from centre line to centre line.
LONGEST_BRIDGE = 7
MARGIN = LONGEST_BRIDGE + 1
#: Cosine of the widest angle between a line's end and its bridge.
BRIDGE_CONE = 0.85

#: The eight neighbours, clockwise from the one above. Bit k of a neighbourhood code is neighbour k.
STEP_X = np.array([0, 1, 1, 1, 0, -1, -1, -1])
STEP_Y = np.array([-1, -1, 0, 1, 1, 1, 0, -1])


def _tables() -> tuple[Array, Array]:
    """Return, by neighbourhood code, who goes in each half of a round of Guo and Hall's thinning, and links."""
    n, ne, e, se, s, sw, w, nw = bits = [(np.arange(256) >> k & 1).astype(bool) for k in range(8)]
    arcs = np.sum([~n & (ne | e), ~e & (se | s), ~s & (sw | w), ~w & (nw | n)], axis=0)
    pairs = np.minimum(
        np.sum([nw | n, ne | e, se | s, sw | w], axis=0), np.sum([n | ne, e | se, s | sw, w | nw], axis=0)
    )
    spare = (arcs == 1) & (pairs >= 2) & (pairs <= 3)
    removable = np.array([spare & ~((s | sw | ~nw) & w), spare & ~((n | ne | ~se) & e)])
    # A diagonal neighbour is linked only if no side neighbour leads there, so stairs are not junctions.
    linked = [bits[k] & ~(bits[k - 1] | bits[(k + 1) % 8]) if k % 2 else bits[k] for k in range(8)]
    return removable, np.sum([link.astype(int) << k for k, link in enumerate(linked)], axis=0)


_REMOVABLE, _LINKS = _tables()


@inlined
def _neighbourhood(flat: Array, width: int, at: int) -> int:
    up, down = at - width, at + width
    above = (flat[np.uint64(up - 1)] & 128) | (flat[np.uint64(up)] & 1) | (flat[np.uint64(up + 1)] & 2)
    below = (flat[np.uint64(down - 1)] & 32) | (flat[np.uint64(down)] & 16) | (flat[np.uint64(down + 1)] & 8)
    return int(above | below | (flat[np.uint64(at - 1)] & 64) | (flat[np.uint64(at + 1)] & 4))


@inlined
def links_of(flat: Array, width: int, at: int) -> int:
    """Return the code of the neighbours that a centre line runs to from this pixel."""
    return int(_LINKS[_neighbourhood(flat, width, at)])


@inlined
def step(width: int, direction: int) -> int:
    """Return the change in flat position towards a neighbour."""
    return int(STEP_Y[direction] * width + STEP_X[direction])


@inlined
def opposite(direction: int) -> int:
    """Return the code of the neighbour that one has come from after a step in `direction`."""
    return 1 << (direction + 4) % 8


@kernel
def _thin(flat: Array, width: int, pixels: Array) -> Array:
    doomed = np.empty(len(pixels) + 1, np.int32)
    count, idle, half = len(pixels), 0, 0
    while idle < 2:
        kept = gone = 0
        for index in range(count):
            at = pixels[index]
            goes = _REMOVABLE[half, _neighbourhood(flat, width, at)]
            doomed[gone] = pixels[kept] = at
            gone += goes
            kept += not goes
        for index in range(gone):
            flat[doomed[index]] = 0
        count, idle, half = kept, 0 if gone else idle + 1, 1 - half
    return pixels[:count]


@leaf
def _walk_in(flat: Array, width: int, end: int, trail: Array) -> tuple[int, bool]:
    """Follow a line from its end, filling `trail`. Return the pixels passed and whether a junction came next."""
    at, onward = end, links_of(flat, width, end)
    for count in range(len(trail)):
        if count_bits(onward) > 1:
            return count, True
        trail[count] = at
        if onward == 0:
            return count + 1, False
        direction = lowest_bit(onward)
        at += step(width, direction)
        onward = links_of(flat, width, at) & ~opposite(direction)
    return len(trail), False


@leaf
def _paper_between(ink: Array, width: int, start: int, dx: int, dy: int, draw: bool) -> int:
    steps, paper = max(abs(dx), abs(dy)), 0
    for k in range(1, steps):
        at = start + round(dy * k / steps) * width + round(dx * k / steps)
        paper += ink[at] == 0
        if draw:
            ink[at] = 255
    return paper


@leaf
def _bridge(flat: Array, ink: Array, width: int, end: int, behind: int) -> bool:
    """Join a line's end to the nearest centre line ahead of it, if little paper lies between."""
    ahead_x, ahead_y = end % width - behind % width, end // width - behind // width
    length = math.hypot(ahead_x, ahead_y)
    best, best_x, best_y = math.inf, 0, 0
    for dy in range(-LONGEST_BRIDGE, LONGEST_BRIDGE + 1):
        for dx in range(-LONGEST_BRIDGE, LONGEST_BRIDGE + 1):
            if flat[end + dy * width + dx] and max(abs(dx), abs(dy)) > 1:
                distance = math.hypot(dx, dy)
                cosine = (dx * ahead_x + dy * ahead_y) / (distance * length)
                if cosine >= BRIDGE_CONE and distance / cosine**3 < best:
                    best, best_x, best_y = distance / cosine**3, dx, dy
    if best == math.inf or _paper_between(ink, width, end, best_x, best_y, False) > LONGEST_BREAK:
        return False
    _paper_between(flat, width, end, best_x, best_y, True)
    return True


@kernel
def centre_lines(strokes: Array, ink: Array, whisker: int) -> None:
    """Thin the mask `strokes` in place, closing small breaks in the `ink`.

    Side branches shorter than `whisker` pixels come from rough edges and corners, and are dropped.
    """
    flat, width = strokes.reshape(-1), strokes.shape[1]
    pixels = _thin(flat, width, ink_pixels(strokes))
    trail, whiskers = np.empty(max(whisker, 5), np.int32), np.empty(len(pixels), np.int32)
    dropped = 0
    for end in pixels:
        if count_bits(links_of(flat, width, end)) == 1:
            count, forked = _walk_in(flat, width, end, trail)
            bridged = count > 1 and _bridge(flat, ink.reshape(-1), width, end, trail[count - 1])
            if not bridged and forked and count < whisker:
                for k in range(count):
                    whiskers[dropped] = trail[k]
                    dropped += 1
    for k in range(dropped):
        flat[whiskers[k]] = 0
