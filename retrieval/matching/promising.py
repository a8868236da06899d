"""What a search's first round says about where its second should look."""

import numpy as np

from indexer.arrays import Array, Records
from indexer.compiled import kernel
from retrieval.matching.pose import scales_of

#: A page seems to show the symbol from the first verdict up. From the second, a place needs no further pose.
PROMISING, SURE = -3.0, 3.0
#: Sizes are about the same within this logarithm of their ratio, and places within this share of the size.
LIKE_SIZE, SAME_PLACE = 0.3, 0.25

_PAGE_APART = 1e7


@kernel
def _near_any(points: Array, reaches: Array, others: Array) -> Array:
    """Say which complex points are within their reach of one of some others, which are sorted."""
    near, across = np.zeros(len(points), np.bool_), others.real.copy()
    for index, point in enumerate(points):
        for k in range(np.searchsorted(across, point.real - reaches[index]), len(others)):
            if near[index] or across[k] > point.real + reaches[index]:
                break
            near[index] = abs(others[k].imag - point.imag) < reaches[index]
    return near


def promising_sizes(matches: Records, verdicts: Array, size: float, pages: int) -> Array:
    """Return (pages, 2): the range of the logarithm of the size round each page's promising MATCHes, if it has any."""
    promising, sizes = matches[verdicts > PROMISING], np.tile([np.inf, -np.inf], (pages, 1))
    np.minimum.at(sizes[:, 0], promising["page"], (own := np.log(size * scales_of(promising))) - LIKE_SIZE)
    np.maximum.at(sizes[:, 1], promising["page"], own + LIKE_SIZE)
    return sizes


def unsettled(proposals: Records, matches: Records, verdicts: Array, size: float) -> Records:
    """Return the PROPOSALs that are not on a sure MATCH."""
    sure = matches[verdicts > SURE]
    places, taken = (some["x"] + _PAGE_APART * some["page"] + 1j * some["y"] for some in (proposals, sure))
    return proposals[~_near_any(places, SAME_PLACE * size * scales_of(proposals), np.sort(taken))]
