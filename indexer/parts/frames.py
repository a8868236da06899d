"""A part's frame: a centre and one vector, which fix position, angle and size.

Matching a frame of the example to a frame on a page proposes a pose for the whole example.
"""

import math

import numpy as np

from indexer.arrays import Array
from indexer.compiled import inlined

#: Open parts have a frame from one key point to another. Closed ones take theirs from their moments.
SPAN, PIECE, CHORD, FORK, FACE, RING, ISLAND, CORNER = range(8)
KIND_NAMES = ("span", "piece", "chord", "fork", "face", "ring", "island", "corner")
#: Parts of one family can stand for each other: a junction more or less turns a span into a piece.
FAMILIES = np.array([SPAN, SPAN, SPAN, SPAN, FACE, FACE, ISLAND, CORNER])

FRAME = np.dtype([("x", "f4"), ("y", "f4"), ("ux", "f4"), ("uy", "f4"), ("component", "i4"), ("kind", "i4")])

#: Pixels. A shorter frame vector does not fix an angle or a size.
SHORTEST_VECTOR = 3.0


@inlined
def add_frame(
    frames: Array, count: int, centre: tuple[float, float], vector: tuple[float, float], component: int, kind: int
) -> int:
    """Append a frame unless it is too small, and return the new count. Past the array's end it only counts."""
    if math.hypot(vector[0], vector[1]) < SHORTEST_VECTOR:
        return count
    if count < len(frames):
        frame = frames[count]
        frame.x, frame.y = centre
        frame.ux, frame.uy = vector
        frame.component, frame.kind = component, kind
    return count + 1
