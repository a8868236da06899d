"""A page as every reader hands it over."""

from typing import NamedTuple

import numpy as np

from indexer.arrays import Array
from indexer.errors import DrawingError

#: x0, y0, x1, y1 from the top left of a page as a viewer shows it, in the file's own units.
Box = tuple[float, float, float, float]

#: The largest page. An A0 sheet at 600 dpi has 558 million pixels.
MOST_PIXELS = 600_000_000


class Words(NamedTuple):
    """The text of a page."""

    boxes: Array  #: (n, 4) float32, in page pixels
    texts: list[str]


NO_WORDS = Words(np.empty((0, 4), np.float32), [])


class Page(NamedTuple):
    """Grey pixels, 0 black, and how they relate to the file's own units."""

    grey: Array
    unit: str  #: "px" or "pt"
    zoom_x: float  #: pixels to one unit
    zoom_y: float


def check_size(width: float, height: float) -> None:
    """Refuse a page that is too large, before any memory is spent on it."""
    if width * height > MOST_PIXELS:
        raise DrawingError(
            f"a page of {width:.0f} x {height:.0f} pixels is past the limit of {MOST_PIXELS:,}; split it"
        )
