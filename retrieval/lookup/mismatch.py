"""How much a probe and a posting disagree, counted for a block of postings at once.

The mismatch is EMPTY for each of the probe's cells that has no stroke at all, MISSING for each required bit that is
not there, and 1 for each forbidden bit that is, or for a cell whose bits are all forbidden. Each posting is one lane
of a vector, and has a budget that is held as eight vectors, one a binary digit. The count ends as soon as every lane
has overspent.
"""

import numpy as np

from indexer.arrays import Array
from indexer.compiled import inlined, kernel, leading_zeros, leaf
from indexer.lanes import LANE_WORDS, Bits, any_set, filled, load, store
from indexer.parts.signature import WORDS

#: Powers of two, as the budget is doubled from one stage to the next.
EMPTY, MISSING = 8, 4
LARGEST_BUDGET = 255
#: Of more forbidden bits only so many are checked, evenly spread. Else clutter would tell most against large symbols.
MOST_FORBIDDEN = 56

#: The rows of a slices: a block's planes; one for each cell; all ones and all zeros, to pad checks with; and the
#: result, which is the lanes still alive and the digits of their budgets, inverted.
_CELLS = 64 * WORDS
_ONES, _ZEROS, ALIVE, _DIGITS = range(_CELLS + 64, _CELLS + 68)
#: Planes that are added in one go.
_GROUP = 8

Counter = tuple[Bits, Bits, Bits, Bits, Bits, Bits, Bits, Bits]


def make_slices() -> Array:
    """Return working memory for one thread, aligned so that a row is one line of the processor's cache."""
    rows = _DIGITS + 8
    memory = np.zeros((rows + 1) * LANE_WORDS, np.uint64)
    slices = memory[-memory.ctypes.data % 64 // 8 :][: rows * LANE_WORDS].reshape(rows, LANE_WORDS)
    slices[_ONES] = ~slices[_ZEROS]
    return slices


@inlined
def _list_bits(word: np.uint64, first_row: int, checks: Array, count: int) -> int:
    while word:  # outer cells first, as they are the likeliest to be empty
        bit = 63 - leading_zeros(word)
        checks[count], count = first_row + bit, count + 1
        word ^= np.uint64(1) << np.uint64(bit)
    return count


@kernel
def list_checks(required: Array, forbidden: Array) -> tuple[Array, Array]:
    """Return the rows of a slices that probes read, and where each probe's cells, required and forbidden bits start."""
    checks = np.empty(len(required) * (_CELLS + 64 + 3 * _GROUP), np.uint16)
    starts, count = np.zeros(3 * len(required) + 1, np.int64), 0
    for probe in range(len(required)):
        for stage in range(3):
            cells, blank = np.uint64(0), ~np.uint64(0)
            for word in range(WORDS - 1, -1, -1):
                cells |= required[probe, word]
                blank &= forbidden[probe, word]
            if stage != 1:
                count = _list_bits(blank if stage else cells, _CELLS, checks, count)
            for word in range(WORDS - 1, -1, -1) if stage else range(0, 0, 1):
                bits = required[probe, word] if stage == 1 else forbidden[probe, word] & ~blank
                count = _list_bits(bits, 64 * word, checks, count)
            first = starts[3 * probe + stage]
            if stage == 2 and count - first > MOST_FORBIDDEN:
                for kept in range(MOST_FORBIDDEN):
                    checks[first + kept] = checks[first + kept * (count - first) // MOST_FORBIDDEN]
                count = first + MOST_FORBIDDEN
            while count % _GROUP:
                checks[count], count = _ZEROS if stage == 2 else _ONES, count + 1
            starts[3 * probe + stage + 1] = count
    return checks[:count].copy(), starts


@leaf
def lay_block(planes: Array, block: int, slices: Array) -> None:
    """Put a block of postings on the slices."""
    for cell in range(64):
        stroked = filled(False)
        for word in range(WORDS):
            plane = load(planes, block * _CELLS + 64 * word + cell)
            store(slices, 64 * word + cell, plane)
            stroked = stroked | plane
        store(slices, _CELLS + cell, stroked)


@inlined
def _add(one: Bits, other: Bits, third: Bits) -> tuple[Bits, Bits]:
    """Return the sum and the carry of three bits."""
    return one ^ other ^ third, (one & other) | ((one ^ other) & third)


@inlined
def _add_four(slices: Array, checks: Array, at: int, flip: Bits, ones: Bits, twos: Bits) -> tuple[Bits, Bits, Bits]:
    first = np.uint64(at)
    a, b = load(slices, checks[first]) ^ flip, load(slices, checks[first + np.uint64(1)]) ^ flip
    c, d = load(slices, checks[first + np.uint64(2)]) ^ flip, load(slices, checks[first + np.uint64(3)]) ^ flip
    ones, carry = _add(ones, a, b)
    ones, other = _add(ones, c, d)
    twos, fours = _add(twos, carry, other)
    return ones, twos, fours


@inlined
def _spend(
    slices: Array, checks: Array, first: int, last: int, flip: Bits, counter: Counter, alive: Bits
) -> tuple[Counter, Bits]:
    """Add planes to a counter. A lane dies when it overflows."""
    d0, d1, d2, d3, d4, d5, d6, d7 = counter
    while first < last and any_set(alive):
        d0, d1, fours = _add_four(slices, checks, first, flip, d0, d1)
        d0, d1, more = _add_four(slices, checks, first + 4, flip, d0, d1)
        d2, carry = _add(d2, fours, more)
        d3, carry = d3 ^ carry, d3 & carry
        d4, carry = d4 ^ carry, d4 & carry
        d5, carry = d5 ^ carry, d5 & carry
        d6, carry = d6 ^ carry, d6 & carry
        d7, carry = d7 ^ carry, d7 & carry
        alive, first = alive & ~carry, first + _GROUP
    return (d0, d1, d2, d3, d4, d5, d6, d7), alive


@inlined
def _doubled(counter: Counter, budget: int, digit: int) -> Counter:
    """Return the counter in a unit half as large, with one more digit of the budget."""
    d0, d1, d2, d3, d4, d5, d6, _ = counter
    return filled(not budget >> digit & 1), d0, d1, d2, d3, d4, d5, d6


@inlined
def compare(slices: Array, checks: Array, starts: Array, probe: int, budget: int, lanes: Bits) -> bool:
    """Say whether any of `lanes` is within a budget. If so, row ALIVE says which, and `left` by how much."""
    ones = filled(True)
    counter = ones, ones, ones, ones, ones, ones, ones, ones
    for digit in (7, 6, 5, 4, 3):
        counter = _doubled(counter, budget, digit)
    counter, alive = _spend(slices, checks, starts[3 * probe], starts[3 * probe + 1], ones, counter, lanes)
    if not any_set(alive):
        return False
    counter = _doubled(counter, budget, 2)
    counter, alive = _spend(slices, checks, starts[3 * probe + 1], starts[3 * probe + 2], ones, counter, alive)
    counter = _doubled(_doubled(counter, budget, 1), budget, 0)
    counter, alive = _spend(slices, checks, starts[3 * probe + 2], starts[3 * probe + 3], ~ones, counter, alive)
    if not any_set(alive):
        return False
    store(slices, ALIVE, alive)
    for digit in range(8):
        store(slices, _DIGITS + digit, counter[digit])
    return True


@inlined
def left(slices: Array, word: int, bit: int) -> int:
    """Return what `compare` left of the budget of one lane."""
    spent = np.uint64(0)
    for digit in range(8):
        spent |= (slices[_DIGITS + digit, np.uint64(word)] >> np.uint64(bit) & np.uint64(1)) << np.uint64(digit)
    return LARGEST_BUDGET - int(np.int64(spent))
