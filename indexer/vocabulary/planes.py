"""Signatures on their side: a plane holds one bit of the signatures of a block of postings, a lane for each."""

import numpy as np

from indexer.arrays import Array, UInt64s
from indexer.compiled import kernel, leaf
from indexer.lanes import LANE_WORDS, LANES
from indexer.parts.signature import WORDS

_MASKS = np.array([sum(1 << bit for bit in range(64) if not bit >> level & 1) for level in range(6)], np.uint64)


@leaf
def _transpose(square: Array) -> None:
    """Mirror 64 x 64 bits in their diagonal, by swapping ever larger quarters."""
    for level in range(6):
        span = 1 << level
        for first in range(0, 64, 2 * span):
            for row in range(first, first + span):
                swapped = (square[row] >> np.uint64(span) ^ square[row + span]) & _MASKS[level]
                square[row] ^= swapped << np.uint64(span)
                square[row + span] ^= swapped


@kernel
def _turn_over(source: Array) -> Array:
    """Take (blocks, a, 64, b) words to (blocks, b, 64, a), transposing each square of bits."""
    blocks, across, _, down = source.shape
    turned, square = np.empty((blocks, down, 64, across), np.uint64), np.empty(64, np.uint64)
    for block, one, other in np.ndindex(blocks, across, down):
        for row in range(64):
            square[row] = source[block, one, row, other]
        _transpose(square)
        for row in range(64):
            turned[block, other, row, one] = square[row]
    return turned


def to_planes(signatures: UInt64s) -> Array:
    """Return (n, WORDS) signatures as rows of LANE_WORDS words: block by block, a row for each bit."""
    padded = np.pad(signatures, ((0, -len(signatures) % LANES), (0, 0)))
    return _turn_over(padded.reshape(-1, LANE_WORDS, 64, WORDS)).reshape(-1, LANE_WORDS)


def from_planes(planes: Array) -> Array:
    """Return the signatures again, with blank ones up to a whole block."""
    return _turn_over(planes.reshape(-1, WORDS, 64, LANE_WORDS).copy()).reshape(-1, WORDS)
