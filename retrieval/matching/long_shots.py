"""Choose among the unlikely proposals. Most pages do not show the symbol, and one that does mostly keeps to a size."""

import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel
from retrieval.matching.pose import scales_of

#: A page seems to show the symbol from the first verdict up. From the second, a place needs no further pose.
PROMISING, SURE = -1.0, 3.0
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


def worth_trying(proposals: Array, matches: Array, verdicts: Array, size: float) -> Array:
    """Return the PROPOSALs that have about the size of a promising MATCH on their page, and are not on a sure one."""
    promising, sure = matches[verdicts > PROMISING], matches[verdicts > SURE]
    proposals = proposals[np.isin(proposals["page"], promising["page"])]
    own, known = (np.log(scales_of(some)) + _PAGE_APART * some["page"] for some in (proposals, promising))
    known = np.sort(known)
    proposals = proposals[np.searchsorted(known, own - LIKE_SIZE) < np.searchsorted(known, own + LIKE_SIZE)]
    places, taken = (some["x"] + _PAGE_APART * some["page"] + 1j * some["y"] for some in (proposals, sure))
    return proposals[~_near_any(places, SAME_PLACE * size * scales_of(proposals), np.sort(taken))]
