"""Patches: a picture resampled to a fixed grid round a symbol's body, with its contrast made standard.

The example and each place on a page go through the same steps. All arrays are flat, row by row, and float32.
"""

import math

import numpy as np

from indexer.arrays import Array
from indexer.compiled import inlined, leaf

#: The body's longer side lies along the rows, and it is stretched to fill the patch.
ROWS, COLUMNS = 48, 64
SAMPLES = ROWS * COLUMNS
#: Edges are told apart in this many directions of a half turn.
DIRECTIONS = 4
#: The usual stroke counts as no paler than this share of the darkest sample, so that noise is not blown up.
PALEST = 0.15
#: An edge counts in full from this share of the usual strength of the symbol's edges.
FULL_EDGE = 0.7

_ONE, _ZERO = np.float32(1), np.float32(0)


@leaf
def spread_out(plane: Array, scratch: Array, spread: Array) -> None:
    """Give each sample the greatest value among it and its eight neighbours."""
    scratch[0], scratch[SAMPLES - 1] = plane[0], plane[SAMPLES - 1]
    for k in range(SAMPLES - 2):
        scratch[k + 1] = max(plane[k], plane[k + 1], plane[k + 2])
    for k in range(COLUMNS):
        spread[k], spread[SAMPLES - COLUMNS + k] = scratch[k], scratch[SAMPLES - COLUMNS + k]
    for k in range(SAMPLES - 2 * COLUMNS):
        spread[k + COLUMNS] = max(scratch[k], scratch[k + COLUMNS], scratch[k + 2 * COLUMNS])


@inlined
def weighted(plane: Array, weights: Array) -> np.float32:
    """Return the sum of the products."""
    total = _ZERO
    for k in range(SAMPLES):
        total += plane[k] * weights[k]
    return total


@leaf
def standardize(tone: Array, on_strokes: Array, scratch: Array) -> np.float32:
    """Map a patch's darkness to 0..1, so that the symbol's strokes are at a half. Return how dark those were.

    `on_strokes` weighs the samples where they should be, and sums to 1.
    """
    spread_out(tone, scratch[0], scratch[1])
    darkest = _ZERO
    for k in range(COLUMNS + 1, SAMPLES, 3):
        darkest = max(darkest, scratch[1, k])
    usual = max(weighted(scratch[1], on_strokes), np.float32(PALEST * darkest + 0.01))
    for k in range(SAMPLES):
        tone[k] = tone[k] / (tone[k] + usual)
    return usual


@leaf
def oriented_edges(patch: Array, on_edges: Array, scratch: Array, edges: Array) -> np.float32:
    """Fill (DIRECTIONS, SAMPLES) with edge strengths from 0 to 1. Return their usual strength where `on_edges` says."""
    across, down, strength = scratch[0], scratch[1], scratch[2]
    for k in range(SAMPLES - 2 * COLUMNS - 2):  # Sobel's operator
        falling, rising = patch[k + 2 * COLUMNS + 2] - patch[k], patch[k + 2] - patch[k + 2 * COLUMNS]
        sideways, upright = patch[k + COLUMNS + 2] - patch[k + COLUMNS], patch[k + 2 * COLUMNS + 1] - patch[k + 1]
        across[k + COLUMNS + 1], down[k + COLUMNS + 1] = (
            falling + rising + sideways + sideways,
            falling - rising + upright + upright,
        )
    for k in range(COLUMNS):
        across[k] = down[k] = across[SAMPLES - 1 - k] = down[SAMPLES - 1 - k] = 0
    for k in range(0, SAMPLES, COLUMNS):
        across[k] = down[k] = across[k + COLUMNS - 1] = down[k + COLUMNS - 1] = 0
    for k in range(SAMPLES):
        strength[k] = math.sqrt(across[k] * across[k] + down[k] * down[k] + np.float32(1e-9))
    usual = max(weighted(strength, on_edges), np.float32(0.2))
    full = np.float32(FULL_EDGE * usual)
    for k in range(SAMPLES):
        factor = _ONE / (strength[k] * max(strength[k], full))
        across[k], down[k] = (
            (across[k] * across[k] - down[k] * down[k]) * factor,
            (across[k] + across[k]) * down[k] * factor,
        )
    for direction in range(DIRECTIONS):
        component, sign, plane = scratch[direction & 1], np.float32(1 - (direction & 2)), edges[direction]
        for k in range(SAMPLES):
            plane[k] = max(sign * component[k], _ZERO)
    return usual
