"""What the vector formats share: choosing a resolution from the content, and painting a page at it."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from indexer.arrays import Array
from indexer.reading.colours import paint_in_bands
from indexer.reading.page import MOST_PIXELS, Box, Frame, Page, Window, Words, check_size
from indexer.reading.words import shown_words

#: Dots an inch, at which the finest pens of CAD plots are a pixel or two wide.
PLOT_DPI = 300
#: Pixels. The height of small but legible capitals. A sheet whose usual lettering is under SHRUNK_LETTER was
#: reduced to fit its paper, and its symbols with it.
LEGIBLE_LETTER, SHRUNK_LETTER = 15.0, 9.0
#: Pixels. The same for the usual pen of a sheet with no lettering.
LEGIBLE_PEN, SHRUNK_PEN = 1.8, 0.8
#: A page is at most this many pens long. A finer pen is a hairline of some nominal width, and tells nothing.
MOST_PENS = 8000
#: A page is reduced if its usual pen and lettering are both this many times the legible ones.
OVERSIZE = 4.0
#: Fewer words than this say nothing about the scale of a sheet.
FEWEST_WORDS = 10
#: Pixels. Lettering enlarges a page up to an A0 plot's size, and thin pens up to an A2's. No smaller one is reduced.
A0_PIXELS, A2_PIXELS = 140e6, 35e6
#: Pixels. No page has a shorter longer side.
LEAST_SIDE = 128


def usual_letter(words: Words) -> float | None:
    """Return the usual height of lettering, upright or turned, in the units of its boxes."""
    boxes = words.boxes[np.array([len(text) > 1 for text in words.texts], bool)]
    heights = (boxes[:, 2:] - boxes[:, :2]).min(axis=1)
    return float(np.median(heights[heights > 0])) if np.count_nonzero(heights > 0) >= FEWEST_WORDS else None


def choose_zoom(plot_zoom: float, width: float, height: float, words: Words, pens: Sequence[float]) -> float:
    """Return the pixels to a unit: those of a plot, unless what is drawn is far too small or too large for that."""
    letter, pen = usual_letter(words), float(np.median(pens)) if len(pens) else 0.0
    as_a0, as_a2 = (math.sqrt(pixels / (width * height)) for pixels in (A0_PIXELS, A2_PIXELS))
    wanted = max(LEGIBLE_LETTER / letter if letter else 0.0, LEGIBLE_PEN / pen if pen else 0.0)
    zoom = plot_zoom
    if letter and letter * zoom < SHRUNK_LETTER:
        zoom = max(zoom, min(LEGIBLE_LETTER / letter, as_a0))
    elif not letter and max(width, height) / MOST_PENS < pen < SHRUNK_PEN / zoom:
        zoom = max(zoom, min(LEGIBLE_PEN / pen, as_a2))
    elif wanted and (zoom > OVERSIZE * wanted or width * height * zoom**2 > MOST_PIXELS):
        zoom = min(zoom, max(1.5 * wanted, as_a2))
    return max(zoom, LEAST_SIDE / max(width, height))


def render(
    paint: Callable[[Window], Array], size: tuple[int, int], frame: Frame, words: Words, box: Box | None
) -> Page:
    """Return a page of a width and height in pixels, or just a box of it. The words are in the file's units."""
    left, top, right, bottom = window = frame.window(*size, box)
    check_size(right - left, bottom - top)
    (grey, colour), frame = paint_in_bands(paint, window), frame.moved_to(window)
    return Page(grey, *frame, shown_words(Words(frame.to_pixels(words.boxes), words.texts), grey), colour)
