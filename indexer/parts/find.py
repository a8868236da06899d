"""All the parts of a page or of an example."""

from typing import NamedTuple

import numpy as np

from indexer.arrays import Records, UInt64s
from indexer.parts.corners import find_corners
from indexer.parts.frames import FRAME
from indexer.parts.open_parts import find_open_parts
from indexer.parts.regions import find_regions
from indexer.parts.signature import page_signatures
from indexer.strokes.sheet import Sheet
from indexer.strokes.vectorize import Strokes


class Parts(NamedTuple):
    """The parts of one page."""

    frames: Records  #: FRAME
    signatures: UInt64s  #: (n, WORDS)


def find_frames(strokes: Strokes, for_example: bool) -> Records:
    """Return FRAMEs. A page gets few; an example gets every one that some page might have for it."""
    room = 4 * len(strokes.vertices) + 256
    while True:
        frames = np.empty(room, FRAME)
        count = find_open_parts(strokes.graph, strokes.vertices, strokes.components, strokes.pen, for_example, frames)
        count = find_regions(strokes.graph, strokes.components, strokes.pen, for_example, frames, count)
        if count <= room:
            return frames[:count]
        room = count


def with_corners(parts: Parts, sheet: Sheet) -> Parts:
    """Add a page's corner parts to those of its strokes."""
    return Parts._make(map(np.concatenate, zip(parts, find_corners(sheet), strict=True)))


def find_parts(strokes: Strokes, sheet: Sheet) -> Parts:
    """Return the parts of a page."""
    frames = find_frames(strokes, for_example=False)
    signatures = page_signatures(frames, strokes.segments, strokes.components, sheet.width, sheet.height)
    return with_corners(Parts(frames, signatures), sheet)
