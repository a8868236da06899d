"""An example's picture, cropped and brought to the size at which it is analysed."""

from typing import NamedTuple

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.errors import ExampleError
from indexer.strokes.cleanup import clean
from indexer.strokes.ink import WINDOW, dark_on_light, find_ink, noise_of
from indexer.strokes.tone import LEAST_DEPTH

#: Pixels. An example with less ink along its longer side is refused.
SMALLEST_EXAMPLE = 8
#: Pixels. An example is enlarged or reduced until its longer side is in this range.
WORKING_SIDES = (96, 256)
#: A symbol does not have this many separate pieces of ink, if it is more than this many pixels long.
MOST_PIECES, LARGE_EXAMPLE = 200, 800
#: Fine hatching passes for grain. So in a picture with this many grey levels, noise is at most this share of them.
CLEAR_RANGE, MOST_NOISE = 96, 0.25
#: Grain and JPEG ringing are lighter than the paper. So its level is the median of the pixels that are within this
#: many grey levels of the lightest, which are at this quantile.
PAPER_RANGE, LIGHTEST = 28, 0.98

WHOLE_DRAWING = "it looks like a whole drawing, not one symbol; give a box round the symbol"


class Crop(NamedTuple):
    """An example less any wide blank margin."""

    grey: Array  #: with dark ink
    ink: Array  #: mask
    noise: float  #: grey levels
    left: int  #: where it starts in the example
    top: int

    @property
    def tone(self) -> Array:
        """Its darkness, from 0 on the paper to 1 for black."""
        paper = np.median(self.grey[self.grey >= np.quantile(self.grey, LIGHTEST) - PAPER_RANGE])
        depth, least = np.float32(paper) - self.grey, LEAST_DEPTH * min(self.noise, PAPER_RANGE)
        return np.asarray(depth * (depth > least) / np.float32(max(paper, 1)))


def crop_example(grey: Array) -> Crop:
    """Find an example's ink, or raise ExampleError."""
    grey = dark_on_light(grey)
    noise, levels = noise_of(grey), float(np.ptp(grey))
    if levels >= CLEAR_RANGE:
        noise = min(noise, MOST_NOISE * levels)
    ink = clean(np.pad(find_ink(grey, noise=noise), 1))[1:-1, 1:-1]
    x, y, width, height = cv2.boundingRect(ink)
    if (side := max(width, height)) == 0:
        raise ExampleError("it is blank; show a picture of one symbol")
    if side < SMALLEST_EXAMPLE:
        raise ExampleError(f"its ink is only {width} x {height} pixels; cut the symbol from a larger or sharper copy")
    if side > LARGE_EXAMPLE and cv2.connectedComponents(ink)[0] > MOST_PIECES:  # reduced, they would merge
        raise ExampleError(WHOLE_DRAWING)
    margin = 4 + side // 12
    left, top = max(0, x - margin), max(0, y - margin)
    near = slice(top, y + height + margin), slice(left, x + width + margin)
    return Crop(np.ascontiguousarray(grey[near]), np.ascontiguousarray(ink[near]), noise, left, top)


def resized(picture: Array, zoom: float) -> Array:
    """Return a picture enlarged smoothly, or reduced by averaging."""
    size = [max(1, round(length * zoom)) for length in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)


def working_ink(crop: Crop, longest: int = WORKING_SIDES[1]) -> tuple[Array, float]:
    """Return the ink at the working size, and the factor of enlargement."""
    side = max(cv2.boundingRect(crop.ink)[2:])
    if side < WORKING_SIDES[0]:
        zoom = -(-WORKING_SIDES[0] // side)  # a whole number keeps equal strokes equal
        larger = find_ink(resized(crop.grey, zoom), WINDOW * zoom | 1, crop.noise)
        unspeckled = cv2.dilate(crop.ink, np.ones((3, 3), np.uint8)).repeat(zoom, axis=0).repeat(zoom, axis=1)
        return (larger & unspeckled if (larger & unspeckled).any() else unspeckled), zoom
    if side > longest:
        shrink = longest / side
        return cv2.threshold(resized(crop.ink, shrink), 255 * shrink * 0.4, 255, cv2.THRESH_BINARY)[1], shrink
    return crop.ink, 1.0
