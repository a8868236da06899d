"""For kernels: separable filters on a flat picture of float32. `step` is 1 along the rows, and the width down them.

On the small pictures of the corner detector they take a third of OpenCV's time. A row runs on into the next, so the
result is wrong within a filter's reach of the border.
"""

import numpy as np

from indexer.arrays import Array
from indexer.compiled import kernel, leaf

#: The deviation of the Gaussian in pixels, and where it is cut off.
SPREAD, SPREAD_REACH = 2.2, 5

_BELL = np.exp(-0.5 * (np.arange(-SPREAD_REACH, SPREAD_REACH + 1) / SPREAD) ** 2)
_TAPS = (_BELL / _BELL.sum()).astype(np.float32)


@leaf
def _keep_ends(source: Array, reach: int, target: Array) -> None:
    for k in range(min(reach, len(source))):
        target[k], target[np.uint64(len(source) - 1 - k)] = source[k], source[np.uint64(len(source) - 1 - k)]


@leaf
def _extreme_of_three(source: Array, step: int, greatest: bool, target: Array) -> None:
    _keep_ends(source, step, target)
    for k in range(len(source) - 2 * step):
        one, two, three = source[k], source[np.uint64(k + step)], source[np.uint64(k + 2 * step)]
        target[np.uint64(k + step)] = max(one, two, three) if greatest else min(one, two, three)


@leaf
def _gaussian(source: Array, step: int, target: Array) -> None:
    _keep_ends(source, SPREAD_REACH * step, target)
    for k in range(len(source) - 2 * SPREAD_REACH * step):
        total = np.float32(0)
        for tap in range(2 * SPREAD_REACH + 1):
            total += _TAPS[tap] * source[np.uint64(k + tap * step)]
        target[np.uint64(k + SPREAD_REACH * step)] = total


@kernel
def opened(picture: Array, width: int) -> Array:
    """Return the morphological opening by 3 x 3 pixels."""
    result, scratch = np.empty_like(picture), np.empty_like(picture)
    for greatest in (False, True):
        _extreme_of_three(result if greatest else picture, 1, greatest, scratch)
        _extreme_of_three(scratch, width, greatest, result)
    return result


@kernel
def blurred(pictures: Array, width: int) -> Array:
    """Return each of some pictures under the Gaussian."""
    result, scratch = np.empty_like(pictures), np.empty_like(pictures[0])
    for index in range(len(pictures)):
        _gaussian(pictures[index], 1, scratch)
        _gaussian(scratch, width, result[index])
    return result
