"""For kernels: a spatial hash that chains items by the square of the page that they are in. It wraps round."""

from typing import NamedTuple

import numpy as np

from indexer.arrays import Ints
from indexer.compiled import inlined, kernel

#: Squares along the table, and pixels along a square.
_SQUARES, _SIDE = 64, 48


class Squares(NamedTuple):
    """Set `latest` to -1 to empty it."""

    latest: Ints  #: by square, its last item or -1
    earlier: Ints  #: by item, the one before it in its square


@kernel
def make_squares(items: int) -> Squares:
    """Return an empty table for so many items."""
    return Squares(np.full(_SQUARES**2, -1, np.int32), np.empty(items, np.int32))


@inlined
def _square(column: int, row: int) -> int:
    return (row & _SQUARES - 1) * _SQUARES + (column & _SQUARES - 1)


@inlined
def add_to(squares: Squares, item: int, x: float, y: float) -> None:
    """Note an item at a point."""
    square = _square(int(x / _SIDE), int(y / _SIDE))
    squares.earlier[item], squares.latest[square] = squares.latest[square], item


@inlined
def squares_near(x: float, y: float, reach: float) -> tuple[int, int, int, int]:
    """Return the first column and row, and those past the last, of the squares within reach of a point."""
    left, top = int((x - reach) / _SIDE), int((y - reach) / _SIDE)
    return (
        left,
        top,
        min(int((x + reach) / _SIDE) + 1, left + _SQUARES),
        min(int((y + reach) / _SIDE) + 1, top + _SQUARES),
    )


@inlined
def first_in(squares: Squares, column: int, row: int) -> int:
    """Return the last item that was added to a square, or -1."""
    return int(squares.latest[_square(column, row)])
