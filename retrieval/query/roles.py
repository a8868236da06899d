"""What in an example is the symbol, a lead, lettering inside it, or clutter. A small U-Net says so for each pixel.

The answer only weighs the example's ink. The comparison with a page sees the whole picture, and was trained on this
network's answers, so a wrong role makes a hit less sure and does not rule it out.
"""

import cv2
import numpy as np

from indexer.arrays import Array
from retrieval.weights import run_network

#: A LEAD ends freely, or is a wire or pipe that the border cuts. STRAY ink is no part of the symbol.
PAPER, BODY, LEAD, TEXT, STRAY = range(5)
#: Rows and columns of the network's input. The example is stretched to it, with its longer side across.
ROLES_SHAPE = (56, 72)
#: If the body has less than this share of the ink, the network has found no symbol, and all the ink is taken.
LEAST_BODY = 0.04


def to_network_shape(picture: Array) -> Array:
    """Return a picture stretched to ROLES_SHAPE."""
    picture = picture if picture.shape[1] >= picture.shape[0] else cv2.transpose(picture)
    for axis, length in enumerate(ROLES_SHAPE):  # one axis may shrink while the other grows
        size = (picture.shape[1], length) if axis == 0 else (length, picture.shape[0])
        picture = cv2.resize(
            picture, size, interpolation=cv2.INTER_AREA if length < picture.shape[axis] else cv2.INTER_LINEAR
        )
    return picture


def network_input(tone: Array) -> Array:
    """Return an example's tone as the network takes it."""
    small = to_network_shape(tone)
    return np.asarray(small / max(float(small.max()), 1e-3))


def role_chances(tone: Array, shape: tuple[int, ...]) -> Array:
    """Return (rows, columns, 4) for a picture of some shape: the probability of each role from BODY on."""
    shown = network_input(tone)
    both = run_network("roles", tone=np.stack([shown, shown[::-1, ::-1]])[:, None])  # two views err less than one
    chances = np.ascontiguousarray((both[0] + both[1, :, ::-1, ::-1]).transpose(1, 2, 0)) / 2
    return cv2.resize(chances if tone.shape[1] >= tone.shape[0] else cv2.transpose(chances), shape[::-1])


def assign_roles(ink: Array, chances: Array) -> Array:
    """Return the role of every pixel of a mask."""
    roles = np.zeros(ink.shape, np.uint8)
    likeliest = BODY + chances[ink != 0].argmax(axis=1)
    roles[ink != 0] = likeliest if np.mean(likeliest == BODY) >= LEAST_BODY else BODY
    return roles
