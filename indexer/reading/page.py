"""A page as every reader hands it over."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, Protocol

import numpy as np

from indexer.arrays import Array, Bytes, Float32s
from indexer.errors import DrawingError, UsageError
from indexer.reading.colours import join_colour

#: x0, y0, x1, y1 in the file's own units: from the top left of a page as a viewer shows it, or a DXF's coordinates.
Box = tuple[float, float, float, float]
#: Left, top, right and bottom in whole pixels.
Window = tuple[int, int, int, int]

#: The largest page. An A0 sheet at 600 dpi has 558 million pixels.
MOST_PIXELS = 600_000_000
#: The most pages of one drawing. The sets of large projects have one or two thousand.
MOST_PAGES = 10_000
#: How deep blocks, groups and references may lie within each other. Real files stay under twenty.
DEEPEST_NESTING = 100

_pixel_limit = ContextVar("pixel_limit", default=(MOST_PIXELS, "split it"))


class Words(NamedTuple):
    """The text of a page."""

    boxes: Float32s  #: (n, 4), in page pixels
    texts: list[str]


NO_WORDS = Words(np.empty((0, 4), np.float32), [])


def check_box(box: Box) -> None:
    """Refuse numbers that are no box."""
    if len(box) != 4 or not (np.isfinite(box).all() and box[0] < box[2] and box[1] < box[3]):
        raise UsageError(f"the box {tuple(box)} is not x0, y0, x1, y1 with x0 < x1 and y0 < y1")


class Frame(NamedTuple):
    """How a page's pixels relate to the file's own units. To convert boxes of many pages, its fields may be (n,)."""

    unit: str  #: "px", "pt", or a DXF's unit
    zoom_x: float  #: pixels to one unit
    zoom_y: float
    left: float = 0.0  #: the page's top left corner, in units
    top: float = 0.0
    y_up: bool = False

    def _steps(self) -> Array:
        return np.array([self.zoom_x, self.zoom_y * (1 - 2 * self.y_up)] * 2).T

    def _corners(self) -> Array:
        return np.array([self.left, self.top] * 2).T

    def _in_order(self, boxes: Array) -> Array:
        return np.where(np.asarray(self.y_up, bool)[..., None], boxes[..., [0, 3, 2, 1]], boxes)

    def to_units(self, boxes: Array) -> Array:
        """Return (n, 4) boxes of pixels in the file's units, each with its lesser corner first."""
        return self._in_order(boxes / self._steps() + self._corners())

    def to_pixels(self, boxes: Array) -> Array:
        """The reverse of `to_units`."""
        return self._in_order((boxes - self._corners()) * self._steps())

    def window(self, width: int, height: int, box: Box | None) -> Window:
        """Return the pixels that a box covers on a page of this size; with no box, all."""
        if box is None:
            return 0, 0, width, height
        check_box(box)
        left, top, right, bottom = (round(at) for at in self.to_pixels(np.array(box)).clip(0, [width, height] * 2))
        if left == right or top == bottom:
            whole = ", ".join(f"{at:.7g}" for at in self.to_units(np.array([0, 0, width, height])))
            raise DrawingError(f"the box is empty or off the page, which is {whole} in {self.unit}")
        return left, top, right, bottom

    def moved_to(self, window: Window) -> Frame:
        """Return the frame of a part of the page."""
        left, top = (window / self._steps() + self._corners())[:2].tolist()
        return self._replace(left=left, top=top)


class Page(NamedTuple):
    """Grey pixels, 0 black, then the fields of their Frame, and the words that the file holds as text."""

    grey: Bytes
    unit: str
    zoom_x: float
    zoom_y: float
    left: float = 0.0
    top: float = 0.0
    y_up: bool = False
    words: Words = NO_WORDS
    colour: Bytes | None = None  #: by pixel, as `colours.py` codes it; None for a grey page
    missing: tuple[str, ...] = ()  #: what a viewer would show and this page lacks, as in "the linked image a.png"

    @property
    def frame(self) -> Frame:
        """How the pixels relate to the file's units."""
        return Frame(*self[1:7])

    @property
    def picture(self) -> Array:
        """The page as OpenCV writes pictures: grey, or blue, green and red."""
        return join_colour(self.grey, self.colour)

    def cut(self, box: Box | None) -> Page:
        """Return the part in a box, without words; with no box, all."""
        if box is None:
            return self
        left, top, right, bottom = window = self.frame.window(self.grey.shape[1], self.grey.shape[0], box)
        colour = None if self.colour is None else self.colour[top:bottom, left:right].copy()
        return Page(self.grey[top:bottom, left:right].copy(), *self.frame.moved_to(window), colour=colour)


class Drawing(Protocol):
    """A file of any format."""

    def __len__(self) -> int:
        """Return the number of pages."""

    def page(self, index: int, box: Box | None = None) -> Page:
        """Return a page, counted from 0, or the part of it in a box."""


@contextmanager
def pixel_limit(most: int, advice: str) -> Iterator[None]:
    """Let `check_size` refuse smaller pages than usual, in this thread."""
    usual = _pixel_limit.set((most, advice))
    try:
        yield
    finally:
        _pixel_limit.reset(usual)


def check_size(width: float, height: float) -> None:
    """Refuse a page that is too large, before any memory is spent on it."""
    most, advice = _pixel_limit.get()
    if not width * height <= most:
        raise DrawingError(f"a page of {width:.0f} x {height:.0f} pixels is past the limit of {most:,}; {advice}")


def check_pages(count: int) -> None:
    """Refuse a drawing with too many pages."""
    if count > MOST_PAGES:
        raise DrawingError(f"it is past the limit of {MOST_PAGES:,} pages; split it")
