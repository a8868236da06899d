"""Drawn examples with the true role of each pixel."""

import contextlib

import numpy as np

from indexer.arrays import Array
from indexer.errors import ExampleError
from retrieval.query.roles import BODY, LEAD, ROLES_SHAPE, STRAY, TEXT, network_input, to_network_shape
from retrieval.query.working import crop_example
from training.drawing.pages import Shown, draw_set
from training.drawing.scene import paint

EXAMPLES = 44
#: Pixels by which a stroke's role reaches past its ink, as blur does.
FRINGE = 1.2


def _sample(shown: Shown) -> Array:
    crop, instance = crop_example(shown.grey), shown.instance
    roles, corner = np.full(ROLES_SHAPE, STRAY, np.uint8), shown.corner + complex(crop.left, crop.top)
    strongest = np.full(ROLES_SHAPE, 0.1, np.float32)
    for role, marks, weight in ((TEXT, instance.lettering, 1), (LEAD, instance.wires, 1), (BODY, instance.body, 1.5)):
        if marks:
            wider = [mark._replace(width=mark.width + FRINGE, darkness=1.0) for mark in marks]
            cover = weight / 255 * (255 - to_network_shape(paint(wider, corner, crop.grey.shape, 2)))
            roles[cover > strongest], strongest = role, np.maximum(cover, strongest)
    return np.stack([np.rint(255 * network_input(crop.tone)).astype(np.uint8), roles - BODY])


def role_samples(seed: int) -> Array:
    """Return (n, 2, *ROLES_SHAPE) bytes: the network's input, and the role from BODY on."""
    samples = []
    for shown in draw_set(seed, EXAMPLES)[1]:
        with contextlib.suppress(ExampleError):
            samples.append(_sample(shown))
    return np.array(samples, np.uint8).reshape(-1, 2, *ROLES_SHAPE)
