"""Work on a huge page a band of rows at a time.

Only the steps that look at a pixel's surroundings need this, as each makes several copies of what it is given.
Strokes are traced over the whole page at once, so nothing is cut or doubled where bands meet.
"""

from collections.abc import Callable

import numpy as np

from indexer.arrays import Array

#: Pixels. A page up to this size, an A0 sheet at 300 dpi, is taken whole; a larger one in bands of this size.
LARGEST_WHOLE, BAND_PIXELS = 150_000_000, 32_000_000
#: Rows that a band shares with each neighbour: more than any step looks across.
OVERLAP = 256


def by_bands(step: Callable[[Array], Array], page: Array) -> Array:
    """Return what `step` makes of a page, which is of the same shape. It may change what it is given."""
    if page.size <= LARGEST_WHOLE:
        return step(page)
    result, rows = np.empty_like(page), max(OVERLAP, BAND_PIXELS // page.shape[1])
    for top in range(0, len(page), rows):
        start = max(0, top - OVERLAP)
        result[top : top + rows] = step(page[start : top + rows + OVERLAP].copy())[top - start :][:rows]
    return result
