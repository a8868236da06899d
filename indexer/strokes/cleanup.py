"""Noise-adaptive clean-up (Nayef 2012, section 3.3.1): assess the page's noise, then remove just that."""

import cv2
import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel, leaf

#: Pixels. No larger blot counts as a speck, however noisy the page.
LARGEST_SPECK = 24
#: A page is speckled if it has this many lone blots of one size per megapixel. Full stops are rarer.
SPECKLED = 8.0
#: Pixels. A blot with other ink this near may be a piece of a broken line, and stays.
SPECK_CLEARANCE = 3
#: On a speckled page, strokes this many pixels wide survive a median filter, which closes their pinholes.
SMOOTHABLE_PEN = 4.0
#: A window of this side, in pixels, with this share of ink is within a solid area.
PINHOLE_WINDOW, PINHOLE_DENSITY = 11, 0.8
#: Stroke crossings longer than this many pixels are all alike to the estimate of the pen.
LONGEST_CROSSING = 64

_SEEN = 254


@kernel
def ink_pixels(mask: Array) -> Array:
    """Return the flat positions of the non-zero pixels, skipping blank paper eight pixels at a time."""
    flat = mask.reshape(-1)
    whole = len(flat) // 8
    words = flat[: whole * 8].view(np.uint64)
    inked = 1
    for word in words:
        inked += word != 0
    positions = np.empty(inked * 8, np.int32)
    count = 0
    for word in range(whole + 1):
        if word == whole or words[word]:
            for position in range(word * 8, min(word * 8 + 8, len(flat))):
                positions[count] = position
                count += flat[position] != 0
    return positions[:count]


@leaf
def _count_crossings(mask: Array, counts: Array) -> None:
    for row in mask:
        run = 0
        for value in row:
            if value:
                run += 1
            elif run:
                counts[min(run, LONGEST_CROSSING)] += 1
                run = 0


def measure_pen(ink: Array) -> float:
    """Return the usual width of a stroke in pixels, from the lengths of ink along sample rows and columns."""
    counts = np.zeros(LONGEST_CROSSING + 1, np.int64)
    step = 1 + 2 * (min(ink.shape) // 256)
    _count_crossings(np.ascontiguousarray(ink[::step]), counts)
    _count_crossings(np.ascontiguousarray(ink[:, ::step].T), counts)
    if not counts.any():
        return 1.0
    usual = np.searchsorted(np.cumsum(counts), 0.4 * counts.sum())
    square_on = counts[: int(1.3 * usual) + 2]  # slanted crossings are longer than the pen is wide
    return float(np.average(np.arange(len(square_on)), weights=square_on))


@leaf
def _flood(flat: Array, width: int, blot: Array) -> int:
    """Mark the blot that holds `blot[0]` as seen, list its pixels in `blot`, and return their number."""
    flat[blot[0]] = _SEEN
    done, size = 0, 1
    while done < size:
        for row in (-width, 0, width):
            for neighbour in range(blot[done] + row - 1, blot[done] + row + 2):
                if flat[neighbour] == 255:
                    flat[neighbour] = _SEEN
                    blot[size] = neighbour
                    size += 1
        done += 1
    return size


@leaf
def _is_alone(ink: Array, blot: Array) -> bool:
    height, width = ink.shape
    left, top, right, bottom = width, height, 0, 0
    for position in blot:
        y, x = divmod(position, width)
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    if max(right - left, bottom - top) ** 2 > 2 * len(blot):
        return False  # a dash
    inked = 0
    for y in range(max(0, top - SPECK_CLEARANCE), min(height, bottom + SPECK_CLEARANCE + 1)):
        for x in range(max(0, left - SPECK_CLEARANCE), min(width, right + SPECK_CLEARANCE + 1)):
            inked += ink[y, x] != 0
    return inked <= len(blot) + 2


@kernel
def _lone_blots(ink: Array) -> tuple[Array, Array]:
    """Return the pixels of all small blots that stand alone, and for each pixel the size of its blot."""
    flat, pixels = ink.reshape(-1), ink_pixels(ink)
    found, sizes = np.empty(len(pixels), np.int32), np.empty(len(pixels), np.uint8)
    count = 0
    for start in pixels:
        if flat[start] == 255:
            found[count] = start
            size = _flood(flat, ink.shape[1], found[count:])
            if size <= LARGEST_SPECK and _is_alone(ink, found[count : count + size]):
                for _ in range(size):
                    sizes[count] = size
                    count += 1
    for position in pixels:
        flat[position] = 255
    return found[:count], sizes[:count]


def _fill_pinholes(ink: Array) -> None:
    """Fill the grain in solid areas: narrow paper with mostly ink all round."""
    dense = cv2.threshold(cv2.blur(ink, (PINHOLE_WINDOW,) * 2), 255 * PINHOLE_DENSITY, 255, cv2.THRESH_BINARY)[1]
    # Only in a large area: the gaps within a small, dark symbol are its shape.
    large = cv2.threshold(cv2.blur(dense, (3 * PINHOLE_WINDOW,) * 2), 32, 255, cv2.THRESH_BINARY)[1]
    dense = cv2.dilate(cv2.bitwise_and(dense, large), np.ones((PINHOLE_WINDOW - 2,) * 2, np.uint8))
    cv2.copyTo(cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)), dense, ink)


def clean(ink: Array) -> Array:
    """Remove speckle from a mask whose outermost pixels are paper. A clean page is left as it is.

    Speckle shows as an excess of lone blots of one or two pixels. The size limit then rises for as long
    as blots of that size are still common.
    """
    pixels, sizes = _lone_blots(ink)
    blots = np.bincount(sizes, minlength=LARGEST_SPECK + 1)[1:] / np.arange(1, LARGEST_SPECK + 1)
    common = max(3.0, SPECKLED * ink.size / 1e6)
    if blots[:4].sum() < common:
        return ink
    limit = 2 * (1 + np.flatnonzero(blots >= common / 4).max())
    ink.reshape(-1)[pixels[sizes <= limit]] = 0
    _fill_pinholes(ink)
    return cv2.medianBlur(ink, 3) if measure_pen(ink) >= SMOOTHABLE_PEN else ink
