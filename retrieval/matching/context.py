"""How a pose compares with the example's own size, and with the other poses on its page.

A drawing shows most copies of a symbol at one size and equally well. So its surest matches say what to expect of the
rest. Nothing here looks past the page, and a hit does not depend on what else is in the index.
"""

import math

import numpy as np

from indexer.arrays import Array, Records
from indexer.compiled import kernel, leaf
from retrieval.matching.pose import pose_in, scale_of

CONTEXT = (
    "at_own_size",  # from 0 to 1: how near its size in pixels is to the example's, closely and loosely
    "near_own_size",
    "upright",  # and how near its angle is to a quarter turn
    "opposition",  # the logarithm of 1 more than the sure matches of other sizes
    "own_size_support",  # the same of all those of the example's size, if it is not
    "behind_usual",  # how far its logit is behind the usual of the sure matches of its size
    "more_missing",  # how much more of the example it lacks than they do
)
#: Deviations of the logarithm of the size, within which two are closely or loosely alike; and of the angle, in radians.
CLOSE, LOOSE, UPRIGHT = 0.06, 0.25, 0.06
#: Sizes are counted in this many bins, each half of CLOSE wide, round the example's own.
BINS = 256
#: A match counts as half sure at this logit.
HALF_SURE = 1.5

_CONTEXT = len(CONTEXT)
_SPREAD = np.exp(-0.5 * (np.arange(-12, 13) / 4) ** 2)


@leaf
def _fill_page(sizes: Array, logits: Array, missing: Array, sums: Array, context: Array) -> None:
    """`sums` is (3, BINS) of zeros: by size, the sureness, and that times the logit and the missing share."""
    total = 0.0
    for k in range(len(sizes)):
        sure, at = 1 / (1 + math.exp(HALF_SURE - logits[k])), int(sizes[k] * 2 / CLOSE + BINS / 2)
        total += sure
        for offset, share in enumerate(_SPREAD):
            near = min(BINS - 1, max(0, at + offset - len(_SPREAD) // 2))
            sums[0, near] += sure * share
            sums[1, near] += sure * share * logits[k]
            sums[2, near] += sure * share * missing[k]
    for k in range(len(sizes)):
        sure, at = (
            1 / (1 + math.exp(HALF_SURE - logits[k])),
            min(BINS - 1, max(0, int(sizes[k] * 2 / CLOSE + BINS / 2))),
        )
        others, row = max(0.0, sums[0, at] - sure), context[k]
        row[3] = math.log1p(max(0.0, total - sums[0, at]))
        row[4] = math.log1p(sums[0, BINS // 2]) * (1 - row[1])
        row[5] = (sums[1, at] - sums[0, at] * logits[k]) / (others + 1)
        row[6] = (sums[0, at] * missing[k] - sums[2, at]) / (others + 1)


@kernel
def context_of(matches: Records, zoom: float, logits: Array, missing: Array) -> Array:
    """Return the (n, CONTEXT) of MATCHes that come page by page. `zoom` is the template's pixels to the example's."""
    context, sizes, first = np.empty((len(matches), _CONTEXT), np.float32), np.empty(len(matches)), 0
    for index, match in enumerate(matches):
        sizes[index] = size = math.log(scale_of(pose_in(match)) * zoom)
        askew = math.sin(2 * math.atan2(match.yu, match.xu)) / 2
        for column, deviations in enumerate((size / CLOSE, size / LOOSE, askew / UPRIGHT)):
            context[index, column] = math.exp(-0.5 * deviations**2)
        if index + 1 == len(matches) or matches[index + 1].page != match.page:
            page, first = slice(first, index + 1), index + 1
            _fill_page(sizes[page], logits[page], missing[page], np.zeros((3, BINS)), context[page])
    return context
